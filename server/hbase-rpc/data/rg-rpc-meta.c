/* hbase:meta, with the columns that HBase's client needs to locate regions, and hbase:namespace. */
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "store/hbase-wire/rg-rpc-schema.h"

/* It lasts as long as a scanner, which may outlive its call. */
typedef struct {
  RgMergeHistory *merges;
  Rpc__ServerName server;
  char host[];
} Context;

GBytes *rg_meta_pack_region(RgArena *arena, const char *table, const RgRegionInfo *region) {
  g_autoptr(GBytes) message = rg_protobuf_pack(rg_rpc_write_region(arena, table, region));
  GString *info = g_string_new("PBUF");
  rg_string_append(info, rg_slice_of_bytes(message));
  return g_string_free_to_bytes(info);
}

static void add_number(RgMetaRow *row, const char *column, gint64 number) {
  guint8 bytes[sizeof number];
  rg_counter_encode(number, bytes);
  rg_meta_row_add(row, column, rg_slice(bytes, sizeof bytes));
}

static void describe_state(const Rpc__ServerName *server, const RgSchema *table, RgMetaRow *row) {
  Rpc__TableState state = RPC__TABLE_STATE__INIT;
  state.state = !table->enabled;
  g_autoptr(GBytes) bytes = rg_protobuf_pack(&state);
  row->timestamp = (gint64)server->start_code;
  rg_meta_row_add(row, "table:state", rg_slice_of_bytes(bytes));
}

static void describe_region(const Rpc__ServerName *server, const RgSchema *table, const RgRegionInfo *region,
                            RgMetaRow *row) {
  g_autoptr(GBytes) info = rg_meta_pack_region(&row->arena, table->name, region);
  g_autofree char *address = g_strdup_printf("%s:%u", server->host_name, server->port);
  g_autofree char *name =
      g_strdup_printf("%s,%u,%" G_GUINT64_FORMAT, server->host_name, server->port, server->start_code);

  rg_meta_row_add(row, "info:regioninfo", rg_slice_of_bytes(info));
  add_number(row, "info:seqnumDuringOpen", region->id); /* of two cached locations, a client keeps the higher */
  rg_meta_row_add(row, "info:server", rg_slice_of_text(address));
  add_number(row, "info:serverstartcode", (gint64)server->start_code);
  rg_meta_row_add(row, "info:sn", rg_slice_of_text(name));
  rg_meta_row_add(row, "info:state", rg_slice_of_text(table->enabled ? "OPEN" : "CLOSED"));
}

static void describe_parents(RgMergeHistory *merges, const RgRegionInfo *region, RgMetaRow *row) {
  g_autoptr(GPtrArray) parents = rg_merge_history_find(merges, region->name);
  for (guint i = 0; parents != NULL && i < parents->len; i++) {
    g_autofree char *column = g_strdup_printf("info:merge%04u", i);
    rg_meta_row_add(row, rg_rpc_copy_text(&row->arena, column), rg_slice_of_bytes(parents->pdata[i]));
  }
}

static void describe(gconstpointer data, const RgSchema *table, const RgRegionInfo *region, RgMetaRow *row) {
  const Context *context = data;
  if (region == NULL) {
    describe_state(&context->server, table, row);
    return;
  }
  describe_parents(context->merges, region, row);
  describe_region(&context->server, table, region, row);
}

RgScanner *rg_view_scan(RgRpcCall *call, RgSlice table, const RgScan *scan, GError **error) {
  if (rg_slice_equal(table, rg_slice_of_text(RG_NAMESPACE_TABLE)))
    return rg_namespace_view_scan(call->store, scan, error);
  const Rpc__ServerName *server = rg_rpc_cluster_server(call->cluster, call->net, &call->arena);
  gsize host_size = strlen(server->host_name) + 1;
  Context *context = g_malloc(sizeof *context + host_size);
  context->merges = call->cluster->merges;
  context->server = *server;
  context->server.host_name = memcpy(context->host, server->host_name, host_size);
  return rg_meta_view_scan(call->store, scan, (RgMetaFormat){describe, context, g_free, .is_for_rpc = TRUE}, error);
}

gboolean rg_view_get(RgRpcCall *call, RgSlice table, const RgGet *get, RgSink *sink, GError **error) {
  RgScan scan = rg_scan_default();
  rg_scan_set_bounds(&scan, get->row, get->row);
  scan.query = get->query;
  g_autoptr(RgScanner) scanner = rg_row_key_check(get->row, error) ? rg_view_scan(call, table, &scan, error) : NULL;
  RgFetch fetch = {.max_rows = 1};
  return scanner != NULL && rg_scanner_fetch(scanner, &fetch, sink, error) &&
         (fetch.n_rows > 0 || sink->take_row(sink, &(RgRow){.key = get->row}, error));
}

static RgSchema *describe_view(const char *table) {
  RgSchema *schema = rg_schema_new(rg_slice_of_text(table), NULL);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("info"), NULL), NULL);
  schema->enabled = TRUE;
  return schema;
}

RgSchema *rg_namespace_view_describe(void) {
  return describe_view(RG_NAMESPACE_TABLE);
}

RgSchema *rg_meta_describe(void) {
  RgSchema *schema = describe_view(RG_META_TABLE);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("table"), NULL), NULL);
  rg_settings_set_flag(schema->attributes, "IS_META", TRUE);
  return schema;
}

Rpc__RegionInfo *rg_meta_region(RgArena *arena) {
  return rg_rpc_write_region(arena, RG_META_TABLE, &(RgRegionInfo){.id = 1});
}
