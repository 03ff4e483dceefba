/* Rebuilds a damaged catalog from its readable records and its backup copy. Either may be out of date, so of two
 * versions of a record, the one with the larger share of existing regions wins. */
#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-catalog-record.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-checkpoint.h"
#include "store/leveldb/engine/rg-salvage.h"
#include "store/leveldb/offline/rg-offline-private.h"

typedef struct {
  RgSalvageSink sink;
  RgDataDir *data_dir;
  RgSettings *salvaged;
  RgSettings *records;
  RgSettings *amendments;
} CatalogRepair;

/* Returns the share of a table's regions that exist; 1 for a namespace, and 0 for a record that cannot be read. */
static double completeness(RgDataDir *data_dir, RgSlice key, RgSlice record) {
  if (key.len > 0 && key.data[0] == RG_ENTRY_NAMESPACE)
    return 1;
  g_autoptr(RgTable) table = rg_catalog_record_to_table(record, data_dir, NULL);
  guint found = 0;
  for (guint i = 0; table && i < table->regions->len; i++)
    found += g_file_test(rg_table_region(table, i)->lazy_db.path, G_FILE_TEST_IS_DIR);
  return table ? (double)found / table->regions->len : 0;
}

static void ignore_gap(RgSalvageSink *sink G_GNUC_UNUSED, RgSlice after G_GNUC_UNUSED, RgSlice before G_GNUC_UNUSED) {}

static gboolean take_entry(RgSalvageSink *sink, RgSlice key, RgSlice value, GError **error G_GNUC_UNUSED) {
  rg_settings_set(((CatalogRepair *)sink)->salvaged, key, value);
  return TRUE;
}

static gboolean take_changes(const RgWalRecord *record, gpointer data, GError **error G_GNUC_UNUSED) {
  CatalogRepair *self = data;
  RgSlice rest = rg_catalog_entry_read(record->body).batch, key, value;
  while (rg_db_batch_take(&rest, &key, &value)) {
    if (rg_slice_is_set(value))
      rg_settings_set(self->salvaged, key, value);
    else
      rg_settings_remove(self->salvaged, key);
  }
  return TRUE;
}

/* @records starts as the backup copy. The copy wins ties, because salvage may return a superseded record. */
static void take_record(CatalogRepair *self, RgSlice key, RgSlice value) {
  g_autoptr(GBytes) amended = rg_catalog_record_read(self->amendments, key, value, NULL);
  if (amended == NULL)
    return;
  RgSlice record = rg_slice_of_bytes(amended);
  RgSlice known = rg_settings_get(self->records, key);
  if (!rg_slice_is_set(known) || completeness(self->data_dir, key, record) > completeness(self->data_dir, key, known))
    rg_settings_set(self->records, key, record);
}

static void take_records(CatalogRepair *self, const RgSettings *records) {
  for (guint i = 0; i < rg_settings_count(records); i++)
    take_record(self, rg_settings_key_at(records, i), rg_settings_value_at(records, i));
}

static gboolean write_catalog(const CatalogRepair *self, const char *path, FILE *out, GError **error) {
  g_autoptr(RgDb) db = rg_db_open(self->data_dir->engine, &(RgDbSpec){path, .mode = RG_DB_NEW}, error);
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  for (guint i = 0; i < rg_settings_count(self->records); i++) {
    RgSlice key = rg_settings_key_at(self->records, i), record = rg_settings_value_at(self->records, i);
    if (completeness(self->data_dir, key, record) == 0)
      continue;
    rg_db_batch_put(batch, key, record);
    g_autofree char *name = rg_slice_show(rg_slice(key.data + 1, key.len - 1));
    if (key.data[0] != RG_ENTRY_NAMESPACE)
      fprintf(out, "  Found %s %s\n", key.data[0] == RG_ENTRY_TABLE ? "table" : "snapshot", name);
  }
  /* Its checkpoint is the end of the WAL, so that none of the old catalog's records is replayed on it. */
  RgWal *wal = self->data_dir->wal;
  guint64 end = rg_wal_end(wal) - 1;
  return db != NULL && rg_db_write(db, batch, error) && rg_db_flush(db, error) && rg_wal_sync(wal, end, error) &&
         rg_checkpoint_create(path, 0, end, error) && rg_db_persist(db, error) && rg_disk_sync_dir(path, error);
}

