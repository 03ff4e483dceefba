/* Reads the log from a position on. */
#include "store/leveldb/wal/rg-wal-followers.h"

#include "base/rg-error.h"
#include "base/rg-search.h"
#include "store/leveldb/wal/rg-wal-private.h"
#include "store/leveldb/wal/rg-wal-reader.h"

enum { WINDOW_BYTES = 128 * 1024 };

RgPosition rg_wal_now(RgWal *self, gint64 *now_ms) {
  gint64 clock_ms = rg_wal_clock_ms(self);
  RG_HOLD(&self->lock);
  *now_ms = self->last_time_ms = MAX(self->last_time_ms, clock_ms);
  return (RgPosition){self->end, 0, self->end_history};
}

static gboolean fail_expired(RgPosition position, GError **error) {
  RgPositionText shown = rg_position_show(position);
  return rg_fail(
      error, RG_ERROR_POSITION_EXPIRED,
      "The server's log does not go back to position %s. The reader has fallen further behind than the log is "
      "kept (--max-feed-size, or a third of the free disk), or the server's data has been replaced",
      shown.text);
}

static gboolean fail_foreign(RgPosition position, GError **error) {
  RgPositionText shown = rg_position_show(position);
  return rg_fail(
      error, RG_ERROR_DO_NOT_RETRY,
      "Position %s is not in this server's history: its data has been restored or replaced, or it is another "
      "server",
      shown.text);
}

/* Opens the segment that has @position or the byte before it, and sets @end to where its synced records end. */
static gboolean open_segment(RgWal *self, RgWalReader *reader, RgPosition position, guint64 *end, GError **error) {
  rg_lock(&self->lock);
  guint64 synced = self->synced, offset = position.offset;
  guint next = RG_LOWER_BOUND(i, self->bases->len, rg_wal_base_at(self->bases, i) < MIN(offset + 1, synced));
  gboolean is_future = offset > synced, is_kept = offset >= self->oldest && next > 0;
  guint64 base = is_kept ? rg_wal_base_at(self->bases, next - 1) : 0;
  *end = next < self->bases->len ? MIN(rg_wal_base_at(self->bases, next), synced) : synced;
  if (is_kept && !is_future)
    rg_wal_hold_for_reader(self, offset);
  rg_unlock(&self->lock);
  if (is_future || !is_kept)
    return is_future ? fail_foreign(position, error) : fail_expired(position, error);

  g_autoptr(GError) cause = NULL;
  if (rg_wal_reader_open(reader, base, &cause) == RG_WAL_READ_OK)
    return TRUE;
  return offset < self->oldest ? fail_expired(position, error) : rg_fail_with(error, g_steal_pointer(&cause));
}

static guint64 history_at(const RgWalReader *reader, guint64 offset) {
  return offset == reader->base ? reader->previous_history : reader->history;
}

/* After a restart, records that readers have seen may not be known to be synced. */
static gboolean sync_to(RgWal *self, guint64 offset, GError **error) {
  return offset > self->end || rg_wal_sync(self, offset - 1, error);
}

gboolean rg_wal_find_oldest(RgWal *self, RgPosition *oldest, GError **error) {
  g_auto(RgWalReader) reader = {.dir = self->dir};
  rg_lock(&self->lock);
  RgPosition first = {.offset = self->oldest};
  rg_wal_hold_for_reader(self, first.offset);
  rg_unlock(&self->lock);
  if (!sync_to(self, first.offset + 1, error) || !open_segment(self, &reader, first, &(guint64){0}, error))
    return FALSE;
  *oldest = (RgPosition){first.offset, 0, history_at(&reader, first.offset)};
  return TRUE;
}

gboolean rg_wal_read(RgWal *self, RgPosition *position, gsize max_bytes, RgWalRecordFunc each, gpointer data,
                     guint64 *bytes_left, GError **error) {
  if (!sync_to(self, position->offset + (position->n_rows > 0), error))
    return FALSE;
  g_auto(RgWalReader) reader = {.dir = self->dir, .window_bytes = max_bytes >= WINDOW_BYTES ? WINDOW_BYTES : 0};
  guint64 synced = self->synced, end, n_bytes = 0;
  do {
    if (!open_segment(self, &reader, *position, &end, error))
      return FALSE;
    if (position->history != history_at(&reader, position->offset) ||
        (position->n_rows > 0 && (position->offset == reader.base || position->offset == end)))
      return fail_foreign(*position, error);
    for (RgWalRecord record; position->offset < end && n_bytes < max_bytes;) {
      if (rg_wal_reader_read(&reader, MAX(position->offset, rg_wal_reader_start(&reader)), &record, error) !=
          RG_WAL_READ_OK)
        return FALSE;
      if (record.stream != RG_WAL_LIST_STREAM && !each(&record, data, error))
        return FALSE;
      n_bytes += record.stream != RG_WAL_LIST_STREAM ? record.end - record.position : 0;
      *position = (RgPosition){record.end, 0, reader.history};
    }
  } while (position->offset < synced && n_bytes < max_bytes);
  *bytes_left = synced - MIN(position->offset, synced);
  return TRUE;
}
