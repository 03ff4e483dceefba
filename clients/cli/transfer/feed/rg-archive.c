#include "clients/cli/transfer/feed/rg-archive.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "base/rg-path.h"
#include "base/rg-search.h"
#include "store/leveldb/disk/rg-disk.h"

#define FORMAT_PREFIX "rowgate archive format "
#define RANGE_SUFFIX ".range"

enum { NUMBER_DIGITS = 10 };

static RgArchive *archive_new(const char *dir) {
  RgArchive *self = g_new(RgArchive, 1);
  *self = (RgArchive){g_strdup(dir), .first = 1, .bases = g_array_new(FALSE, FALSE, sizeof(guint64)),
                      .changes = g_array_new(FALSE, FALSE, sizeof(guint64)), .lock_fd = -1};
  return self;
}

void rg_archive_free(RgArchive *self) {
  if (self->lock_fd >= 0)
    close(self->lock_fd);
  g_array_unref(self->bases);
  g_array_unref(self->changes);
  g_free(self->cluster_id);
  g_free(self->dir);
  g_free(self);
}

/* ---- FORMAT ---- */

static char *format_text(const RgArchive *self) {
  return g_strdup_printf(FORMAT_PREFIX "%d\nid %016" G_GINT64_MODIFIER "x\ncluster %s\n", RG_ARCHIVE_VERSION, self->id,
                         self->cluster_id);
}

static gboolean read_format(RgArchive *self, GError **error) {
  g_autofree char *path = g_build_filename(self->dir, "FORMAT", NULL), *text = NULL;
  g_autoptr(GError) cause = NULL;
  if (!g_file_get_contents(path, &text, NULL, &cause))
    return rg_fail(error, RG_ERROR_IO, "%s is not an archive, or has lost a file: %s", self->dir, cause->message);
  if (!g_str_has_prefix(text, FORMAT_PREFIX))
    return rg_fail(
        error, RG_ERROR_UNSUPPORTED, "%s is not an archive, or %s is damaged%s", self->dir, path,
        g_str_has_prefix(text, "rowgate data") ? ". It is a data directory: `rowgate serve --data` opens it" : "");
  g_auto(GStrv) words = g_strsplit_set(text + strlen(FORMAT_PREFIX), " \n", -1);
  guint64 version = words[0] ? g_ascii_strtoull(words[0], NULL, 10) : 0;
  if (version > RG_ARCHIVE_VERSION)
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "The archive %s has format version %" G_GUINT64_FORMAT
                   ", but this rowgate knows only versions up to %d; use a newer one",
                   self->dir, version, RG_ARCHIVE_VERSION);
  gboolean is_whole = g_strv_length(words) > 4 && g_uuid_string_is_valid(words[4]);
  self->id = is_whole ? g_ascii_strtoull(words[2], NULL, 16) : 0;
  self->cluster_id = g_strdup(is_whole ? words[4] : "");
  g_autofree char *expected = format_text(self);
  return (is_whole && g_str_equal(text, expected)) || rg_fail(error, RG_ERROR_DAMAGED, "%s is damaged", path);
}

static gboolean create_format(RgArchive *self, const char *cluster_id, GError **error) {
  self->id = (guint64)g_random_int() << 32 | g_random_int();
  self->cluster_id = g_strdup(cluster_id);
  g_autofree char *path = g_build_filename(self->dir, "FORMAT", NULL), *unfinished = g_strconcat(path, ".tmp", NULL);
  g_autofree char *text = format_text(self), *above = g_build_filename(self->dir, "..", NULL);
  rg_disk_sync_dir(above, NULL); /* best effort: the parent may not be readable */
  return rg_disk_write_file(unfinished, rg_slice_of_text(text), error) && rg_disk_rename(unfinished, path, error) &&
         rg_disk_sync_dir(self->dir, error);
}

gboolean rg_archive_check_source(const RgArchive *self, const char *cluster_id, GError **error) {
  return g_str_equal(self->cluster_id, cluster_id) ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY,
                 "%s is the archive of another server, or this one has been restored or replaced: name a new directory",
                 self->dir);
}

/* ---- The files ---- */

static gboolean take_number(const char **rest, guint64 *number) {
  if (strspn(*rest, G_CSET_DIGITS) != NUMBER_DIGITS)
    return FALSE;
  *number = g_ascii_strtoull(*rest, NULL, 10);
  *rest += NUMBER_DIGITS;
  return *number > 0;
}

/* Whether @name is that of a base, of changes or of a range. Only a range has two numbers. */
static gboolean parse_name(const char *name, guint64 *first, guint64 *last) {
  if (!take_number(&name, first))
    return FALSE;
  *last = *first;
  return g_str_equal(name, ".base") || g_str_equal(name, ".changes") ||
         (*name++ == '-' && take_number(&name, last) && g_str_equal(name, RANGE_SUFFIX));
}

static void note_file(RgArchive *self, const char *name, guint64 highest) {
  guint64 first, last;
  if (!parse_name(name, &first, &last) || last > highest)
    return;
  self->last = MAX(self->last, last);
  if (g_str_has_suffix(name, RANGE_SUFFIX))
    self->first = MAX(self->first, first);
  else
    g_array_append_val(g_str_has_suffix(name, ".base") ? self->bases : self->changes, first);
}

static int compare_numbers(gconstpointer a, gconstpointer b) {
  return (*(const guint64 *)a > *(const guint64 *)b) - (*(const guint64 *)a < *(const guint64 *)b);
}

