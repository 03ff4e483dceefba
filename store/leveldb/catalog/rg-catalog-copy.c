#include "store/leveldb/catalog/rg-catalog-copy.h"

#include "base/rg-varint.h"
#include "store/leveldb/engine/rg-crc32c.h"
#include "store/leveldb/engine/rg-disk.h"

#define NAME "catalog.copy"

gboolean rg_catalog_copy_write(const RgDataDir *data_dir, RgDb *catalog, GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(catalog, NULL);
  gboolean read = rg_db_cursor_seek(cursor, rg_slice("", 0), error);
  for (; read && rg_slice_is_set(cursor->key); read = rg_db_cursor_next(cursor, error)) {
    rg_varint_append_bytes(out, cursor->key);
    rg_varint_append_bytes(out, cursor->value);
  }
  guint32 checksum = GUINT32_TO_LE(rg_crc32c_extend(0, rg_slice_of_string(out)));
  rg_string_append(out, rg_slice(&checksum, sizeof checksum));

  g_autofree char *path = g_build_filename(data_dir->path, NAME, NULL);
  g_autofree char *unfinished = g_strconcat(path, ".new", NULL);
  return read && rg_disk_write_file(unfinished, rg_slice_of_string(out), error) &&
         rg_disk_rename(unfinished, path, error);
}

RgSettings *rg_catalog_copy_read(const RgDataDir *data_dir) {
  RgSettings *records = rg_settings_new();
  g_autofree char *path = g_build_filename(data_dir->path, NAME, NULL);
  g_autofree char *bytes = NULL;
  gsize len;
  guint32 checksum;
  if (!g_file_get_contents(path, &bytes, &len, NULL) || len < sizeof checksum)
    return records;
  RgSlice rest = rg_slice(bytes, len - sizeof checksum), key, record;
  memcpy(&checksum, bytes + rest.len, sizeof checksum);
  if (GUINT32_FROM_LE(checksum) != rg_crc32c_extend(0, rest))
    return records;
  while (rg_varint_take_bytes(&rest, &key) && rg_varint_take_bytes(&rest, &record))
    rg_settings_set(records, key, record);
  return records;
}
