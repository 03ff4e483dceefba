/* rg-rpc-schema.h: names, schemas, regions and snapshots, to and from their protobuf form.
 * What is written is copied into the arena, and lives as long. Threads: one at a time for each arena. */
#pragma once

#include "store/hbase-wire/master.pb-c.h"
#include "store/hbase-wire/rg-rpc-message.h"
#include "store/rg-admin.h"

G_BEGIN_DECLS

/* Each returns (transfer full) its result, or NULL for an illegal name. */
char *rg_rpc_read_table_name(const Rpc__TableName *name, GError **error);
RgFamily *rg_rpc_read_family(const Rpc__ColumnFamilySchema *family, GError **error);
RgSchema *rg_rpc_read_schema(const Rpc__TableSchema *schema, GError **error);
RgNamespace *rg_rpc_read_namespace(const Rpc__NamespaceDescriptor *space, GError **error);

/* Table names are canonical. */
Rpc__TableName *rg_rpc_write_table_name(RgArena *arena, const char *table);
Rpc__TableSchema *rg_rpc_write_schema(RgArena *arena, const RgSchema *schema);
Rpc__NamespaceDescriptor *rg_rpc_write_namespace(RgArena *arena, const RgNamespace *space);
Rpc__RegionInfo *rg_rpc_write_region(RgArena *arena, const char *table, const RgRegionInfo *region);
Rpc__SnapshotDescription *rg_rpc_write_snapshot(RgArena *arena, const char *name, const char *table,
                                                const RgSnapshotOptions *options);

/* The result borrows from @snapshot. */
RgSnapshotOptions rg_rpc_read_snapshot_options(const Rpc__SnapshotDescription *snapshot);

/* HBase's compaction states are a set of these. */
enum { RG_RPC_MAJOR_COMPACTION = 2 };

G_END_DECLS
