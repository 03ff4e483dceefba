#include "store/leveldb/catalog/rg-catalog.h"

#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-catalog-record.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/rg-name.h"

/* The record of a smaller table is always written whole. */
enum { MIN_AMENDED_REGIONS = 32 };

/* Between two saves of the backup copy. The gaps for each of its bytes apply after a series of changes, and during one.
 */
enum { MIN_COPY_GAP_US = G_USEC_PER_SEC, QUIET_COPY_GAP_US_PER_BYTE = 10, BUSY_COPY_GAP_US_PER_BYTE = 200 };

typedef struct {
  RgSlice name; /* owned, and ends in a zero byte */
  RgTable *table;
  RgNamespace *space;
  guint n_amendments; /* written since the whole record */
} Entry;

struct RgCatalog {
  RgDataDir *data_dir;
  RgLazyDb lazy_db;
  RgLock changing;
  RgLock lock; /* guards the maps; holders of @changing may read them without it */
  GHashTable *namespaces, *tables, *snapshots, *pending_snapshots;
  _Atomic guint64 last_position; /* in the WAL, of the last commit */

  _Atomic gsize uncopied_bytes; /* committed since the backup copy was saved */
  _Atomic gint64 committed_at_us;
  gsize copy_bytes;
  gint64 copied_at_us;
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
  *entry = (Entry){rg_slice(g_strndup((const char *)name.data, name.len), name.len), table, space, 0};
  return entry;
}

static guint hash_name(gconstpointer name) {
  return (guint)rg_row_hash(*(const RgSlice *)name);
}

static gboolean equal_names(gconstpointer a, gconstpointer b) {
  return rg_slice_equal(*(const RgSlice *)a, *(const RgSlice *)b);
}

static GHashTable *map_of(RgCatalog *self, RgEntryKind kind) {
  if (kind == RG_ENTRY_PENDING_SNAPSHOT)
    return self->pending_snapshots;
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

GPtrArray *rg_catalog_list_names(RgCatalog *self, RgEntryKind kind) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  {
    RG_HOLD(&self->lock);
    g_autoptr(GList) entries = g_hash_table_get_values(map_of(self, kind));
    for (const GList *link = entries; link != NULL; link = link->next)
      g_ptr_array_add(names, g_strdup((const char *)((Entry *)link->data)->name.data));
  }
  g_ptr_array_sort(names, rg_order_texts);
  return names;
}

GPtrArray *rg_catalog_list(RgCatalog *self, RgEntryKind kind) {
  GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)rg_table_unref);
  RG_HOLD(&self->lock);
  g_autoptr(GList) entries = g_hash_table_get_values(map_of(self, kind));
  for (const GList *link = entries; link != NULL; link = link->next)
    g_ptr_array_add(tables, rg_table_ref(((Entry *)link->data)->table));
  return tables;
}

RgDataDir *rg_catalog_data_dir(RgCatalog *self) {
  return self->data_dir;
}

RgLock *rg_catalog_lock(RgCatalog *self) {
  return &self->changing;
}

/* ---- Opening ---- */

static gboolean load_record(RgCatalog *self, RgSettings *amendments, RgSlice key, RgSlice value, GError **error) {
  guint n_amendments = 0;
  g_autoptr(GBytes) amended = rg_catalog_record_read(amendments, key, value, &n_amendments);
  if (amended == NULL)
    return TRUE;
  RgSlice record = rg_slice_of_bytes(amended);
  RgEntryKind kind = key.len > 1 ? key.data[0] : 0;
  RgNamespace *space = NULL;
  RgTable *table = NULL;
  if (kind == RG_ENTRY_NAMESPACE)
    space = rg_catalog_record_to_namespace(record, error);
  else if (kind == RG_ENTRY_PENDING_SNAPSHOT)
    table = rg_catalog_record_to_bare_table(record, error);
  else if (kind == RG_ENTRY_SNAPSHOT || kind == RG_ENTRY_TABLE)
    table = rg_catalog_record_to_table(record, self->data_dir, error);
  else
    return rg_fail(error, RG_ERROR_DAMAGED, "a record is of no known kind");
  if (space == NULL && table == NULL)
    return FALSE;
  for (guint i = 0; table && i < table->regions->len; i++)
    rg_table_region(table, i)->lazy_db.read_only = self->lazy_db.read_only;
  Entry *entry = entry_new(rg_slice(key.data + 1, key.len - 1), table, space);
  entry->n_amendments = n_amendments;
  g_hash_table_replace(map_of(self, kind), &entry->name, entry);
  return TRUE;
}

