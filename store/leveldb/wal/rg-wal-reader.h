/* rg-wal-reader.h: reads the records of a log, one segment at a time. Set @dir on a zeroed reader, which borrows it.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/wal/rg-wal-format.h"
#include "store/leveldb/wal/rg-wal.h"

typedef struct {
  const char *dir;
  gsize window_bytes; /* how much to read at a time; 0 suits single records */

  /* Of the open segment: */
  char *path;
  int fd;
  guint64 base;
  guint64 file_bytes;
  guint32 mark;
  gboolean is_sealed;
  guint64 history;
  guint64 previous_history;

  GString *window; /* some bytes of the file, so that a small record costs no system call */
  guint64 window_offset;
} RgWalReader;

typedef enum {
  RG_WAL_READ_OK,
  RG_WAL_READ_UNWRITTEN, /* the segment ends here, perhaps torn by a power cut */
  RG_WAL_READ_FAILED,
} RgWalRead;

/* These set @error unless they return RG_WAL_READ_OK, for callers that know that the log goes on. */
RgWalRead rg_wal_reader_open(RgWalReader *self, guint64 base, GError **error);
RgWalRead rg_wal_reader_read(RgWalReader *self, guint64 position, RgWalRecord *record, GError **error);

/* The position of the open segment's first record. */
static inline guint64 rg_wal_reader_start(const RgWalReader *self) {
  return self->base + sizeof(RgWalSegmentHeader);
}

/* Calls the nullable @each with the records of the segment at @base, from the position @from up to @to. */
RgWalRead rg_wal_reader_visit(RgWalReader *self, guint64 base, guint64 from, guint64 to, RgWalRecordFunc each,
                              gpointer data, GError **error);

void rg_wal_reader_clear(RgWalReader *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgWalReader, rg_wal_reader_clear)
