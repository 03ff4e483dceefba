/* rg-disk.h: every system call by which the store opens or changes a file. Tests hook these to inject faults.
 * Each returns FALSE (or -1) with an RG_ERROR_IO that names the path and the cause. Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef enum {
  RG_DISK_OPEN,
  RG_DISK_CREATE,
  RG_DISK_APPEND,
  RG_DISK_ALLOCATE,
  RG_DISK_WRITE, /* at an offset, or through a mapping */
  RG_DISK_SYNC,
  RG_DISK_RENAME,
  RG_DISK_REMOVE,
  RG_DISK_MAKE_DIR,
  RG_DISK_SYNC_DIR,
} RgDiskOp;

typedef struct {
  RgDiskOp op;
  const char *path;
  RgSlice detail; /* the bytes to write, or the new path of a rename */
  guint64 offset; /* of a write; for an allocation, the new size */
} RgDiskCall;

/* Runs before each call. Returns 0, or an errno with which the call fails; a failing append writes the first half of
 * its bytes. */
typedef int (*RgDiskWatcher)(const RgDiskCall *call);

/* For tests. NULL ends the watch. */
void rg_disk_watch(RgDiskWatcher watcher);

/* For a process whose data ends with it. Call it before opening a store. */
void rg_disk_skip_syncs(void);

/* These return a descriptor, which the caller closes. A file that is missing is RG_ERROR_DAMAGED. */
int rg_disk_open(const char *path, int flags, GError **error);
int rg_disk_create(const char *path, GError **error);

gboolean rg_disk_append(int fd, const char *path, RgSlice bytes, GError **error);
gboolean rg_disk_allocate(int fd, const char *path, guint64 old_size, guint64 new_size, GError **error);
gboolean rg_disk_write(int fd, const char *path, guint64 offset, RgSlice bytes, GError **error);
gboolean rg_disk_write_mapped(guint8 *mapping, const char *path, guint64 offset, RgSlice bytes, GError **error);
gboolean rg_disk_sync(int fd, const char *path, GError **error);
gboolean rg_disk_rename(const char *from, const char *to, GError **error);
gboolean rg_disk_remove(const char *path, GError **error);
gboolean rg_disk_make_dir(const char *path, GError **error);
gboolean rg_disk_sync_dir(const char *path, GError **error);

/* Creates or empties @path, writes @bytes and syncs them. */
gboolean rg_disk_write_file(const char *path, RgSlice bytes, GError **error);

/* Returns: (transfer full): the names in a directory, sorted. */
GPtrArray *rg_disk_list(const char *dir, GError **error);

/* Removes a directory that holds only files. A missing one is no error. */
gboolean rg_disk_remove_dir(const char *dir, GError **error);

gboolean rg_disk_file_bytes(const char *path, guint64 *bytes, GError **error);

/* Fails if an open file has lost its name, or is shorter than @bytes. Writes to it would succeed, and be lost. */
gboolean rg_disk_check_whole(int fd, const char *path, guint64 bytes, GError **error);

/* Fails unless the file system of @path has more than so many bytes and inodes free. */
gboolean rg_disk_check_room(const char *path, guint64 bytes, guint64 files, GError **error);

/* The same, and that this process may create files in @dir. */
gboolean rg_disk_check_writable(const char *dir, guint64 bytes, guint64 files, GError **error);

/* The bytes in a directory's files, and those free on its file system; 0 if that cannot be told. */
guint64 rg_disk_dir_bytes(const char *dir);
guint64 rg_disk_free_bytes(const char *dir);

G_END_DECLS