static RgDbBatch *redo(RgDb *db G_GNUC_UNUSED, const RgWalRecord *record, gpointer batch,
                       GError **error G_GNUC_UNUSED) {
  RgSlice rest = rg_catalog_entry_read(record->body).batch, key, value;
  while (rg_db_batch_take(&rest, &key, &value)) {
    if (rg_slice_is_set(value))
      rg_db_batch_put(batch, key, value);
    else
      rg_db_batch_delete(batch, key);
  }
  return batch;
}

static gboolean recover(RgDb *db, gpointer unused G_GNUC_UNUSED, GError **error) {
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  return rg_db_recover(db, redo, batch, error);
}

static gboolean load(RgCatalog *self, GError **error) {
  g_autoptr(RgDb) db = rg_lazy_db_for_reading(&self->lazy_db, error);
  g_autoptr(RgDbCursor) cursor = db ? rg_db_cursor_new(db, NULL) : NULL;
  if (cursor == NULL || !rg_db_cursor_seek(cursor, rg_slice("", 0), error))
    return FALSE;
  g_autoptr(RgSettings) amendments = rg_settings_new();
  while (rg_slice_is_set(cursor->key)) {
    if (!load_record(self, amendments, cursor->key, cursor->value, error) || !rg_db_cursor_step(cursor, error))
      return FALSE;
  }
  return TRUE;
}

RgCatalog *rg_catalog_open(RgDataDir *data_dir, gboolean read_only, GError **error) {
  g_autoptr(RgCatalog) self = g_new0(RgCatalog, 1);
  self->data_dir = data_dir;
  self->lazy_db.engine = data_dir->engine;
  self->lazy_db.path = g_strdup(data_dir->catalog_path);
  self->lazy_db.stream = RG_CATALOG_STREAM;
  self->lazy_db.recover = recover;
  self->lazy_db.read_only = read_only;
  self->lazy_db.compress = TRUE; /* records are much alike, and each compaction writes them all again */
  self->uncopied_bytes = 1;      /* the copy may be from before a crash */
  self->namespaces = g_hash_table_new_full(hash_name, equal_names, NULL, entry_free);
  self->tables = g_hash_table_new_full(hash_name, equal_names, NULL, entry_free);
  self->snapshots = g_hash_table_new_full(hash_name, equal_names, NULL, entry_free);
  self->pending_snapshots = g_hash_table_new_full(hash_name, equal_names, NULL, entry_free);
  const char *const built_in[] = {RG_DEFAULT_NAMESPACE, RG_SYSTEM_NAMESPACE};
  for (gsize i = 0; i < G_N_ELEMENTS(built_in); i++) {
    RgSlice name = rg_slice_of_text(built_in[i]);
    swap_entry(self, RG_ENTRY_NAMESPACE, name, entry_new(name, NULL, rg_namespace_new(name, NULL)));
  }
  if (load(self, error))
    return g_steal_pointer(&self);
  g_prefix_error(error, "Cannot read the catalog of %s: ", data_dir->path);
  return NULL;
}

void rg_catalog_free(RgCatalog *self) {
  g_hash_table_unref(self->namespaces);
  g_hash_table_unref(self->tables);
  g_hash_table_unref(self->snapshots);
  g_hash_table_unref(self->pending_snapshots);
  rg_lazy_db_clear(&self->lazy_db);
  g_free(self);
}

static void add_referenced(RgCatalog *self, RgEntryKind kind, GHashTable *numbers) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(self, kind);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    for (guint j = 0; j < table->regions->len; j++)
      g_hash_table_add(numbers, GSIZE_TO_POINTER(rg_table_region(table, j)->number));
  }
}

/* Returns: (transfer full): the set of the regions' numbers. */
static GHashTable *list_referenced(RgCatalog *self) {
  GHashTable *numbers = g_hash_table_new(NULL, NULL);
  add_referenced(self, RG_ENTRY_TABLE, numbers);
  add_referenced(self, RG_ENTRY_SNAPSHOT, numbers);
  return numbers;
}

void rg_catalog_forget_orphans(RgCatalog *self) {
  g_autoptr(GHashTable) referenced = list_referenced(self);
  g_autoptr(GArray) streams = rg_wal_list_unflushed(self->data_dir->wal);
  for (guint i = 0; i < streams->len; i++) {
    guint64 stream = g_array_index(streams, guint64, i);
    if (stream != RG_CATALOG_STREAM && !g_hash_table_contains(referenced, GSIZE_TO_POINTER(stream)))
      rg_engine_forget(self->data_dir->engine, stream);
  }
}

