/* Reads the log: finds its end and its unflushed streams, replays a stream, and verifies or salvages the segments. */
#include "base/rg-error.h"
#include "base/rg-search.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/wal/rg-wal-private.h"
#include "store/leveldb/wal/rg-wal-reader.h"

static gboolean list_segments(RgWal *self, GError **error) {
  g_autoptr(GPtrArray) names = rg_disk_list(self->dir, error);
  for (guint i = 0; names && i < names->len; i++) {
    guint64 base = g_ascii_strtoull(names->pdata[i], NULL, 16);
    g_autofree char *path = rg_wal_segment_path("", base);
    if (g_str_equal(path + 1, names->pdata[i]))
      g_array_append_val(self->bases, base);
  }
  return names && (self->bases->len > 0 || rg_fail(error, RG_ERROR_DAMAGED, "%s has no segment", self->dir));
}

/* ---- Opening ---- */

/* Finds the newest segment with a sync mark: all before it is on the disk. Only a new log has none. */
static gboolean find_anchor(RgWal *self, RgWalReader *reader, guint *index, GError **error) {
  for (*index = self->bases->len - 1; *index > 0; --*index) {
    g_autoptr(GError) cause = NULL;
    if (rg_wal_reader_open(reader, rg_wal_base_at(self->bases, *index), &cause) == RG_WAL_READ_FAILED)
      return rg_fail_with(error, g_steal_pointer(&cause));
    if (reader->mark != 0)
      break;
  }
  return TRUE;
}

static void take_record(RgWal *self, const RgWalRecord *record) {
  self->end = record->end;
  self->last_time_ms = MAX(self->last_time_ms, record->time_ms);
  if (record->has_origin)
    self->origin = record->origin;
  if (record->stream != RG_WAL_LIST_STREAM) {
    rg_wal_track(self, record->stream, record->position);
    return;
  }
  g_hash_table_remove_all(self->streams);
  const RgWalStream *listed = (const void *)record->body.data;
  for (gsize i = 0; i < record->body.len / sizeof *listed; i++) {
    RgWalStream stream = rg_wal_stream_swap(listed[i]);
    rg_wal_track(self, stream.id, stream.first);
    rg_wal_track(self, stream.id, stream.last);
  }
}

/* Takes the records of the segment at @index, which must have at least its list if @is_required. */
static gboolean scan_segment(RgWal *self, RgWalReader *reader, guint index, gboolean is_required, GError **error) {
  guint64 base = rg_wal_base_at(self->bases, index);
  guint64 limit = index + 1 < self->bases->len ? rg_wal_base_at(self->bases, index + 1) : G_MAXUINT64;
  g_autoptr(GError) cause = NULL;
  RgWalRead read = rg_wal_reader_open(reader, base, &cause);
  for (RgWalRecord record = {.end = rg_wal_reader_start(reader)}; read == RG_WAL_READ_OK && record.end < limit;) {
    if ((read = rg_wal_reader_read(reader, record.end, &record, &cause)) == RG_WAL_READ_OK)
      take_record(self, &record);
  }
  if (self->end > base)
    self->end_history = reader->history;
  if (read == RG_WAL_READ_FAILED || (is_required && self->end <= base))
    return rg_fail_with(error, g_steal_pointer(&cause));
  return !reader->is_sealed || self->end == limit ||
         rg_fail(error, RG_ERROR_DAMAGED, "the segment after %s is missing", reader->path);
}

/* Goes back from the segment at @index, until one does not end where the next begins. A power cut may have taken a
 * segment's last mark, so the records after that are read. */
static guint64 find_oldest(const RgWal *self, RgWalReader *reader, guint index) {
  for (; index > 0; index--) {
    guint64 base = rg_wal_base_at(self->bases, index - 1), next = rg_wal_base_at(self->bases, index);
    if (rg_wal_reader_open(reader, base, NULL) == RG_WAL_READ_OK && base + reader->mark != next &&
        (reader->is_sealed ||
         rg_wal_reader_visit(reader, base, base + reader->mark, next, NULL, NULL, NULL) == RG_WAL_READ_UNWRITTEN))
      break;
  }
  return rg_wal_base_at(self->bases, index);
}

