/* rg-wal-segment.h: a segment that is being written, or has yet to be synced. It is mapped, so a small append needs
 * no system call, and its disk space is allocated ahead, so a full disk is an error and not a signal.
 * Threads: one may write while another syncs. */
#pragma once

#include "store/leveldb/wal/rg-wal-format.h"
#include "store/rg-position.h"

typedef struct {
  guint64 base;
  char *path;
  int fd;
  guint8 *mapping;
  gsize capacity;          /* of the mapping */
  _Atomic gsize allocated; /* of the file */
  gsize unmapped;          /* the pages before this offset have left the page tables */
  gsize zeroed;            /* the blocks before this offset have been written, and not only allocated */
} RgWalSegment;

/* These return (transfer full). The first replaces any file at @base by one with only a header. */
RgWalSegment *rg_wal_segment_create(const char *dir, RgPosition start, guint64 history, gsize capacity, GError **error);
RgWalSegment *rg_wal_segment_open(const char *dir, guint64 base, GError **error);

void rg_wal_segment_free(RgWalSegment *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgWalSegment, rg_wal_segment_free)

/* Extends the file to the position @end, which is within the capacity, if that leaves @spare_bytes of the disk free. */
gboolean rg_wal_segment_allocate(RgWalSegment *self, guint64 end, guint64 spare_bytes, GError **error);

/* Writes a whole record into allocated space. After a failure, nothing more may be written to the segment. */
gboolean rg_wal_segment_write(RgWalSegment *self, guint64 position, RgSlice record, gboolean syncs_soon,
                              GError **error);

gboolean rg_wal_segment_set_mark(RgWalSegment *self, guint32 mark, GError **error);

/* Writes the bytes between two positions again. After a failed sync, Linux no longer counts them as unwritten. */
gboolean rg_wal_segment_rewrite(RgWalSegment *self, guint64 from, guint64 to, GError **error);

/* The caller has written up to the position @end. It also fails if the file has been removed or cut short. */
gboolean rg_wal_segment_sync(RgWalSegment *self, guint64 end, GError **error);
