#include "base/rg-path.h"

#include <string.h>

#include "base/rg-error.h"

gboolean rg_path_check_local(const char *path, GError **error) {
  const char *scheme = g_uri_peek_scheme(path);
  if (scheme == NULL || path[strlen(scheme) + 1] != '/' || g_file_test(path, G_FILE_TEST_EXISTS))
    return TRUE;
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s is a URL, and only a path on this machine will do here", path);
}