static gboolean recover(RgWal *self, GError **error) {
  g_auto(RgWalReader) reader = {.dir = self->dir};
  guint anchor, next;
  if (!list_segments(self, error) || !find_anchor(self, &reader, &anchor, error) ||
      !scan_segment(self, &reader, anchor, TRUE, error))
    return FALSE;
  self->marked_base = reader.base;
  self->named_base = reader.mark != 0 ? reader.base : 0;
  self->synced = reader.base + reader.mark;
  for (next = anchor + 1; next < self->bases->len && rg_wal_base_at(self->bases, next) == self->end; next++) {
    guint64 base = self->end;
    if (!scan_segment(self, &reader, next, reader.is_sealed, error))
      return FALSE;
    if (self->end == base)
      break;
  }
  for (guint i = next; i < self->bases->len; i++)
    g_array_append_val(self->torn, g_array_index(self->bases, guint64, i));
  g_array_set_size(self->bases, next);
  self->anchor_base = self->bases->len == 1 ? self->marked_base : 0; /* a mark may be only in the page cache */
  self->must_rewrite = self->synced < self->end;
  self->must_open = TRUE;
  self->changed_until = self->end;
  self->oldest = find_oldest(self, &reader, anchor);
  rg_wal_load_followers(self);
  return TRUE;
}

RgWal *rg_wal_open(const char *dir, GError **error) {
  g_autoptr(RgWal) self = rg_wal_new(dir);
  return recover(self, error) ? g_steal_pointer(&self) : NULL;
}

/* ---- Salvaging ---- */

static GHashTable *salvaged_new(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

/* A stream that a list lacks needs none of its earlier records, and its id may since have gone to another database. */
static void keep_listed_streams(RgWal *self, RgSlice list) {
  g_autoptr(GHashTable) earlier = self->salvaged;
  self->salvaged = salvaged_new();
  const RgWalStream *listed = (const void *)list.data;
  for (gsize i = 0; i < list.len / sizeof *listed; i++) {
    gpointer id = GSIZE_TO_POINTER(rg_wal_stream_swap(listed[i]).id);
    GArray *positions = g_hash_table_lookup(earlier, id);
    if (positions != NULL)
      g_hash_table_insert(self->salvaged, id, g_array_ref(positions));
  }
}

static void salvage_record(RgWal *self, const RgWalRecord *record) {
  self->last_time_ms = MAX(self->last_time_ms, record->time_ms);
  if (record->stream == RG_WAL_LIST_STREAM) {
    keep_listed_streams(self, record->body);
    return;
  }
  rg_wal_track(self, record->stream, record->position);
  GArray *positions = g_hash_table_lookup(self->salvaged, GSIZE_TO_POINTER(record->stream));
  if (positions == NULL) {
    positions = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_hash_table_insert(self->salvaged, GSIZE_TO_POINTER(record->stream), positions);
  }
  g_array_append_val(positions, record->position);
}

/* After a bad record, the next good one may start at any aligned position. */
static void salvage_segment(RgWal *self, guint64 base, guint64 limit) {
  g_auto(RgWalReader) reader = {.dir = self->dir};
  rg_wal_reader_open(&reader, base, NULL);
  for (guint64 position = rg_wal_reader_start(&reader); position < MIN(limit, base + reader.file_bytes);) {
    RgWalRecord record = {.end = position + RG_WAL_ALIGNMENT};
    if (rg_wal_reader_read(&reader, position, &record, NULL) == RG_WAL_READ_OK)
      salvage_record(self, &record);
    position = record.end;
  }
  self->end = MAX(self->end, base + reader.file_bytes);
}

RgWal *rg_wal_salvage(const char *dir, guint64 least_position) {
  RgWal *self = rg_wal_new(dir);
  self->salvaged = salvaged_new();
  self->end = least_position;
  list_segments(self, NULL);
  for (guint i = 0; i < self->bases->len; i++)
    salvage_segment(self, rg_wal_base_at(self->bases, i),
                    i + 1 < self->bases->len ? rg_wal_base_at(self->bases, i + 1) : G_MAXUINT64);
  self->oldest = self->synced = self->end = (self->end / RG_WAL_PAGE_BYTES + 1) * RG_WAL_PAGE_BYTES;
  return self;
}

/* ---- Replaying ---- */

static gboolean read_at(RgWal *self, RgWalReader *reader, guint64 position, RgWalRecord *record, GError **error) {
  rg_lock(&self->lock);
  guint64 base = rg_wal_base_of(self, position);
  rg_unlock(&self->lock);
  if (base == 0)
    return rg_fail(error, RG_ERROR_DAMAGED, "a segment is missing from %s", self->dir);
  if (reader->path == NULL || reader->base != base) {
    g_autoptr(GError) cause = NULL;
    if (rg_wal_reader_open(reader, base, &cause) != RG_WAL_READ_OK && self->salvaged == NULL)
      return rg_fail_with(error, g_steal_pointer(&cause));
  }
  return rg_wal_reader_read(reader, position, record, error) == RG_WAL_READ_OK;
}

/* Follows the stream backwards. Returns: (transfer full): the positions after @checkpoint, the last one first. */
static GArray *trace_stream(RgWal *self, RgWalReader *reader, guint64 id, guint64 checkpoint, GError **error) {
  g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(guint64));
  const GArray *salvaged = self->salvaged ? g_hash_table_lookup(self->salvaged, GSIZE_TO_POINTER(id)) : NULL;
  for (guint i = salvaged ? salvaged->len : 0; i > 0 && g_array_index(salvaged, guint64, i - 1) > checkpoint; i--)
    g_array_append_val(positions, g_array_index(salvaged, guint64, i - 1));
  if (self->salvaged != NULL)
    return g_steal_pointer(&positions);

  rg_lock(&self->lock);
  const RgWalStream *stream = rg_wal_find_stream(self, id);
  RgWalRecord record = {.previous = stream ? MAX(stream->last, checkpoint) : checkpoint};
  rg_unlock(&self->lock);
  while (record.previous > checkpoint) {
    g_array_append_val(positions, record.previous);
    if (!read_at(self, reader, record.previous, &record, error))
      return NULL;
  }
  if (record.previous == checkpoint && checkpoint < MAX(self->end, 1))
    return g_steal_pointer(&positions);
  g_set_error(error, RG_ERROR, RG_ERROR_DAMAGED, "its files and the write-ahead log are not from the same time");
  return NULL;
}

