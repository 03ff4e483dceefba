#include "clients/cli/transfer/rg-new-dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "base/rg-path.h"

#define FORMAT_FILE "FORMAT"

static gboolean fail_on(const char *verb, const char *path, GError **error) {
  return rg_fail(error, RG_ERROR_IO, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

static gboolean make_work_dir(const char *dest, const char *work_dir, const char *job, GError **error) {
  if (*dest == '\0')
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "DEST is an empty name");
  g_autoptr(GDir) dir = g_dir_open(dest, 0, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
    if (g_file_test(work_dir, G_FILE_TEST_EXISTS))
      return rg_fail(error, RG_ERROR_IO,
                     "%s holds a %s that is unfinished or still running: remove it, or name another directory", dest,
                     job);
    if (!g_str_equal(name, "lost+found"))
      return rg_fail(error, RG_ERROR_IO, "%s is not empty, and a %s overwrites nothing: name a new directory", dest,
                     job);
  }
  return rg_path_check_local(dest, error) &&
         (g_mkdir_with_parents(work_dir, 0777) == 0 || fail_on("make the directory", dest, error));
}

char *rg_new_dir_begin(const char *dest, const char *job, GError **error) {
  g_autofree char *name = g_strconcat("unfinished-", job, NULL), *work_dir = g_build_filename(dest, name, NULL);
  return make_work_dir(dest, work_dir, job, error) ? g_steal_pointer(&work_dir) : NULL;
}

static gboolean sync_disk(const char *path, GError **error) {
  int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  gboolean ok = (fd >= 0 && syncfs(fd) == 0) || fail_on("sync", path, error);
  if (fd >= 0)
    close(fd);
  return ok;
}

static gboolean move_up(const char *dest, const char *work_dir, const char *name, GError **error) {
  g_autofree char *from = g_build_filename(work_dir, name, NULL), *to = g_build_filename(dest, name, NULL);
  return rename(from, to) == 0 || fail_on("move", from, error);
}

gboolean rg_new_dir_publish(const char *dest, const char *work_dir, GError **error) {
  g_autoptr(GDir) dir = g_dir_open(work_dir, 0, error);
  if (dir == NULL)
    return FALSE;
  for (const char *name = g_dir_read_name(dir); name != NULL; name = g_dir_read_name(dir)) {
    if (!g_str_equal(name, FORMAT_FILE) && !move_up(dest, work_dir, name, error))
      return FALSE;
  }
  return sync_disk(dest, error) && move_up(dest, work_dir, FORMAT_FILE, error) &&
         (rmdir(work_dir) == 0 || fail_on("remove", work_dir, error)) && sync_disk(dest, error);
}
