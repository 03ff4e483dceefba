#include <jansson.h>

#include "server/monitoring/status/rg-status-private.h"
#include "store/rg-table-policy.h"

enum {
  MAX_TABLES = 200,
  MAX_BARS = 128, /* for one table; beyond that, neighbouring regions share one */
  MAX_SLOW_CALLS = 20,
  ROWS_PER_PAGE = 20,
  MAX_CELLS_PER_ROW = 50,
  MAX_VALUE_BYTES = 400,
  PAGE_BYTES = 4 * 1024 * 1024,
  PAGE_TIME_US = 2 * G_USEC_PER_SEC,
};

static int append_json(const char *bytes, size_t size, void *out) {
  rg_buffer_append(out, bytes, size);
  return 0;
}

/* Takes @json. */
static void write_json(json_t *json, RgBuffer *out) {
  json_dump_callback(json, append_json, out, JSON_COMPACT);
  json_decref(json);
}

static json_t *json_of_key(RgSlice key) {
  g_autofree char *shown = rg_slice_show(key);
  return json_string(shown);
}

static json_t *json_of_message(const char *message) {
  g_autofree char *valid = message != NULL ? g_utf8_make_valid(message, -1) : NULL;
  return valid != NULL ? json_string(valid) : json_null();
}

/* ---- The overview ---- */

static json_t *describe_methods(const GArray *methods) {
  json_t *list = json_array();
  for (guint i = 0; i < methods->len; i++) {
    const RgMethodCounts *counts = &g_array_index(methods, RgMethodCounts, i);
    json_t *buckets = json_array();
    for (guint b = 0; b <= RG_LATENCY_BOUNDS; b++)
      json_array_append_new(buckets, json_integer(counts->buckets[b]));
    json_array_append_new(
        list, json_pack("{ss ss so so so}", "api", counts->front_end, "method", counts->method, "calls",
                        json_integer(counts->calls), "errors", json_integer(counts->errors), "buckets", buckets));
  }
  return list;
}

static json_t *describe_bar(RgRegionInfo *const *regions, guint count) {
  RgRegionInfo sum = {0};
  for (guint i = 0; i < count; i++) {
    sum.id += regions[i]->id;
    sum.size_bytes += regions[i]->size_bytes;
    sum.rows_read += regions[i]->rows_read;
    sum.rows_written += regions[i]->rows_written;
    sum.fault = sum.fault != NULL ? sum.fault : regions[i]->fault;
  }
  return json_pack("{so so si so so so so so}", "start", json_of_key(rg_slice_of_bytes(regions[0]->start)), "end",
                   json_of_key(rg_slice_of_bytes(regions[count - 1]->end)), "regions", (int)count, "id",
                   json_integer(sum.id), "bytes", json_integer(sum.size_bytes), "read", json_integer(sum.rows_read),
                   "written", json_integer(sum.rows_written), "fault", json_of_message(sum.fault));
}

static json_t *describe_table(const RgTableStatus *table, gboolean is_cluster) {
  RgRegionInfo **regions = (RgRegionInfo **)table->regions->pdata;
  guint n_regions = table->regions->len;
  guint per_bar = (n_regions + MAX_BARS - 1) / MAX_BARS;
  json_t *bars = json_array();
  for (guint i = 0; i < n_regions; i += per_bar)
    json_array_append_new(bars, describe_bar(regions + i, MIN(per_bar, n_regions - i)));
  g_autofree char *warning = is_cluster ? NULL : rg_table_policy_warning(table->schema);
  return json_pack("{so sb si so so so}", "name", json_of_message(table->schema->name), "enabled",
                   table->schema->enabled, "regions", (int)n_regions, "bytes", json_integer(table->size_bytes), "bars",
                   bars, "warning", json_of_message(warning));
}

static json_t *describe_events(const GPtrArray *events) {
  static const char *const names[] = {[RG_REGION_SPLIT] = "split",
                                      [RG_REGION_MERGE] = "merge",
                                      [RG_REGION_FLUSH] = "flush",
                                      [RG_REGION_MAJOR_COMPACT] = "sweep"};
  json_t *list = json_array();
  for (guint i = events->len; i > 0; i--) {
    const RgRegionEvent *event = events->pdata[i - 1];
    json_array_append_new(
        list, json_pack("{ss so so so si si so so so}", "action", names[event->action], "table",
                        json_of_message(event->table), "start", json_of_key(rg_slice_of_bytes(event->start)), "end",
                        json_of_key(rg_slice_of_bytes(event->end)), "before", (int)event->regions_before, "after",
                        (int)event->regions_after, "atMs", json_integer(event->finished_ms), "tookUs",
                        json_integer(event->duration_us), "pauseUs", json_integer(event->pause_us)));
  }
  return list;
}

static json_t *describe_slow_calls(const GPtrArray *calls) {
  json_t *list = json_array();
  for (guint i = 0; i < MIN(calls->len, (guint)MAX_SLOW_CALLS); i++) {
    const RgSlowCall *call = calls->pdata[i];
    json_array_append_new(
        list, json_pack("{so so ss ss ss ss sb}", "atMs", json_integer(call->started_ms), "tookUs",
                        json_integer(call->duration_us), "method", call->method, "client", call->client, "table",
                        call->table, "row", call->row, "failed", call->failed));
  }
  return list;
}

