#include "store/leveldb/catalog/rg-catalog.h"

#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-catalog-copy.h"
#include "store/leveldb/catalog/rg-catalog-record.h"
#include "store/leveldb/engine/rg-disk.h"
#include "store/rg-name.h"

/* Reopening copies the log, and on a full disk that must fit in the folder's reserve. */
enum { LONGEST_LOG_BYTES = 64 * 1024 };

typedef struct {
  RgSlice name; /* owned, and ends in a zero byte */
  RgTable *table;
  RgNamespace *space;
} Entry;

/* What must be written again to undo a commit that failed. */
typedef struct {
  GError *cause;
  RgEntryKind kind;
  char *name;
  GPtrArray *new_regions;
} Doubt;

struct RgCatalog {
  RgFolder *folder;
  RgDbSlot slot;
  RgLock changing;
  RgLock lock; /* guards the maps, and the doubt against those who do not hold @changing */
  GHashTable *namespaces, *tables, *snapshots;
  Doubt *doubt;
  _Atomic gboolean in_doubt;
  _Atomic gboolean copy_is_stale;
};

/* ---- In memory ---- */

static void entry_free(gpointer data) {
  Entry *entry = data;
  g_free((guint8 *)entry->name.data);
  g_clear_pointer(&entry->table, rg_table_unref);
  g_clear_pointer(&entry->space, rg_namespace_free);
  g_free(entry);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, entry_free)

/* Takes @table and @space. */
static Entry *entry_new(RgSlice name, RgTable *table, RgNamespace *space) {
  Entry *entry = g_new(Entry, 1);
  *entry = (Entry){rg_slice(g_strndup((const char *)name.data, name.len), name.len), table, space};
  return entry;
}

static guint hash_name(gconstpointer name) {
  return (guint)rg_row_hash(*(const RgSlice *)name);
}

static gboolean equal_names(gconstpointer a, gconstpointer b) {
  return rg_slice_equal(*(const RgSlice *)a, *(const RgSlice *)b);
}

static GHashTable *map_of(RgCatalog *self, RgEntryKind kind) {
  return kind == RG_ENTRY_TABLE ? self->tables : kind == RG_ENTRY_SNAPSHOT ? self->snapshots : self->namespaces;
}

/* Takes the nullable @entry. Returns: (transfer full) (nullable): the entry that was there. */
static Entry *swap_entry(RgCatalog *self, RgEntryKind kind, RgSlice name, Entry *entry) {
  RG_HOLD(&self->lock);
  Entry *old = g_hash_table_lookup(map_of(self, kind), &name);
  g_hash_table_steal(map_of(self, kind), &name);
  if (entry != NULL)
    g_hash_table_insert(map_of(self, kind), &entry->name, entry);
  return old;
}

RgTable *rg_catalog_find(RgCatalog *self, RgEntryKind kind, RgSlice name) {
  RG_HOLD(&self->lock);
  const Entry *entry = g_hash_table_lookup(map_of(self, kind), &name);
  return entry ? rg_table_ref(entry->table) : NULL;
}

RgNamespace *rg_catalog_find_namespace(RgCatalog *self, RgSlice name) {
  RG_HOLD(&self->lock);
  const Entry *entry = g_hash_table_lookup(self->namespaces, &name);
  return entry ? rg_namespace_copy(entry->space) : NULL;
}

static void add_name(gpointer name, gpointer entry G_GNUC_UNUSED, gpointer names) {
  g_ptr_array_add(names, g_strdup((const char *)((const RgSlice *)name)->data));
}

GPtrArray *rg_catalog_list_names(RgCatalog *self, RgEntryKind kind) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  RG_HOLD(&self->lock);
  g_hash_table_foreach(map_of(self, kind), add_name, names);
  return names;
}

static void add_table(gpointer name G_GNUC_UNUSED, gpointer entry, gpointer tables) {
  g_ptr_array_add(tables, rg_table_ref(((Entry *)entry)->table));
}

