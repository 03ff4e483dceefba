#include "clients/cli/transfer/rg-input-paths.h"

#include <errno.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "base/rg-path.h"
#include "base/rg-slice.h"

gboolean rg_input_path_is_part(const char *path) {
  return g_regex_match_simple("(^|/)(part-|\\d{6}_\\d)[^/]*$", path, G_REGEX_RAW, 0);
}

static gboolean add_parts(GPtrArray *paths, const char *path, GDir *dir, GError **error) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
  for (const char *name = g_dir_read_name(dir); name != NULL; name = g_dir_read_name(dir)) {
    g_autofree char *entry = g_build_filename(path, name, NULL);
    if (*name != '_' && *name != '.' && g_file_test(entry, G_FILE_TEST_IS_DIR))
      return rg_fail(error, RG_ERROR_IO,
                     "%s is a directory inside the input. Import each partition by itself: its files lack the value "
                     "that is in its name",
                     entry);
    if (rg_input_path_is_part(name))
      g_ptr_array_add(parts, g_steal_pointer(&entry));
  }
  if (parts->len == 0)
    return rg_fail(error, RG_ERROR_IO, "%s is a directory without a job's output, such as part-00000 or 000000_0",
                   path);
  g_ptr_array_sort(parts, rg_order_texts);
  g_ptr_array_extend_and_steal(paths, g_steal_pointer(&parts));
  return TRUE;
}

gboolean rg_input_paths_add(GPtrArray *paths, const char *path, GError **error) {
  if (!rg_path_check_local(path, error))
    return FALSE;
  g_autoptr(GDir) dir = g_str_equal(path, "-") ? NULL : g_dir_open(path, 0, NULL);
  if (dir != NULL)
    return add_parts(paths, path, dir, error);
  g_ptr_array_add(paths, g_strdup(path));
  return g_str_equal(path, "-") || access(path, R_OK) == 0 ||
         rg_fail(error, RG_ERROR_IO, "%s: cannot open it: %s", path, g_strerror(errno));
}
