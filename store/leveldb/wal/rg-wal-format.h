/* rg-wal-format.h: the layout of a segment file. All numbers are little-endian. Threads: any. */
#pragma once

#include "store/leveldb/disk/rg-crc32c.h"

#define RG_WAL_MAGIC "rowgwal1"

/* The stream of each segment's first record, whose body is an array of RgWalStream. */
#define RG_WAL_LIST_STREAM G_MAXUINT64

/* A bit of the sync mark: the segment ends there, and the start of the next is synced too. */
#define RG_WAL_SEALED 0x80000000U

/* A bit of a record's length: the last bytes of its body are an origin. */
#define RG_WAL_HAS_ORIGIN 0x80000000U

enum {
  RG_WAL_ALIGNMENT = 8,
  RG_WAL_PAGE_BYTES = 4096, /* a file's size is a multiple of this */
};

/* A number with a checksum of its own. It is aligned, and written in one store, so it is never torn. */
typedef struct {
  guint32 value;
  guint32 checksum; /* of the value and its position in the log */
} RgWalWord;

typedef struct {
  RgWalWord mark; /* the offset up to which the log is synced; all zero before the segment's first sync */
  char magic[8];
  guint64 base;             /* the position of this header */
  guint64 history;          /* random: tells apart the segments that copies of one log have gone on to write */
  guint64 previous_history; /* that of the segment before */
} RgWalSegmentHeader;

/* The body follows, then zeros up to the alignment, and last a checksum of the body and the fields after @length. */
typedef struct {
  RgWalWord length; /* of the body; written last */
  guint64 stream;
  guint64 previous;
  gint64 time_ms;
} RgWalRecordHeader;

/* A stream with unflushed records. */
typedef struct {
  guint64 id;
  guint64 first; /* none is before this position */
  guint64 last;
} RgWalStream;

static inline RgWalWord rg_wal_word(guint32 value, guint64 position) {
  guint64 covered[] = {GUINT64_TO_LE(value), GUINT64_TO_LE(position)};
  return (RgWalWord){GUINT32_TO_LE(value), GUINT32_TO_LE(rg_crc32c_extend(0, rg_slice(covered, sizeof covered)))};
}

static inline gboolean rg_wal_word_is_valid(RgWalWord word, guint64 position) {
  return word.checksum == rg_wal_word(GUINT32_FROM_LE(word.value), position).checksum;
}

static inline gsize rg_wal_record_bytes(gsize body_bytes) {
  gsize bytes = sizeof(RgWalRecordHeader) + body_bytes + sizeof(guint32);
  return (bytes + RG_WAL_ALIGNMENT - 1) / RG_WAL_ALIGNMENT * RG_WAL_ALIGNMENT;
}

/* The body comes first in the checksum, so that most of it is computed before the log is locked. */
static inline guint32 rg_wal_record_checksum(guint32 of_body, const RgWalRecordHeader *header) {
  return GUINT32_TO_LE(rg_crc32c_extend(of_body, rg_slice(&header->stream, sizeof *header - sizeof header->length)));
}

/* Converts to or from the stored form. */
static inline RgWalStream rg_wal_stream_swap(RgWalStream stream) {
  return (RgWalStream){GUINT64_TO_LE(stream.id), GUINT64_TO_LE(stream.first), GUINT64_TO_LE(stream.last)};
}

/* Returns: (transfer full) */
static inline char *rg_wal_segment_path(const char *dir, guint64 base) {
  return g_strdup_printf("%s/%016" G_GINT64_MODIFIER "x.wal", dir, base);
}
