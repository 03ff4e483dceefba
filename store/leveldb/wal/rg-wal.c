/* Appends to the log, syncs it, and removes its old segments. */
#include <gio/gio.h>

#include "base/rg-clock.h"
#include "base/rg-error.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/wal/rg-wal-private.h"
#include "store/leveldb/wal/rg-wal-reader.h"

enum {
  SEGMENT_BYTES = 32 * 1024 * 1024,
  HEADROOM_BYTES = 16 * 1024, /* other records leave so much allocated for the essential ones */
  FREE_BYTES_PER_HELD_BYTE = 3,
};

RgWal *rg_wal_new(const char *dir) {
  RgWal *self = g_new0(RgWal, 1);
  self->dir = g_strdup(dir);
  self->history = (guint64)g_random_int() << 32 | g_random_int();
  self->bases = g_array_new(FALSE, FALSE, sizeof(guint64));
  self->torn = g_array_new(FALSE, FALSE, sizeof(guint64));
  self->unsealed = g_ptr_array_new_with_free_func((GDestroyNotify)rg_wal_segment_free);
  self->streams = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  self->clock_limit_ms = G_MAXINT64;
  rg_wal_followers_init(&self->followers);
  return self;
}

RgWal *rg_wal_new_refusing(const GError *cause) {
  RgWal *self = rg_wal_new(NULL);
  self->fault = g_error_copy(cause);
  return self;
}

void rg_wal_free(RgWal *self) {
  g_free(self->dir);
  g_array_unref(self->bases);
  g_array_unref(self->torn);
  g_ptr_array_unref(self->unsealed);
  g_hash_table_unref(self->streams);
  g_clear_pointer(&self->salvaged, g_hash_table_unref);
  g_clear_error(&self->fault);
  g_clear_error(&self->refusal);
  g_array_unref(self->followers.named);
  g_clear_error(&self->followers.damage);
  g_free(self);
}

static gboolean check_fault(const RgWal *self, GError **error) {
  return G_LIKELY(self->fault == NULL) || rg_fail_with(error, g_error_copy(self->fault));
}

gboolean rg_wal_check(RgWal *self, GError **error) {
  RG_HOLD(&self->lock);
  return check_fault(self, error) && (self->refusal == NULL || rg_fail_with(error, g_error_copy(self->refusal)));
}

guint64 rg_wal_end(RgWal *self) {
  return self->end;
}

RgPosition rg_wal_origin(RgWal *self) {
  RG_HOLD(&self->lock);
  return self->origin;
}

/* ---- Time ---- */

gint64 rg_wal_clock_ms(RgWal *self) {
  gint64 now_ms = rg_clock_now_ms(), limit_ms = self->clock_limit_ms;
  return MIN(now_ms, limit_ms);
}

void rg_wal_limit_clock(RgWal *self, gint64 source_ms) {
  RG_HOLD(&self->lock);
  self->clock_limit_ms = MAX(source_ms, self->last_time_ms);
}

/* ---- Streams ---- */

void rg_wal_track(RgWal *self, guint64 stream, guint64 position) {
  RgWalStream *known = rg_wal_find_stream(self, stream);
  if (G_UNLIKELY(known == NULL)) {
    *(known = g_new(RgWalStream, 1)) = (RgWalStream){stream, position, position};
    g_hash_table_insert(self->streams, GSIZE_TO_POINTER(stream), known);
  }
  known->last = position;
}

void rg_wal_release(RgWal *self, guint64 stream, guint64 checkpoint) {
  RG_HOLD(&self->lock);
  RgWalStream *known = rg_wal_find_stream(self, stream);
  if (known != NULL && known->last > checkpoint)
    known->first = MAX(known->first, checkpoint + 1);
  else
    g_hash_table_remove(self->streams, GSIZE_TO_POINTER(stream));
}

gboolean rg_wal_has_unflushed(RgWal *self, guint64 stream) {
  RG_HOLD(&self->lock);
  return rg_wal_find_stream(self, stream) != NULL;
}

/* Needs the lock. Returns: (transfer full): an array of RgWalStream. */
static GArray *copy_streams(const RgWal *self) {
  GArray *streams = g_array_new(FALSE, FALSE, sizeof(RgWalStream));
  GHashTableIter at;
  gpointer stream;
  for (g_hash_table_iter_init(&at, self->streams); g_hash_table_iter_next(&at, NULL, &stream);)
    g_array_append_vals(streams, stream, 1);
  return streams;
}