static gboolean is_in(gpointer number, gpointer value G_GNUC_UNUSED, gpointer set) {
  return g_hash_table_contains(set, number);
}

gboolean rg_catalog_remove_orphans(RgCatalog *self, GError **error) {
  g_autoptr(GHashTable) referenced = list_referenced(self);
  g_autoptr(GHashTable) numbers = rg_data_dir_list_regions(self->data_dir, error);
  if (numbers == NULL)
    return FALSE;
  if (g_hash_table_foreach_remove(numbers, is_in, referenced) < g_hash_table_size(referenced)) {
    g_warning("A region's directory is missing from %s; `rowgate check` says which", self->data_dir->regions_path);
    return TRUE;
  }
  /* The catalog may hold a commit that is not yet on the disk: in the WAL, or in files that it could only read. */
  RgWal *wal = self->data_dir->wal;
  if (!rg_catalog_check(self, NULL) || !rg_wal_sync(wal, MAX(rg_wal_end(wal), 1) - 1, NULL))
    return TRUE;
  rg_catalog_forget_orphans(self);
  GHashTableIter orphans;
  gpointer number;
  for (g_hash_table_iter_init(&orphans, numbers); g_hash_table_iter_next(&orphans, &number, NULL);) {
    g_autofree char *path = rg_data_dir_region_path(self->data_dir, GPOINTER_TO_SIZE(number));
    rg_disk_remove_dir(path, NULL);
  }
  return TRUE;
}

/* ---- Changing ---- */

/* Needs @changing, which prevents concurrent changes to the maps. */
static const Entry *current_entry(RgCatalog *self, RgEntryKind kind, const char *name) {
  RgSlice key = rg_slice_of_text(name);
  return g_hash_table_lookup(map_of(self, kind), &key);
}

/* Returns: (transfer full): the regions of @owner that @other lacks. Both may be NULL. */
static GPtrArray *regions_only_in(const Entry *owner, const Entry *other) {
  GPtrArray *regions = rg_regions_new();
  for (guint i = 0, next = 0; owner && owner->table && i < owner->table->regions->len; i++) {
    RgRegion *region = rg_table_region(owner->table, i);
    /* A region that both have usually follows the one before it, which saves the search. */
    if (other != NULL && ((next < other->table->regions->len && rg_table_region(other->table, next) == region) ||
                          rg_table_find_region(other->table, region, &next)))
      next++;
    else
      g_ptr_array_add(regions, rg_region_ref(region));
  }
  return regions;
}

/* One commit. */
typedef struct {
  RgEntryKind kind;
  const char *name;
  const Entry *entry;     /* NULL deletes */
  GPtrArray *old_regions; /* those that only the current entry has */
  GPtrArray *new_regions;
  const RgChange *for_feed; /* nullable */
  gboolean amends;
} Change;

/* Amendments are written until there are as many as regions, so whole records at most double the bytes written. */
static guint count_amendments(const Change *change, const Entry *current) {
  if (change->kind != RG_ENTRY_TABLE || current == NULL || change->entry == NULL)
    return 0;
  const RgTable *table = change->entry->table;
  guint n_new = change->old_regions->len + change->new_regions->len, total = current->n_amendments + n_new;
  gboolean only_regions =
      table->compiled == current->table->compiled && table->created_ms == current->table->created_ms;
  return only_regions && n_new > 0 && table->regions->len >= MAX(total, MIN_AMENDED_REGIONS) ? total : 0;
}

static void add_amendments(RgDbBatch *batch, const char *table, const GPtrArray *regions, gboolean removes) {
  for (guint i = 0; i < regions->len; i++) {
    const RgRegion *region = regions->pdata[i];
    g_autoptr(GString) key = rg_catalog_amendment_key(rg_slice_of_text(table), region->spec.start);
    g_autoptr(GBytes) record = removes ? NULL : rg_catalog_record_of_region(region);
    rg_db_batch_put(batch, rg_slice_of_string(key), record ? rg_slice_of_bytes(record) : rg_slice("", 0));
  }
}

