/* Creating a data directory is crash-safe because FORMAT appears last. Until then the file is named FORMAT.new, which
 * marks the directory as ours but incomplete; the next start then initialises it again.
 *
 * The migration from data format 1 is too: it adds an empty WAL, and then replaces FORMAT. The databases need no step,
 * as LevelDB replays their own logs when each is next opened. */
#include "store/leveldb/region/rg-data-dir.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-checkpoint.h"
#include "store/leveldb/wal/rg-wal-followers.h"

#define FORMAT_PREFIX "rowgate data format "
#define CLUSTER_PREFIX "cluster "

enum { MAX_FORMAT_BYTES = 1024 };

static char *path_of(const RgDataDir *self, const char *name) {
  return g_build_filename(self->path, name, NULL);
}

static gboolean lock_fd(const RgDataDir *self, int fd, int kind, GError **error) {
  if (fd >= 0 && flock(fd, kind | LOCK_NB) == 0)
    return TRUE;
  if (errno == EWOULDBLOCK)
    return rg_fail(error, RG_ERROR_BUSY, "The data directory %s is in use: another rowgate process holds its lock",
                   self->path);
  return rg_fail(error, RG_ERROR_IO, "Cannot lock the data directory %s: %s", self->path, g_strerror(errno));
}

/* On NFS, the lock of a directory holds only on one machine, and that of a regular file on all. It is exclusive only if
 * the file is open for writing; a process that may not write takes a shared one, which keeps writers out. */
static gboolean lock_format(RgDataDir *self, const char *name, int flags, GError **error) {
  g_autofree char *path = path_of(self, name);
  int *fd = &self->format_lock_fds[self->format_lock_fds[0] >= 0];
  *fd = open(path, O_RDWR | O_CLOEXEC | flags, 0644);
  if (*fd >= 0 || flags != 0)
    return lock_fd(self, *fd, LOCK_EX, error);
  *fd = open(path, O_RDONLY | O_CLOEXEC);
  return lock_fd(self, *fd, LOCK_SH, error);
}

static gboolean lock(RgDataDir *self, gboolean may_create, GError **error) {
  if (may_create && !g_file_test(self->path, G_FILE_TEST_EXISTS) && g_mkdir_with_parents(self->path, 0755) != 0)
    return rg_fail(error, RG_ERROR_IO, "Cannot create the data directory %s: %s", self->path, g_strerror(errno));
  self->lock_fd = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (self->lock_fd < 0)
    return rg_fail(error, RG_ERROR_IO, "Cannot open the data directory %s: %s", self->path, g_strerror(errno));
  return lock_fd(self, self->lock_fd, LOCK_EX, error);
}

static gboolean is_unused(const GPtrArray *names) {
  const char *const ours[] = {"FORMAT.new", "catalog", "regions", "wal", NULL};
  gboolean begun = g_ptr_array_find_with_equal_func((GPtrArray *)names, "FORMAT.new", g_str_equal, NULL);
  for (guint i = 0; i < names->len; i++) {
    if (!g_str_equal(names->pdata[i], "lost+found") && !(begun && g_strv_contains(ours, names->pdata[i])))
      return FALSE;
  }
  return TRUE;
}

static gboolean write_new_format(const RgDataDir *self, GError **error) {
  g_autofree char *path = path_of(self, "FORMAT.new");
  g_autofree char *text =
      g_strdup_printf(FORMAT_PREFIX "%d\n" CLUSTER_PREFIX "%s\n", RG_FORMAT_VERSION, self->cluster_id);
  return rg_disk_write_file(path, rg_slice_of_text(text), error);
}

static gboolean install_new_format(const RgDataDir *self, GError **error) {
  g_autofree char *unfinished = path_of(self, "FORMAT.new");
  g_autofree char *finished = path_of(self, "FORMAT");
  return rg_disk_sync_dir(self->path, error) && rg_disk_rename(unfinished, finished, error) &&
         rg_disk_sync_dir(self->path, error);
}

