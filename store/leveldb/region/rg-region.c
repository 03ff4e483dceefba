#include "store/leveldb/region/rg-region.h"

#include <unistd.h>

#include "base/rg-error.h"
#include "base/rg-search.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/rows/rg-edit-record.h"
#include "store/rg-name.h"

#define COMPACTED_NAME "COMPACTED"

enum { SPARE_DISK_BYTES = 512 * 1024 };

static RgSlice copy_key(RgSlice key) {
  return rg_slice(key.len ? g_memdup2(key.data, key.len) : g_strdup(""), key.len);
}

typedef struct {
  RgRegion *region;
  RgEditor *editor;
} Recovery;

static RgDbBatch *redo(RgDb *db, const RgWalRecord *record, gpointer data, GError **error) {
  const Recovery *recovery = data;
  RgEditor *editor = recovery->editor;
  rg_editor_reset(editor);
  editor->db = db;
  if (!rg_edit_record_redo_all(record, editor, error))
    return NULL;
  recovery->region->replaced_bytes += editor->replaced_bytes;
  rg_region_expect_garbage(recovery->region, editor->garbage_at_ms);
  return editor->batch;
}

static gboolean recover(RgDb *db, gpointer region, GError **error) {
  g_autoptr(RgEditor) editor = rg_editor_new();
  editor->page_bytes = ((RgRegion *)region)->data_dir->page_bytes;
  return rg_db_recover(db, redo, &(Recovery){region, editor}, error);
}

RgRegion *rg_region_load(RgDataDir *data_dir, guint64 number, const RgRegionSpec *spec) {
  RgRegion *self = g_new0(RgRegion, 1);
  self->references = 1;
  self->data_dir = data_dir;
  self->number = number;
  self->spec = *spec;
  self->spec.table = g_strdup(spec->table);
  self->spec.start = copy_key(spec->start);
  self->spec.end = copy_key(spec->end);
  self->name = rg_region_name_new(spec->table, spec->start, spec->id);
  self->lazy_db.engine = data_dir->engine;
  self->lazy_db.path = rg_data_dir_region_path(data_dir, number);
  self->lazy_db.stream = number;
  self->lazy_db.recover = recover;
  self->lazy_db.owner = self;
  self->lazy_db.compress = spec->compress;
  self->lazy_db.spare_disk_bytes = SPARE_DISK_BYTES; /* more than the reserve, which is for the catalog */
  self->lazy_db.spare_files = RG_RESERVE_FILES;
  self->closed_bytes = -1;
  self->compacted_ms = -1;
  return self;
}

RgRegion *rg_region_create(RgDataDir *data_dir, const RgRegionSpec *spec, GError **error) {
  g_autoptr(RgRegion) self = rg_region_load(data_dir, ++data_dir->last_region_number, spec);
  self->obsolete = TRUE;
  self->garbage_at_ms = G_MAXINT64;
  self->row_bloom = rg_row_bloom_new(&data_dir->row_bloom_budget_bytes);
  return rg_lazy_db_create(&self->lazy_db, error) ? g_steal_pointer(&self) : NULL;
}

RgRegion *rg_region_ref(RgRegion *self) {
  self->references++;
  return self;
}

void rg_region_unref(RgRegion *self) {
  if (--self->references > 0)
    return;
  g_autofree char *path = g_strdup(self->lazy_db.path);
  rg_lazy_db_clear(&self->lazy_db);
  /* After any failure, the next start removes the orphan. The WAL keeps its records until a sync has succeeded. */
  if (self->obsolete && rg_wal_sync(self->data_dir->wal, self->retired_at, NULL))
    rg_disk_remove_dir(path, NULL);
  if (self->obsolete)
    rg_engine_forget(self->data_dir->engine, self->number);
  g_clear_pointer(&self->row_bloom, rg_row_bloom_free);
  g_bytes_unref(self->name);
  g_free((char *)self->spec.table);
  g_free((guint8 *)self->spec.start.data);
  g_free((guint8 *)self->spec.end.data);
  g_free(self);
}

GPtrArray *rg_regions_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)rg_region_unref);
}

guint rg_regions_locate(const GPtrArray *regions, RgSlice row) {
  return RG_LOWER_BOUND(i, regions->len - 1, !rg_region_ends_after(regions->pdata[i], row));
}

gboolean rg_regions_persist(GPtrArray *regions, GError **error) {
  for (guint i = 0; i < regions->len; i++) {
    g_autoptr(RgDb) db = rg_lazy_db_peek(&((RgRegion *)regions->pdata[i])->lazy_db);
    if (db != NULL && !rg_db_persist(db, error))
      return FALSE;
  }
  return rg_disk_sync_dir(((RgRegion *)regions->pdata[0])->data_dir->regions_path, error);
}

