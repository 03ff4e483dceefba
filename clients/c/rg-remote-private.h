/* rg-remote-private.h: the remote store's implementation of RgStoreMethods; rg-backend.h documents each method.
 * Where one function serves several Thrift methods, it names the argument ids of one: the others have the same. */
#pragma once

#include "clients/c/rg-thrift-connection.h"
#include "store/rg-backend.h"

G_BEGIN_DECLS

#define RG_NO_TABLE rg_slice(NULL, 0)

typedef struct {
  RgStore store;
  RgThriftPool pool;
  gboolean has_admin;
} RgRemoteStore;

gboolean rg_store_is_remote(const RgStore *store);

static inline RgThriftConnection *rg_remote_begin(RgStore *store, const char *method, RgSlice table) {
  return rg_thrift_pool_acquire(&((RgRemoteStore *)store)->pool, method, table);
}

/* For the calls whose first argument is the table's name as bytes. */
static inline RgThriftConnection *rg_remote_begin_on(RgStore *store, const char *method, RgSlice table) {
  RgThriftConnection *conn = rg_remote_begin(store, method, table);
  rg_wire_write_bytes_field(&conn->out, HB2_GET_ARG_TABLE, table);
  return conn;
}

/* ---- rg-remote-rows.c ---- */

/* Reads a TResult or a RawRow. Its bytes are the reply's; its cells are valid until the next row is read. */
gboolean rg_remote_read_row(RgThriftConnection *conn, RgRow *row, GError **error);

/* Writes the fields of a TScan. Its bounds must be an inclusive start and an exclusive stop. */
void rg_remote_write_scan(RgWireWriter *out, const RgScan *scan);
gboolean rg_remote_get(RgStore *store, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error);

/* ---- rg-remote-scanner.c and rg-remote-write.c ---- */

RgScanner *rg_remote_scan(RgStore *store, RgSlice table, const RgScan *scan, GError **error);
gboolean rg_remote_write(RgStore *store, RgSlice table, RgBatch *batch, GError **error);

/* ---- rg-remote-tables.c ---- */

/* Returns: a reader at the value of a field of the struct that @in is at, or an empty one if the field is absent. */
RgWireReader rg_remote_find_field(RgWireReader in, gint16 id, ThriftType type);

RgSlice rg_remote_find_bytes(RgWireReader in, gint16 id);

/* Reads a map into @settings. */
void rg_remote_read_settings(RgWireReader *in, RgSettings *settings);

/* Reads the families and attributes of a TTableDescriptor or a SnapshotLayout. Returns: (transfer full) */
RgSchema *rg_remote_read_schema(RgWireReader in, const char *table, GError **error);
GPtrArray *rg_remote_list_tables(RgStore *store, GError **error);
RgSchema *rg_remote_describe_table(RgStore *store, const char *table, GError **error);
gboolean rg_remote_create_table(RgStore *store, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                                GError **error);
gboolean rg_remote_change_table(RgStore *store, const char *table, const RgTableChange *change, GError **error);
GPtrArray *rg_remote_list_namespaces(RgStore *store, GError **error);
gboolean rg_remote_create_namespace(RgStore *store, const RgNamespace *space, GError **error);
gboolean rg_remote_replace_namespace(RgStore *store, const RgNamespace *space, GError **error);
gboolean rg_remote_delete_namespace(RgStore *store, const char *name, GError **error);

/* ---- rg-remote-feed.c ---- */

RgChangePage *rg_remote_read_changes(RgStore *store, const RgChangeRequest *request, GError **error);
gboolean rg_remote_remove_follower(RgStore *store, const char *name, const char *owner, GError **error);

/* ---- rg-remote-admin.c ---- */

GPtrArray *rg_remote_list_regions(RgStore *store, const char *table, GError **error);
gboolean rg_remote_change_regions(RgStore *store, const RgRegionChange *change, GError **error);
GPtrArray *rg_remote_list_snapshots(RgStore *store, GError **error);
gboolean rg_remote_change_snapshot(RgStore *store, RgSnapshotAction action, const char *snapshot, const char *table,
                                   const RgSnapshotOptions *options, GError **error);
RgSchema *rg_remote_get_snapshot_layout(RgStore *store, const char *snapshot, const char *table, GPtrArray **regions,
                                        GError **error);
gboolean rg_remote_get_switch(RgStore *store, RgSwitch which, gboolean *is_on, GError **error);
gboolean rg_remote_set_switch(RgStore *store, RgSwitch which, gboolean on, gboolean *was_on, GError **error);
RgStoreStatus *rg_remote_get_status(RgStore *store, GError **error);

/* Writes @list as entries of a map. */
void rg_remote_write_attributes(RgWireWriter *out, RgAttributeList list);

G_END_DECLS