static gboolean start_engine(RgDataDir *self, const RgDataDirOptions *options, GError **error) {
  rg_wal_limit_feed(self->wal, options->feed_bytes);
  self->engine = rg_engine_new(self->wal, options->buffer_bytes, options->cache_bytes, options->timed_sync, error);
  return self->engine != NULL;
}

static gboolean create_catalog(RgDataDir *self, GError **error) {
  g_autoptr(RgDb) db = rg_db_open(self->engine, &(RgDbSpec){self->catalog_path, .mode = RG_DB_NEW}, error);
  return db != NULL && rg_db_persist(db, error);
}

static gboolean set_up(RgDataDir *self, const RgDataDirOptions *options, GError **error) {
  g_autofree char *above = path_of(self, "..");
  self->cluster_id = g_uuid_string_random();
  rg_disk_sync_dir(above, NULL); /* best effort: the parent may not be readable */
  return write_new_format(self, error) && rg_disk_sync_dir(self->path, error) &&
         rg_disk_remove(self->regions_path, error) && rg_disk_make_dir(self->regions_path, error) &&
         (self->wal = rg_wal_create(self->wal_path, error)) != NULL && start_engine(self, options, error) &&
         rg_disk_remove_dir(self->catalog_path, error) && create_catalog(self, error) &&
         install_new_format(self, error);
}

static gboolean read_format(RgDataDir *self, gint64 *version, GError **error) {
  g_autofree char *path = path_of(self, "FORMAT");
  int fd = rg_disk_open(path, O_RDONLY, error);
  if (fd < 0)
    return FALSE;
  char text[MAX_FORMAT_BYTES] = {0};
  gssize got = read(fd, text, sizeof text - 1);
  close(fd);
  if (got < 0 || !g_str_has_prefix(text, FORMAT_PREFIX))
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "%s is not a rowgate data folder, or is damaged: its FORMAT file names no known format version",
                   self->path);

  g_auto(GStrv) lines = g_strsplit(text + strlen(FORMAT_PREFIX), "\n", -1);
  if (lines[0] == NULL || !g_ascii_string_to_signed(lines[0], 10, 1, RG_FORMAT_VERSION, version, NULL)) {
    g_autofree char *shown = rg_slice_show(rg_slice_of_text(lines[0]));
    return rg_fail(
        error, RG_ERROR_UNSUPPORTED,
        "The data directory %s has format version %s, but this rowgate knows only versions up to %d; use a newer one",
        self->path, shown, RG_FORMAT_VERSION);
  }
  if (lines[1] == NULL || !g_str_has_prefix(lines[1], CLUSTER_PREFIX) ||
      !g_uuid_string_is_valid(lines[1] + strlen(CLUSTER_PREFIX)))
    return rg_fail(error, RG_ERROR_DAMAGED, "%s is damaged: its second line must be 'cluster' and a UUID", path);
  self->cluster_id = g_strdup(lines[1] + strlen(CLUSTER_PREFIX));
  return TRUE;
}

/* A migration that was cut off may have left a WAL. If a power cut undid just its last step, that has records. */
static gboolean migrate(RgDataDir *self, GError **error) {
  if (!rg_disk_check_writable(self->path, RG_RESERVE_BYTES, RG_RESERVE_FILES, NULL))
    rg_data_dir_release_reserve(self);
  g_autoptr(RgWal) wal = rg_wal_open(self->wal_path, NULL);
  if (wal == NULL)
    wal = rg_wal_create(self->wal_path, error);
  if (wal == NULL || !rg_wal_sync(wal, rg_wal_end(wal) - 1, error) || !write_new_format(self, error) ||
      !lock_format(self, "FORMAT.new", 0, error) || !install_new_format(self, error))
    return FALSE;
  self->wal = g_steal_pointer(&wal);
  g_message("Migrated %s to data format %d", self->path, RG_FORMAT_VERSION);
  return TRUE;
}