gboolean rg_regions_check_room(RgDataDir *data_dir, guint64 bytes, GError **error) {
  guint64 needed = bytes + bytes / 2 + SPARE_DISK_BYTES;
  if (rg_disk_free_bytes(data_dir->regions_path) < needed)
    rg_engine_flush_all(data_dir->engine); /* on a small disk, the WAL may be what fills it */
  guint64 available = rg_disk_free_bytes(data_dir->regions_path);
  if (available >= needed)
    return TRUE;
  g_autofree char *needed_text = g_format_size_full(needed, G_FORMAT_SIZE_IEC_UNITS);
  g_autofree char *available_text = g_format_size_full(available, G_FORMAT_SIZE_IEC_UNITS);
  return rg_fail(error, RG_ERROR_IO, "Not enough disk space for a copy: it needs %s, and %s is free", needed_text,
                 available_text);
}

GBytes *rg_region_name(const RgRegion *self) {
  return rg_slice_to_bytes(rg_slice_of_bytes(self->name));
}

void rg_region_notify(const RgRegion *self) {
  if (self->data_dir->on_table_event != NULL)
    self->data_dir->on_table_event(self->data_dir->listener, self->spec.table);
}

gboolean rg_region_prefix_error(const RgRegion *self, GError **error) {
  if (error == NULL || *error == NULL || (*error)->domain != RG_ERROR)
    return FALSE;
  if ((*error)->code == RG_ERROR_DAMAGED || (*error)->code == RG_ERROR_IO) {
    g_autofree char *shown = rg_slice_show(rg_slice_of_bytes(self->name));
    g_prefix_error(error, "Region %s (regions/%" G_GUINT64_FORMAT ") %s: ", shown, self->number,
                   (*error)->code == RG_ERROR_DAMAGED ? "is damaged" : "failed");
    rg_region_notify(self);
  }
  return FALSE;
}

gboolean rg_region_check(RgRegion *self, GError **error) {
  return rg_lazy_db_check(&self->lazy_db, error) || rg_region_prefix_error(self, error);
}

guint64 rg_region_size(RgRegion *self) {
  g_autoptr(RgDb) db = rg_lazy_db_peek(&self->lazy_db);
  if (db != NULL)
    return rg_db_size(db);
  gint64 bytes = self->closed_bytes;
  if (bytes < 0)
    self->closed_bytes = bytes = (gint64)rg_disk_dir_bytes(self->lazy_db.path);
  return bytes;
}

void rg_region_expect_garbage(RgRegion *self, gint64 at_ms) {
  gint64 known = self->garbage_at_ms;
  while (at_ms < known && !atomic_compare_exchange_weak(&self->garbage_at_ms, &known, at_ms))
    continue;
}

void rg_region_count_write(RgRegion *self, guint n_rows, guint64 replaced_bytes, gint64 garbage_at_ms) {
  if (replaced_bytes > 0)
    self->replaced_bytes += replaced_bytes;
  self->rows_written += n_rows;
  rg_region_expect_garbage(self, garbage_at_ms);
  if (G_UNLIKELY(!self->write_reported) && !atomic_exchange(&self->write_reported, TRUE))
    rg_region_notify(self);
}

void rg_region_request_compaction(RgRegion *self, gint64 before_ms) {
  gint64 known = self->compaction_request_ms;
  while (before_ms > known && !atomic_compare_exchange_weak(&self->compaction_request_ms, &known, before_ms))
    continue;
  rg_region_notify(self);
}

gboolean rg_region_close(RgRegion *self) {
  if (!rg_lazy_db_close(&self->lazy_db))
    return FALSE;
  self->closed_bytes = -1;
  return TRUE;
}

gint64 rg_region_compacted_ms(RgRegion *self) {
  if (self->compacted_ms < 0) {
    g_autofree char *path = g_build_filename(self->lazy_db.path, COMPACTED_NAME, NULL), *text = NULL;
    gint64 time_ms = 0;
    if (g_file_get_contents(path, &text, NULL, NULL))
      g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &time_ms, NULL);
    self->compacted_ms = time_ms;
  }
  return self->compacted_ms;
}

void rg_region_mark_compacted(RgRegion *self, gint64 now_ms) {
  self->compacted_ms = now_ms;
  g_autofree char *path = g_build_filename(self->lazy_db.path, COMPACTED_NAME, NULL);
  g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, now_ms);
  int fd = rg_disk_create(path, NULL);
  if (fd < 0)
    return;
  rg_disk_append(fd, path, rg_slice_of_text(text), NULL);
  close(fd);
}