static gboolean delete_amendments(RgDb *db, RgDbBatch *batch, const char *table, GError **error) {
  g_autoptr(GString) prefix = rg_catalog_amendment_key(rg_slice_of_text(table), rg_slice("", 0));
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(db, NULL);
  gboolean read = rg_db_cursor_seek(cursor, rg_slice_of_string(prefix), error);
  for (; read && rg_slice_has_prefix(cursor->key, rg_slice_of_string(prefix)); read = rg_db_cursor_step(cursor, error))
    rg_db_batch_delete(batch, cursor->key);
  return read;
}

static gboolean add_whole_record(RgCatalog *self, RgDb *db, RgDbBatch *batch, const Change *change, GError **error) {
  g_autofree char *key = g_strdup_printf("%c%s", change->kind, change->name);
  const Entry *entry = change->entry, *current = current_entry(self, change->kind, change->name);
  if (entry == NULL) {
    rg_db_batch_delete(batch, rg_slice_of_text(key));
  } else {
    g_autoptr(GBytes) record =
        entry->table ? rg_catalog_record_of_table(entry->table) : rg_catalog_record_of_namespace(entry->space);
    rg_db_batch_put(batch, rg_slice_of_text(key), rg_slice_of_bytes(record));
  }
  gboolean may_be_amended = change->kind == RG_ENTRY_TABLE && current && current->n_amendments > 0;
  return !may_be_amended || delete_amendments(db, batch, change->name, error);
}

/* Returns: (transfer full) */
static RgDbBatch *make_batch(RgCatalog *self, RgDb *db, const Change *change, GError **error) {
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  if (change->amends) {
    add_amendments(batch, change->name, change->old_regions, TRUE);
    add_amendments(batch, change->name, change->new_regions, FALSE);
  } else if (!add_whole_record(self, db, batch, change, error)) {
    return NULL;
  }
  return g_steal_pointer(&batch);
}

static gboolean append(RgCatalog *self, RgDb *db, RgDbBatch *batch, const RgChange *for_feed, const RgPosition *origin,
                       GError **error) {
  g_autoptr(GString) record = rg_catalog_entry_write(for_feed, rg_db_batch_bytes(batch));
  RgWalEntry entry = {record, .is_essential = TRUE, .origin = origin};
  if (!rg_db_commit(db, batch, &entry, error))
    return FALSE;
  self->last_position = entry.position;
  return TRUE;
}

static gboolean write_change(RgCatalog *self, const Change *change, GError **error) {
  g_autoptr(RgDb) db = rg_lazy_db_peek(&self->lazy_db);
  g_autoptr(RgDbBatch) batch = make_batch(self, db, change, error);
  gsize bytes = batch ? rg_db_batch_size(batch) : 0;
  if (batch == NULL ||
      !append(self, db, batch, change->for_feed, change->for_feed ? &self->data_dir->origin : NULL, error))
    return FALSE;
  self->uncopied_bytes += bytes;
  self->committed_at_us = g_get_monotonic_time();
  return TRUE;
}

gboolean rg_catalog_log_origin(RgCatalog *self, RgPosition origin, GError **error) {
  RG_HOLD(&self->changing);
  g_autoptr(RgDb) db = rg_lazy_db_peek(&self->lazy_db);
  g_autoptr(RgDbBatch) nothing = rg_db_batch_new();
  return append(self, db, nothing, NULL, &origin, error);
}

static gboolean write_with_retry(RgCatalog *self, const Change *change, GError **error) {
  if (write_change(self, change, NULL))
    return TRUE;
  rg_data_dir_release_reserve(self->data_dir);
  return write_change(self, change, error);
}

static void set_superseded(const Entry *current, const Entry *next, gboolean superseded) {
  if (current != NULL && current->table != NULL && (next == NULL || next->table != current->table))
    g_atomic_int_set(&current->table->superseded, superseded);
}