/* Saves the regions that no record refers to under damaged/. A server would remove them as orphans. */
static gboolean keep_unnamed_regions(const CatalogRepair *self, FILE *out, GError **error) {
  g_autoptr(GHashTable) numbers = rg_data_dir_list_regions(self->data_dir, error);
  if (numbers == NULL)
    return FALSE;
  for (guint i = 0; i < rg_settings_count(self->records); i++) {
    g_autoptr(RgTable) table = rg_catalog_record_to_table(rg_settings_value_at(self->records, i), self->data_dir, NULL);
    for (guint j = 0; table && j < table->regions->len; j++)
      g_hash_table_remove(numbers, GSIZE_TO_POINTER(rg_table_region(table, j)->number));
  }
  g_autoptr(GList) unnamed = g_hash_table_get_keys(numbers);
  for (const GList *link = unnamed; link != NULL; link = link->next) {
    g_autofree char *path = rg_data_dir_region_path(self->data_dir, GPOINTER_TO_SIZE(link->data));
    g_autofree char *kept = rg_offline_keep_originals(self->data_dir, path, error);
    if (kept == NULL)
      return FALSE;
    fprintf(out, "  No table is known to own the region that is now in %s\n", kept);
  }
  return TRUE;
}

gboolean rg_offline_repair_catalog(RgDataDir *data_dir, FILE *out, GError **error) {
  g_autoptr(GError) damage = NULL;
  g_autoptr(RgCatalog) catalog = rg_catalog_open(data_dir, TRUE, &damage);
  if (catalog != NULL && data_dir->wal_damage == NULL) /* or else it may lack changes that the copy has */
    return TRUE;
  if (catalog == NULL && damage->code != RG_ERROR_DAMAGED)
    return rg_fail_with(error, g_steal_pointer(&damage));
  if (catalog == NULL)
    fprintf(out, "%s\n", damage->message);
  g_clear_pointer(&catalog, rg_catalog_free);

  g_autoptr(RgSettings) salvaged = rg_settings_new();
  g_autoptr(RgSettings) records = rg_catalog_copy_read(data_dir);
  g_autoptr(RgSettings) copied = rg_catalog_copy_read(data_dir);
  g_autoptr(RgSettings) amendments = rg_settings_new();
  CatalogRepair repair = {{ignore_gap, take_entry}, data_dir, salvaged, records, amendments};
  g_autofree char *scratch = g_build_filename(data_dir->path, "salvage", NULL);
  if (!rg_salvage(data_dir->engine, data_dir->catalog_path, scratch, &repair.sink, error) ||
      !rg_offline_replay(data_dir, data_dir->catalog_path, RG_CATALOG_STREAM, take_changes, &repair, error))
    return FALSE;
  take_records(&repair, salvaged);
  take_records(&repair, copied); /* amendments may outlive their table's record, and be newer than the copy */
  if (!write_catalog(&repair, scratch, out, error) || !keep_unnamed_regions(&repair, out, error))
    return FALSE;
  g_autofree char *kept = rg_offline_keep_originals(data_dir, data_dir->catalog_path, error);
  if (kept == NULL || !rg_disk_remove_dir(data_dir->catalog_path, error) ||
      !rg_disk_rename(scratch, data_dir->catalog_path, error) || !rg_disk_sync_dir(data_dir->path, error))
    return FALSE;
  fprintf(out, "  Rebuilt the catalog; its very latest changes may be lost. The original files are in %s\n", kept);
  return TRUE;
}
