#include "store/leveldb/wal/rg-wal-reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "store/leveldb/disk/rg-disk.h"

enum { SECTOR_BYTES = 512, WINDOW_BYTES = 8192, READAHEAD_BYTES = 1024 * 1024 };

void rg_wal_reader_clear(RgWalReader *self) {
  if (self->path == NULL)
    return;
  if (self->fd >= 0)
    close(self->fd);
  g_string_free(self->window, TRUE);
  g_clear_pointer(&self->path, g_free);
}

/* Returns @len bytes that lie within the file, or NULL. The window is aligned, so it serves both directions. */
static const guint8 *fetch(RgWalReader *self, guint64 offset, gsize len, GError **error) {
  GString *window = self->window;
  if (offset < self->window_offset || offset + len > self->window_offset + window->len) {
    if (offset / READAHEAD_BYTES != self->window_offset / READAHEAD_BYTES) /* the kernel reads ahead only forwards */
      posix_fadvise(self->fd, (off_t)(offset / READAHEAD_BYTES * READAHEAD_BYTES), READAHEAD_BYTES,
                    POSIX_FADV_WILLNEED);
    gsize unit = offset > 0 ? MAX(self->window_bytes, WINDOW_BYTES) : WINDOW_BYTES;
    self->window_offset = offset / WINDOW_BYTES * WINDOW_BYTES;
    guint64 end = MIN((offset + len + unit - 1) / unit * unit, self->file_bytes);
    g_string_set_size(window, end - self->window_offset);
    gssize got = pread(self->fd, window->str, window->len, (off_t)self->window_offset);
    if (got != (gssize)window->len) {
      g_set_error(error, RG_ERROR, RG_ERROR_IO, "cannot read %s: %s", self->path, g_strerror(got < 0 ? errno : EIO));
      g_string_truncate(window, 0);
      return NULL;
    }
  }
  return (const guint8 *)window->str + (offset - self->window_offset);
}

static gboolean is_zero(const void *word) {
  return memcmp(word, &(RgWalWord){0}, sizeof(RgWalWord)) == 0;
}

static RgWalRead reject(const RgWalReader *self, guint64 offset, gboolean looks_unwritten, GError **error) {
  g_set_error(error, RG_ERROR, RG_ERROR_DAMAGED, "%s is damaged or cut short at byte %" G_GUINT64_FORMAT, self->path,
              offset);
  gboolean is_torn = looks_unwritten && offset >= self->mark && self->file_bytes % SECTOR_BYTES == 0;
  return is_torn ? RG_WAL_READ_UNWRITTEN : RG_WAL_READ_FAILED;
}

RgWalRead rg_wal_reader_open(RgWalReader *self, guint64 base, GError **error) {
  rg_wal_reader_clear(self);
  *self = (RgWalReader){self->dir, self->window_bytes, rg_wal_segment_path(self->dir, base), .base = base,
                        .window = g_string_new(NULL)};
  self->fd = rg_disk_open(self->path, O_RDONLY, error);
  if (self->fd < 0 || !rg_disk_file_bytes(self->path, &self->file_bytes, error))
    return RG_WAL_READ_FAILED;
  if (self->file_bytes < sizeof(RgWalSegmentHeader))
    return reject(self, 0, TRUE, error);
  const RgWalSegmentHeader *header = (const void *)fetch(self, 0, sizeof *header, error);
  if (header == NULL)
    return RG_WAL_READ_FAILED;
  if (memcmp(header->magic, RG_WAL_MAGIC, sizeof header->magic) != 0 || GUINT64_FROM_LE(header->base) != base)
    return reject(self, 0, is_zero(&header->mark) && (is_zero(header->magic) || is_zero(&header->base)), error);
  if (!is_zero(&header->mark) && !rg_wal_word_is_valid(header->mark, base))
    return reject(self, 0, FALSE, error);
  self->mark = GUINT32_FROM_LE(header->mark.value) & ~RG_WAL_SEALED;
  self->is_sealed = (GUINT32_FROM_LE(header->mark.value) & RG_WAL_SEALED) != 0;
  self->history = GUINT64_FROM_LE(header->history);
  self->previous_history = GUINT64_FROM_LE(header->previous_history);
  return RG_WAL_READ_OK;
}

/* A power cut keeps or loses whole sectors, and the sector with the length was written after all the others. One that
 * was lost has zeros where its part of the record ends. */
static gboolean has_unwritten_sector(guint64 offset, RgSlice record) {
  for (gsize start = SECTOR_BYTES - offset % SECTOR_BYTES; start < record.len; start += SECTOR_BYTES) {
    if (is_zero(record.data + MIN(start + SECTOR_BYTES, record.len) - sizeof(RgWalWord)))
      return TRUE;
  }
  return FALSE;
}

RgWalRead rg_wal_reader_read(RgWalReader *self, guint64 position, RgWalRecord *record, GError **error) {
  guint64 offset = position - self->base;
  if (offset + sizeof(RgWalWord) > self->file_bytes)
    return reject(self, offset, TRUE, error);
  const RgWalWord *length = (const void *)fetch(self, offset, sizeof *length, error);
  if (length == NULL)
    return RG_WAL_READ_FAILED;
  if (!rg_wal_word_is_valid(*length, position))
    return reject(self, offset, is_zero(length), error);
  gboolean has_origin = (GUINT32_FROM_LE(length->value) & RG_WAL_HAS_ORIGIN) != 0;
  gsize body_bytes = GUINT32_FROM_LE(length->value) & ~RG_WAL_HAS_ORIGIN, size = rg_wal_record_bytes(body_bytes);
  if (offset + size > self->file_bytes)
    return reject(self, offset, TRUE, error);

  const guint8 *bytes = fetch(self, offset, size, error);
  if (bytes == NULL)
    return RG_WAL_READ_FAILED;
  const RgWalRecordHeader *header = (const void *)bytes;
  RgSlice body = rg_slice(header + 1, body_bytes);
  guint32 checksum = rg_wal_record_checksum(rg_crc32c_extend(0, body), header);
  if (memcmp(&checksum, bytes + size - sizeof checksum, sizeof checksum) != 0)
    return reject(self, offset, has_unwritten_sector(offset, rg_slice(bytes, size)), error);
  RgPosition origin = {0};
  if (has_origin && body.len >= sizeof origin)
    memcpy(&origin, body.data + (body.len -= sizeof origin), sizeof origin);
  *record = (RgWalRecord){position,
                          position + size,
                          GUINT64_FROM_LE(header->stream),
                          GUINT64_FROM_LE(header->previous),
                          GINT64_FROM_LE(header->time_ms),
                          body,
                          has_origin,
                          rg_position_swap(origin)};
  return RG_WAL_READ_OK;
}

RgWalRead rg_wal_reader_visit(RgWalReader *self, guint64 base, guint64 from, guint64 to, RgWalRecordFunc each,
                              gpointer data, GError **error) {
  RgWalRead read = rg_wal_reader_open(self, base, error);
  for (RgWalRecord record = {.end = MAX(from, rg_wal_reader_start(self))}; read == RG_WAL_READ_OK && record.end < to;) {
    read = rg_wal_reader_read(self, record.end, &record, error);
    if (read == RG_WAL_READ_OK && each != NULL && !each(&record, data, error))
      return RG_WAL_READ_FAILED;
  }
  return read;
}