GPtrArray *rg_catalog_list(RgCatalog *self, RgEntryKind kind) {
  GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)rg_table_unref);
  RG_HOLD(&self->lock);
  g_hash_table_foreach(map_of(self, kind), add_table, tables);
  return tables;
}

RgLock *rg_catalog_lock(RgCatalog *self) {
  return &self->changing;
}

/* ---- Opening ---- */

static gboolean load_record(RgCatalog *self, RgSlice key, RgSlice record, GError **error) {
  RgEntryKind kind = key.len > 1 ? key.data[0] : 0;
  if (kind != RG_ENTRY_NAMESPACE && kind != RG_ENTRY_SNAPSHOT && kind != RG_ENTRY_TABLE)
    return rg_fail(error, RG_ERROR_DAMAGED, "a record is of no known kind");
  RgNamespace *space = kind == RG_ENTRY_NAMESPACE ? rg_record_to_namespace(record, error) : NULL;
  RgTable *table = kind != RG_ENTRY_NAMESPACE ? rg_record_to_table(record, self->folder, error) : NULL;
  if (space == NULL && table == NULL)
    return FALSE;
  for (guint i = 0; table && i < table->regions->len; i++)
    rg_table_region(table, i)->slot.read_only = self->slot.read_only;
  Entry *entry = entry_new(rg_slice(key.data + 1, key.len - 1), table, space);
  g_hash_table_replace(map_of(self, kind), &entry->name, entry);
  return TRUE;
}

static gboolean load(RgCatalog *self, GError **error) {
  g_autoptr(RgDb) db = rg_db_slot_for_reading(&self->slot, error);
  g_autoptr(RgDbCursor) cursor = db ? rg_db_cursor_new(db, NULL) : NULL;
  if (cursor == NULL || !rg_db_cursor_seek(cursor, rg_slice("", 0), error))
    return FALSE;
  while (rg_slice_is_set(cursor->key)) {
    if (!load_record(self, cursor->key, cursor->value, error) || !rg_db_cursor_next(cursor, error))
      return FALSE;
  }
  return TRUE;
}

RgCatalog *rg_catalog_open(RgFolder *folder, gboolean read_only, GError **error) {
  g_autoptr(RgCatalog) self = g_new0(RgCatalog, 1);
  self->folder = folder;
  self->slot.engine = folder->engine;
  self->slot.path = g_strdup(folder->catalog_path);
  self->slot.read_only = read_only;
  self->copy_is_stale = TRUE;
  self->namespaces = g_hash_table_new_full(hash_name, equal_names, NULL, entry_free);
  self->tables = g_hash_table_new_full(hash_name, equal_names, NULL, entry_free);
  self->snapshots = g_hash_table_new_full(hash_name, equal_names, NULL, entry_free);
  const char *const built_in[] = {RG_DEFAULT_NAMESPACE, RG_SYSTEM_NAMESPACE};
  for (gsize i = 0; i < G_N_ELEMENTS(built_in); i++) {
    RgSlice name = rg_slice_of_text(built_in[i]);
    swap_entry(self, RG_ENTRY_NAMESPACE, name, entry_new(name, NULL, rg_namespace_new(name, NULL)));
  }
  if (load(self, error))
    return g_steal_pointer(&self);
  g_prefix_error(error, "Cannot read the catalog of %s: ", folder->path);
  return NULL;
}

static void doubt_free(Doubt *doubt) {
  g_error_free(doubt->cause);
  g_free(doubt->name);
  g_ptr_array_unref(doubt->new_regions);
  g_free(doubt);
}

void rg_catalog_free(RgCatalog *self) {
  g_clear_pointer(&self->doubt, doubt_free);
  g_hash_table_unref(self->namespaces);
  g_hash_table_unref(self->tables);
  g_hash_table_unref(self->snapshots);
  rg_db_slot_clear(&self->slot);
  g_free(self);
}