GArray *rg_wal_list_unflushed(RgWal *self) {
  RG_HOLD(&self->lock);
  g_autoptr(GArray) streams = copy_streams(self);
  GArray *ids = g_array_new(FALSE, FALSE, sizeof(guint64));
  for (guint i = 0; i < streams->len; i++)
    g_array_append_val(ids, g_array_index(streams, RgWalStream, i).id);
  return ids;
}

static guint64 oldest_unflushed(RgWal *self) {
  g_autoptr(GArray) streams = copy_streams(self);
  guint64 first = self->end;
  for (guint i = 0; i < streams->len; i++)
    first = MIN(first, g_array_index(streams, RgWalStream, i).first);
  return first;
}

guint64 rg_wal_backlog_bytes(RgWal *self) {
  RG_HOLD(&self->lock);
  return self->end - oldest_unflushed(self);
}

guint64 rg_wal_needed_bytes(RgWal *self) {
  RG_HOLD(&self->lock);
  guint64 first = oldest_unflushed(self), base = rg_wal_base_of(self, first);
  return self->end - (base != 0 ? base : first);
}

/* ---- Appending. These need the lock, up to rg_wal_append(). ---- */

void rg_wal_record_begin(GString *record) {
  g_string_set_size(record, sizeof(RgWalRecordHeader));
}

RgSlice rg_wal_record_body(const GString *record) {
  return rg_slice(record->str + sizeof(RgWalRecordHeader), record->len - sizeof(RgWalRecordHeader));
}

static RgWalSegment *last_segment(const RgWal *self) {
  return self->unsealed->pdata[self->unsealed->len - 1];
}

/* Fills in the header, the nullable @origin and the trailer, and writes the record at @position. */
static gboolean write_record(RgWal *self, RgWalSegment *segment, guint64 position, const RgWalEntry *entry,
                             RgWalRecordHeader header, guint32 body_checksum, const RgPosition *origin,
                             GError **error) {
  GString *record = entry->record;
  gsize given = record->len;
  if (G_UNLIKELY(origin != NULL)) {
    RgPosition stored = rg_position_swap(*origin);
    rg_string_append(record, rg_slice(&stored, sizeof stored));
    body_checksum = rg_crc32c_extend(body_checksum, rg_slice(&stored, sizeof stored));
  }
  gsize len = record->len, body_bytes = rg_wal_record_body(record).len, size = rg_wal_record_bytes(body_bytes);
  header.length = rg_wal_word((guint32)body_bytes | (origin ? RG_WAL_HAS_ORIGIN : 0), position);
  header.time_ms = GINT64_TO_LE(self->last_time_ms);
  guint32 checksum = rg_wal_record_checksum(body_checksum, &header);
  g_string_set_size(record, size);
  memcpy(record->str, &header, sizeof header);
  memset(record->str + len, 0, size - len);
  memcpy(record->str + size - sizeof checksum, &checksum, sizeof checksum);
  gboolean written = rg_wal_segment_write(segment, position, rg_slice_of_string(record), entry->syncs_soon, error);
  g_string_truncate(record, given);
  if (written)
    self->end = position + size;
  else
    self->can_append = FALSE;
  return written;
}

/* The segments that were found may have to be synced and sealed. Only a log that is written needs that right. */
static gboolean open_found_segments(RgWal *self, GError **error) {
  for (guint i = 0; self->must_open && i < self->bases->len; i++) {
    if (rg_wal_base_at(self->bases, i) < self->marked_base)
      continue;
    RgWalSegment *segment = rg_wal_segment_open(self->dir, rg_wal_base_at(self->bases, i), error);
    if (segment == NULL) {
      g_ptr_array_set_size(self->unsealed, 0);
      return FALSE;
    }
    g_ptr_array_add(self->unsealed, segment);
  }
  self->must_open = FALSE;
  return TRUE;
}

/* A torn segment that came back after another power cut would seem to continue the new records. */
static gboolean remove_torn_segments(RgWal *self, GError **error) {
  for (guint i = 0; i < self->torn->len; i++) {
    g_autofree char *path = rg_wal_segment_path(self->dir, rg_wal_base_at(self->torn, i));
    if (!rg_disk_remove(path, error))
      return FALSE;
  }
  if (self->torn->len > 0 && !rg_disk_sync_dir(self->dir, error))
    return FALSE;
  g_array_set_size(self->torn, 0);
  return TRUE;
}

