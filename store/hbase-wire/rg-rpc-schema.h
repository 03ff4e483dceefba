/* rg-rpc-schema.h: names, schemas and regions, to and from their protobuf form.
 * What is written is copied into the arena, and lives as long. Threads: one at a time for each arena. */
#pragma once

#include "store/hbase-wire/master.pb-c.h"
#include "store/hbase-wire/rg-rpc-message.h"
#include "store/rg-admin.h"

G_BEGIN_DECLS

/* Each returns (transfer full) its result, or NULL for an illegal name. */
char *rg_rpc_read_table_name(const Rpc__TableName *name, GError **error);
RgFamily *rg_rpc_read_family(const Rpc__Family *family, GError **error);
RgSchema *rg_rpc_read_schema(const Rpc__Schema *schema, GError **error);
RgNamespace *rg_rpc_read_namespace(const Rpc__Namespace *space, GError **error);

/* Table names are canonical. */
Rpc__TableName *rg_rpc_write_table_name(RgArena *arena, const char *table);
Rpc__Schema *rg_rpc_write_schema(RgArena *arena, const RgSchema *schema);
Rpc__Namespace *rg_rpc_write_namespace(RgArena *arena, const RgNamespace *space);
Rpc__RegionInfo *rg_rpc_write_region(RgArena *arena, const char *table, const RgRegionInfo *region);

G_END_DECLS
