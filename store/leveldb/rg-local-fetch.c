/* One fetch of a scanner: reads rows, cuts them into pieces if asked, and stops at the fetch's limits. */
#include "store/leveldb/rg-local-scanner.h"
#include "store/leveldb/rows/rg-row-cursor.h"

enum { ROWS_PER_CLOCK_CHECK = 32, MAX_CELLS_READ_AHEAD = 4096, SUSPICIOUS_EMPTY_ROWS = 1000 };

/* One fetch's work in one region. */
typedef struct {
  RgLocalScanner *scanner;
  RgFetch *fetch;
  RgSink *sink;
  gboolean done;
  gboolean sink_failed;
  RgRowReader reader;
  guint64 rows_seen;
  guint64 empty_rows;
} Fetcher;

static gboolean deliver(Fetcher *self, const RgRow *row, GError **error) {
  self->sink_failed = !self->sink->take_row(self->sink, row, error);
  rg_fetch_count_row(self->fetch, row);
  self->done |= rg_fetch_is_full(self->fetch);
  self->scanner->rows_delivered++;
  rg_row_limit_count(&self->scanner->limit, row);
  self->done |= self->scanner->finished = self->scanner->limit.reached;
  return !self->sink_failed;
}

static gboolean read_whole_row(Fetcher *self, const RgRowCursor *cursor, GError **error) {
  RgRowReader *reader = &self->reader;
  RgRowOffset offset = {0};
  rg_row_reader_reset(reader);
  if (!rg_row_reader_read(reader, cursor->row, cursor->heads, &offset, G_MAXUINT, error) ||
      (reader->filter != NULL && !rg_row_reader_end_row(reader, error)))
    return FALSE;
  self->empty_rows += reader->n_cells == 0 && reader->filter == NULL;
  return reader->n_cells == 0 || deliver(self, &(RgRow){cursor->row, reader->cells, reader->n_cells, FALSE}, error);
}

/* Reads more of the row, and delivers each piece that is known to be full or the last. */
static gboolean read_pieces(Fetcher *self, const RgRowCursor *cursor, GError **error) {
  RgLocalScanner *scanner = self->scanner;
  RgRowReader *reader = &self->reader;
  guint batch = scanner->scan.batch;
  guint64 wanted = (guint64)batch * rg_fetch_rows_left(self->fetch);
  g_autofree RgRow *earlier = g_steal_pointer(&scanner->pending);
  rg_row_reader_reset(reader);
  if (earlier != NULL)
    rg_row_reader_add(reader, earlier->cells, earlier->n_cells);
  guint enough = MAX(batch, MIN(wanted, MAX_CELLS_READ_AHEAD));
  if (!rg_row_reader_read(reader, cursor->row, cursor->heads, &scanner->offset, enough, error))
    return FALSE;

  gboolean row_ended = scanner->offset.family == scanner->plan.n_families;
  self->empty_rows += reader->n_cells == 0 && reader->filter == NULL;
  RgRow rest = {cursor->row, reader->cells, reader->n_cells, FALSE};
  /* A full piece of large cells might not fit in a reply, so a shorter one is sent. One cell is held back, so that a
   * piece marked as partial is always followed by another. */
  guint held_back = row_ended ? 0 : 1, least = row_ended || rg_row_reader_must_pause(reader) ? held_back : batch;
  while (!self->done && rest.n_cells > least) {
    guint count = MIN(rest.n_cells - held_back, batch);
    RgRow piece = {rest.key, rest.cells, count, rest.n_cells > count};
    if (!deliver(self, &piece, error))
      return FALSE;
    rest.cells += piece.n_cells;
    rest.n_cells -= piece.n_cells;
  }
  scanner->in_row = rest.n_cells > 0;
  if (scanner->in_row)
    scanner->pending = rg_row_copy(&rest);
  else
    scanner->offset = (RgRowOffset){0};
  return TRUE;
}

typedef enum { GO_ON, SEEK, END_REGION } Move;

/* Filters and reads the row under the cursor. If @move is SEEK, the scanner's position is the target. */
static gboolean visit_row(Fetcher *self, const RgRowCursor *cursor, Move *move, GError **error) {
  RgLocalScanner *scanner = self->scanner;
  RgFilterRun *filter = scanner->filter;
  *move = GO_ON;
  if (filter != NULL && !scanner->in_row) {
    if (rg_filter_run_finished(filter)) {
      *move = END_REGION;
      return TRUE;
    }
    if (!rg_filter_run_begin_row(filter, cursor->row)) {
      RgSlice target;
      RgRowHint hint = rg_filter_run_row_hint(filter, cursor->row, &target);
      scanner->finished |= hint == RG_ROW_HINT_STOP;
      if (hint == RG_ROW_HINT_SEEK) {
        *move = rg_region_holds(scanner->region, target) && target.len > 0 ? SEEK : END_REGION;
        rg_local_scanner_move_to(scanner, target, TRUE);
      }
      return rg_row_reader_check_filter(&self->reader, error);
    }
  }
  if (scanner->scan.batch == 0)
    return read_whole_row(self, cursor, error);
  do {
    if (!read_pieces(self, cursor, error))
      return FALSE;
  } while (scanner->in_row && !self->done);
  return TRUE;
}

