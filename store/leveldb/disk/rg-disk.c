#include "store/leveldb/disk/rg-disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "store/leveldb/disk/rg-mapping.h"

static _Atomic RgDiskWatcher current_watcher;
static gboolean skips_syncs;

void rg_disk_skip_syncs(void) {
  skips_syncs = TRUE;
}

void rg_disk_watch(RgDiskWatcher watcher) {
  current_watcher = watcher;
}

/* Returns FALSE, with errno set, if the watcher wants the call to fail. */
static gboolean allowed_with(RgDiskOp op, const char *path, RgSlice detail, guint64 offset) {
  RgDiskWatcher watcher = current_watcher;
  if (watcher == NULL)
    return TRUE;
  errno = watcher(&(RgDiskCall){op, path, detail, offset});
  return errno == 0;
}

static gboolean allowed(RgDiskOp op, const char *path) {
  return allowed_with(op, path, rg_slice(NULL, 0), 0);
}

static gboolean check(gboolean done, const char *verb, const char *path, GError **error) {
  int cause = errno;
  return done || rg_fail(error, cause == ENOENT ? RG_ERROR_DAMAGED : RG_ERROR_IO, "cannot %s %s: %s", verb, path,
                         g_strerror(cause));
}

int rg_disk_open(const char *path, int flags, GError **error) {
  int fd = allowed(RG_DISK_OPEN, path) ? open(path, flags | O_CLOEXEC) : -1;
  check(fd >= 0, "open", path, error);
  return fd;
}

int rg_disk_create(const char *path, GError **error) {
  int fd = allowed(RG_DISK_CREATE, path) ? open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644) : -1;
  check(fd >= 0, "create", path, error);
  return fd;
}

static gboolean write_all(int fd, RgSlice bytes) {
  while (bytes.len > 0) {
    gssize written = write(fd, bytes.data, bytes.len);
    if (written < 0 && errno != EINTR)
      return FALSE;
    if (written > 0)
      bytes = rg_slice(bytes.data + written, bytes.len - written);
  }
  return TRUE;
}

gboolean rg_disk_append(int fd, const char *path, RgSlice bytes, GError **error) {
  if (allowed_with(RG_DISK_APPEND, path, bytes, 0))
    return check(write_all(fd, bytes), "write", path, error);
  check(FALSE, "write", path, error);
  write_all(fd, rg_slice(bytes.data, bytes.len / 2));
  return FALSE;
}

gboolean rg_disk_allocate(int fd, const char *path, guint64 old_size, guint64 new_size, GError **error) {
  gboolean allocated = allowed_with(RG_DISK_ALLOCATE, path, rg_slice(NULL, 0), new_size) &&
                       (errno = posix_fallocate(fd, (off_t)old_size, (off_t)(new_size - old_size))) == 0;
  return check(allocated, "write", path, error);
}

gboolean rg_disk_write(int fd, const char *path, guint64 offset, RgSlice bytes, GError **error) {
  gboolean written = allowed_with(RG_DISK_WRITE, path, bytes, offset);
  for (gsize done = 0; written && done < bytes.len;) {
    gssize count = pwrite(fd, bytes.data + done, bytes.len - done, (off_t)(offset + done));
    written = count >= 0 || errno == EINTR;
    done += MAX(count, 0);
  }
  return check(written, "write", path, error);
}

gboolean rg_disk_write_mapped(guint8 *mapping, const char *path, guint64 offset, RgSlice bytes, GError **error) {
  if (!allowed_with(RG_DISK_WRITE, path, bytes, offset))
    return check(FALSE, "write", path, error);
  return rg_mapping_copy(memcpy, mapping + offset, bytes.data, bytes.len) ||
         rg_fail(error, RG_ERROR_IO, "cannot write %s: it has been cut short, or the disk is full or has failed", path);
}

gboolean rg_disk_sync(int fd, const char *path, GError **error) {
  return skips_syncs || check(allowed(RG_DISK_SYNC, path) && fdatasync(fd) == 0, "sync", path, error);
}