/* A directory that cannot be migrated, as on a read-only disk, can still be read. */
static void open_format_1(RgDataDir *self, RgDataDirMode mode) {
  g_autoptr(GError) cause = NULL;
  if (mode == RG_DATA_DIR_CHECK)
    g_set_error(&cause, RG_ERROR, RG_ERROR_IO, "it is only being checked");
  else if (migrate(self, &cause))
    return;
  g_prefix_error(&cause, "Writes are refused until a restart has migrated %s to data format %d: ", self->path,
                 RG_FORMAT_VERSION);
  cause->code = RG_ERROR_IO;
  self->wal = rg_wal_new_refusing(cause);
}

static guint64 find_highest_checkpoint(const RgDataDir *self) {
  g_autoptr(GPtrArray) names = rg_disk_list(self->regions_path, NULL);
  guint64 lowest, highest, found;
  rg_checkpoint_guess(self->catalog_path, &lowest, &highest);
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree char *path = g_build_filename(self->regions_path, names->pdata[i], NULL);
    rg_checkpoint_guess(path, &lowest, &found);
    highest = MAX(highest, found);
  }
  return highest;
}

static gboolean open_wal(RgDataDir *self, RgDataDirMode mode, GError **error) {
  gboolean is_offline = mode == RG_DATA_DIR_CHECK || mode == RG_DATA_DIR_REPAIR;
  guint64 highest = is_offline ? find_highest_checkpoint(self) : 0;
  g_autoptr(GError) cause = NULL;
  self->wal = rg_wal_open(self->wal_path, &cause);
  if (self->wal != NULL && is_offline && rg_wal_verify(self->wal, NULL, NULL, &cause) &&
      highest >= rg_wal_end(self->wal))
    g_set_error(&cause, RG_ERROR, RG_ERROR_DAMAGED, "it ends before changes that the regions have");
  if (cause == NULL)
    return TRUE;
  g_prefix_error(&cause, "Cannot read the write-ahead log of %s: ", self->path);
  if (!is_offline || cause->code != RG_ERROR_DAMAGED)
    return rg_fail_with(error, g_steal_pointer(&cause));
  g_clear_pointer(&self->wal, rg_wal_free);
  self->wal = rg_wal_salvage(self->wal_path, highest);
  self->wal_damage = g_steal_pointer(&cause);
  return TRUE;
}

static gboolean open_existing(RgDataDir *self, const RgDataDirOptions *options, GError **error) {
  gint64 version;
  if (!lock_format(self, "FORMAT", 0, error) || !read_format(self, &version, error))
    return FALSE;
  if (version == 1)
    open_format_1(self, options->mode);
  return (self->wal != NULL || open_wal(self, options->mode, error)) && start_engine(self, options, error);
}

static gboolean prepare(RgDataDir *self, const RgDataDirOptions *options, GError **error) {
  gboolean may_create = options->mode == RG_DATA_DIR_CREATE;
  g_autoptr(GPtrArray) names = lock(self, may_create, error) ? rg_disk_list(self->path, error) : NULL;
  if (names == NULL)
    return FALSE;
  if (g_ptr_array_find_with_equal_func(names, "FORMAT", g_str_equal, NULL))
    return open_existing(self, options, error);
  if (!may_create || !is_unused(names))
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "%s is not a rowgate data folder: it has no FORMAT file%s", self->path,
                   may_create ? ", and is not empty. Choose a new or empty directory" : "");
  if (!lock_format(self, "FORMAT.new", O_CREAT, error))
    return FALSE;
  g_autofree char *unfinished = path_of(self, "FORMAT.new");
  g_autofree char *finished = path_of(self, "FORMAT");
  if (!g_file_test(finished, G_FILE_TEST_EXISTS))
    return set_up(self, options, error);
  rg_disk_remove(unfinished, NULL); /* another machine has been quicker */
  close(self->format_lock_fds[0]);
  self->format_lock_fds[0] = -1;
  return open_existing(self, options, error);
}