/* Starts a segment that can take @bytes of records. Even a failure ends the one before, as it may leave a file. */
static gboolean start_segment(RgWal *self, gsize bytes, GError **error) {
  self->can_append = FALSE;
  g_autoptr(GArray) streams = copy_streams(self);
  g_autoptr(GString) list = g_string_new(NULL);
  rg_wal_record_begin(list);
  for (guint i = 0; i < streams->len; i++) {
    RgWalStream stored = rg_wal_stream_swap(g_array_index(streams, RgWalStream, i));
    rg_string_append(list, rg_slice(&stored, sizeof stored));
  }
  RgSlice body = rg_wal_record_body(list);
  const RgPosition *origin = rg_position_equal(self->origin, (RgPosition){0}) ? NULL : &self->origin;
  guint64 base = self->end, start = base + sizeof(RgWalSegmentHeader);
  guint64 end = start + rg_wal_record_bytes(body.len + (origin ? sizeof *origin : 0));
  if (!open_found_segments(self, error) || !remove_torn_segments(self, error))
    return FALSE;
  g_autoptr(RgWalSegment) segment = rg_wal_segment_create(self->dir, (RgPosition){base, 0, self->end_history},
                                                          self->history, MAX(SEGMENT_BYTES, end - base + bytes), error);
  RgWalRecordHeader header = {.stream = RG_WAL_LIST_STREAM};
  if (segment == NULL || !rg_wal_segment_allocate(segment, end, 0, error) ||
      !write_record(self, segment, start, &(RgWalEntry){.record = list}, header, rg_crc32c_extend(0, body), origin,
                    error))
    return FALSE;
  self->end_history = self->history;
  g_array_append_val(self->bases, base);
  g_ptr_array_add(self->unsealed, g_steal_pointer(&segment));
  return self->can_append = TRUE;
}

static gboolean make_room(RgWal *self, gsize bytes, guint64 spare_bytes, GError **error) {
  gboolean fits = self->can_append && self->end + bytes <= last_segment(self)->base + last_segment(self)->capacity;
  if (G_UNLIKELY(!fits) && !((spare_bytes == 0 || rg_disk_check_room(self->dir, bytes + spare_bytes, 0, error)) &&
                             start_segment(self, bytes, error)))
    return FALSE;
  return rg_wal_segment_allocate(last_segment(self), self->end + bytes, spare_bytes, error);
}

/* For a record that is not essential. It remembers a failure, so that the store's status can show it. */
static gboolean make_ample_room(RgWal *self, gsize bytes, guint64 spare_bytes, GError **error) {
  if (G_UNLIKELY(self->refusal != NULL))
    g_clear_error(&self->refusal);
  if (G_LIKELY(make_room(self, bytes + HEADROOM_BYTES, spare_bytes, &self->refusal)))
    return TRUE;
  self->refused_bytes = bytes;
  self->refused_spare_bytes = spare_bytes;
  return rg_fail_with(error, g_error_copy(self->refusal));
}

gboolean rg_wal_append(RgWal *self, RgWalEntry *entry, guint64 stream, guint64 previous, guint64 spare_bytes,
                       GError **error) {
  RgSlice body = rg_wal_record_body(entry->record);
  guint32 checksum = rg_crc32c_extend(0, body);
  gsize bytes = rg_wal_record_bytes(body.len + sizeof(RgPosition));
  RgWalRecordHeader header = {.stream = GUINT64_TO_LE(stream), .previous = GUINT64_TO_LE(previous)};
  gint64 now_ms = rg_wal_clock_ms(self);

  RG_HOLD(&self->lock);
  if (entry->cancelled != NULL && G_UNLIKELY(g_atomic_int_get(entry->cancelled)))
    return rg_fail_with(error, g_error_new(G_IO_ERROR, G_IO_ERROR_CANCELLED, "The append was cancelled"));
  self->last_time_ms = MAX(self->last_time_ms, now_ms);
  if (!check_fault(self, error) ||
      !(entry->is_essential ? make_room(self, bytes, 0, error) : make_ample_room(self, bytes, spare_bytes, error)))
    return FALSE;
  guint64 position = self->end;
  const RgPosition *origin = entry->origin && !rg_position_equal(*entry->origin, self->origin) ? entry->origin : NULL;
  if (!write_record(self, last_segment(self), position, entry, header, checksum, origin, error))
    return FALSE;
  if (origin != NULL)
    self->origin = *origin;
  if (entry->origin != NULL)
    self->changed_until = self->end;
  rg_wal_track(self, stream, position);
  entry->position = position;
  return TRUE;
}

