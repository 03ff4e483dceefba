#include "store/leveldb/rows/rg-row-reader.h"

#include "base/rg-error.h"
#include "store/leveldb/rows/rg-key.h"
#include "store/leveldb/rows/rg-raw-stream.h"

typedef enum { NEXT_CELL, SEEK_TIME_RANGE, NEXT_COLUMN, SEEK_COLUMN, NEXT_FAMILY } Action;

/* The reading of one family of one row. */
typedef struct {
  RgRowReader *reader;
  const RgFamilyPlan *plan;
  const RgQuery *query;
  RgSlice row;
  guint enough;
  gboolean copies;      /* a cell's bytes last only until the next */
  RgMarkerIndex *index; /* nullable */
  RgVisibility visibility;
  guint wanted; /* the first of the plan's qualifiers that has not been passed yet */
  RgFamilyProgress progress;
  RgSlice target; /* for SEEK_COLUMN */
} FamilyRead;

static inline RgCell *next_slot(RgRowReader *self) {
  if (G_UNLIKELY(self->n_cells == self->cells_capacity)) {
    self->cells_capacity = MAX(12, self->cells_capacity * 2);
    self->cells = g_renew(RgCell, self->cells, self->cells_capacity);
  }
  return &self->cells[self->n_cells];
}

void rg_row_reader_add(RgRowReader *self, const RgCell *cells, guint n_cells) {
  for (guint i = 0; i < n_cells; i++, self->n_cells++)
    *next_slot(self) = cells[i];
}

/* Returns NEXT_CELL if the query wants the column. */
static inline Action begin_column(FamilyRead *self, RgSlice qualifier) {
  rg_visibility_begin_column(&self->visibility);
  self->progress.kept_in_column = 0;
  if (self->plan->n_qualifiers == 0)
    return NEXT_CELL;
  for (; self->wanted < self->plan->n_qualifiers; self->wanted++) {
    self->target = self->plan->qualifiers[self->wanted];
    int order = rg_slice_compare(self->target, qualifier);
    if (order >= 0)
      return order == 0 ? NEXT_CELL : SEEK_COLUMN;
  }
  return NEXT_FAMILY;
}

static inline Action end_column(const FamilyRead *self) {
  return self->wanted + 1 == self->plan->n_qualifiers ? NEXT_FAMILY : NEXT_COLUMN;
}

/* Adds @cell to the result, subject to the query's version and per-family limits. @cell is already in the next slot;
 * @stored is the same cell before the filter transformed it. */
static inline Action keep(FamilyRead *self, RgCell *cell, const RgCell *stored) {
  RgRowReader *reader = self->reader;
  const RgQuery *query = self->query;
  /* As in HBase, a marker counts as a version only under a filter. */
  if ((cell->type == RG_CELL_PUT || reader->filter != NULL) && ++self->progress.kept_in_column > query->max_versions)
    return end_column(self);
  gint64 rank = self->progress.kept_in_family++ - MAX(query->store_offset, 0);
  if (query->store_limit >= 0 && rank >= query->store_limit)
    return NEXT_FAMILY;
  if (rank >= 0) {
    if (self->copies)
      cell->qualifier = rg_arena_copy(&reader->arena, cell->qualifier);
    if (self->copies || cell->value.data != stored->value.data)
      cell->value = rg_arena_copy(&reader->arena, cell->value);
    reader->bytes += sizeof *cell + cell->qualifier.len + cell->value.len;
    reader->n_cells++;
  }
  if (G_UNLIKELY(query->store_limit >= 0 && rank + 1 >= query->store_limit))
    return NEXT_FAMILY;
  /* With a filter, later versions are still offered until it keeps one too many. A raw scan continues for markers. */
  gboolean column_done = self->progress.kept_in_column >= query->max_versions && reader->filter == NULL && !query->raw;
  return column_done ? end_column(self) : NEXT_CELL;
}

static inline Action offer(FamilyRead *self, const RgCell *stored) {
  RgFilterRun *filter = self->reader->filter;
  RgCell *cell = next_slot(self->reader);
  *cell = *stored;
  if (G_UNLIKELY(cell->type != RG_CELL_PUT))
    cell->value = rg_slice("", 0);
  if (filter == NULL)
    return keep(self, cell, stored);
  if (rg_filter_run_finished(filter))
    return NEXT_FAMILY;

  RgCellDecision decision = rg_filter_run_offer(filter, cell);
  switch (decision) {
    case RG_CELL_INCLUDE:
      return keep(self, cell, stored);
    case RG_CELL_INCLUDE_AND_NEXT_COLUMN:
      return keep(self, cell, stored) == NEXT_FAMILY ? NEXT_FAMILY : end_column(self);
    case RG_CELL_NEXT_FAMILY:
      return NEXT_FAMILY;
    default:
      if (rg_filter_run_column_hint(filter, &self->target))
        return SEEK_COLUMN;
      return decision == RG_CELL_SKIP ? NEXT_CELL : end_column(self);
  }
}

/* ---- Pausing ---- */

