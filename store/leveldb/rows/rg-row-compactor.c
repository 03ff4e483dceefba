#include "store/leveldb/rows/rg-row-compactor.h"

#include "store/leveldb/rows/rg-cell-list.h"
#include "store/leveldb/rows/rg-marker-index.h"

enum { PROGRESS_BYTES = 128 * 1024 };

/* A marker that seems to be written so far in the future has an unknown age, as the clock has been set back. */
enum { CLOCK_SET_BACK_MS = 60 * 1000 };

/* What a replicated marker hides may still be on its way: in a first copy, or in the queue of a crashed server. */
#define REPLICATED_MARKER_LIFE_MS ((gint64)7 * 24 * 60 * 60 * 1000)

/* Until when even a requested compaction keeps @marker, or 0 if it does not. */
static gint64 held_until_ms(const RgRowCompactor *self, const RgCell *marker) {
  gint64 since_ms = rg_marker_is_replicated(marker) ? MIN(rg_marker_written_ms(marker), self->now) : 0;
  return since_ms > self->now - REPLICATED_MARKER_LIFE_MS ? since_ms + REPLICATED_MARKER_LIFE_MS : 0;
}

static gboolean is_purgeable(const RgRowCompactor *self, const RgCell *cell) {
  if (cell->type == RG_CELL_PUT || held_until_ms(self, cell) != 0)
    return FALSE;
  gint64 written_ms = rg_marker_written_ms(cell);
  return written_ms < self->purge_before_ms || written_ms > self->now + CLOCK_SET_BACK_MS;
}

static gboolean count(RgRowCompactor *self, const RgRetention *rules, const RgCell *cell, gboolean kept) {
  gsize bytes = rg_page_cell_bytes(cell);
  self->bytes_read += bytes;
  self->bytes_kept += kept ? bytes : 0;
  gint64 held_ms = cell->type != RG_CELL_PUT ? held_until_ms(self, cell) : 0;
  if (cell->type != RG_CELL_PUT && held_ms == 0) {
    self->markers_too_young += !is_purgeable(self, cell);
    self->markers_dropped += !kept;
  } else if (kept) { /* a held marker counts as a cell that expires, so that its region is not read again and again */
    gint64 expiry = held_ms != 0 ? held_ms : rg_retention_expiry(rules, cell);
    if (expiry != G_MAXINT64 && expiry >= self->now && (self->first_expiry_ms == 0 || expiry < self->first_expiry_ms))
      self->first_expiry_ms = expiry;
  }
  return kept;
}

static gboolean report_progress(RgRowCompactor *self, const RgCompactionTarget *target, GError **error) {
  if (self->bytes_read - self->bytes_reported < PROGRESS_BYTES)
    return TRUE;
  self->bytes_reported = self->bytes_read;
  return (!target || rg_db_write(target->db, target->batch, error)) && (!self->progress || self->progress(self, error));
}

/* The compaction of one family of one row. */
typedef struct {
  RgRowCompactor *compactor;
  const RgCompactionTarget *target;
  RgMarkerIndex *index;
  RgPruner pruner;
  RgCellList markers;    /* for the new head */
  gint64 deleted_to;     /* by those */
  RgIndexBounds indexed; /* for the new head */
} Compaction;

static gboolean compact_cells(Compaction *self, GError **error) {
  RgRowCompactor *compactor = self->compactor;
  RgCellStream *stream = &compactor->stream;
  while (!stream->at_end) {
    const RgCell *cell = &stream->page.cell;
    if (stream->page.new_column)
      rg_pruner_begin_column(&self->pruner);
    if (!rg_marker_index_check(self->index, &self->pruner.visibility, cell, error))
      return FALSE;
    gboolean kept = rg_pruner_keeps(&self->pruner, cell, is_purgeable(compactor, cell));
    if (count(compactor, self->pruner.visibility.rules, cell, kept) && self->target)
      rg_page_writer_add(compactor->writer, cell);
    if ((stream->head.wide && !report_progress(compactor, self->target, error)) || !rg_cell_stream_next(stream, error))
      return FALSE;
  }
  return TRUE;
}

