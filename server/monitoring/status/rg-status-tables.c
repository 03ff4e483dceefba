/* /-/page/tables and /-/page/table: the totals of all tables, and the regions, schema and snapshots of one. */
#include <inttypes.h>

#include "server/monitoring/status/rg-status-private.h"
#include "store/rg-table-policy.h"

enum {
  MAX_DRAWN_TABLES = 200,
  MAX_BARS = 128,     /* for one table among others; beyond that, neighbouring regions share one */
  TOTALS_BYTES = 160, /* in the JSON of one table's totals, without its name */
};

/* ---- Regions ---- */

static json_t *describe_bar(RgRegionInfo *const *regions, guint count) {
  RgRegionInfo sum = {0};
  for (guint i = 0; i < count; i++) {
    sum.id += regions[i]->id;
    sum.size_bytes += regions[i]->size_bytes;
    sum.rows_read += regions[i]->rows_read;
    sum.rows_written += regions[i]->rows_written;
    sum.fault = sum.fault != NULL ? sum.fault : regions[i]->fault;
  }
  return json_pack("{so so si so so so so so}", "start", rg_json_of_bytes(rg_slice_of_bytes(regions[0]->start)), "end",
                   rg_json_of_bytes(rg_slice_of_bytes(regions[count - 1]->end)), "regions", (int)count, "id",
                   json_integer(sum.id), "bytes", json_integer(sum.size_bytes), "read", json_integer(sum.rows_read),
                   "written", json_integer(sum.rows_written), "fault", rg_json_of_text(sum.fault));
}

/* Returns: (transfer full): the table, with a bar for each region, or for each few if it has over @max_bars. */
static json_t *describe_table(RgStore *store, const RgSchema *schema, guint max_bars, GError **error) {
  g_autoptr(GPtrArray) list = rg_store_list_regions(store, rg_slice_of_text(schema->name), error);
  if (list == NULL)
    return NULL;
  RgRegionInfo **regions = (RgRegionInfo **)list->pdata;
  guint per_bar = 1 + (MAX(list->len, 1) - 1) / max_bars;
  json_t *bars = json_array();
  for (guint i = 0; i < list->len; i += per_bar)
    json_array_append_new(bars, describe_bar(regions + i, MIN(per_bar, list->len - i)));
  guint64 size_bytes = 0;
  for (guint i = 0; i < list->len; i++)
    size_bytes += regions[i]->size_bytes;
  g_autofree char *warning = rg_store_supports(store, RG_STORE_LOCAL_DATA) ? rg_table_policy_warning(schema) : NULL;
  return json_pack("{so sb si so so so}", "name", rg_json_of_text(schema->name), "enabled", schema->enabled, "regions",
                   (int)list->len, "bytes", json_integer(size_bytes), "bars", bars, "warning",
                   rg_json_of_text(warning));
}

/* A table that cannot be described, as after its deletion, is left out. */
static void append_table(json_t *tables, RgStore *store, const RgSchema *schema) {
  json_t *table = schema != NULL ? describe_table(store, schema, MAX_BARS, NULL) : NULL;
  if (table != NULL)
    json_array_append_new(tables, table);
}

gboolean rg_status_add_first_tables(RgStore *store, json_t *overview, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(store, error);
  if (schemas == NULL)
    return FALSE;
  json_t *tables = json_array();
  for (guint i = 0; i < MIN(schemas->len, (guint)MAX_DRAWN_TABLES); i++)
    append_table(tables, store, schemas->pdata[i]);
  json_object_set_new(overview, "tableCount", json_integer(schemas->len));
  json_object_set_new(overview, "tables", tables);
  return TRUE;
}

/* ---- All tables ---- */

static json_t *describe_named_tables(RgStore *store, RgSlice names) {
  json_t *tables = json_array();
  for (guint i = 0; i < MAX_DRAWN_TABLES && names.len > 0; i++) {
    g_autoptr(RgSchema) schema = rg_store_describe_table(store, rg_slice_cut(&names, ','), NULL);
    append_table(tables, store, schema);
  }
  return tables;
}

