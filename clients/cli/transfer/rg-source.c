#include "clients/cli/transfer/rg-source.h"

#include "clients/cli/transfer/rg-cursor.h"
#include "store/hbase-wire/rg-meta-view.h"
#include "store/rg-alter.h"
#include "store/rg-retention.h"

/* Takes @schema, which is NULL after a failure. */
static RgSource *source_new(RgStore *store, RgSchema *schema, const GPtrArray *regions) {
  if (schema == NULL)
    return NULL;
  RgSource *self = g_new(RgSource, 1);
  *self =
      (RgSource){store, schema, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref), g_ptr_array_new(), 0};
  for (guint i = 0; i < regions->len; i++) {
    const RgRegionInfo *region = regions->pdata[i];
    self->created_ms = region->table_created_ms;
    if (i > 0)
      g_ptr_array_add(self->boundaries, g_bytes_ref(region->start));
    if (i > 0 && !region->automatic)
      g_ptr_array_add(self->user_splits, region->start);
  }
  return self;
}

/* The regions are listed first, so that a table replaced between the two calls is later seen as replaced. */
RgSource *rg_source_open(RgStore *store, const char *table, GError **error) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(store, rg_slice_of_text(table), error);
  RgSchema *schema = regions ? rg_store_describe_table(store, rg_slice_of_text(table), error) : NULL;
  return source_new(store, schema, regions);
}

RgSource *rg_source_open_snapshot(RgStore *store, const RgSnapshotInfo *snapshot, GError **error) {
  g_autoptr(GPtrArray) regions = NULL;
  RgSchema *schema = rg_store_get_snapshot_layout(store, rg_slice_of_text(snapshot->name),
                                                  rg_slice_of_text(snapshot->table), &regions, error);
  return source_new(store, schema, regions);
}

void rg_source_free(RgSource *self) {
  rg_schema_free(self->schema);
  g_ptr_array_unref(self->user_splits);
  g_ptr_array_unref(self->boundaries);
  g_free(self);
}

gboolean rg_source_keeps_deleted_cells(const RgSource *self) {
  for (guint i = 0; i < self->schema->families->len; i++) {
    if (rg_retention_of(self->schema->families->pdata[i]).keep_deleted != RG_KEEP_DELETED_NO)
      return TRUE;
  }
  return FALSE;
}

gboolean rg_source_can_copy_markers(const RgSource *self, RgStore *other) {
  for (guint i = 0; i < self->schema->families->len; i++) {
    if (rg_settings_get_flag(((RgFamily *)self->schema->families->pdata[i])->attributes, "NEW_VERSION_BEHAVIOR", FALSE))
      return rg_store_supports(self->store, RG_STORE_DISABLED_TABLES) &&
             rg_store_supports(other, RG_STORE_DISABLED_TABLES);
  }
  return TRUE;
}

gboolean rg_source_check(const RgSource *self, RgSourceChange *change, GError **error) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(RgSource) now = rg_source_open(self->store, self->schema->name, &failure);
  if (now == NULL)
    *change = RG_SOURCE_DROPPED;
  else if (now->created_ms != self->created_ms)
    *change = RG_SOURCE_REPLACED;
  else
    *change = rg_schema_same_families(now->schema, self->schema) ? RG_SOURCE_UNCHANGED : RG_SOURCE_ALTERED;
  return now != NULL || failure->code == RG_ERROR_TABLE_NOT_FOUND || rg_fail_with(error, g_steal_pointer(&failure));
}

const char *rg_source_change_name(RgSourceChange change) {
  static const char *const names[] = {"unchanged", "altered", "truncated or replaced", "dropped"};
  return names[change];
}

gboolean rg_source_sync(RgStore *store, RgPosition *now, GError **error) {
  g_autoptr(RgChangePage) page =
      rg_store_read_changes(store, &(RgChangeRequest){.from_now = TRUE, .sync = TRUE}, error);
  *now = page ? page->position : (RgPosition){0};
  return page != NULL;
}

gboolean rg_source_confirm_reads(RgStore *store, RgPosition before, GError **error) {
  RgPosition now;
  return rg_source_sync(store, &now, error) &&
         (now.history == before.history || rg_fail(error, RG_ERROR_BUSY, "the source was restarted meanwhile"));
}

/* Only a client that may read everything is told that a table in a namespace that does not exist is missing. */
gboolean rg_may_read_every_table(RgStore *store) {
  g_autoptr(GError) error = NULL;
  g_autoptr(RgSchema) found = rg_store_describe_table(store, rg_slice_of_text("rowgate_backup_probe:none"), &error);
  return found != NULL || !g_error_matches(error, RG_ERROR, RG_ERROR_ACCESS_DENIED);
}

char *rg_find_unlisted_table(RgStore *store, const GPtrArray *listed) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(RgSchema) meta = rg_store_describe_table_in_brief(store, rg_slice_of_text(RG_META_TABLE), &failure);
  if (meta == NULL && failure->code == RG_ERROR_TABLE_NOT_FOUND)
    return NULL;
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < listed->len; i++)
    g_hash_table_add(names, ((const RgSchema *)listed->pdata[i])->name);
  RgScan scan = rg_scan_default();
  scan.query.columns = &(RgColumn){.family = rg_slice_of_text("table")};
  scan.query.n_columns = 1;
  g_autoptr(RgCursor) cursor = rg_cursor_open(store, RG_META_TABLE, &scan, NULL);
  for (const RgRow *row; cursor != NULL && rg_cursor_next(cursor, &row, NULL) && row != NULL;) {
    g_autofree char *name = rg_table_name_parse(row->key, NULL);
    if (name != NULL && !g_str_has_prefix(name, RG_SYSTEM_NAMESPACE ":") && !g_hash_table_contains(names, name))
      return g_steal_pointer(&name);
  }
  return NULL;
}
