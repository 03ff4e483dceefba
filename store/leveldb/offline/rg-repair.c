/* A damaged region is replaced as in a rewrite: a new one is built and synced, and one catalog write commits it.
 * Salvaged cells go through the editor page by page, which rebuilds a wide row that lost its head or some pages.
 *
 * A damaged WAL is replaced last, once every database has taken what is readable of it and has been flushed. */
#include <errno.h>
#include <unistd.h>

#include "base/rg-clock.h"
#include "base/rg-error.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-checkpoint.h"
#include "store/leveldb/engine/rg-salvage.h"
#include "store/leveldb/offline/rg-offline-private.h"
#include "store/leveldb/rows/rg-edit-record.h"
#include "store/leveldb/rows/rg-key.h"

typedef struct {
  RgSalvageSink sink;
  const RgCompiledSchema *compiled;
  RgRegion *target;
  RgEditor *editor;
  GString *row;
  GPtrArray *gaps; /* as text */
  gboolean all_affected;
  guint64 n_cells;
} Repair;

char *rg_offline_keep_originals(const RgDataDir *data_dir, const char *path, GError **error) {
  g_autofree char *above = g_build_filename(data_dir->path, "damaged", NULL);
  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *kept = g_strdup_printf("%s/%s-%" G_GINT64_FORMAT, above, name, rg_clock_now_ms());
  if ((!g_file_test(above, G_FILE_TEST_IS_DIR) && !rg_disk_make_dir(above, error)) || !rg_disk_make_dir(kept, error))
    return NULL;
  g_autoptr(GPtrArray) files = rg_disk_list(path, NULL);
  for (guint i = 0; files && i < files->len; i++) {
    g_autofree char *from = g_build_filename(path, files->pdata[i], NULL);
    g_autofree char *to = g_build_filename(kept, files->pdata[i], NULL);
    if (link(from, to) != 0) {
      g_set_error(error, RG_ERROR, RG_ERROR_IO, "cannot keep %s as %s: %s", from, to, g_strerror(errno));
      return NULL;
    }
  }
  gboolean synced =
      rg_disk_sync_dir(kept, error) && rg_disk_sync_dir(above, error) && rg_disk_sync_dir(data_dir->path, error);
  return synced ? g_steal_pointer(&kept) : NULL;
}

gboolean rg_offline_replay(const RgDataDir *data_dir, const char *dir, guint64 stream, RgWalRecordFunc apply,
                           gpointer data, GError **error) {
  if (!rg_wal_has_unflushed(data_dir->wal, stream))
    return TRUE;
  guint64 lowest, highest;
  rg_checkpoint_guess(dir, &lowest, &highest);
  g_autoptr(RgWal) salvaged = rg_wal_salvage(data_dir->wal_path, 0);
  return rg_wal_replay(salvaged, stream, lowest, apply, data, error);
}

/* Keys are in row order only within the heads, or the pages, of one family. */
static void report_gap(RgSalvageSink *sink, RgSlice after, RgSlice before) {
  Repair *self = (Repair *)sink;
  g_autoptr(GString) from = g_string_new(NULL);
  g_autoptr(GString) to = g_string_new(NULL);
  if (rg_key_parse_row(after, from) && rg_key_parse_row(before, to) &&
      rg_slice_has_prefix(before, rg_slice(after.data, RG_KEY_PREFIX_BYTES)))
    g_ptr_array_add(self->gaps, rg_offline_describe_rows(rg_slice_of_string(from), rg_slice_of_string(to)));
  else
    self->all_affected = TRUE;
}

static gboolean add_cells(Repair *self, RgEdit *edit, RgSlice key, RgSlice page, GError **error) {
  RgPageReader reader = {0};
  RgHead head = {0};
  gboolean is_head = rg_slice_is_set(rg_key_head_row(key, edit->family->id));
  gboolean whole =
      is_head ? rg_page_open_head(page, &self->editor->arena, &head, &reader, NULL) : rg_page_open(page, &reader, NULL);
  edit->stamp = MAX(edit->stamp, head.stamp);
  for (guint i = 0; whole && i < head.n_markers; i++) {
    if (!rg_edit_add(edit, &head.markers[i], error))
      return FALSE;
  }
  while (whole && rg_page_has_more(&reader) && (whole = rg_page_read(&reader))) {
    if (!rg_edit_add(edit, &reader.cell, error))
      return FALSE;
    self->n_cells += reader.cell.type == RG_CELL_PUT;
  }
  if (!whole)
    report_gap(&self->sink, key, key);
  return TRUE;
}

