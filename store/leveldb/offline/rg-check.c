/* `rowgate check`: verifies every checksum, key and page. `rowgate repair` uses it to find the damaged regions. */
#include "base/rg-error.h"
#include "store/leveldb/offline/rg-offline-private.h"
#include "store/leveldb/rows/rg-key.h"
#include "store/leveldb/rows/rg-row-compactor.h"

enum { BUFFER_BYTES = 128 * 1024 * 1024, CACHE_BYTES = 8 * 1024 * 1024 };

RgDataDir *rg_offline_open_data_dir(const char *dir, RgDataDirMode mode, GError **error) {
  RgDataDirOptions options = {mode, BUFFER_BYTES, CACHE_BYTES, FALSE, RG_DEFAULT_PAGE_BYTES, .feed_bytes = G_MAXUINT64};
  return rg_data_dir_open(dir, &options, error);
}

static void append_key(GString *text, RgSlice key, const char *if_empty) {
  if (key.len == 0) {
    g_string_append(text, if_empty);
    return;
  }
  g_string_append_c(text, '\'');
  rg_slice_append_escaped(key, text);
  g_string_append_c(text, '\'');
}

char *rg_offline_describe_rows(RgSlice from, RgSlice to) {
  GString *text = g_string_new("rows from ");
  append_key(text, from, "the start");
  g_string_append(text, " to ");
  append_key(text, to, "the end");
  return g_string_free(text, FALSE);
}

/* Stepping over every entry verifies the checksum of every block. */
static gboolean verify_keys(const RgRegion *region, RgDb *db, GError **error) {
  g_autoptr(GString) row = g_string_new(NULL);
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(db, NULL);
  gboolean read = rg_db_cursor_seek(cursor, rg_slice("", 0), error);
  for (; read && rg_slice_is_set(cursor->key); read = rg_db_cursor_step(cursor, error)) {
    if (!rg_key_parse_row(cursor->key, row) || !rg_region_holds(region, rg_slice_of_string(row)))
      return rg_fail(error, RG_ERROR_DAMAGED, "it holds a key that is malformed or belongs to another region");
  }
  return read;
}

static gboolean verify_pages(const RgCompiledSchema *compiled, RgDb *db, GError **error) {
  g_auto(RgReadView) view = rg_read_view_open(db);
  g_auto(RgRowCompactor) compactor = {.stream.view = &view};
  g_autoptr(RgRowCursor) cursor = rg_row_cursor_new(&view, &compiled->all_families, FALSE);
  gboolean read = rg_row_cursor_seek(cursor, rg_slice("", 0), TRUE, error);
  while (read && rg_slice_is_set(cursor->row))
    read = rg_row_compactor_compact(&compactor, cursor, NULL, error) && rg_row_cursor_next(cursor, error);
  return read;
}

gboolean rg_offline_verify_region(const RgRegion *region, const RgCompiledSchema *compiled, gboolean *opened,
                                  GError **error) {
  const RgLazyDb *own = &region->lazy_db;
  RgLazyDb lazy_db = {own->engine, g_strdup(own->path), own->stream, own->recover, own->owner, .read_only = TRUE};
  RgDb *db = rg_lazy_db_for_reading(&lazy_db, error);
  *opened = db != NULL;
  gboolean sound = db != NULL && verify_keys(region, db, error) && verify_pages(compiled, db, error);
  g_clear_pointer(&db, rg_db_unref);
  rg_lazy_db_clear(&lazy_db);
  return sound || rg_region_prefix_error(region, error);
}

static gboolean check_entry(RgCatalog *catalog, RgEntryKind kind, const char *name, FILE *out) {
  g_autoptr(RgTable) table = rg_catalog_find(catalog, kind, rg_slice_of_text(name));
  const char *title = kind == RG_ENTRY_TABLE ? "Table" : "Snapshot";
  guint n_damaged = 0;
  for (guint i = 0; i < table->regions->len; i++) {
    const RgRegion *region = rg_table_region(table, i);
    g_autoptr(GError) damage = NULL;
    gboolean opened;
    if (rg_offline_verify_region(region, table->compiled, &opened, &damage))
      continue;
    g_autofree char *rows = rg_offline_describe_rows(region->spec.start, region->spec.end);
    fprintf(out, "%s %s, %s: %s\n", title, name, rows, damage->message);
    n_damaged++;
  }
  fprintf(out, "%s %s: %u of %u regions are sound\n", title, name, table->regions->len - n_damaged,
          table->regions->len);
  return n_damaged == 0;
}

gboolean rg_offline_check(const char *dir, FILE *out, gboolean *sound, GError **error) {
  g_autoptr(RgDataDir) data_dir = rg_offline_open_data_dir(dir, RG_DATA_DIR_CHECK, error);
  if (data_dir == NULL)
    return FALSE;
  if (data_dir->wal_damage != NULL)
    fprintf(out, "%s\n", data_dir->wal_damage->message);
  g_autoptr(GError) damage = NULL;
  g_autoptr(RgCatalog) catalog = rg_catalog_open(data_dir, TRUE, &damage);
  *sound = catalog != NULL && data_dir->wal_damage == NULL;
  if (catalog == NULL)
    fprintf(out, "%s\n", damage->message);

  const RgEntryKind kinds[] = {RG_ENTRY_TABLE, RG_ENTRY_SNAPSHOT};
  for (gsize i = 0; catalog != NULL && i < G_N_ELEMENTS(kinds); i++) {
    g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, kinds[i]);
    for (guint j = 0; j < names->len; j++)
      *sound &= check_entry(catalog, kinds[i], names->pdata[j], out);
  }
  return TRUE;
}