static gboolean refuse_large_row(const FamilyRead *self, GError **error) {
  g_autofree char *shown = rg_slice_show(self->row);
  return rg_fail(error, RG_ERROR_RESULT_TOO_LARGE,
                 "Row '%s' is too large to return at once (over %zu bytes). Ask for fewer columns or versions, scan it "
                 "with a batch size, or raise --memory",
                 shown, self->reader->max_bytes);
}

static inline gboolean has_enough(const FamilyRead *self) {
  return self->reader->n_cells > self->enough || (self->enough != G_MAXUINT && rg_row_reader_must_pause(self->reader));
}

/* An offset cannot point between a marker and the put of its timestamp, so @cell must be the first of its timestamp. */
static gboolean pause_at(const FamilyRead *self, const RgCell *cell, gboolean new_column, RgRowOffset *offset) {
  *offset = (RgRowOffset){.family = offset->family,
                          .qualifier = rg_slice_to_bytes(cell->qualifier),
                          .timestamp = new_column ? RG_NEWEST : cell->timestamp,
                          .progress = self->progress,
                          .in_column = !new_column,
                          .versions_seen = self->visibility.versions_seen,
                          .deleted_to = self->visibility.deleted_to};
  return TRUE;
}

static void resume(FamilyRead *self, RgSlice qualifier, const RgRowOffset *offset) {
  if (offset->in_column) {
    begin_column(self, qualifier);
    self->visibility.versions_seen = offset->versions_seen;
    self->visibility.deleted_to = offset->deleted_to;
  }
  self->progress = offset->progress;
}

/* ---- An ordinary read ---- */

/* Cells newer than the time range can be skipped unread only if no marker among them can hide an older one. */
static Action pass_hidden(const FamilyRead *self, const RgCell *cell) {
  if (rg_visibility_hides_from(&self->visibility, cell->timestamp))
    return end_column(self);
  const RgHead *head = &self->reader->stream.head;
  gboolean may_skip = head->lacks_column_markers || self->visibility.rules->keep_deleted != RG_KEEP_DELETED_NO;
  return may_skip && cell->timestamp >= self->visibility.time.max ? SEEK_TIME_RANGE : NEXT_CELL;
}

static inline gboolean advance(const FamilyRead *self, Action action, GError **error) {
  RgCellStream *stream = &self->reader->stream;
  if (action == SEEK_COLUMN)
    return rg_cell_stream_seek(stream, self->target, error);
  if (action == SEEK_TIME_RANGE)
    return rg_cell_stream_seek_version(stream, self->visibility.time.max - 1, error);
  if (action == NEXT_COLUMN && stream->head.wide) {
    /* The next page may hold a large value that is not wanted. */
    if (self->plan->n_qualifiers > 0 && !rg_page_has_more(&stream->page))
      return rg_cell_stream_seek(stream, self->plan->qualifiers[self->wanted + 1], error);
    return rg_cell_stream_next_column(stream, error);
  }
  do {
    if (!rg_cell_stream_next(stream, error))
      return FALSE;
  } while (action == NEXT_COLUMN && !stream->at_end && !stream->page.new_column);
  return TRUE;
}

static inline gboolean read_visible(FamilyRead *self, RgRowOffset *offset, GError **error) {
  RgCellStream *stream = &self->reader->stream;
  const RgCell *cell = &stream->page.cell;
  for (gint64 last_timestamp = -1; !stream->at_end;) {
    if (G_UNLIKELY(has_enough(self)) && (stream->page.new_column || cell->timestamp != last_timestamp))
      return pause_at(self, cell, stream->page.new_column, offset);
    last_timestamp = cell->timestamp;
    Action action = stream->page.new_column ? begin_column(self, cell->qualifier) : NEXT_CELL;
    if (action == NEXT_CELL) {
      if (G_UNLIKELY(self->index != NULL) && !rg_marker_index_check(self->index, &self->visibility, cell, error))
        return FALSE;
      gboolean visible = rg_visibility_evaluate(&self->visibility, cell) == RG_STATE_VISIBLE;
      action = G_LIKELY(visible) ? offer(self, cell) : pass_hidden(self, cell);
    }
    if (G_UNLIKELY(self->reader->bytes > self->reader->max_bytes))
      return refuse_large_row(self, error);
    if (action == NEXT_FAMILY)
      return TRUE;
    if (!advance(self, action, error))
      return FALSE;
  }
  return TRUE;
}

/* ---- A raw scan ---- */

static Action visit_raw(FamilyRead *self, const RgCell *cell) {
  RgCellState state = rg_visibility_evaluate_raw(&self->visibility, cell);
  if (state == RG_STATE_OUT_OF_RANGE)
    return cell->timestamp < self->visibility.time.min ? NEXT_COLUMN : SEEK_TIME_RANGE;
  return state == RG_STATE_EXPIRED ? NEXT_CELL : offer(self, cell);
}