/* The names are not kept, as there may be millions. */
static gboolean list_files(RgArchive *self, guint64 highest, GError **error) {
  g_array_set_size(self->bases, 0);
  g_array_set_size(self->changes, 0);
  g_autoptr(GDir) dir = g_dir_open(self->dir, 0, error);
  for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;)
    note_file(self, name, highest);
  g_array_sort(self->bases, compare_numbers);
  g_array_sort(self->changes, compare_numbers);
  return dir != NULL;
}

/* A listing may miss a file that a backup adds meanwhile, yet have the next one. So the first only finds the end. */
RgArchive *rg_archive_open(const char *dir, GError **error) {
  g_autoptr(RgArchive) self = archive_new(dir);
  gboolean opened = rg_path_check_local(dir, error) && read_format(self, error) &&
                    list_files(self, G_MAXUINT64, error) && list_files(self, self->last, error);
  return opened ? g_steal_pointer(&self) : NULL;
}

static gboolean is_unused(const char *path) {
  g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
    if (*name != '.' && !g_str_equal(name, "lost+found") && !g_str_equal(name, "FORMAT.tmp"))
      return FALSE;
  }
  return TRUE;
}

static gboolean lock(RgArchive *self, GError **error) {
  if (g_mkdir_with_parents(self->dir, 0777) == 0 &&
      (self->lock_fd = open(self->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0 &&
      flock(self->lock_fd, LOCK_EX | LOCK_NB) == 0)
    return TRUE;
  return rg_fail(error, RG_ERROR_IO, "cannot use the archive %s: %s", self->dir,
                 errno == EWOULDBLOCK ? "another backup, or a server, is writing to it" : g_strerror(errno));
}

/* The last run may have been killed before it had synced the name of its last file, on which the next will build. */
RgArchive *rg_archive_open_for_writing(const char *dir, const char *cluster_id, GError **error) {
  g_autoptr(RgArchive) self = archive_new(dir);
  gboolean opened = rg_path_check_local(dir, error) && lock(self, error) &&
                    (is_unused(dir) ? create_format(self, cluster_id, error) : read_format(self, error)) &&
                    rg_archive_check_source(self, cluster_id, error) && list_files(self, G_MAXUINT64, error) &&
                    rg_disk_sync_dir(dir, error);
  if (opened)
    rg_archive_file_remove_unfinished(dir);
  return opened ? g_steal_pointer(&self) : NULL;
}

static guint count_below(const GArray *numbers, guint64 number) {
  return RG_LOWER_BOUND(i, numbers->len, g_array_index(numbers, guint64, i) < number);
}

static guint64 next_in(const GArray *numbers, guint64 from, guint64 none) {
  guint index = count_below(numbers, from);
  return index < numbers->len ? g_array_index(numbers, guint64, index) : none;
}

guint64 rg_archive_next_present(const RgArchive *self, guint64 from) {
  guint64 base = next_in(self->bases, from, self->last + 1), changes = next_in(self->changes, from, self->last + 1);
  return MIN(base, changes);
}

gboolean rg_archive_read_header(const RgArchive *self, guint64 number, RgArchiveHeader *header, GError **error) {
  gboolean is_base = next_in(self->bases, number, 0) == number;
  g_autofree char *path = rg_archive_file_path(self->dir, number, is_base);
  guint64 present = rg_archive_next_present(self, number);
  if (present == number + 1)
    return rg_fail(error, RG_ERROR_DAMAGED, "%s (or .base) is missing", path);
  if (present != number)
    return rg_fail(error, RG_ERROR_DAMAGED,
                   "%s (or .base) is missing, as are the files up to number %010" G_GUINT64_FORMAT, path, present - 1);
  return rg_archive_file_read_header(path, header, error) &&
         ((header->archive_id == self->id && header->number == number && header->is_base == (guint64)is_base) ||
          rg_fail(error, RG_ERROR_DAMAGED, "%s has been renamed, or is not of the archive that %s/FORMAT names", path,
                  self->dir));
}

gboolean rg_archive_record_range(RgArchive *self, GError **error) {
  g_autofree char *path = g_strdup_printf("%s/%010" G_GUINT64_FORMAT "-%010" G_GUINT64_FORMAT RANGE_SUFFIX, self->dir,
                                          self->first, self->last);
  if (g_file_test(path, G_FILE_TEST_EXISTS))
    return TRUE;
  int fd = rg_disk_create(path, error);
  if (fd < 0)
    return FALSE;
  close(fd);
  self->range_due_us = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
  return TRUE;
}

gboolean rg_archive_add(RgArchive *self, RgArchiveFile *file, RgArchiveHeader *header, GError **error) {
  header->archive_id = self->id;
  header->number = self->last + 1;
  if (!rg_archive_file_finish(file, header, error))
    return FALSE;
  g_array_append_val(header->is_base ? self->bases : self->changes, header->number);
  self->last = header->number;
  return g_get_monotonic_time() < self->range_due_us || rg_archive_record_range(self, error);
}

static void forget_below(GArray *numbers, guint64 first) {
  g_array_remove_range(numbers, 0, count_below(numbers, first));
}

static gboolean remove_below_first(const RgArchive *self, GError **error) {
  g_autoptr(GDir) dir = g_dir_open(self->dir, 0, error);
  for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
    g_autofree char *path = g_build_filename(self->dir, name, NULL);
    guint64 first, last;
    if (parse_name(name, &first, &last) && first < self->first && !rg_disk_remove(path, error))
      return FALSE;
  }
  return dir != NULL;
}

gboolean rg_archive_prune(RgArchive *self, guint64 first, GError **error) {
  self->first = MAX(self->first, first);
  if (rg_archive_next_present(self, 0) >= self->first)
    return TRUE;
  forget_below(self->bases, self->first);
  forget_below(self->changes, self->first);
  return rg_archive_record_range(self, error) && rg_disk_sync_dir(self->dir, error) && remove_below_first(self, error);
}