/* Takes the nullable @entry. */
static gboolean apply(RgCatalog *self, RgEntryKind kind, const char *name, Entry *entry, const RgChange *for_feed,
                      GError **error) {
  g_autoptr(Entry) owned = entry;
  const Entry *current = current_entry(self, kind, name);
  g_autoptr(GPtrArray) old_regions = regions_only_in(current, entry);
  g_autoptr(GPtrArray) new_regions = regions_only_in(entry, current);
  Change change = {kind, name, entry, old_regions, new_regions, for_feed, FALSE};
  guint n_amendments = count_amendments(&change, current);
  change.amends = n_amendments > 0;
  if (change.amends)
    entry->n_amendments = n_amendments;

  set_superseded(current, entry, TRUE);
  if (!write_with_retry(self, &change, error)) {
    set_superseded(current, entry, FALSE);
    g_prefix_error(error, "Cannot change the catalog: ");
    return FALSE;
  }
  for (guint i = 0; i < new_regions->len; i++)
    ((RgRegion *)new_regions->pdata[i])->obsolete = FALSE;
  g_autoptr(Entry) old G_GNUC_UNUSED = swap_entry(self, kind, rg_slice_of_text(name), g_steal_pointer(&owned));
  for (guint i = 0; i < old_regions->len; i++) {
    RgRegion *region = old_regions->pdata[i];
    region->retired_at = self->last_position;
    region->obsolete = TRUE;
    rg_write_barrier_retire(&region->barrier);
  }
  if (kind == RG_ENTRY_TABLE && entry != NULL)
    rg_region_notify(rg_table_region(entry->table, 0));
  return TRUE;
}

gboolean rg_catalog_apply(RgCatalog *self, RgEntryKind kind, const char *name, RgTable *table, const RgChange *change,
                          GError **error) {
  Entry *entry = table ? entry_new(rg_slice_of_text(name), rg_table_ref(table), NULL) : NULL;
  return apply(self, kind, name, entry, change, error);
}

gboolean rg_catalog_sync(RgCatalog *self, GError **error) {
  g_autoptr(GError) cause = NULL;
  return rg_wal_sync(self->data_dir->wal, self->last_position, &cause) ||
         rg_fail(error, RG_ERROR_OUTCOME_UNKNOWN, "The change has been made, but a power cut could undo it: %s",
                 cause->message);
}

gboolean rg_catalog_commit(RgCatalog *self, RgEntryKind kind, const char *name, RgTable *table, const RgChange *change,
                           GError **error) {
  return rg_catalog_apply(self, kind, name, table, change, error) && rg_catalog_sync(self, error);
}

gboolean rg_catalog_commit_namespace(RgCatalog *self, const RgChange *change, GError **error) {
  const RgNamespace *space = change->space;
  Entry *entry = space ? entry_new(rg_slice_of_text(change->name), NULL, rg_namespace_copy(space)) : NULL;
  return apply(self, RG_ENTRY_NAMESPACE, change->name, entry, change, error) && rg_catalog_sync(self, error);
}

gboolean rg_catalog_check(RgCatalog *self, GError **error) {
  if (rg_lazy_db_check(&self->lazy_db, error))
    return TRUE;
  g_prefix_error(error, "The catalog failed: ");
  return FALSE;
}

void rg_catalog_maintain(RgCatalog *self) {
  if (rg_catalog_check(self, NULL))
    return;
  RG_HOLD(&self->changing);
  g_autoptr(RgDb) reopened G_GNUC_UNUSED = rg_lazy_db_for_writing(&self->lazy_db, NULL);
}

void rg_catalog_fold_amendments(RgCatalog *self) {
  RG_HOLD(&self->changing);
  g_autoptr(GPtrArray) tables = rg_catalog_list(self, RG_ENTRY_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const char *name = rg_table_name(tables->pdata[i]);
    if (current_entry(self, RG_ENTRY_TABLE, name)->n_amendments > 0)
      rg_catalog_commit(self, RG_ENTRY_TABLE, name, tables->pdata[i], NULL, NULL);
  }
}

void rg_catalog_save_copy(RgCatalog *self) {
  gsize uncopied_bytes = self->uncopied_bytes;
  if (uncopied_bytes == 0)
    return;
  g_autoptr(RgDb) db = rg_lazy_db_peek(&self->lazy_db);
  gsize bytes = rg_catalog_copy_write(self->data_dir, db, NULL);
  self->copied_at_us = g_get_monotonic_time();
  if (bytes > 0) {
    self->copy_bytes = bytes;
    self->uncopied_bytes -= uncopied_bytes;
  }
}

void rg_catalog_save_copy_if_due(RgCatalog *self) {
  gint64 now_us = g_get_monotonic_time();
  gboolean is_quiet = now_us >= self->committed_at_us + MIN_COPY_GAP_US;
  gint64 size_gap_us = (gint64)self->copy_bytes * (is_quiet ? QUIET_COPY_GAP_US_PER_BYTE : BUSY_COPY_GAP_US_PER_BYTE);
  if (now_us >= self->copied_at_us + MAX(MIN_COPY_GAP_US, self->uncopied_bytes >= self->copy_bytes ? 0 : size_gap_us))
    rg_catalog_save_copy(self);
}