void rg_status_page_write_overview(const RgStatusSnapshot *snapshot, const GPtrArray *slow_calls, RgBuffer *out) {
  json_t *bounds = json_array();
  for (guint i = 0; i < RG_LATENCY_BOUNDS; i++)
    json_array_append_new(bounds, json_integer(rg_latency_bounds_ns[i] / 1000));
  json_t *tables = json_array();
  for (guint i = 0; i < MIN(snapshot->tables->len, (guint)MAX_TABLES); i++)
    json_array_append_new(
        tables, describe_table(&g_array_index(snapshot->tables, RgTableStatus, i), snapshot->store->is_cluster));

  const struct {
    const char *key;
    json_t *value;
  } fields[] = {
      {"version", json_string(RG_VERSION)},
      {"startedMs", json_integer(snapshot->started_ms)},
      {"nowMs", json_integer(snapshot->taken_ms)},
      {"fault", json_of_message(snapshot->store->fault)},
      {"connections", json_integer(snapshot->server.connections)},
      {"scanners", json_integer(snapshot->scanners)},
      {"memoryBytes", json_integer(snapshot->server.anonymous_bytes)},
      {"budgetBytes", json_integer(snapshot->server.process_limit_bytes)},
      {"boundsUs", bounds},
      {"methods", describe_methods(snapshot->methods)},
      {"tableCount", json_integer(snapshot->tables->len)},
      {"tables", tables},
      {"events", describe_events(snapshot->store->events)},
      {"slowCalls", describe_slow_calls(slow_calls)},
  };
  json_t *overview = json_object();
  for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
    json_object_set_new(overview, fields[i].key, fields[i].value);
  write_json(overview, out);
}

/* ---- The row browser ---- */

typedef struct {
  RgSink sink;
  json_t *rows;
  GString *last_key;
} RowPage;

static gboolean is_readable(const char *text, const char *end) {
  for (; text < end; text = g_utf8_next_char(text)) {
    if (!g_unichar_isprint(g_utf8_get_char(text)) && *text != '\n' && *text != '\t')
      return FALSE;
  }
  return TRUE;
}

/* Text in any script is shown as it is, and all else as HBase's shell would. */
static json_t *json_of_value(RgSlice value) {
  const char *text = value.len > 0 ? (const char *)value.data : "";
  gsize len = MIN(value.len, (gsize)MAX_VALUE_BYTES);
  while (len > MAX_VALUE_BYTES - 4 && len < value.len && (value.data[len] & 0xC0) == 0x80)
    len--;
  if (!g_utf8_validate_len(text, len, NULL) || !is_readable(text, text + len))
    return json_of_key(value);
  return len < value.len ? json_sprintf("%.*s... (%zu bytes)", (int)len, text, value.len) : json_stringn(text, len);
}

static gboolean add_row(RgSink *sink, const RgRow *row, G_GNUC_UNUSED GError **error) {
  RowPage *page = (RowPage *)sink;
  json_t *cells = json_array();
  for (guint i = 0; i < MIN(row->n_cells, (guint)MAX_CELLS_PER_ROW); i++) {
    const RgCell *cell = &row->cells[i];
    json_array_append_new(cells, json_pack("{so so so so}", "family", json_of_key(cell->family), "qualifier",
                                           json_of_key(cell->qualifier), "value", json_of_value(cell->value),
                                           "timestamp", json_sprintf("%" G_GINT64_FORMAT, cell->timestamp)));
  }
  json_array_append_new(page->rows, json_pack("{so so sb}", "key", json_of_key(row->key), "cells", cells, "hasMore",
                                              row->n_cells > MAX_CELLS_PER_ROW));
  rg_string_assign(page->last_key, row->key);
  return TRUE;
}

gboolean rg_status_page_write_rows(RgStore *store, RgSlice table, RgSlice start, RgBuffer *out, GError **error) {
  RgScan scan = rg_scan_default();
  scan.start = start;
  scan.query.store_limit = MAX_CELLS_PER_ROW + 1;
  g_autoptr(RgScanner) scanner = rg_store_scan(store, table, &scan, error);
  if (scanner == NULL)
    return FALSE;
  json_auto_t *rows = json_array();
  g_autoptr(GString) last_key = g_string_new(NULL);
  RowPage page = {{add_row}, rows, last_key};
  RgFetch fetch = {.max_rows = ROWS_PER_PAGE, .max_bytes = PAGE_BYTES, .max_time_us = PAGE_TIME_US};
  if (!rg_scanner_fetch(scanner, &fetch, &page.sink, error))
    return FALSE;
  g_autofree char *last = g_base64_encode((const guchar *)last_key->str, last_key->len);
  write_json(json_pack("{sO ss sb}", "rows", rows, "lastKey", last, "finished", fetch.finished), out);
  return TRUE;
}