/* ---- Syncing ---- */

/* The unsynced bytes may have left the page cache since a sync failed, so they are verified first. */
static gboolean rewrite_unsynced(RgWal *self, RgWalSegment *segment, guint64 end, GError **error) {
  g_auto(RgWalReader) reader = {.dir = self->dir};
  guint64 from = MAX(self->synced, segment->base);
  return rg_wal_reader_visit(&reader, segment->base, from, end, NULL, NULL, error) == RG_WAL_READ_OK &&
         rg_wal_segment_rewrite(segment, from, end, error);
}

/* A mark is set only after a sync, and reaches the disk with the next. So it never claims too much. */
static gboolean sync_segments(RgWal *self, RgWalSegment *const *segments, guint count, guint64 end, GError **error) {
  RgWalSegment *last = segments[count - 1];
  for (guint i = 0; i < count; i++) {
    guint64 segment_end = segments[i] == last ? end : segments[i + 1]->base;
    if ((self->must_rewrite && !rewrite_unsynced(self, segments[i], segment_end, error)) ||
        !rg_wal_segment_sync(segments[i], segment_end, error))
      return FALSE;
  }
  if (self->named_base != last->base && !rg_disk_sync_dir(self->dir, error))
    return FALSE;
  self->named_base = last->base;
  if (!self->must_rewrite)
    self->anchor_base = self->marked_base;
  for (guint i = count; i-- > 0;) {
    guint32 mark = segments[i] == last ? end - last->base : (segments[i + 1]->base - segments[i]->base) | RG_WAL_SEALED;
    if (!rg_wal_segment_set_mark(segments[i], mark, error))
      return FALSE;
  }
  self->marked_base = last->base;
  return TRUE;
}

/* Needs the lock, and lets go of it meanwhile. */
static void sync_now(RgWal *self) {
  if (self->must_open)
    g_clear_error(&self->fault);
  if (!open_found_segments(self, &self->fault) || self->unsealed->len == 0)
    return;
  guint64 end = self->end;
  guint count = self->unsealed->len;
  g_autofree RgWalSegment **segments = g_memdup2(self->unsealed->pdata, count * sizeof(gpointer));
  self->is_syncing = TRUE;
  rg_unlock(&self->lock);
  GError *failure = NULL;
  self->must_rewrite = !sync_segments(self, segments, count, end, &failure);
  if (failure == NULL)
    self->synced = end;
  /* Unmapping a segment takes milliseconds, so appends must not wait for it. Only this thread uses those before the
   * last. */
  for (guint i = 0; i + 1 < count && failure == NULL; i++)
    rg_wal_segment_free(segments[i]);
  rg_lock(&self->lock);
  for (guint i = 0; i + 1 < count && failure == NULL; i++)
    g_ptr_array_steal_index(self->unsealed, 0);
  g_clear_error(&self->fault);
  self->fault = failure;
  self->is_syncing = FALSE;
  rg_cond_broadcast(&self->sync_ended);
}

gboolean rg_wal_sync(RgWal *self, guint64 position, GError **error) {
  if (position < self->synced || position == 0)
    return TRUE;
  RG_HOLD(&self->lock);
  while (self->is_syncing && position >= self->synced)
    rg_cond_wait(&self->sync_ended, &self->lock);
  if (position >= self->synced)
    sync_now(self);
  return position < self->synced || check_fault(self, error);
}

/* ---- Removing segments ---- */

static gboolean is_needed(const GArray *streams, guint64 base, guint64 end) {
  for (guint i = 0; i < streams->len; i++) {
    const RgWalStream *stream = &g_array_index(streams, RgWalStream, i);
    if (stream->first < end && stream->last >= base)
      return TRUE;
  }
  return FALSE;
}

/* Whether recovery can do without the segment at @index. */
static gboolean is_spare(const RgWal *self, const GArray *streams, guint index) {
  return index + 1 < self->bases->len && rg_wal_base_at(self->bases, index) < self->anchor_base &&
         !is_needed(streams, rg_wal_base_at(self->bases, index), rg_wal_base_at(self->bases, index + 1));
}