gboolean rg_wal_replay(RgWal *self, guint64 stream, guint64 checkpoint, RgWalRecordFunc apply, gpointer data,
                       GError **error) {
  g_auto(RgWalReader) reader = {.dir = self->dir};
  g_autoptr(GArray) positions = trace_stream(self, &reader, stream, checkpoint, error);
  for (guint i = positions ? positions->len : 0; i-- > 0;) {
    RgWalRecord record;
    if (!read_at(self, &reader, g_array_index(positions, guint64, i), &record, error) || !apply(&record, data, error))
      return FALSE;
  }
  return positions != NULL;
}

/* ---- Verifying ---- */

static gboolean has_segment(RgWal *self, guint64 base) {
  RG_HOLD(&self->lock);
  guint index = RG_LOWER_BOUND(i, self->bases->len, rg_wal_base_at(self->bases, i) < base);
  return index < self->bases->len && rg_wal_base_at(self->bases, index) == base;
}

gboolean rg_wal_verify(RgWal *self, RgWalRecordFunc each, gpointer data, GError **error) {
  rg_lock(&self->lock);
  g_autoptr(GArray) bases = g_array_copy(self->bases);
  guint64 end = self->end;
  rg_unlock(&self->lock);
  g_array_append_val(bases, end);
  g_auto(RgWalReader) reader = {.dir = self->dir};
  for (guint i = 0; i + 1 < bases->len; i++) {
    g_autoptr(GError) cause = NULL;
    guint64 base = rg_wal_base_at(bases, i);
    if (rg_wal_reader_visit(&reader, base, base, rg_wal_base_at(bases, i + 1), each, data, &cause) ==
            RG_WAL_READ_FAILED &&
        has_segment(self, base))
      return rg_fail_with(error, g_steal_pointer(&cause));
  }
  return TRUE;
}