static gboolean strike_out_regions(RgCatalog *self, RgEntryKind kind, GHashTable *numbers) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(self, kind);
  gboolean all_there = TRUE;
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    for (guint j = 0; j < table->regions->len; j++)
      all_there &= g_hash_table_remove(numbers, GSIZE_TO_POINTER(rg_table_region(table, j)->number));
  }
  return all_there;
}

gboolean rg_catalog_remove_leftovers(RgCatalog *self, GError **error) {
  g_autoptr(GHashTable) numbers = rg_folder_list_regions(self->folder, error);
  if (numbers == NULL)
    return FALSE;
  if (!strike_out_regions(self, RG_ENTRY_TABLE, numbers) || !strike_out_regions(self, RG_ENTRY_SNAPSHOT, numbers)) {
    g_warning("A region's folder is missing from %s; `rowgate check` says which", self->folder->regions_path);
    return TRUE;
  }
  /* A catalog that could be opened only for reading may hold a commit that is not yet on the disk. */
  if (!rg_db_slot_check(&self->slot, NULL))
    return TRUE;
  GHashTableIter leftovers;
  gpointer number;
  for (g_hash_table_iter_init(&leftovers, numbers); g_hash_table_iter_next(&leftovers, &number, NULL);) {
    g_autofree char *path = rg_folder_region_path(self->folder, GPOINTER_TO_SIZE(number));
    rg_disk_remove_folder(path, NULL);
  }
  return TRUE;
}

/* ---- Changing ---- */

static gboolean write_entry(RgDb *db, RgEntryKind kind, const char *name, const Entry *entry, GError **error) {
  g_autofree char *key = g_strdup_printf("%c%s", kind, name);
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  if (entry == NULL) {
    rg_db_batch_delete(batch, rg_slice_of_text(key));
  } else {
    g_autoptr(GBytes) record = entry->table ? rg_record_of_table(entry->table) : rg_record_of_namespace(entry->space);
    rg_db_batch_put(batch, rg_slice_of_text(key), rg_slice_of_bytes(record));
  }
  return rg_db_write(db, batch, error) && rg_db_sync(db, error);
}

/* Needs @changing, which keeps the maps still. */
static const Entry *current_entry(RgCatalog *self, RgEntryKind kind, const char *name) {
  RgSlice key = rg_slice_of_text(name);
  return g_hash_table_lookup(map_of(self, kind), &key);
}

/* Returns: (transfer full): the regions of @owner that @other lacks. Both may be NULL. */
static GPtrArray *regions_only_in(const Entry *owner, const Entry *other) {
  GPtrArray *regions = rg_regions_new();
  for (guint i = 0; owner && owner->table && i < owner->table->regions->len; i++) {
    RgRegion *region = rg_table_region(owner->table, i);
    if (other == NULL || !rg_table_find_region(other->table, region, NULL))
      g_ptr_array_add(regions, rg_region_ref(region));
  }
  return regions;
}

static void set_doomed(GPtrArray *regions, gboolean doomed) {
  for (guint i = 0; i < regions->len; i++)
    ((RgRegion *)regions->pdata[i])->doomed = doomed;
}

static Doubt *swap_doubt(RgCatalog *self, Doubt *doubt) {
  RG_HOLD(&self->lock);
  Doubt *old = self->doubt;
  self->doubt = doubt;
  self->in_doubt = doubt != NULL;
  return old;
}

/* Returns: (transfer full): the database, with no fault and no doubt. */
static RgDb *settle(RgCatalog *self, GError **error) {
  if (!rg_db_slot_check(&self->slot, NULL))
    rg_folder_spend_reserve(self->folder);
  g_autoptr(RgDb) db = rg_db_slot_for_writing(&self->slot, error);
  Doubt *doubt = self->doubt;
  if (db != NULL && doubt != NULL) {
    if (!write_entry(db, doubt->kind, doubt->name, current_entry(self, doubt->kind, doubt->name), error))
      return NULL;
    set_doomed(doubt->new_regions, TRUE);
    doubt_free(swap_doubt(self, NULL));
  }
  return g_steal_pointer(&db);
}