static gboolean write_edits(Repair *self, GError **error) {
  gboolean written = rg_engine_wait_for_room(self->target->data_dir->engine, error) &&
                     rg_db_write(self->editor->db, self->editor->batch, error);
  rg_editor_reset(self->editor);
  return written;
}

static gboolean take_entry(RgSalvageSink *sink, RgSlice key, RgSlice page, GError **error) {
  Repair *self = (Repair *)sink;
  if (!rg_key_parse_row(key, self->row) || !rg_region_holds(self->target, rg_slice_of_string(self->row)))
    return TRUE;
  const RgStoredFamily *family = rg_compiled_schema_family_with_id(self->compiled, rg_key_family(key));
  if (family == NULL)
    return TRUE;
  RgSlice row = rg_slice_of_string(self->row);
  RgEdit *edit = rg_edit_open(self->editor, family, row, rg_row_hash(row), error);
  return edit != NULL && add_cells(self, edit, key, page, error) && rg_edit_finish(edit, error) &&
         write_edits(self, error);
}

static gboolean take_record(const RgWalRecord *record, gpointer data, GError **error) {
  Repair *self = data;
  return rg_edit_record_redo_all(record, self->editor, error) && write_edits(self, error);
}

static gboolean salvage(Repair *self, const RgRegion *damaged, GError **error) {
  g_autoptr(GString) row = g_string_new(NULL);
  g_autoptr(RgEditor) editor = rg_editor_new();
  editor->db = self->target->lazy_db.db;
  editor->page_bytes = RG_DEFAULT_PAGE_BYTES;
  editor->now = rg_clock_now_ms();
  self->row = row;
  self->editor = editor;
  g_autofree char *scratch = g_build_filename(damaged->data_dir->path, "salvage", NULL);
  return rg_salvage(damaged->data_dir->engine, damaged->lazy_db.path, scratch, &self->sink, error) &&
         rg_offline_replay(damaged->data_dir, damaged->lazy_db.path, damaged->number, take_record, self, error) &&
         rg_db_flush(editor->db, error);
}

static void report(const Repair *self, const char *kept, FILE *out) {
  fprintf(out, "  Salvaged %" G_GUINT64_FORMAT " cells. The original files are in %s\n", self->n_cells, kept);
  if (self->all_affected || self->gaps->len == 0) {
    g_ptr_array_set_size(self->gaps, 0);
    g_ptr_array_add(self->gaps, rg_offline_describe_rows(self->target->spec.start, self->target->spec.end));
  }
  for (guint i = 0; i < self->gaps->len; i++)
    fprintf(out, "  Affected, so possibly missing or out of date: %s\n", (char *)self->gaps->pdata[i]);
}

static gboolean flush_region(RgRegion *region, GError **error) {
  if (!rg_wal_has_unflushed(region->data_dir->wal, region->number))
    return TRUE;
  RgDb *db = rg_lazy_db_for_writing(&region->lazy_db, error);
  gboolean flushed = db != NULL && rg_db_flush(db, error);
  g_clear_pointer(&db, rg_db_unref);
  rg_region_close(region);
  return flushed;
}

