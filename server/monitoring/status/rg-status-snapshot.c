#include "server/monitoring/status/rg-status-snapshot.h"

static void clear_table(gpointer data) {
  RgTableStatus *table = data;
  rg_schema_free(table->schema);
  g_ptr_array_unref(table->regions);
}

static gboolean add_table(RgStatusSnapshot *self, RgStore *store, const RgSchema *schema, GError **error) {
  g_autoptr(GError) failure = NULL;
  RgTableStatus table = {.regions = rg_store_list_regions(store, rg_slice_of_text(schema->name), &failure)};
  if (g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND)) /* deleted since it was listed */
    return TRUE;
  if (table.regions == NULL) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
  }
  table.schema = rg_schema_copy(schema);
  for (guint i = 0; i < table.regions->len; i++)
    table.size_bytes += ((RgRegionInfo *)table.regions->pdata[i])->size_bytes;
  g_array_append_val(self->tables, table);
  return TRUE;
}

gboolean rg_status_snapshot_take(RgStatusSnapshot *self, RgServer *server, RgLeases *leases, RgStore *store,
                                 GError **error) {
  self->taken_ms = g_get_real_time() / 1000;
  self->server = rg_server_stats(server);
  self->scanners = rg_leases_count(leases);
  self->methods = rg_metrics_read(rg_server_metrics(server));
  if (store == NULL)
    return TRUE;
  self->store = rg_store_get_status(store, error);
  g_autoptr(GPtrArray) schemas = self->store != NULL ? rg_store_list_tables(store, error) : NULL;
  if (schemas == NULL)
    return FALSE;
  self->tables = g_array_new(FALSE, FALSE, sizeof(RgTableStatus));
  g_array_set_clear_func(self->tables, clear_table);
  for (guint i = 0; i < schemas->len; i++) {
    if (!add_table(self, store, schemas->pdata[i], error))
      return FALSE;
  }
  return TRUE;
}

void rg_status_snapshot_clear(RgStatusSnapshot *self) {
  g_clear_pointer(&self->methods, g_array_unref);
  g_clear_pointer(&self->store, rg_store_status_free);
  g_clear_pointer(&self->tables, g_array_unref);
}