/* Leaves the catalog in doubt if it fails. */
static gboolean write_or_doubt(RgCatalog *self, RgDb *db, RgEntryKind kind, const char *name, const Entry *entry,
                               GError **error) {
  g_autoptr(GPtrArray) new_regions = regions_only_in(entry, current_entry(self, kind, name));
  set_doomed(new_regions, FALSE);
  GError *cause = NULL;
  if (write_entry(db, kind, name, entry, &cause))
    return TRUE;
  /* Once more, now with the reserve. Success also settles what the first try left open. */
  rg_folder_spend_reserve(self->folder);
  rg_db_slot_hurry(&self->slot);
  g_autoptr(RgDb) reopened = rg_db_slot_for_writing(&self->slot, NULL);
  if (reopened != NULL && write_entry(reopened, kind, name, entry, NULL)) {
    g_error_free(cause);
    return TRUE;
  }
  g_propagate_error(error, g_error_copy(cause));
  Doubt *doubt = g_new(Doubt, 1);
  *doubt = (Doubt){cause, kind, g_strdup(name), g_steal_pointer(&new_regions)};
  swap_doubt(self, doubt);
  return FALSE;
}

/* Takes the nullable @entry. */
static gboolean commit(RgCatalog *self, RgEntryKind kind, const char *name, Entry *entry, GError **error) {
  g_autoptr(Entry) owned = entry;
  rg_db_slot_hurry(&self->slot);
  g_autoptr(RgDb) db = settle(self, error);
  if (db == NULL || !write_or_doubt(self, db, kind, name, entry, error)) {
    g_prefix_error(error, "Cannot change the catalog: ");
    return FALSE;
  }
  g_autoptr(Entry) old = swap_entry(self, kind, rg_slice_of_text(name), g_steal_pointer(&owned));
  g_autoptr(GPtrArray) old_regions = regions_only_in(old, entry);
  self->copy_is_stale = TRUE;
  set_doomed(old_regions, TRUE);
  for (guint i = 0; i < old_regions->len; i++)
    rg_gate_retire(&((RgRegion *)old_regions->pdata[i])->gate);
  return TRUE;
}

gboolean rg_catalog_commit(RgCatalog *self, RgEntryKind kind, const char *name, RgTable *table, GError **error) {
  return commit(self, kind, name, table ? entry_new(rg_slice_of_text(name), rg_table_ref(table), NULL) : NULL, error);
}

gboolean rg_catalog_commit_namespace(RgCatalog *self, const char *name, const RgNamespace *space, GError **error) {
  Entry *entry = space ? entry_new(rg_slice_of_text(name), NULL, rg_namespace_copy(space)) : NULL;
  return commit(self, RG_ENTRY_NAMESPACE, name, entry, error);
}

gboolean rg_catalog_check(RgCatalog *self, GError **error) {
  if (G_LIKELY(!self->in_doubt))
    return TRUE;
  RG_HOLD(&self->lock);
  return self->doubt == NULL || rg_fail(error, RG_ERROR_IO, "Writes are refused until the catalog can be written: %s",
                                        self->doubt->cause->message);
}

void rg_catalog_tend(RgCatalog *self) {
  g_autoptr(RgDb) db = rg_db_slot_peek(&self->slot);
  if (db != NULL && rg_db_check(db, NULL) && rg_db_memtable_size(db) > LONGEST_LOG_BYTES)
    rg_db_flush(db, NULL);
  if (self->in_doubt) {
    RG_HOLD(&self->changing);
    g_autoptr(RgDb) settled G_GNUC_UNUSED = settle(self, NULL);
  }
}

void rg_catalog_save_copy(RgCatalog *self) {
  g_autoptr(RgDb) db = rg_db_slot_peek(&self->slot);
  if (!self->in_doubt && atomic_exchange(&self->copy_is_stale, FALSE) && !rg_catalog_copy_write(self->folder, db, NULL))
    self->copy_is_stale = TRUE;
}