static gboolean repair_region(RgCatalog *catalog, RgEntryKind kind, const char *name, guint index, guint *n_repaired,
                              FILE *out, GError **error) {
  g_autoptr(RgTable) table = rg_catalog_find(catalog, kind, rg_slice_of_text(name));
  RgRegion *damaged = rg_table_region(table, index);
  g_autoptr(GError) damage = NULL;
  gboolean opened;
  if (rg_offline_verify_region(damaged, table->compiled, &opened, &damage))
    return damaged->data_dir->wal_damage == NULL || flush_region(damaged, error);
  fprintf(out, "%s\n", damage->message);
  if (!opened && damage->code != RG_ERROR_DAMAGED)
    return rg_fail(error, RG_ERROR_IO,
                   "That is no damage to the data, so a repair cannot help: remove the cause first");

  g_autoptr(GPtrArray) targets = rg_regions_new();
  g_autoptr(GPtrArray) gaps = g_ptr_array_new_with_free_func(g_free);
  Repair repair = {{report_gap, take_entry}, table->compiled, .gaps = gaps, .all_affected = !opened};
  repair.target = rg_region_create(damaged->data_dir, &damaged->spec, error);
  if (repair.target == NULL)
    return FALSE;
  g_ptr_array_add(targets, repair.target);
  if (!salvage(&repair, damaged, error) || !rg_regions_persist(targets, error))
    return FALSE;
  g_autofree char *kept = rg_offline_keep_originals(damaged->data_dir, damaged->lazy_db.path, error);
  g_autoptr(RgTable) repaired = rg_table_replace_regions(table, index, 1, targets);
  if (kept == NULL ||
      !rg_catalog_log_origin(catalog, (RgPosition){0}, error)) /* a standby now differs from its source */
    return FALSE;
  RG_HOLD(rg_catalog_lock(catalog));
  if (!rg_catalog_commit(catalog, kind, name, repaired, NULL, error))
    return FALSE;
  report(&repair, kept, out);
  ++*n_repaired;
  return TRUE;
}

static gboolean repair_entries(RgCatalog *catalog, RgEntryKind kind, guint *n_repaired, FILE *out, GError **error) {
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, kind);
  for (guint i = 0; i < names->len; i++) {
    g_autoptr(RgTable) table = rg_catalog_find(catalog, kind, rg_slice_of_text(names->pdata[i]));
    for (guint j = 0; j < table->regions->len; j++) {
      if (!repair_region(catalog, kind, names->pdata[i], j, n_repaired, out, error))
        return FALSE;
    }
  }
  return TRUE;
}

static gboolean make_if_missing(const char *dir, GError **error) {
  return g_file_test(dir, G_FILE_TEST_EXISTS) || rg_disk_make_dir(dir, error);
}

static gboolean keep_damaged_wal(const RgDataDir *data_dir, FILE *out, GError **error) {
  fprintf(out, "%s\n", data_dir->wal_damage->message);
  g_autofree char *kept = rg_offline_keep_originals(data_dir, data_dir->wal_path, error);
  if (kept == NULL || !make_if_missing(data_dir->wal_path, error) || !rg_disk_sync_dir(data_dir->path, error))
    return FALSE;
  fprintf(out, "  Salvaging its readable records. The original files are in %s\n", kept);
  fprintf(out, "  Affected, so possibly missing or out of date: any row written since its region was last flushed\n");
  return TRUE;
}

static gboolean replace_damaged_wal(const RgDataDir *data_dir, RgCatalog *catalog, GError **error) {
  rg_catalog_forget_orphans(catalog);
  rg_engine_flush_all(data_dir->engine);
  g_autoptr(RgWal) reopened = rg_wal_check(data_dir->wal, error) ? rg_wal_open(data_dir->wal_path, error) : NULL;
  return reopened != NULL && rg_wal_verify(reopened, NULL, NULL, error);
}

gboolean rg_offline_repair(const char *dir, FILE *out, GError **error) {
  g_autoptr(RgDataDir) data_dir = rg_offline_open_data_dir(dir, RG_DATA_DIR_REPAIR, error);
  if (data_dir == NULL || !make_if_missing(data_dir->regions_path, error) ||
      (data_dir->wal_damage != NULL && !keep_damaged_wal(data_dir, out, error)))
    return FALSE;
  g_autoptr(GHashTable) numbers = rg_data_dir_list_regions(data_dir, error);
  if (numbers == NULL || !rg_offline_repair_catalog(data_dir, out, error))
    return FALSE;
  g_autoptr(RgCatalog) catalog = rg_catalog_open(data_dir, FALSE, error);
  guint n_repaired = 0;
  if (catalog == NULL || !repair_entries(catalog, RG_ENTRY_TABLE, &n_repaired, out, error) ||
      !repair_entries(catalog, RG_ENTRY_SNAPSHOT, &n_repaired, out, error))
    return FALSE;
  rg_catalog_fold_amendments(catalog);
  rg_catalog_save_copy(catalog);
  if (data_dir->wal_damage != NULL && !replace_damaged_wal(data_dir, catalog, error))
    return FALSE;
  fprintf(out, "Regions repaired: %u. The folder is sound.\n", n_repaired);
  return TRUE;
}
