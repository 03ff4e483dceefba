#include "clients/cli/shell/commands/rg-meta-table.h"

#include "store/hbase-wire/rg-meta-view.h"

gboolean rg_meta_table_is_named(const RgInvocation *call) {
  return !rg_store_supports(rg_store_of(call), RG_STORE_SYSTEM_TABLES) &&
         rg_slice_equal(rg_argument(call, 0), rg_slice_of_text(RG_META_TABLE));
}

char *rg_region_describe(const RgRegionInfo *region, const RgOutput *output) {
  g_autofree char *hash = rg_output_show(output, rg_region_name_hash(rg_slice_of_bytes(region->name)));
  g_autofree char *name = rg_output_show(output, rg_slice_of_bytes(region->name));
  g_autofree char *start = rg_output_show(output, rg_slice_of_bytes(region->start));
  g_autofree char *end = rg_output_show(output, rg_slice_of_bytes(region->end));
  return g_strdup_printf("{ENCODED => %s, NAME => '%s', STARTKEY => '%s', ENDKEY => '%s'}", hash, name, start, end);
}

char *rg_region_server(const RgRegionInfo *region, const RgSession *session) {
  return region->host ? g_strdup_printf("%s:%u", region->host, region->port) : g_strdup(session->server);
}

static void describe_row(gconstpointer data, const RgSchema *table, const RgRegionInfo *region, RgMetaRow *row) {
  const RgSession *session = data;
  g_autofree char *description = rg_region_describe(region, &session->output);
  rg_meta_row_add(row, "info:regioninfo", rg_slice_of_text(description));
  rg_meta_row_add(row, "info:server", rg_slice_of_text(session->server));
  rg_meta_row_add(row, "info:state", rg_slice_of_text(table->enabled ? "OPEN" : "CLOSED"));
}

gboolean rg_meta_table_scan(const RgInvocation *call, const RgScan *scan, RgSink *sink, GError **error) {
  RgMetaFormat format = {describe_row, .data = rg_session_of(call)};
  g_autoptr(RgScanner) scanner = rg_meta_view_scan(rg_store_of(call), scan, format, error);
  RgFetch fetch = {.max_rows = (guint)MIN(scan->limit, G_MAXUINT)};
  return scanner != NULL && rg_scanner_fetch(scanner, &fetch, sink, error);
}