/* Gives up the oldest segments that are kept only for followers, until the rest fits the limit and the disk. */
static void expire_positions(RgWal *self, const GArray *streams, guint64 free_bytes) {
  guint64 held_from = rg_wal_held_from(self), held_bytes = 0;
  for (guint i = self->bases->len; i-- > 1 && rg_wal_base_at(self->bases, i) > held_from;) {
    if (is_spare(self, streams, i - 1))
      held_bytes += rg_wal_base_at(self->bases, i) - rg_wal_base_at(self->bases, i - 1);
    if (held_bytes > MIN(self->followers.max_bytes, free_bytes / FREE_BYTES_PER_HELD_BYTE)) {
      self->oldest = rg_wal_base_at(self->bases, i);
      return;
    }
  }
}

/* Needs the lock, and no sync under way. Returns: (transfer full): the bases of the segments to remove. */
static GArray *take_unneeded(RgWal *self, guint64 free_bytes) {
  GArray *unneeded = g_array_new(FALSE, FALSE, sizeof(guint64));
  if (self->fault != NULL) /* a power cut could undo the record that ended a stream */
    return unneeded;
  g_autoptr(GArray) streams = copy_streams(self);
  expire_positions(self, streams, free_bytes);
  guint64 held_from = rg_wal_held_from(self);
  for (guint i = 0; i + 1 < self->bases->len && rg_wal_base_at(self->bases, i + 1) <= held_from;) {
    if (is_spare(self, streams, i)) {
      g_array_append_val(unneeded, g_array_index(self->bases, guint64, i));
      g_array_remove_index(self->bases, i);
      self->oldest = MAX(self->oldest, rg_wal_base_at(self->bases, i));
    } else {
      i++;
    }
  }
  return unneeded;
}

/* Needs the lock, and no sync under way. With every stream flushed, a damaged tail is no loss, and is left behind. */
static void replace_idle_segment(RgWal *self, guint64 idle_bytes) {
  if (g_hash_table_size(self->streams) > 0 || self->dir == NULL)
    return;
  gboolean is_damaged = g_error_matches(self->fault, RG_ERROR, RG_ERROR_DAMAGED) || self->salvaged != NULL;
  guint64 most_bytes = MAX(idle_bytes, sizeof(RgWalSegmentHeader) + rg_wal_record_bytes(sizeof(RgPosition)));
  if ((is_damaged || self->end - rg_wal_base_at(self->bases, self->bases->len - 1) > most_bytes) &&
      rg_disk_check_room(self->dir, HEADROOM_BYTES, 1, NULL) && start_segment(self, 0, NULL) && is_damaged)
    g_ptr_array_remove_range(self->unsealed, 0, self->unsealed->len - 1);
}

void rg_wal_maintain(RgWal *self, guint64 idle_bytes) {
  guint64 free_bytes = self->dir ? rg_disk_free_bytes(self->dir) : 0;
  rg_lock(&self->lock);
  while (self->is_syncing)
    rg_cond_wait(&self->sync_ended, &self->lock);
  replace_idle_segment(self, idle_bytes);
  if (self->refusal != NULL && self->fault == NULL)
    make_ample_room(self, self->refused_bytes, self->refused_spare_bytes, NULL);
  if (self->synced < self->end || self->fault != NULL)
    sync_now(self);
  if (self->fault == NULL && self->anchor_base < self->marked_base)
    sync_now(self);
  g_autoptr(GArray) unneeded = take_unneeded(self, free_bytes);
  rg_unlock(&self->lock);
  for (guint i = 0; i < unneeded->len; i++) {
    g_autofree char *path = rg_wal_segment_path(self->dir, rg_wal_base_at(unneeded, i));
    rg_disk_remove(path, NULL); /* on failure, the next start tries again */
  }
}

RgWal *rg_wal_create(const char *dir, GError **error) {
  g_autoptr(RgWal) self = rg_wal_new(dir);
  self->oldest = self->end = RG_WAL_PAGE_BYTES; /* so that no position is 0 */
  gboolean created = rg_disk_remove_dir(dir, error) && rg_disk_make_dir(dir, error) && start_segment(self, 0, error) &&
                     rg_wal_sync(self, self->end - 1, error);
  return created ? g_steal_pointer(&self) : NULL;
}
