#include "store/leveldb/rows/rg-row-reader.h"

#include "base/rg-error.h"

typedef enum { NEXT_CELL, NEXT_COLUMN, SEEK_COLUMN, NEXT_FAMILY } Step;

/* The reading of one family of one row. */
typedef struct {
  RgRowReader *reader;
  const RgFamilyPlan *plan;
  const RgQuery *query;
  RgVisibility visibility;
  guint wanted; /* the first of the plan's qualifiers that is not behind us */
  gint64 kept_in_column;
  gint64 kept_in_family;
  RgSlice target; /* for SEEK_COLUMN */
  guint next_marker;
} Pass;

static inline RgCell *next_slot(RgRowReader *self) {
  if (G_UNLIKELY(self->n_cells == self->cells_room)) {
    self->cells_room = MAX(12, self->cells_room * 2);
    self->cells = g_renew(RgCell, self->cells, self->cells_room);
  }
  return &self->cells[self->n_cells];
}

void rg_row_reader_add(RgRowReader *self, const RgCell *cells, guint n_cells) {
  for (guint i = 0; i < n_cells; i++, self->n_cells++)
    *next_slot(self) = cells[i];
}

/* Returns NEXT_CELL if the query wants the column. */
static inline Step begin_column(Pass *self, RgSlice qualifier) {
  rg_visibility_begin_column(&self->visibility);
  self->kept_in_column = 0;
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

static inline Step end_column(const Pass *self) {
  return self->wanted + 1 == self->plan->n_qualifiers ? NEXT_FAMILY : NEXT_COLUMN;
}

/* Gathers @cell, which is in the next slot and was @stored before the filter saw it, if the query's counts allow. */
static inline Step keep(Pass *self, RgCell *cell, const RgCell *stored) {
  RgRowReader *reader = self->reader;
  const RgQuery *query = self->query;
  if (cell->type == RG_CELL_PUT && ++self->kept_in_column > query->max_versions)
    return end_column(self);
  gint64 rank = self->kept_in_family++ - MAX(query->store_offset, 0);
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
  /* A filter is shown further versions until it keeps one too many; a raw scan goes on for markers. */
  gboolean column_done = self->kept_in_column >= query->max_versions && reader->filter == NULL && !query->raw;
  return column_done ? end_column(self) : NEXT_CELL;
}

static inline Step offer(Pass *self, const RgCell *stored) {
  RgFilterRun *filter = self->reader->filter;
  RgCell *cell = next_slot(self->reader);
  *cell = *stored;
  if (G_UNLIKELY(cell->type != RG_CELL_PUT))
    cell->value = rg_slice("", 0);
  if (filter == NULL)
    return keep(self, cell, stored);
  if (rg_filter_run_finished(filter))
    return NEXT_FAMILY;

  RgVerdict verdict = rg_filter_run_offer(filter, cell);
  switch (verdict) {
    case RG_VERDICT_KEEP:
      return keep(self, cell, stored);
    case RG_VERDICT_KEEP_COLUMN:
      return keep(self, cell, stored) == NEXT_FAMILY ? NEXT_FAMILY : end_column(self);
    case RG_VERDICT_DROP_FAMILY:
      return NEXT_FAMILY;
    default:
      if (rg_filter_run_column_hint(filter, &self->target))
        return SEEK_COLUMN;
      return verdict == RG_VERDICT_DROP ? NEXT_CELL : end_column(self);
  }
}

static Step visit_raw(Pass *self, const RgCell *cell) {
  RgCellState fate = rg_visibility_evaluate_raw(&self->visibility, cell);
  return fate == RG_STATE_VISIBLE || fate == RG_STATE_MARKER ? offer(self, cell) : NEXT_CELL;
}

/* A raw scan shows the family's markers among the cells of the empty qualifier. A NULL @cell is the family's end. */
static Step visit_markers_before(Pass *self, const RgCell *cell) {
  const RgHead *head = &self->reader->stream.head;
  while (self->next_marker < head->n_markers &&
         (!cell || rg_cell_compare(&head->markers[self->next_marker], cell) < 0)) {
    if (visit_raw(self, &head->markers[self->next_marker++]) == NEXT_FAMILY)
      return NEXT_FAMILY;
  }
  return NEXT_CELL;
}

static inline Step visit(Pass *self, const RgPageReader *page) {
  Step step = page->new_column ? begin_column(self, page->cell.qualifier) : NEXT_CELL;
  if (step != NEXT_CELL)
    return step;
  if (G_UNLIKELY(self->query->raw))
    return visit_markers_before(self, &page->cell) == NEXT_FAMILY ? NEXT_FAMILY : visit_raw(self, &page->cell);
  RgCellState fate = rg_visibility_evaluate(&self->visibility, &page->cell);
  if (G_LIKELY(fate == RG_STATE_VISIBLE))
    return offer(self, &page->cell);
  gboolean rest_is_hidden = fate == RG_STATE_EXCESS_VERSION || page->cell.timestamp <= self->visibility.deleted_to;
  return rest_is_hidden ? end_column(self) : NEXT_CELL;
}

static inline gboolean take_step(RgCellStream *stream, Step step, RgSlice target, GError **error) {
  if (step == SEEK_COLUMN)
    return rg_cell_stream_seek(stream, target, error);
  if (step == NEXT_COLUMN && stream->head.wide)
    return rg_cell_stream_next_column(stream, error);
  do {
    if (!rg_cell_stream_next(stream, error))
      return FALSE;
  } while (step == NEXT_COLUMN && !stream->at_end && !stream->page.new_column);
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
  return self->n_cells > enough || (enough != G_MAXUINT && rg_row_reader_is_heavy(self));
}

/* Leaves a qualifier in @place if it stops before the family's end. */
static gboolean read_family(RgRowReader *self, RgSlice row, RgSlice head, RgRowPlace *place, guint enough,
                            GError **error) {
  const RgFamilyPlan *plan = &self->plan->families[place->family];
  RgCellStream *stream = &self->stream;
  g_autoptr(GBytes) resumed = g_steal_pointer(&place->qualifier);
  RgSlice from = resumed ? rg_slice_of_bytes(resumed) : plan->n_qualifiers ? plan->qualifiers[0] : rg_slice("", 0);
  if (!rg_cell_stream_open(stream, plan->family, row, head, from, &self->arena, error))
    return FALSE;

  Pass pass = {self, plan, self->plan->query, .kept_in_family = place->cells_in_family};
  pass.next_marker = resumed ? stream->head.n_markers : 0;
  rg_visibility_begin_family(&pass.visibility, &plan->family->rules, plan->time, self->now, stream->head.markers,
                             stream->head.n_markers);
  while (!stream->at_end) {
    if (G_UNLIKELY(has_enough(self, enough)) && stream->page.new_column) {
      if (pass.query->raw && visit_markers_before(&pass, NULL) == NEXT_FAMILY)
        return TRUE;
      place->qualifier = rg_slice_to_bytes(stream->page.cell.qualifier);
      place->cells_in_family = pass.kept_in_family;
      return TRUE;
    }
    Step step = visit(&pass, &stream->page);
    if (G_UNLIKELY(self->bytes > self->max_bytes))
      return refuse_large_row(self, row, error);
    if (step == NEXT_FAMILY)
      return TRUE;
    if (!take_step(stream, step, pass.target, error))
      return FALSE;
  }
  if (pass.query->raw)
    visit_markers_before(&pass, NULL);
  return TRUE;
}

gboolean rg_row_reader_read(RgRowReader *self, RgSlice row, const RgSlice *heads, RgRowPlace *place, guint enough,
                            GError **error) {
  for (; place->family < self->plan->n_families && self->n_cells <= enough; place->family++) {
    if (rg_slice_is_set(heads[place->family]) && !read_family(self, row, heads[place->family], place, enough, error))
      return FALSE;
    if (place->qualifier != NULL)
      break;
    place->cells_in_family = 0;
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