/* Skips the rows that a prefetcher has rejected. */
static Move next_prefetched(RgLocalScanner *self) {
  RgSlice row;
  RgPrefetched found = rg_filter_prefetcher_next(self->prefetched, &row);
  if (row.len > 0)
    rg_local_scanner_move_to(self, row, TRUE);
  if (found != RG_PREFETCHED_ROW)
    g_clear_pointer(&self->prefetched, rg_filter_prefetcher_free);
  return found == RG_PREFETCHED_END ? END_REGION : SEEK;
}

/* Reads until the fetch is over, or else sets @region_ended. */
static gboolean read_rows(Fetcher *self, RgRowCursor *cursor, gboolean *region_ended, GError **error) {
  RgLocalScanner *scanner = self->scanner;
  for (Move move = SEEK; move != END_REGION && !scanner->finished;) {
    if (G_UNLIKELY(scanner->prefetched != NULL) && (move = next_prefetched(scanner)) == END_REGION)
      break;
    if (move == SEEK
            ? !rg_row_cursor_seek(cursor, rg_slice_of_string(scanner->position), scanner->position_inclusive, error)
            : !rg_row_cursor_next(cursor, error))
      return FALSE;
    if (!rg_slice_is_set(cursor->row))
      break;
    scanner->finished = rg_local_scanner_is_past_stop(scanner, cursor->row);
    if (!scanner->finished && !visit_row(self, cursor, &move, error))
      return FALSE;
    if (++self->rows_seen % ROWS_PER_CLOCK_CHECK == 0)
      self->done |= rg_fetch_is_overdue(self->fetch);
    if (self->done && move != END_REGION) {
      if (move == GO_ON)
        rg_local_scanner_move_to(scanner, cursor->row, scanner->in_row);
      return TRUE;
    }
  }
  *region_ended = TRUE;
  return TRUE;
}

static gboolean read_region(Fetcher *self, GError **error) {
  RgLocalScanner *scanner = self->scanner;
  RgRegion *region = scanner->region;
  self->reader = (RgRowReader){&scanner->plan, scanner->filter, scanner->now, rg_local_max_row_bytes(scanner->store),
                               .stream.view = &scanner->view};
  self->rows_seen = self->empty_rows = 0;
  RgRowCursor *cursor = rg_row_cursor_new(&scanner->view, &scanner->plan, scanner->scan.reversed, &region->hot_keys);
  gboolean region_ended = FALSE;
  gboolean read = read_rows(self, cursor, &region_ended, error);
  rg_row_cursor_free(cursor);
  rg_row_reader_clear(&self->reader);
  if (!read)
    return !self->sink_failed && rg_region_prefix_error(region, error);

  scanner->rows_seen += self->rows_seen;
  atomic_fetch_add_explicit(&region->rows_read, self->rows_seen, memory_order_relaxed);
  if (self->empty_rows >= SUSPICIOUS_EMPTY_ROWS && scanner->scan.query.n_columns == 0)
    rg_region_expect_garbage(region, scanner->now);
  if (region_ended)
    rg_local_scanner_leave_region(scanner);
  self->done |= rg_fetch_is_overdue(self->fetch);
  return TRUE;
}

gboolean rg_local_scanner_fetch(RgScanner *base, RgFetch *fetch, RgSink *sink, GError **error) {
  RgLocalScanner *self = (RgLocalScanner *)base;
  Fetcher fetcher = {self, fetch, sink, .done = FALSE};
  for (gboolean first = TRUE; self->failure == NULL && !self->finished && !fetcher.done; first = FALSE) {
    if (fetch->stay_in_region && self->region == NULL)
      break;
    /* The caller discards the rows of a failed fetch. So a failure is retryable only before any row was delivered. */
    if (!rg_local_scanner_prepare(self, first ? error : &self->failure) && first)
      return FALSE;
    if (self->failure == NULL && !self->finished)
      read_region(&fetcher, &self->failure);
  }
  rg_local_scanner_end_fetch(self);
  if (self->failure != NULL) {
    g_propagate_error(error, g_error_copy(self->failure));
    return FALSE;
  }
  fetch->finished = self->finished;
  fetch->reached = rg_slice_of_string(self->position);
  return TRUE;
}
