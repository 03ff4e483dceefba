#include "clients/cli/transfer/feed/rg-archive-file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/rg-error.h"
#include "clients/c/rg-remote-feed.h"
#include "clients/c/rg-thrift-connection.h"
#include "store/leveldb/disk/rg-crc32c.h"
#include "store/leveldb/disk/rg-disk.h"

#define MAGIC "rowgarc1"

enum { COMPRESSION_LEVEL = 1, N_NUMBERS = sizeof(RgArchiveHeader) / sizeof(guint64) };

typedef struct {
  char magic[8];
  guint64 numbers[N_NUMBERS];
  guint64 checksum;
} StoredHeader;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Converts to or from little-endian. */
static void swap_numbers(guint64 *numbers) {
  for (gsize i = 0; i < N_NUMBERS; i++)
    numbers[i] = GUINT64_TO_LE(numbers[i]);
}

static guint64 checksum_of(const StoredHeader *header) {
  return GUINT64_TO_LE(rg_crc32c_extend(0, rg_slice(header, offsetof(StoredHeader, checksum))));
}

char *rg_archive_file_path(const char *dir, guint64 number, gboolean is_base) {
  return g_strdup_printf("%s/%010" G_GUINT64_FORMAT ".%s", dir, number, is_base ? "base" : "changes");
}

/* ---- Writing ---- */

struct RgArchiveFile {
  char *dir;
  char *path; /* NULL once it is finished */
  int fd;
  RgArchiveHeader header;
  ZSTD_CCtx *compressor;
};

static char *unfinished_path(const char *dir, gboolean is_base) {
  return g_build_filename(dir, is_base ? "base.tmp" : "changes.tmp", NULL);
}

void rg_archive_file_remove_unfinished(const char *dir) {
  g_autofree char *base = unfinished_path(dir, TRUE), *changes = unfinished_path(dir, FALSE);
  rg_disk_remove(base, NULL);
  rg_disk_remove(changes, NULL);
}

