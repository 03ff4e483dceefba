#include "store/leveldb/rows/rg-row-compactor.h"

enum { PROGRESS_BYTES = 128 * 1024 };

/* A marker that seems to be written so far in the future has an unknown age, as the clock has been set back. */
enum { CLOCK_SET_BACK_MS = 60 * 1000 };

static gboolean is_purgeable(const RgRowCompactor *self, const RgCell *cell) {
  if (cell->type == RG_CELL_PUT)
    return FALSE;
  gint64 written_ms = rg_marker_written_ms(cell);
  return written_ms < self->purge_before_ms || written_ms > self->now + CLOCK_SET_BACK_MS;
}

static gboolean count(RgRowCompactor *self, const RgRetention *rules, const RgCell *cell, gboolean kept) {
  gsize bytes = rg_page_cell_bytes(cell);
  self->bytes_read += bytes;
  self->bytes_kept += kept ? bytes : 0;
  if (cell->type != RG_CELL_PUT) {
    self->markers_too_young += !is_purgeable(self, cell);
    self->markers_dropped += !kept;
  } else if (kept) {
    gint64 expiry = rg_retention_expiry(rules, cell);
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

static gboolean compact_cells(RgRowCompactor *self, RgPruner *pruner, const RgCompactionTarget *target,
                              GError **error) {
  RgCellStream *stream = &self->stream;
  while (!stream->at_end) {
    const RgCell *cell = &stream->page.cell;
    if (stream->page.new_column)
      rg_pruner_begin_column(pruner);
    if (count(self, pruner->visibility.rules, cell, rg_pruner_keeps(pruner, cell, is_purgeable(self, cell))) && target)
      rg_page_writer_add(self->writer, cell);
    if ((stream->head.wide && !report_progress(self, target, error)) || !rg_cell_stream_next(stream, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean compact_family(RgRowCompactor *self, const RgStoredFamily *family, RgSlice row, RgSlice stored,
                               const RgCompactionTarget *target, GError **error) {
  if (!rg_cell_stream_open(&self->stream, family, row, stored, rg_slice("", 0), &self->arena, error))
    return FALSE;
  RgHead head = self->stream.head;
  RgPruner pruner;
  rg_pruner_begin_family(&pruner, &family->rules, self->now, head.markers, head.n_markers);
  if (target != NULL)
    rg_page_writer_begin(self->writer, target->batch, family->id, row, target->page_bytes);
  guint64 kept_before = self->bytes_kept;
  if (!compact_cells(self, &pruner, target, error))
    return FALSE;

  rg_pruner_begin_column(&pruner);
  head.wide = FALSE;
  head.n_markers = 0;
  for (guint i = 0; i < self->stream.head.n_markers; i++) {
    const RgCell *marker = &head.markers[i];
    if (count(self, &family->rules, marker, rg_pruner_keeps_family_marker(&pruner, marker, is_purgeable(self, marker))))
      head.markers[head.n_markers++] = *marker;
  }
  self->bytes_read += RG_HEAD_OVERHEAD_BYTES + row.len;
  if (self->bytes_kept == kept_before)
    return TRUE;
  self->bytes_kept += RG_HEAD_OVERHEAD_BYTES + row.len;
  if (target != NULL) {
    rg_page_writer_end_head(self->writer, &head, 0);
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
