#include "store/leveldb/rows/rg-row-reader.h"

#include "base/rg-error.h"

typedef enum { NEXT_CELL, NEXT_COLUMN, SEEK_COLUMN, NEXT_FAMILY } Action;

/* The reading of one family of one row. */
typedef struct {
  RgRowReader *reader;
  const RgFamilyPlan *plan;
  const RgQuery *query;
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
  if (cell->type == RG_CELL_PUT && ++self->progress.kept_in_column > query->max_versions)
    return end_column(self);
  gint64 rank = self->progress.kept_in_family++ - MAX(query->store_offset, 0);
  if (query->store_limit >= 0 && rank >= query->store_limit)
    return NEXT_FAMILY;
  if (rank >= 0) {
    if (reader->stream.head.wide)
      cell->qualifier = rg_arena_copy(&reader->arena, cell->qualifier);
    if (reader->stream.head.wide || cell->value.data != stored->value.data)
      cell->value = rg_arena_copy(&reader->arena, cell->value);
    reader->bytes += sizeof *cell + cell->qualifier.len + cell->value.len;
    reader->n_cells++;
  }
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

static Action visit_raw(FamilyRead *self, const RgCell *cell) {
  RgCellState state = rg_visibility_evaluate_raw(&self->visibility, cell);
  return state == RG_STATE_VISIBLE || state == RG_STATE_MARKER ? offer(self, cell) : NEXT_CELL;
}

/* A raw scan shows the family's markers among the cells of the empty qualifier. A NULL @cell is the family's end. */
static Action visit_markers_before(FamilyRead *self, const RgCell *cell) {
  const RgHead *head = &self->reader->stream.head;
  while (self->progress.next_marker < head->n_markers &&
         (!cell || rg_cell_compare(&head->markers[self->progress.next_marker], cell) < 0)) {
    if (visit_raw(self, &head->markers[self->progress.next_marker++]) == NEXT_FAMILY)
      return NEXT_FAMILY;
  }
  return NEXT_CELL;
}

static inline Action visit(FamilyRead *self, const RgPageReader *page) {
  Action action = page->new_column ? begin_column(self, page->cell.qualifier) : NEXT_CELL;
  if (action != NEXT_CELL)
    return action;
  if (G_UNLIKELY(self->query->raw))
    return visit_markers_before(self, &page->cell) == NEXT_FAMILY ? NEXT_FAMILY : visit_raw(self, &page->cell);
  RgCellState state = rg_visibility_evaluate(&self->visibility, &page->cell);
  if (G_LIKELY(state == RG_STATE_VISIBLE))
    return offer(self, &page->cell);
  gboolean rest_is_hidden = state == RG_STATE_EXCESS_VERSION || page->cell.timestamp <= self->visibility.deleted_to;
  return rest_is_hidden ? end_column(self) : NEXT_CELL;
}

static inline gboolean advance(RgCellStream *stream, Action action, RgSlice target, GError **error) {
  if (action == SEEK_COLUMN)
    return rg_cell_stream_seek(stream, target, error);
  if (action == NEXT_COLUMN && stream->head.wide)
    return rg_cell_stream_next_column(stream, error);
  do {
    if (!rg_cell_stream_next(stream, error))
      return FALSE;
  } while (action == NEXT_COLUMN && !stream->at_end && !stream->page.new_column);
  return TRUE;
}

static gboolean refuse_large_row(const RgRowReader *self, RgSlice row, GError **error) {
  g_autofree char *shown = rg_slice_show(row);
  return rg_fail(error, RG_ERROR_RESULT_TOO_LARGE,
                 "Row '%s' is too large to return at once (over %zu bytes). Ask for fewer columns or versions, scan it "
                 "with a batch size, or raise --memory",
                 shown, self->max_bytes);
}

static inline gboolean has_enough(const RgRowReader *self, guint enough) {
  return self->n_cells > enough || (enough != G_MAXUINT && rg_row_reader_must_pause(self));
}

static void pause_at(const FamilyRead *self, const RgPageReader *page, RgRowOffset *offset) {
  *offset = (RgRowOffset){.family = offset->family,
                          .qualifier = rg_slice_to_bytes(page->cell.qualifier),
                          .timestamp = page->cell.timestamp,
                          .progress = self->progress,
                          .in_column = !page->new_column,
                          .versions_seen = self->visibility.versions_seen,
                          .deleted_to = self->visibility.deleted_to};
}

/* The stream is at the start of the column in which the read paused. */
static gboolean resume(FamilyRead *self, const RgRowOffset *offset, GError **error) {
  RgCellStream *stream = &self->reader->stream;
  if (offset->in_column) {
    begin_column(self, stream->page.cell.qualifier);
    self->visibility.versions_seen = offset->versions_seen;
    self->visibility.deleted_to = offset->deleted_to;
    if (!rg_cell_stream_seek_version(stream, offset->timestamp, error))
      return FALSE;
  }
  stream->page.new_column = !offset->in_column;
  self->progress = offset->progress;
  return TRUE;
}

/* Leaves a qualifier in @offset if it stops before the family's end. */
static gboolean read_family(RgRowReader *self, RgSlice row, RgSlice head, RgRowOffset *offset, guint enough,
                            GError **error) {
  const RgFamilyPlan *plan = &self->plan->families[offset->family];
  RgCellStream *stream = &self->stream;
  g_autoptr(GBytes) resumed = g_steal_pointer(&offset->qualifier);
  RgSlice from = resumed ? rg_slice_of_bytes(resumed) : plan->n_qualifiers ? plan->qualifiers[0] : rg_slice("", 0);
  if (!rg_cell_stream_open(stream, plan->family, row, head, from, &self->arena, error))
    return FALSE;

  FamilyRead read = {self, plan, .query = self->plan->query};
  rg_visibility_begin_family(&read.visibility, &plan->family->rules, plan->time, self->now, stream->head.markers,
                             stream->head.n_markers);
  if (resumed != NULL && !resume(&read, offset, error))
    return FALSE;
  /* An offset cannot point between a marker and the put of its timestamp. */
  for (gint64 last_timestamp = -1; !stream->at_end;) {
    if (G_UNLIKELY(has_enough(self, enough)) &&
        (stream->page.new_column || stream->page.cell.timestamp != last_timestamp)) {
      pause_at(&read, &stream->page, offset);
      return TRUE;
    }
    last_timestamp = stream->page.cell.timestamp;
    Action action = visit(&read, &stream->page);
    if (G_UNLIKELY(self->bytes > self->max_bytes))
      return refuse_large_row(self, row, error);
    if (action == NEXT_FAMILY)
      return TRUE;
    if (!advance(stream, action, read.target, error))
      return FALSE;
  }
  if (read.query->raw)
    visit_markers_before(&read, NULL);
  return TRUE;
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
  *self = (RgRowReader){0};
}