/* For a marker of the head or of the index. */
static gboolean keeps_marker(Compaction *self, const RgCell *marker) {
  gboolean purgeable = is_purgeable(self->compactor, marker);
  return count(
      self->compactor, self->pruner.visibility.rules, marker,
      rg_cell_is_family_marker(marker) ? rg_pruner_keeps_family_marker(&self->pruner, marker, purgeable) : !purgeable);
}

static void keep_in_head(Compaction *self, RgCell marker) {
  marker.qualifier = rg_slice("", 0);
  marker.value = rg_arena_copy(&self->compactor->arena, marker.value);
  rg_cell_list_append(&self->markers, &self->compactor->arena, &marker);
  if (marker.type == RG_CELL_DELETE_FAMILY)
    self->deleted_to = MAX(self->deleted_to, marker.timestamp);
}

static gboolean compact_markers(Compaction *self, GError **error) {
  const RgHead *head = &self->compactor->stream.head;
  RgMarkerIndex *index = self->index;
  rg_pruner_begin_column(&self->pruner);
  for (guint i = 0; i < head->n_markers; i++) {
    if (keeps_marker(self, &head->markers[i]))
      keep_in_head(self, head->markers[i]);
  }
  gboolean read = rg_marker_index_seek(index, rg_slice("", 0), G_MAXINT64, error);
  while (read && index->marker != NULL) {
    gboolean kept = keeps_marker(self, index->marker);
    if (kept && index->marker->type == RG_CELL_DELETE_FAMILY && index->marker->timestamp > self->deleted_to)
      keep_in_head(self, *index->marker);
    else if (kept && self->target != NULL)
      rg_marker_index_add(self->target->batch, index->family->id, index->row, index->marker, &self->indexed);
    read = report_progress(self->compactor, self->target, error) && rg_marker_index_next(index, error);
  }
  rg_cell_list_sort(&self->markers);
  return read;
}

static gboolean compact_family(RgRowCompactor *self, const RgStoredFamily *family, RgSlice row, RgSlice stored,
                               const RgCompactionTarget *target, GError **error) {
  if (!rg_cell_stream_open(&self->stream, family, row, stored, rg_slice("", 0), &self->arena, error))
    return FALSE;
  const RgHead *old = &self->stream.head;
  g_auto(RgMarkerIndex) index = {*self->stream.view, family, row, .bounds = old->indexed};
  Compaction compaction = {self, target, &index, .deleted_to = -1};
  rg_pruner_begin_family(&compaction.pruner, &family->rules, self->now, old->markers, old->n_markers);
  if (target != NULL)
    rg_page_writer_begin(self->writer, target->batch, family->id, row, target->page_bytes);
  guint64 kept_before = self->bytes_kept;
  if (!compact_cells(&compaction, error) || !compact_markers(&compaction, error))
    return FALSE;

  RgHead head = {.stamp = old->stamp,
                 .deleted_at_stamp = old->deleted_at_stamp,
                 .markers = compaction.markers.cells,
                 .n_markers = compaction.markers.len,
                 .indexed = compaction.indexed};
  self->bytes_read += RG_HEAD_OVERHEAD_BYTES + row.len;
  if (self->bytes_kept == kept_before)
    return TRUE;
  self->bytes_kept += RG_HEAD_OVERHEAD_BYTES + row.len;
  if (target != NULL) {
    rg_page_writer_end_head(self->writer, &head, family->rules.versions);
    rg_row_bloom_add(target->row_bloom, family->id, rg_row_hash(row));
  }
  return TRUE;
}

gboolean rg_row_compactor_compact(RgRowCompactor *self, const RgRowCursor *cursor, const RgCompactionTarget *target,
                                  GError **error) {
  if (self->writer == NULL)
    self->writer = rg_page_writer_new();
  for (guint i = 0; i < cursor->plan->n_families; i++) {
    if (rg_slice_is_set(cursor->heads[i]) &&
        !compact_family(self, cursor->plan->families[i].family, cursor->row, cursor->heads[i], target, error))
      return FALSE;
  }
  rg_arena_reset(&self->arena);
  return report_progress(self, target, error);
}

void rg_row_compactor_clear(RgRowCompactor *self) {
  rg_cell_stream_clear(&self->stream);
  rg_arena_clear(&self->arena);
  g_clear_pointer(&self->writer, rg_page_writer_free);
}