RgArchiveFile *rg_archive_file_create(const char *dir, gboolean is_base, GError **error) {
  g_autoptr(RgArchiveFile) self = g_new(RgArchiveFile, 1);
  *self = (RgArchiveFile){g_strdup(dir), unfinished_path(dir, is_base), .header.is_base = is_base,
                          .compressor = ZSTD_createCCtx()};
  ZSTD_CCtx_setParameter(self->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
  ZSTD_CCtx_setParameter(self->compressor, ZSTD_c_checksumFlag, TRUE);
  self->fd = rg_disk_create(self->path, error);
  gboolean created =
      self->fd >= 0 && rg_disk_append(self->fd, self->path, rg_slice(&(StoredHeader){0}, sizeof(StoredHeader)), error);
  return created ? g_steal_pointer(&self) : NULL;
}

gboolean rg_archive_file_add(RgArchiveFile *self, const RgChangePage *page, GError **error) {
  gsize capacity = ZSTD_compressBound(page->encoded.len);
  g_autofree guint32 *frame = g_malloc(sizeof *frame + capacity);
  gsize size = ZSTD_compress2(self->compressor, frame + 1, capacity, page->encoded.data, page->encoded.len);
  if (ZSTD_isError(size))
    return rg_fail(error, RG_ERROR_IO, "cannot compress %s: %s", self->path, ZSTD_getErrorName(size));
  *frame = GUINT32_TO_LE(size);
  self->header.body_bytes += sizeof *frame + size;
  for (guint i = 0; i < page->changes->len; i++)
    self->header.n_events += rg_change_page_at(page, i)->kind != RG_CHANGE_ROW;
  return rg_disk_append(self->fd, self->path, rg_slice(frame, sizeof *frame + size), error);
}

guint64 rg_archive_file_bytes(const RgArchiveFile *self) {
  return self->header.body_bytes;
}

gboolean rg_archive_file_finish(RgArchiveFile *self, RgArchiveHeader *header, GError **error) {
  header->is_base = self->header.is_base;
  header->n_events = self->header.n_events;
  header->body_bytes = self->header.body_bytes;
  StoredHeader stored;
  memcpy(stored.magic, MAGIC, sizeof stored.magic);
  memcpy(stored.numbers, header, sizeof *header);
  swap_numbers(stored.numbers);
  stored.checksum = checksum_of(&stored);
  g_autofree char *path = rg_archive_file_path(self->dir, header->number, header->is_base != 0);
  if (!rg_disk_write(self->fd, self->path, 0, rg_slice(&stored, sizeof stored), error) ||
      !rg_disk_sync(self->fd, self->path, error) || !rg_disk_rename(self->path, path, error))
    return FALSE;
  g_clear_pointer(&self->path, g_free);
  return rg_disk_sync_dir(self->dir, error);
}

void rg_archive_file_free(RgArchiveFile *self) {
  if (self->fd >= 0)
    close(self->fd);
  if (self->path != NULL)
    rg_disk_remove(self->path, NULL);
  ZSTD_freeCCtx(self->compressor);
  g_free(self->path);
  g_free(self->dir);
  g_free(self);
}

/* ---- Reading ---- */

static gboolean fail_damaged(const char *path, const char *how, GError **error) {
  return rg_fail(error, RG_ERROR_DAMAGED, "%s is damaged: %s", path, how);
}

static gboolean read_bytes(FILE *file, const char *path, void *bytes, gsize size, GError **error) {
  if (file != NULL && fread(bytes, 1, size, file) == size)
    return TRUE;
  return file != NULL && feof(file) ? fail_damaged(path, "it is cut short", error)
                                    : rg_fail(error, RG_ERROR_IO, "cannot read %s: %s", path, g_strerror(errno));
}

gboolean rg_archive_file_read_header(const char *path, RgArchiveHeader *header, GError **error) {
  g_autoptr(FILE) file = fopen(path, "rbe");
  StoredHeader stored;
  if (!read_bytes(file, path, &stored, sizeof stored, error))
    return FALSE;
  if (memcmp(stored.magic, MAGIC, sizeof stored.magic) != 0 || stored.checksum != checksum_of(&stored))
    return fail_damaged(path, "its header has a wrong checksum", error);
  swap_numbers(stored.numbers);
  memcpy(header, stored.numbers, sizeof *header);
  struct stat info;
  return (fstat(fileno(file), &info) == 0 && (guint64)info.st_size == sizeof stored + header->body_bytes) ||
         fail_damaged(path, "it is cut short, or has been added to", error);
}

static RgChangePage *decode_frame(const char *path, RgSlice frame, GError **error) {
  guint64 capacity = ZSTD_getFrameContentSize(frame.data, frame.len);
  g_autofree char *encoded = capacity <= RG_MAX_REPLY_BYTES ? g_try_malloc(capacity) : NULL;
  gsize size = encoded ? ZSTD_decompress(encoded, capacity, frame.data, frame.len) : 0;
  if (encoded == NULL || ZSTD_isError(size)) {
    fail_damaged(path, encoded ? ZSTD_getErrorName(size) : "a page has a wrong size", error);
    return NULL;
  }
  RgChangePage *page = rg_change_page_decode(rg_slice(encoded, size), error);
  g_prefix_error(error, "%s: ", path);
  return page;
}

gboolean rg_archive_file_read(const char *dir, const RgArchiveHeader *header, RgPageFunc *each, gpointer data,
                              GError **error) {
  g_autofree char *path = rg_archive_file_path(dir, header->number, header->is_base != 0);
  g_autoptr(FILE) file = fopen(path, "rbe");
  if (!read_bytes(file, path, &(StoredHeader){0}, sizeof(StoredHeader), error))
    return FALSE;
  guint32 size;
  for (guint64 left = header->body_bytes; left > 0; left -= sizeof size + size) {
    if (!read_bytes(file, path, &size, sizeof size, error))
      return FALSE;
    size = GUINT32_FROM_LE(size);
    if (sizeof size + size > MIN(left, RG_MAX_REPLY_BYTES))
      return fail_damaged(path, "a page has a wrong size", error);
    g_autofree char *frame = g_malloc(size);
    g_autoptr(RgChangePage) page =
        read_bytes(file, path, frame, size, error) ? decode_frame(path, rg_slice(frame, size), error) : NULL;
    g_autoptr(GError) failure = NULL;
    if (page == NULL)
      return FALSE;
    if (each != NULL && !each(page, data, &failure))
      return failure == NULL || rg_fail_with(error, g_steal_pointer(&failure));
  }
  return TRUE;
}
