/* rg-wal-private.h: the state that writing and recovering the log share. */
#pragma once

#include "base/rg-lock.h"
#include "base/rg-search.h"
#include "store/leveldb/wal/rg-wal-segment.h"
#include "store/leveldb/wal/rg-wal.h"

typedef struct {
  guint64 max_bytes;
  GError *damage; /* nullable: why the file could not be read */

  RgLock saving;        /* taken before the log's lock. Adding or removing a name needs both. */
  GArray *named;        /* in the order of their names; under the log's lock, as is the rest */
  guint64 read_from[2]; /* the lowest offset that was read in this period and in the last; or 0 */
  gint64 period_end_us;
} RgWalFollowers;

struct RgWal {
  char *dir; /* NULL if the log has no files */
  guint64 history;
  _Atomic guint64 end;
  _Atomic guint64 synced; /* every record before this position is on the disk */
  _Atomic guint64 oldest; /* no segment is missing from this position on */
  _Atomic gint64 clock_limit_ms;
  RgWalFollowers followers;

  RgLock lock;         /* guards the next group */
  GArray *bases;       /* of all segments, ascending */
  GPtrArray *unsealed; /* of RgWalSegment: the last segment, and any before it that have yet to be sealed */
  gboolean must_open;  /* @unsealed lacks the segments that were found, from @marked_base on */
  gboolean can_append; /* to the last segment; otherwise the next append starts another */
  GArray *torn;        /* the bases of the segments after a torn end, which must go before the first append */
  GHashTable *streams; /* of RgWalStream, by id: those with unflushed records */
  gint64 last_time_ms;
  guint64 end_history;   /* that of the last segment */
  guint64 changed_until; /* no change for the feed comes after this position */
  RgPosition origin;
  GError *fault;   /* of the last sync */
  GError *refusal; /* of the last append that was not essential; it needed the two below */
  gsize refused_bytes;
  guint64 refused_spare_bytes;
  gboolean is_syncing;
  RgCond sync_ended;

  /* For the thread that is syncing: */
  gboolean must_rewrite; /* an earlier sync may have failed */
  guint64 named_base;    /* of the newest segment whose name is on the disk */
  guint64 marked_base;   /* of the newest segment that has a sync mark */
  guint64 anchor_base;   /* of the newest whose mark is on the disk; opening the log reads none before it */

  GHashTable *salvaged; /* only in a repair: from a stream's id to a GArray of its readable records' positions */
};

/* Returns: (transfer full): a log without segments. */
RgWal *rg_wal_new(const char *dir);

/* Notes a record of @stream. Needs the lock, unless the log is not yet shared. */
void rg_wal_track(RgWal *self, guint64 stream, guint64 position);

void rg_wal_followers_init(RgWalFollowers *self);
void rg_wal_load_followers(RgWal *self);

/* These need the lock. The second returns the lowest position that the log is kept for, or G_MAXUINT64. */
void rg_wal_hold_for_reader(RgWal *self, guint64 offset);
guint64 rg_wal_held_from(const RgWal *self);

static inline RgWalStream *rg_wal_find_stream(const RgWal *self, guint64 id) {
  return g_hash_table_lookup(self->streams, GSIZE_TO_POINTER(id));
}

static inline guint64 rg_wal_base_at(const GArray *bases, guint index) {
  return g_array_index(bases, guint64, index);
}

/* Needs the lock. The base of the last segment that starts at or before @position, or 0. */
static inline guint64 rg_wal_base_of(const RgWal *self, guint64 position) {
  guint n_before = RG_LOWER_BOUND(i, self->bases->len, rg_wal_base_at(self->bases, i) <= position);
  return n_before > 0 ? rg_wal_base_at(self->bases, n_before - 1) : 0;
}
