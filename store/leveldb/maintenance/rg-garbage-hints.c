#include "store/leveldb/maintenance/rg-garbage-hints.h"

#include "base/rg-clock.h"
#include "store/leveldb/disk/rg-crc32c.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/maintenance/rg-split-policy.h"

#define FILE_NAME "garbage.hints"

/* As stored: little-endian. */
typedef struct {
  guint64 region_number;
  gint64 garbage_at_ms;
  gint64 compaction_request_ms;
  guint64 replaced_bytes;
  guint64 checksum;
} Hint;

static guint32 add_number(guint32 checksum, gint64 number) {
  gint64 stored = GINT64_TO_LE(number);
  return rg_crc32c_extend(checksum, rg_slice(&stored, sizeof stored));
}

/* Covers the hint and all that it depends on. */
static guint64 checksum_of(const Hint *hint, const RgCompiledSchema *compiled, RgRegion *region) {
  guint32 checksum = rg_crc32c_extend(0, rg_slice(hint, offsetof(Hint, checksum)));
  checksum = add_number(checksum, (gint64)rg_region_size(region));
  checksum = add_number(checksum, compiled->last_family_id);
  for (guint i = 0; i < compiled->n_families; i++) {
    const RgRetention *rules = &compiled->families[i].rules;
    const gint64 numbers[] = {compiled->families[i].id, rules->versions, rules->min_versions, rules->ttl_ms,
                              rules->keep_deleted};
    for (gsize j = 0; j < G_N_ELEMENTS(numbers); j++)
      checksum = add_number(checksum, numbers[j]);
  }
  return GUINT64_TO_LE(checksum);
}

static void apply_hint(const Hint *hint, RgRegion *region) {
  region->garbage_at_ms = GINT64_FROM_LE(hint->garbage_at_ms);
  region->compaction_request_ms = MIN(GINT64_FROM_LE(hint->compaction_request_ms), rg_clock_now_ms());
  region->replaced_bytes = region->history.replaced_at_check = GUINT64_FROM_LE(hint->replaced_bytes);
}

void rg_garbage_hints_load(const RgDataDir *data_dir, RgCatalog *catalog) {
  g_autofree char *path = g_build_filename(data_dir->path, FILE_NAME, NULL);
  g_autofree Hint *hints = NULL;
  gsize len;
  if (!g_file_get_contents(path, (char **)&hints, &len, NULL))
    return;
  g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
  for (gsize i = 0; i < len / sizeof(Hint); i++)
    g_hash_table_insert(by_number, GSIZE_TO_POINTER(GUINT64_FROM_LE(hints[i].region_number)), &hints[i]);

  g_autoptr(GPtrArray) tables = rg_catalog_list(catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    for (guint j = 0; j < table->regions->len; j++) {
      RgRegion *region = rg_table_region(table, j);
      const Hint *hint = g_hash_table_lookup(by_number, GSIZE_TO_POINTER(region->number));
      if (hint != NULL && hint->checksum == checksum_of(hint, table->compiled, region))
        apply_hint(hint, region);
    }
  }
}

static void append_hint(GString *out, const RgCompiledSchema *compiled, RgRegion *region) {
  rg_region_close(region);
  if (rg_lazy_db_is_open(&region->lazy_db) ||
      (region->compaction_request_ms == 0 && rg_region_size(region) < RG_MIN_CHECKED_BYTES))
    return;
  /* A check that is due stays due, even if the clock is set back before the next start. */
  gboolean is_due = region->garbage_at_ms <= rg_clock_now_ms() || rg_split_policy_suspects_overwrites(region);
  Hint hint = {GUINT64_TO_LE(region->number), GINT64_TO_LE(is_due ? 0 : region->garbage_at_ms),
               GINT64_TO_LE(region->compaction_request_ms), GUINT64_TO_LE(region->replaced_bytes), 0};
  hint.checksum = checksum_of(&hint, compiled, region);
  rg_string_append(out, rg_slice(&hint, sizeof hint));
}

void rg_garbage_hints_save(const RgDataDir *data_dir, RgCatalog *catalog) {
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GPtrArray) tables = rg_catalog_list(catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    for (guint j = 0; j < table->regions->len; j++)
      append_hint(out, table->compiled, rg_table_region(table, j));
  }
  g_autofree char *path = g_build_filename(data_dir->path, FILE_NAME, NULL);
  if (out->len == 0 || !rg_disk_write_file(path, rg_slice_of_string(out), NULL))
    rg_disk_remove(path, NULL);
}
