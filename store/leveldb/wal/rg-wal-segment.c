#include "store/leveldb/wal/rg-wal-segment.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "store/leveldb/disk/rg-disk.h"

enum {
  MAX_GROWTH_BYTES = 4 * 1024 * 1024,
  MAX_MAPPED_RECORD_BYTES = 2048, /* for more, a system call costs less than the page faults */
  MIN_UNMAPPED_BYTES = 64 * 1024,
  ZEROED_BYTES = 256 * 1024,
};

static gsize round_to_pages(gsize bytes) {
  return (bytes + RG_WAL_PAGE_BYTES - 1) / RG_WAL_PAGE_BYTES * RG_WAL_PAGE_BYTES;
}

static RgWalSegment *segment_new(const char *dir, guint64 base) {
  RgWalSegment *self = g_new0(RgWalSegment, 1);
  self->base = base;
  self->path = rg_wal_segment_path(dir, base);
  self->fd = -1;
  return self;
}

static gboolean map(RgWalSegment *self, gsize capacity, GError **error) {
  void *mapping = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, 0);
  if (mapping == MAP_FAILED)
    return rg_fail(error, RG_ERROR_IO, "cannot map %s: %s", self->path, g_strerror(errno));
  self->mapping = mapping;
  self->capacity = capacity;
  return TRUE;
}

static gboolean write_at(RgWalSegment *self, gsize offset, RgSlice bytes, GError **error) {
  return rg_disk_write_mapped(self->mapping, self->path, offset, bytes, error);
}

/* The header is not written through the mapping, so that its page, which each sync rewrites, is a folio by itself. */
RgWalSegment *rg_wal_segment_create(const char *dir, RgPosition start, guint64 history, gsize capacity,
                                    GError **error) {
  guint64 base = start.offset;
  g_autoptr(RgWalSegment) self = segment_new(dir, base);
  RgWalSegmentHeader header = {
      .base = GUINT64_TO_LE(base), .history = GUINT64_TO_LE(history), .previous_history = GUINT64_TO_LE(start.history)};
  memcpy(header.magic, RG_WAL_MAGIC, sizeof header.magic);
  self->fd = rg_disk_create(self->path, error);
  gboolean created = self->fd >= 0 && map(self, round_to_pages(capacity), error) &&
                     rg_wal_segment_allocate(self, base + sizeof header, 0, error) &&
                     rg_disk_write(self->fd, self->path, 0, rg_slice(&header, sizeof header), error);
  return created ? g_steal_pointer(&self) : NULL;
}

RgWalSegment *rg_wal_segment_open(const char *dir, guint64 base, GError **error) {
  g_autoptr(RgWalSegment) self = segment_new(dir, base);
  guint64 bytes = 0;
  self->fd = rg_disk_open(self->path, O_RDWR, error);
  if (self->fd < 0 || !rg_disk_file_bytes(self->path, &bytes, error) || !map(self, bytes, error))
    return NULL;
  self->allocated = bytes;
  return g_steal_pointer(&self);
}

void rg_wal_segment_free(RgWalSegment *self) {
  if (self->mapping != NULL)
    munmap(self->mapping, self->capacity);
  if (self->fd >= 0) {
    posix_fadvise(self->fd, 0, 0, POSIX_FADV_DONTNEED); /* the page cache is better spent on table files */
    close(self->fd);
  }
  g_free(self->path);
  g_free(self);
}

static gboolean grow(RgWalSegment *self, gsize bytes, guint64 spare_bytes, GError **error) {
  if ((spare_bytes > 0 && !rg_disk_check_room(self->path, bytes - self->allocated + spare_bytes, 0, error)) ||
      !rg_disk_allocate(self->fd, self->path, self->allocated, bytes, error))
    return FALSE;
  self->allocated = bytes;
  return TRUE;
}

