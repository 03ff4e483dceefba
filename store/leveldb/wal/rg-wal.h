/* rg-wal.h: the write-ahead log (WAL) of a store. docs/format.md has the bytes.
 *
 * The log is one sequence of records, cut into segment files. A record's position is its offset in that sequence, and
 * so its place in the commit order. Each record belongs to a stream: the changes of one database. It names the stream's
 * previous record, so a database is recovered without reading the records of any other.
 *
 * Invariants:
 * 1. A record survives `kill -9` once it is appended, and a power cut once it is synced. A power cut leaves a prefix.
 * 2. A database is flushed only after the log is synced up to its checkpoint. So it never holds a change that the log
 *    could lose, and a position that anyone has relied on is never used again.
 * 3. A segment is removed only when no stream has an unflushed record in it, and the last sync has succeeded. Followers
 *    may keep it longer; see rg-wal-followers.h.
 * 4. A segment starts with the list of unflushed streams. So opening the log reads only its newest synced segment, and
 *    any after it.
 * 5. A bad record is a torn end only if it lies beyond the segment's sync mark, and looks like an unwritten sector.
 *    Anything else is damage.
 * 6. A failed append has no effect. After a failed sync, appends fail until a sync has written the same bytes again.
 *
 * Errors are RG_ERROR_IO or RG_ERROR_DAMAGED. Threads: any. No other lock is taken under the log's. */
#pragma once

#include "store/rg-position.h"

G_BEGIN_DECLS

typedef struct RgWal RgWal;

/* Its body is valid until the next record is read. */
typedef struct {
  guint64 position;
  guint64 end; /* the position of the next record */
  guint64 stream;
  guint64 previous; /* the position of the stream's record before this one, or 0 */
  gint64 time_ms;   /* of the commit; never less than that of an earlier record */
  RgSlice body;
  gboolean has_origin; /* it sets the log's origin */
  RgPosition origin;
} RgWalRecord;

typedef gboolean (*RgWalRecordFunc)(const RgWalRecord *record, gpointer data, GError **error);

/* ---- Opening ---- */

/* Makes an empty log in @dir, and replaces anything that is there. The caller syncs the directory above.
 * Returns: (transfer full) */
RgWal *rg_wal_create(const char *dir, GError **error);

/* Finds the end of the log, and changes nothing before the first append or sync. Returns: (transfer full) */
RgWal *rg_wal_open(const char *dir, GError **error);

/* For a repair: reads what is readable of every segment. Replays then pass over lost records, and new records start
 * above @least_position. Returns: (transfer full) */
RgWal *rg_wal_salvage(const char *dir, guint64 least_position);

/* Returns: (transfer full): an empty log without files, whose appends fail with @cause. */
RgWal *rg_wal_new_refusing(const GError *cause);

void rg_wal_free(RgWal *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgWal, rg_wal_free)

/* ---- Writing ---- */

/* Empties @record but for room for a header. Append the body to it. */
void rg_wal_record_begin(GString *record);

/* The body so far. */
RgSlice rg_wal_record_body(const GString *record);

/* A record to append. */
typedef struct {
  GString *record;       /* from rg_wal_record_begin() */
  const gint *cancelled; /* nullable: if it is set when the record's turn comes, it fails with G_IO_ERROR_CANCELLED */
  gboolean is_essential; /* it may take the last of the disk, as it may be the way out of a full one */
  /* NULL unless it is a change for the feed. In a standby, the position in its source that the change reaches; else
   * unset. The log remembers the last origin for ever, so that is as durable as the changes themselves. */
  const RgPosition *origin;
  guint64 position;    /* set by the append */
  gboolean syncs_soon; /* a hint: the caller will wait for a sync */
} RgWalEntry;

/* Unless the entry is essential, the log grows only while @spare_bytes of the disk would stay free. */
gboolean rg_wal_append(RgWal *self, RgWalEntry *entry, guint64 stream, guint64 previous, guint64 spare_bytes,
                       GError **error);

/* Returns once the record at @position, and all before it, are on the disk. Concurrent callers share one sync. */
gboolean rg_wal_sync(RgWal *self, guint64 position, GError **error);

/* Syncs all records, and removes the segments that no stream needs. If no stream needs any, and the last is larger
 * than @idle_bytes, an empty one replaces that too. */
void rg_wal_maintain(RgWal *self, guint64 idle_bytes);

/* Returns FALSE, with the cause, while appends fail. rg_wal_maintain() finds out when they would succeed again. */
gboolean rg_wal_check(RgWal *self, GError **error);

/* The position of the next record. */
guint64 rg_wal_end(RgWal *self);

/* That of the last change. */
RgPosition rg_wal_origin(RgWal *self);

/* ---- Time ---- */

/* The time that records are committed at, and by which compactions let cells expire. It is the wall clock's, except in
 * a standby. There it is the source's time as far as the changes have come, since a later change may raise a TTL. */
gint64 rg_wal_clock_ms(RgWal *self);

/* For a standby: lets that clock run up to @source_ms, or to the last record's time if that is later. */
void rg_wal_limit_clock(RgWal *self, gint64 source_ms);

/* ---- Streams ---- */

/* Reports that the records of @stream up to @checkpoint are flushed; with G_MAXUINT64, that its database is gone. */
void rg_wal_release(RgWal *self, guint64 stream, guint64 checkpoint);

gboolean rg_wal_has_unflushed(RgWal *self, guint64 stream);

/* Returns: (transfer full): the streams that have unflushed records, as guint64. */
GArray *rg_wal_list_unflushed(RgWal *self);

/* The bytes from the oldest unflushed record to the end. */
guint64 rg_wal_backlog_bytes(RgWal *self);

/* The same from the start of that record's segment, which is removed only as a whole. */
guint64 rg_wal_needed_bytes(RgWal *self);

/* Calls @apply with each record of @stream after @checkpoint, in order. Nothing may be appended to it meanwhile. */
gboolean rg_wal_replay(RgWal *self, guint64 stream, guint64 checkpoint, RgWalRecordFunc apply, gpointer data,
                       GError **error);

/* Reads every record, and calls the nullable @each with it. A segment that is removed meanwhile is no error. */
gboolean rg_wal_verify(RgWal *self, RgWalRecordFunc each, gpointer data, GError **error);

G_END_DECLS
