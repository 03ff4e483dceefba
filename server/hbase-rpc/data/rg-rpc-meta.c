/* hbase:meta, with the columns that HBase's client needs to locate regions. */
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "store/hbase-wire/rg-rpc-schema.h"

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
  g_autoptr(GBytes) message = rg_protobuf_pack(rg_rpc_write_region(&row->arena, table->name, region));
  g_autoptr(GString) info = g_string_new("PBUF");
  rg_string_append(info, rg_slice_of_bytes(message));
  g_autofree char *address = g_strdup_printf("%s:%u", server->host_name, server->port);
  g_autofree char *name =
      g_strdup_printf("%s,%u,%" G_GUINT64_FORMAT, server->host_name, server->port, server->start_code);

  rg_meta_row_add(row, "info:regioninfo", rg_slice_of_string(info));
  add_number(row, "info:seqnumDuringOpen", region->id); /* of two cached locations, a client keeps the higher */
  rg_meta_row_add(row, "info:server", rg_slice_of_text(address));
  add_number(row, "info:serverstartcode", (gint64)server->start_code);
  rg_meta_row_add(row, "info:sn", rg_slice_of_text(name));
  rg_meta_row_add(row, "info:state", rg_slice_of_text(table->enabled ? "OPEN" : "CLOSED"));
}

static void describe(gconstpointer server, const RgSchema *table, const RgRegionInfo *region, RgMetaRow *row) {
  if (region != NULL)
    describe_region(server, table, region, row);
  else
    describe_state(server, table, row);
}

RgScanner *rg_meta_scan(RgRpcCall *call, const RgScan *scan, GError **error) {
  /* The scanner may outlive the call, so it gets its own copy of the name, with the host in the same allocation. */
  const Rpc__ServerName *name = rg_rpc_cluster_server(call->cluster, call->net, &call->arena);
  gsize host_size = strlen(name->host_name) + 1;
  Rpc__ServerName *copy = g_malloc(sizeof *copy + host_size);
  *copy = *name;
  copy->host_name = memcpy(copy + 1, name->host_name, host_size);
  return rg_meta_view_scan(call->store, scan, (RgMetaFormat){describe, copy, g_free, .is_for_rpc = TRUE}, error);
}

gboolean rg_meta_get(RgRpcCall *call, const RgGet *get, RgSink *sink, GError **error) {
  RgScan scan = rg_scan_default();
  rg_scan_set_bounds(&scan, get->row, get->row);
  scan.query = get->query;
  g_autoptr(RgScanner) scanner = rg_row_key_check(get->row, error) ? rg_meta_scan(call, &scan, error) : NULL;
  RgFetch fetch = {.max_rows = 1};
  return scanner != NULL && rg_scanner_fetch(scanner, &fetch, sink, error) &&
         (fetch.n_rows > 0 || sink->take_row(sink, &(RgRow){.key = get->row}, error));
}

RgSchema *rg_meta_describe(void) {
  RgSchema *schema = rg_schema_new(rg_slice_of_text(RG_META_TABLE), NULL);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("info"), NULL), NULL);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("table"), NULL), NULL);
  rg_settings_set_flag(schema->attributes, "IS_META", TRUE);
  schema->enabled = TRUE;
  return schema;
}

Rpc__RegionInfo *rg_meta_region(RgArena *arena) {
  return rg_rpc_write_region(arena, RG_META_TABLE, &(RgRegionInfo){.id = 1});
}
