#include "base/rg-path.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "base/rg-error.h"

enum { MAX_OPEN_DIRECTORIES = 8 };

gboolean rg_path_check_local(const char *path, GError **error) {
  const char *scheme = g_uri_peek_scheme(path);
  if (scheme == NULL || path[strlen(scheme) + 1] != '/' || g_file_test(path, G_FILE_TEST_EXISTS))
    return TRUE;
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s is a URL, and only a path on this machine will do here", path);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *info, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *place) {
  if (remove(path) != 0 && errno != ENOENT)
    g_warning("Cannot delete %s: %s", path, g_strerror(errno));
  return 0;
}

void rg_path_remove_tree(const char *path) {
  nftw(path, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