gboolean rg_disk_rename(const char *from, const char *to, GError **error) {
  return check(allowed_with(RG_DISK_RENAME, from, rg_slice_of_text(to), 0) && rename(from, to) == 0, "rename", from,
               error);
}

gboolean rg_disk_remove(const char *path, GError **error) {
  return check(allowed(RG_DISK_REMOVE, path) && (remove(path) == 0 || errno == ENOENT), "remove", path, error);
}

gboolean rg_disk_make_dir(const char *path, GError **error) {
  return check(allowed(RG_DISK_MAKE_DIR, path) && mkdir(path, 0755) == 0, "create", path, error);
}

gboolean rg_disk_sync_dir(const char *path, GError **error) {
  if (skips_syncs)
    return TRUE;
  int fd = allowed(RG_DISK_SYNC_DIR, path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  gboolean synced = check(fd >= 0 && fsync(fd) == 0, "sync", path, error);
  if (fd >= 0)
    close(fd);
  return synced;
}

gboolean rg_disk_write_file(const char *path, RgSlice bytes, GError **error) {
  int fd = rg_disk_create(path, error);
  if (fd < 0)
    return FALSE;
  gboolean written = rg_disk_append(fd, path, bytes, error) && rg_disk_sync(fd, path, error);
  close(fd);
  return written;
}

GPtrArray *rg_disk_list(const char *dir, GError **error) {
  DIR *stream = opendir(dir);
  if (stream == NULL) {
    check(FALSE, "list", dir, error);
    return NULL;
  }
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  const struct dirent *entry;
  while (errno = 0, (entry = readdir(stream)) != NULL) {
    if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
      g_ptr_array_add(names, g_strdup(entry->d_name));
  }
  gboolean complete = check(errno == 0, "list", dir, error);
  closedir(stream);
  g_ptr_array_sort(names, rg_order_texts);
  return complete ? g_steal_pointer(&names) : NULL;
}

gboolean rg_disk_remove_dir(const char *dir, GError **error) {
  g_autoptr(GPtrArray) names = rg_disk_list(dir, NULL);
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
    if (!rg_disk_remove(path, error))
      return FALSE;
  }
  return rg_disk_remove(dir, error);
}

gboolean rg_disk_file_bytes(const char *path, guint64 *bytes, GError **error) {
  struct stat info = {0};
  gboolean found = check(stat(path, &info) == 0, "open", path, error);
  *bytes = info.st_size;
  return found;
}

gboolean rg_disk_check_whole(int fd, const char *path, guint64 bytes, GError **error) {
  struct stat info;
  return fstat(fd, &info) != 0 || (info.st_nlink > 0 && (guint64)info.st_size >= bytes) ||
         rg_fail(error, RG_ERROR_DAMAGED, "%s has been removed or cut short", path);
}

gboolean rg_disk_check_room(const char *path, guint64 bytes, guint64 files, GError **error) {
  struct statvfs info;
  if (statvfs(path, &info) != 0)
    return TRUE;
  /* A file system without such a limit has a total of 0. */
  gboolean has_blocks = info.f_blocks == 0 || (geteuid() == 0 ? info.f_bfree : info.f_bavail) * info.f_frsize > bytes;
  gboolean has_files = info.f_files == 0 || info.f_favail > files;
  errno = ENOSPC;
  return check(has_blocks && has_files, "write to", path, error);
}

gboolean rg_disk_check_writable(const char *dir, guint64 bytes, guint64 files, GError **error) {
  return check(faccessat(AT_FDCWD, dir, W_OK | X_OK, AT_EACCESS) == 0, "write to", dir, error) &&
         rg_disk_check_room(dir, bytes, files, error);
}

guint64 rg_disk_dir_bytes(const char *dir) {
  g_autoptr(GPtrArray) names = rg_disk_list(dir, NULL);
  guint64 bytes = 0;
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
    struct stat info;
    if (stat(path, &info) == 0)
      bytes += info.st_size;
  }
  return bytes;
}

guint64 rg_disk_free_bytes(const char *dir) {
  struct statvfs info;
  return statvfs(dir, &info) == 0 ? (guint64)info.f_bavail * info.f_frsize : 0;
}