/* The file doubles, so that a small log stays small. Where that fails, the bare need may still fit. */
gboolean rg_wal_segment_allocate(RgWalSegment *self, guint64 end, guint64 spare_bytes, GError **error) {
  gsize allocated = self->allocated, needed = round_to_pages(end - self->base);
  if (G_LIKELY(needed <= allocated))
    return TRUE;
  gsize wanted = MIN(allocated + MIN(allocated, MAX_GROWTH_BYTES), self->capacity);
  return (wanted > needed && grow(self, wanted, spare_bytes, NULL)) || grow(self, needed, spare_bytes, error);
}

/* Writing the last page of a file that has been cut short would restore its size, and so hide the loss. */
static gboolean write_by_call(RgWalSegment *self, gsize offset, RgSlice bytes, GError **error) {
  gboolean reaches_end = round_to_pages(offset + bytes.len) == self->allocated;
  return (!reaches_end || rg_disk_check_whole(self->fd, self->path, self->allocated, error)) &&
         rg_disk_write(self->fd, self->path, offset, bytes, error);
}

/* A sync of blocks that are only allocated must also write the file's metadata, which doubles its time. */
static gboolean write_zeros_after(RgWalSegment *self, gsize end, GError **error) {
  if (end < self->zeroed)
    return TRUE;
  gsize from = round_to_pages(end), allocated = self->allocated;
  self->zeroed = MIN(from + ZEROED_BYTES, allocated);
  g_autofree guint8 *zeros = g_malloc0(self->zeroed - from);
  return zeros == NULL || write_by_call(self, from, rg_slice(zeros, self->zeroed - from), error);
}

/* The length goes last, as a kill or the disk's writeback may catch a copy halfway, even one by a system call.
 * A write through a mapping dirties its whole folio, which may take megabytes: too much to write for each sync. */
gboolean rg_wal_segment_write(RgWalSegment *self, guint64 position, RgSlice record, gboolean syncs_soon,
                              GError **error) {
  gsize offset = position - self->base, word = sizeof(RgWalWord);
  if (syncs_soon && record.len < ZEROED_BYTES / 8 && !write_zeros_after(self, offset + record.len, error))
    return FALSE;
  gboolean (*write_part)(RgWalSegment *, gsize, RgSlice, GError **) =
      syncs_soon || record.len > MAX_MAPPED_RECORD_BYTES ? write_by_call : write_at;
  return write_part(self, offset + word, rg_slice(record.data + word, record.len - word), error) &&
         write_part(self, offset, rg_slice(record.data, word), error);
}

/* One store through the mapping, as others may be reading the header. */
gboolean rg_wal_segment_set_mark(RgWalSegment *self, guint32 mark, GError **error) {
  RgWalWord word = rg_wal_word(mark, self->base);
  return write_at(self, 0, rg_slice(&word, sizeof word), error);
}

/* Linux writes back whole pages, so one word of each is enough. */
gboolean rg_wal_segment_rewrite(RgWalSegment *self, guint64 from, guint64 to, GError **error) {
  for (gsize offset = from - self->base; offset < to - self->base; offset = round_to_pages(offset + 1)) {
    RgWalWord word;
    if (pread(self->fd, &word, sizeof word, (off_t)offset) != sizeof word)
      return rg_fail(error, RG_ERROR_DAMAGED, "%s has been cut short, or the disk has failed", self->path);
    if (!write_at(self, offset, rg_slice(&word, sizeof word), error))
      return FALSE;
  }
  return TRUE;
}

gboolean rg_wal_segment_sync(RgWalSegment *self, guint64 end, GError **error) {
  /* The kernel would otherwise write-protect the pages one by one, and interrupt every core for each. */
  gsize written = (end - self->base) / MIN_UNMAPPED_BYTES * MIN_UNMAPPED_BYTES;
  if (written > self->unmapped)
    madvise(self->mapping + self->unmapped, written - self->unmapped, MADV_DONTNEED);
  self->unmapped = written;
  return rg_disk_check_whole(self->fd, self->path, self->allocated, error) && rg_disk_sync(self->fd, self->path, error);
}
