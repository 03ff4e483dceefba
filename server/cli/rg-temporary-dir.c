/* A store locks its directory before it writes FORMAT there. So a directory with FORMAT and no lock is abandoned, while
 * one without FORMAT may belong to a server that is just starting. */
#include "server/cli/rg-temporary-dir.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "base/rg-path.h"

#define PREFIX "rowgate-temporary-"

enum { LONGEST_START_S = 3600 };

static gboolean lock_if_abandoned(int directory_fd) {
  struct stat info;
  if (fstat(directory_fd, &info) != 0 || info.st_uid != geteuid() || (info.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    return FALSE;
  gboolean has_started =
      faccessat(directory_fd, "FORMAT", F_OK, 0) == 0 || time(NULL) - info.st_mtime > LONGEST_START_S;
  return has_started && flock(directory_fd, LOCK_EX | LOCK_NB) == 0;
}

static void remove_abandoned(const char *parent) {
  g_autoptr(GDir) entries = g_dir_open(parent, 0, NULL);
  const char *name;
  while (entries != NULL && (name = g_dir_read_name(entries)) != NULL) {
    if (!g_pattern_match_simple(PREFIX "??????", name))
      continue;
    g_autofree char *path = g_build_filename(parent, name, NULL);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
      continue;
    if (lock_if_abandoned(fd))
      rg_path_remove_tree(path);
    close(fd);
  }
}

RgTemporaryDir *rg_temporary_dir_new(GError **error) {
  const char *parent = g_get_tmp_dir();
  remove_abandoned(parent);
  g_autofree char *path = g_build_filename(parent, PREFIX "XXXXXX", NULL);
  if (g_mkdtemp(path) == NULL) {
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "Cannot make a temporary folder in %s: %s. Set TMPDIR to another place",
                parent, g_strerror(errno));
    return NULL;
  }
  return g_steal_pointer(&path);
}

void rg_temporary_dir_free(RgTemporaryDir *self) {
  rg_path_remove_tree(self);
  g_free(self);
}