static gboolean advance_raw(const FamilyRead *self, RgRawStream *raw, Action action, GError **error) {
  if (action == NEXT_CELL)
    return rg_raw_stream_next(raw, error);
  if (action == SEEK_COLUMN)
    return rg_raw_stream_seek(raw, self->target, RG_NEWEST, error);
  gint64 timestamp = action == NEXT_COLUMN ? RG_COLUMN_END : self->visibility.time.max - 1;
  return rg_raw_stream_seek(raw, rg_slice_of_string(self->reader->column), timestamp, error);
}

/* @resumed says whether @offset is where to start. */
static gboolean read_raw(FamilyRead *self, RgSlice from, gboolean resumed, RgRowOffset *offset, GError **error) {
  RgRowReader *reader = self->reader;
  RgRawStream raw = {&reader->stream, .index = self->index};
  if (!rg_raw_stream_open(&raw, from, resumed ? offset->timestamp : RG_NEWEST, error))
    return FALSE;
  if (reader->column == NULL)
    reader->column = g_string_new(NULL);
  rg_string_assign(reader->column, from);
  gboolean in_column = resumed && offset->in_column;
  for (gint64 last_timestamp = -1; raw.cell != NULL; in_column = TRUE) {
    gboolean new_column = !in_column || !rg_slice_equal(raw.cell->qualifier, rg_slice_of_string(reader->column));
    if (has_enough(self) && (new_column || raw.cell->timestamp != last_timestamp))
      return pause_at(self, raw.cell, new_column, offset);
    last_timestamp = raw.cell->timestamp;
    if (new_column) {
      rg_string_assign(reader->column, raw.cell->qualifier);
      begin_column(self, raw.cell->qualifier);
    }
    Action action = visit_raw(self, raw.cell);
    if (reader->bytes > reader->max_bytes)
      return refuse_large_row(self, error);
    if (action == NEXT_FAMILY)
      return TRUE;
    if (!advance_raw(self, &raw, action, error))
      return FALSE;
  }
  return TRUE;
}

/* ---- Families and rows ---- */

/* Leaves a qualifier in @offset if it stops before the family's end. */
static gboolean read_family(RgRowReader *self, RgSlice row, RgSlice head, RgRowOffset *offset, guint enough,
                            GError **error) {
  const RgFamilyPlan *plan = &self->plan->families[offset->family];
  RgCellStream *stream = &self->stream;
  g_autoptr(GBytes) resumed = g_steal_pointer(&offset->qualifier);
  RgSlice from = resumed ? rg_slice_of_bytes(resumed) : plan->n_qualifiers ? plan->qualifiers[0] : rg_slice("", 0);
  if (!rg_cell_stream_open(stream, plan->family, row, head, from, &self->arena, error))
    return FALSE;

  gboolean raw = self->plan->query->raw, has_index = rg_index_bounds_are_set(stream->head.indexed);
  FamilyRead read = {self, plan, self->plan->query, row, enough, .copies = stream->head.wide || (raw && has_index)};
  rg_visibility_begin_family(&read.visibility, &plan->family->rules, plan->time, self->now, stream->head.markers,
                             stream->head.n_markers);
  if (G_UNLIKELY(raw || has_index)) {
    read.index = rg_arena_new(&self->arena, RgMarkerIndex, 1);
    *read.index = (RgMarkerIndex){*stream->view, plan->family, row, .bounds = stream->head.indexed};
  }
  gboolean done = raw || read.index == NULL || rg_marker_index_begin(read.index, &read.visibility, error);
  if (done && resumed != NULL) {
    resume(&read, from, offset);
    done = raw || !offset->in_column || rg_cell_stream_seek_version(stream, offset->timestamp, error);
  }
  done = done && (raw ? read_raw(&read, from, resumed != NULL, offset, error) : read_visible(&read, offset, error));
  if (read.index != NULL)
    rg_marker_index_clear(read.index);
  return done;
}

gboolean rg_row_reader_read(RgRowReader *self, RgSlice row, const RgSlice *heads, RgRowOffset *offset, guint enough,
                            GError **error) {
  for (; offset->family < self->plan->n_families && self->n_cells <= enough; offset->family++) {
    if (rg_slice_is_set(heads[offset->family]) && !read_family(self, row, heads[offset->family], offset, enough, error))
      return FALSE;
    if (offset->qualifier != NULL)
      break;
  }
  return rg_row_reader_check_filter(self, error);
}

gboolean rg_row_reader_check_filter(const RgRowReader *self, GError **error) {
  const GError *failure = self->filter ? rg_filter_run_error(self->filter) : NULL;
  if (failure != NULL)
    g_propagate_error(error, g_error_copy(failure));
  return failure == NULL;
}

gboolean rg_row_reader_end_row(RgRowReader *self, GError **error) {
  if (self->filter != NULL && !rg_filter_run_end_row(self->filter, self->cells, &self->n_cells))
    self->n_cells = 0;
  return rg_row_reader_check_filter(self, error);
}

void rg_row_reader_clear(RgRowReader *self) {
  rg_cell_stream_clear(&self->stream);
  rg_arena_clear(&self->arena);
  g_free(self->cells);
  if (self->column != NULL)
    g_string_free(self->column, TRUE);
  *self = (RgRowReader){0};
}
