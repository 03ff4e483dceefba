#include "store/leveldb/engine/rg-checkpoint.h"

#include <unistd.h>

#include "store/leveldb/disk/rg-disk.h"

#define INFIX ".checkpoint-"

static gboolean parse(const char *name, guint64 *log_number, guint64 *position) {
  char *rest;
  *log_number = g_ascii_strtoull(name, &rest, 10);
  return g_str_has_prefix(rest, INFIX) &&
         g_ascii_string_to_unsigned(rest + strlen(INFIX), 16, 1, G_MAXUINT64, position, NULL);
}

gboolean rg_checkpoint_create(const char *dir, guint64 log_number, guint64 position, GError **error) {
  g_autofree char *path =
      g_strdup_printf("%s/%06" G_GUINT64_FORMAT INFIX "%" G_GINT64_MODIFIER "x", dir, log_number, position);
  int fd = rg_disk_create(path, error);
  if (fd >= 0)
    close(fd);
  return fd >= 0;
}

gboolean rg_checkpoint_find(const char *dir, guint64 log_number, guint64 *position, GError **error) {
  g_autoptr(GPtrArray) names = rg_disk_list(dir, error);
  if (names == NULL)
    return FALSE;
  guint64 number, found;
  *position = 0;
  for (guint i = 0; i < names->len; i++) {
    if (parse(names->pdata[i], &number, &found) && number <= log_number)
      *position = MAX(*position, found);
  }
  return TRUE;
}

gboolean rg_checkpoint_keep_only(const char *dir, guint64 lowest, guint64 highest, GError **error) {
  g_autoptr(GPtrArray) names = rg_disk_list(dir, error);
  guint64 number, found;
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
    if (parse(names->pdata[i], &number, &found) && (found < lowest || found > highest) && !rg_disk_remove(path, error))
      return FALSE;
  }
  return names != NULL;
}

void rg_checkpoint_guess(const char *dir, guint64 *lowest, guint64 *highest) {
  g_autoptr(GPtrArray) names = rg_disk_list(dir, NULL);
  guint64 number, found;
  *lowest = *highest = 0;
  for (guint i = 0; names && i < names->len; i++) {
    if (parse(names->pdata[i], &number, &found)) {
      *lowest = *lowest ? MIN(*lowest, found) : found;
      *highest = MAX(*highest, found);
    }
  }
}