RgDataDir *rg_data_dir_open(const char *path, const RgDataDirOptions *options, GError **error) {
  g_autoptr(RgDataDir) self = g_new0(RgDataDir, 1);
  self->path = g_strdup(path);
  self->catalog_path = path_of(self, "catalog");
  self->regions_path = path_of(self, "regions");
  self->wal_path = path_of(self, "wal");
  self->page_bytes = options->page_bytes;
  self->lock_fd = self->format_lock_fds[0] = self->format_lock_fds[1] = -1;
  return rg_engine_check_version(error) && prepare(self, options, error) ? g_steal_pointer(&self) : NULL;
}

void rg_data_dir_free(RgDataDir *self) {
  g_clear_pointer(&self->engine, rg_engine_free);
  g_clear_pointer(&self->wal, rg_wal_free);
  g_clear_error(&self->wal_damage);
  const int fds[] = {self->format_lock_fds[0], self->format_lock_fds[1], self->lock_fd};
  for (gsize i = 0; i < G_N_ELEMENTS(fds); i++) {
    if (fds[i] >= 0)
      close(fds[i]);
  }
  g_free(self->wal_path);
  g_free(self->path);
  g_free(self->catalog_path);
  g_free(self->regions_path);
  g_free(self->cluster_id);
  g_free(self);
}

char *rg_data_dir_region_path(const RgDataDir *self, guint64 number) {
  return g_strdup_printf("%s/%" G_GUINT64_FORMAT, self->regions_path, number);
}

GHashTable *rg_data_dir_list_regions(RgDataDir *self, GError **error) {
  g_autoptr(GPtrArray) names = rg_disk_list(self->regions_path, error);
  if (names == NULL)
    return NULL;
  GHashTable *numbers = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) streams = rg_wal_list_unflushed(self->wal);
  for (guint i = 0; i < streams->len; i++)
    self->last_region_number = MAX(self->last_region_number, g_array_index(streams, guint64, i));
  for (guint i = 0; i < names->len; i++) {
    guint64 number;
    if (!g_ascii_string_to_unsigned(names->pdata[i], 10, 1, G_MAXSSIZE, &number, NULL))
      continue;
    g_hash_table_add(numbers, GSIZE_TO_POINTER(number));
    self->last_region_number = MAX(self->last_region_number, number);
  }
  return numbers;
}

/* The first file holds the space. The others are empty, and hold an inode each. */
static char *reserve_path(const RgDataDir *self, int index) {
  return index == 0 ? path_of(self, "RESERVE") : g_strdup_printf("%s/RESERVE.%d", self->path, index);
}

/* A crash or a full disk may have cut the filling short. */
static gboolean is_reserve_full(const RgDataDir *self) {
  g_autofree char *first = reserve_path(self, 0), *last = reserve_path(self, RG_RESERVE_FILES - 1);
  guint64 bytes;
  return rg_disk_file_bytes(first, &bytes, NULL) && bytes >= RG_RESERVE_BYTES && g_file_test(last, G_FILE_TEST_EXISTS);
}

void rg_data_dir_fill_reserve(RgDataDir *self) {
  if (is_reserve_full(self) ||
      !rg_disk_check_writable(self->path, 4 * (guint64)RG_RESERVE_BYTES, 2 * (guint64)RG_RESERVE_FILES, NULL))
    return;
  for (int i = 0; i < RG_RESERVE_FILES; i++) {
    g_autofree char *path = reserve_path(self, i);
    int fd = rg_disk_create(path, NULL);
    if (fd < 0)
      return;
    if (i == 0)
      posix_fallocate(fd, 0, RG_RESERVE_BYTES);
    close(fd);
  }
}

void rg_data_dir_release_reserve(RgDataDir *self) {
  for (int i = 0; i < RG_RESERVE_FILES; i++) {
    g_autofree char *path = reserve_path(self, i);
    rg_disk_remove(path, NULL);
  }
}