/* `draw` names the tables whose regions are wanted too. The totals are printed, as a tree of thousands costs several
 * times as much. A table's name needs no escapes. */
gboolean rg_status_show_tables(const RgStatusRequest *request, GError **error) {
  RgCall *call = request->call;
  g_autoptr(GPtrArray) tables = rg_store_list_table_stats(call->store, error);
  if (tables == NULL)
    return FALSE;
  rg_buffer_append_printf(call->out, "{\"nowMs\":%" PRId64 ",\"totals\":[", g_get_real_time() / 1000);
  for (guint i = 0; i < tables->len; i++) {
    const RgTableStats *table = tables->pdata[i];
    if (!rg_call_reserve(call, strlen(table->name) + TOTALS_BYTES, error))
      return FALSE;
    rg_buffer_append_printf(call->out, "%s[\"%s\",%d,%d,%u,%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]", i > 0 ? "," : "",
                            table->name, table->enabled, table->has_warning, table->regions, table->faulty_regions,
                            table->size_bytes, table->rows_read, table->rows_written);
  }
  rg_buffer_append_text(call->out, "],\"drawn\":");
  RgSlice names = rg_slice_of_text(rg_status_field(request, "draw"));
  if (!rg_status_write_json(request, describe_named_tables(call->store, names), error))
    return FALSE;
  rg_buffer_append_text(call->out, "}");
  return TRUE;
}

/* ---- One table ---- */

/* Appends a [name, value] for each setting, and returns @list. */
static json_t *append_settings(json_t *list, const RgSettings *settings) {
  for (guint i = 0; i < rg_settings_count(settings); i++)
    json_array_append_new(list, json_pack("[oo]", rg_json_of_bytes(rg_settings_key_at(settings, i)),
                                          rg_json_of_bytes(rg_settings_value_at(settings, i))));
  return list;
}

static json_t *describe_families(const RgSchema *schema) {
  json_t *list = json_array();
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    json_t *settings = append_settings(append_settings(json_array(), family->attributes), family->configuration);
    json_array_append_new(
        list, json_pack("{so so}", "name", rg_json_of_bytes(rg_slice_of_text(family->name)), "settings", settings));
  }
  return list;
}

/* Gives the reason instead of a list if there is none, as a cluster may keep its snapshots to its administrators. */
static json_t *describe_snapshots(RgStore *store, const char *table) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(store, &failure);
  if (snapshots == NULL)
    return rg_json_of_text(failure->message);
  json_t *list = json_array();
  for (guint i = 0; i < snapshots->len; i++) {
    const RgSnapshotInfo *snapshot = snapshots->pdata[i];
    if (g_str_equal(snapshot->table, table))
      json_array_append_new(list, json_pack("{so so so}", "name", rg_json_of_text(snapshot->name), "createdMs",
                                            json_integer(snapshot->created_ms), "ttlS", json_integer(snapshot->ttl_s)));
  }
  return list;
}

gboolean rg_status_show_table(const RgStatusRequest *request, GError **error) {
  RgStore *store = request->call->store;
  RgSlice name;
  g_autoptr(RgSchema) schema =
      rg_status_require_table(request, &name, error) ? rg_store_describe_table(store, name, error) : NULL;
  json_t *table = schema != NULL ? describe_table(store, schema, G_MAXUINT, error) : NULL;
  if (table == NULL)
    return FALSE;
  json_object_set_new(table, "nowMs", json_integer(g_get_real_time() / 1000));
  json_object_set_new(table, "settings", append_settings(json_array(), schema->attributes));
  json_object_set_new(table, "families", describe_families(schema));
  json_object_set_new(table, "snapshots", describe_snapshots(store, schema->name));
  return rg_status_write_json(request, table, error);
}
