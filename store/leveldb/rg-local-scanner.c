/* A scan of the local store.
 *
 * Between fetches a scanner keeps a row key and a snapshot of the region that it is in, even if that region has been
 * replaced since. When it leaves the region, it finds the next one by key in the table as it is then. So it returns
 * each row once, and whole, across any split or merge.
 * Threads: one at a time. */
#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-clock.h"
#include "store/filter/rg-filter.h"
#include "store/leveldb/region/rg-filter-prefetcher.h"
#include "store/leveldb/rows/rg-row-cursor.h"
#include "store/leveldb/rows/rg-row-reader.h"
#include "store/rg-row-limit.h"
#include "store/rg-strict.h"

enum { PREFETCH_MIN_ROWS = 4096, PREFETCH_MIN_ROWS_PER_MATCH = 32 };
enum { ROWS_PER_CLOCK_CHECK = 32, MAX_CELLS_READ_AHEAD = 4096, SUSPICIOUS_EMPTY_ROWS = 1000 };

typedef struct {
  RgScanner base;
  RgLocalStore *store;
  RgArena arena;
  RgSlice table_name;
  RgScan scan;
  GError *failure;
  RgRowLimit limit;
  gboolean finished;

  /* Where the scan resumes. An empty key is the start of the table in the scan's direction. */
  GString *position;
  gboolean position_inclusive;

  /* Progress within the row at @position, if RgScan.batch cuts it into pieces: */
  gboolean in_row;
  RgRowOffset *offset; /* in the arena; NULL without a batch size, to keep an idle scanner small */
  RgRow *pending;      /* read, but not yet delivered */

  /* For the region that the scanner is in: */
  RgRegion *region;
  RgReadView view;
  guint64 incarnation;
  gint64 now;
  RgCompiledSchema *compiled;
  RgReadPlan plan;
  RgFilterRun *filter;
  RgFilterPrefetcher *prefetched; /* nullable: the matching rows of all or part of this region */

  RgFilterPrefetcher *prefetcher; /* nullable: filters the next region during fetches */
  guint64 rows_seen;
  guint64 rows_delivered;
} RgLocalScanner;

/* ---- Moving between regions ---- */

static void move_to(RgLocalScanner *self, RgSlice row, gboolean inclusive) {
  rg_string_assign(self->position, row);
  self->position_inclusive = inclusive;
}

static gboolean is_past_stop(const RgLocalScanner *self, RgSlice row) {
  if (self->scan.stop.len == 0)
    return FALSE;
  int order = rg_slice_compare(row, self->scan.stop);
  return order == 0 ? !self->scan.stop_inclusive : (order < 0) == self->scan.reversed;
}

static void release_region(RgLocalScanner *self) {
  g_clear_pointer(&self->prefetched, rg_filter_prefetcher_free);
  rg_read_view_close(&self->view);
  if (self->region != NULL && self->scan.snapshot.len > 0)
    rg_region_close(self->region); /* maintenance closes only the regions of tables */
  g_clear_pointer(&self->region, rg_region_unref);
}

/* As in HBase, a filter's state is reset in each region. Only user-chosen boundaries count, so that automatic splits do
 * not change a scan's result. */
static void cross_boundary(RgLocalScanner *self, const RgRegion *above) {
  if (above->spec.boundary != RG_BOUNDARY_USER)
    return;
  g_clear_pointer(&self->filter, rg_filter_run_free);
  rg_row_limit_end_page(&self->limit);
  self->finished |= self->limit.reached;
}

static void leave_region(RgLocalScanner *self) {
  gboolean reversed = self->scan.reversed;
  RgSlice edge = reversed ? self->region->spec.start : self->region->spec.end;
  gboolean stops_at_edge = reversed && rg_slice_equal(edge, self->scan.stop);
  self->finished |= edge.len == 0 || stops_at_edge || is_past_stop(self, edge);
  move_to(self, edge, !reversed);
  if (reversed)
    cross_boundary(self, self->region);
  release_region(self);
}

static RgRegion *region_at_position(const RgLocalScanner *self, const RgTable *table) {
  RgSlice row = rg_slice_of_string(self->position);
  if (self->scan.reversed && row.len == 0)
    return rg_table_region(table, table->regions->len - 1);
  guint index = rg_table_locate(table, row);
  gboolean below = self->scan.reversed && !self->position_inclusive &&
                   rg_slice_equal(row, rg_table_region(table, index)->spec.start);
  return rg_table_region(table, index - below);
}

/* HBase loads the families that a filter does not test on demand, which it cannot do in reverse. */
static gboolean check_strictly(const RgLocalScanner *self, GError **error) {
  const RgQuery *query = &self->scan.query;
  const RgQueryOptions *options = query->options;
  if (!rg_is_strict() || !self->scan.reversed || query->filter == NULL ||
      (options && options->has_families_on_demand && !options->loads_families_on_demand))
    return TRUE;
  for (guint i = 0; i < self->plan.n_families; i++) {
    if (!rg_filter_needs_family(query->filter, self->plan.families[i].family->name))
      return rg_strict_allows("a reversed scan whose filter tests only some of its families", RG_ERROR_DO_NOT_RETRY,
                              error);
  }
  return TRUE;
}

static gboolean follow_schema(RgLocalScanner *self, RgCompiledSchema *compiled, GError **error) {
  if (compiled == self->compiled)
    return TRUE;
  if (self->scan.batch > 0 && self->scan.query.filter && rg_filter_needs_whole_rows(self->scan.query.filter))
    return rg_fail(error, RG_ERROR_INCOMPATIBLE_FILTER,
                   "Cannot set batch on a scan using a filter that needs whole rows: leave out one or the other");
  g_clear_pointer(&self->prefetched, rg_filter_prefetcher_free);
  g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
  if (!rg_read_plan_init(&self->plan, &self->scan.query, compiled->families, compiled->n_families, &self->arena,
                         error) ||
      !check_strictly(self, error))
    return FALSE;
  g_clear_pointer(&self->compiled, rg_compiled_schema_unref);
  self->compiled = rg_compiled_schema_ref(compiled);
  return TRUE;
}

static gboolean enter_region(RgLocalScanner *self, const RgTable *table, GError **error) {
  RgRegion *region = region_at_position(self, table);
  g_autoptr(RgDb) db = rg_lazy_db_for_reading(&region->lazy_db, error);
  if (db == NULL)
    return rg_region_prefix_error(region, error);
  self->region = rg_region_ref(region);
  self->incarnation = table->incarnation;
  if (self->prefetcher != NULL && rg_filter_prefetcher_hand_over(self->prefetcher, region, &self->view, &self->now)) {
    self->prefetched = g_steal_pointer(&self->prefetcher);
  } else {
    g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
    self->view = rg_read_view_open(db);
    self->now = rg_clock_now_ms();
  }
  if (!self->scan.reversed && rg_slice_equal(rg_slice_of_string(self->position), region->spec.start))
    cross_boundary(self, region);
  if (self->filter == NULL && self->scan.query.filter != NULL) {
    /* HBase does not seek for a RowFilter, and so counts every row that one rejects. */
    gboolean seeks = !self->scan.counts_rows || !rg_filter_contains(self->scan.query.filter, RG_FILTER_ROW);
    self->filter = rg_filter_run_new(self->scan.query.filter, self->scan.reversed, seeks);
  }
  return TRUE;
}

static gboolean is_selective(const RgLocalScanner *self) {
  return self->scan.query.filter != NULL && self->scan.batch == 0 && !self->scan.counts_rows &&
         self->rows_seen >= PREFETCH_MIN_ROWS &&
         self->rows_seen / PREFETCH_MIN_ROWS_PER_MATCH >= self->rows_delivered &&
         rg_filter_prefetcher_suits(self->scan.query.filter);
}

static void start_prefetcher(RgLocalScanner *self, const RgTable *table) {
  gboolean reversed = self->scan.reversed;
  RgSlice edge = reversed ? self->region->spec.start : self->region->spec.end;
  guint index;
  if (self->prefetcher == NULL && is_selective(self) && edge.len > 0 && !is_past_stop(self, edge) &&
      rg_table_find_region(table, self->region, &index))
    self->prefetcher =
        rg_filter_prefetcher_new(rg_table_region(table, reversed ? index - 1 : index + 1), &self->plan, reversed);
  if (self->prefetcher != NULL)
    rg_filter_prefetcher_start(self->prefetcher);
}

static RgTable *find_table(const RgLocalScanner *self, GError **error) {
  RgSlice snapshot = self->scan.snapshot;
  if (snapshot.len == 0)
    return self->scan.even_disabled ? rg_local_find_table(self->store, self->table_name, error)
                                    : rg_local_find_enabled_table(self->store, self->table_name, error);
  g_autofree char *name = g_strndup((const char *)snapshot.data, snapshot.len);
  g_autofree char *table = rg_table_name_parse(self->table_name, error);
  return table ? rg_local_find_snapshot(self->store, name, table, error) : NULL;
}

/* Checks the current state of the table, and enters the region at @position if the scanner is in none. */
static gboolean prepare(RgLocalScanner *self, GError **error) {
  g_autoptr(RgTable) table = find_table(self, error);
  if (table == NULL)
    return FALSE;
  if (self->in_row)
    return TRUE;
  if (self->incarnation != table->incarnation)
    release_region(self);
  if (!follow_schema(self, table->compiled, error) || (self->region == NULL && !enter_region(self, table, error)))
    return FALSE;
  start_prefetcher(self, table);
  return TRUE;
}

/* A scanner that has finished or failed lets go of its region. */
static void end_fetch(RgLocalScanner *self) {
  if (self->prefetcher != NULL)
    rg_filter_prefetcher_stop(self->prefetcher);
  if (self->failure != NULL || self->finished) {
    g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
    release_region(self);
  }
}

/* ---- One fetch: reads rows, cuts them into pieces if asked, and stops at the fetch's limits ---- */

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
  if (!rg_row_reader_read(reader, cursor->row, cursor->heads, scanner->offset, enough, error))
    return FALSE;

  gboolean row_ended = scanner->offset->family == scanner->plan.n_families;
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
    *scanner->offset = (RgRowOffset){0};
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
      self->fetch->n_visited_rows++;
      self->fetch->n_ending_rows += scanner->scan.counts_rows && rg_filter_run_finished(filter);
      RgSlice target;
      RgRowHint hint = rg_filter_run_row_hint(filter, cursor->row, &target);
      scanner->finished |= hint == RG_ROW_HINT_STOP;
      if (hint == RG_ROW_HINT_SEEK) {
        *move = rg_region_holds(scanner->region, target) && target.len > 0 ? SEEK : END_REGION;
        move_to(scanner, target, TRUE);
      }
      return rg_row_reader_check_filter(&self->reader, error);
    }
  }
  if (scanner->scan.batch == 0) {
    self->fetch->n_visited_rows++;
    return read_whole_row(self, cursor, error);
  }
  do {
    if (!read_pieces(self, cursor, error))
      return FALSE;
  } while (scanner->in_row && !self->done);
  self->fetch->n_visited_rows += !scanner->in_row;
  return TRUE;
}

/* Skips the rows that a prefetcher has rejected. */
static Move next_prefetched(RgLocalScanner *self) {
  RgSlice row;
  RgPrefetched found = rg_filter_prefetcher_next(self->prefetched, &row);
  if (row.len > 0)
    move_to(self, row, TRUE);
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
    scanner->finished = is_past_stop(scanner, cursor->row);
    if (!scanner->finished && !visit_row(self, cursor, &move, error))
      return FALSE;
    if (++self->rows_seen % ROWS_PER_CLOCK_CHECK == 0)
      self->done |= rg_fetch_is_overdue(self->fetch);
    if (self->done && move != END_REGION) {
      if (move == GO_ON)
        move_to(scanner, cursor->row, scanner->in_row);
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
  RgRowCursor *cursor = rg_row_cursor_new(&scanner->view, &scanner->plan, scanner->scan.reversed);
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
  self->fetch->filter_finished = scanner->filter != NULL && !scanner->in_row && rg_filter_run_finished(scanner->filter);
  if (region_ended)
    leave_region(scanner);
  self->done |= rg_fetch_is_overdue(self->fetch);
  return TRUE;
}

static gboolean scanner_fetch(RgScanner *base, RgFetch *fetch, RgSink *sink, GError **error) {
  RgLocalScanner *self = (RgLocalScanner *)base;
  Fetcher fetcher = {self, fetch, sink, .done = FALSE};
  for (gboolean first = TRUE; self->failure == NULL && !self->finished && !fetcher.done; first = FALSE) {
    if (fetch->stay_in_region && self->region == NULL)
      break;
    /* The caller discards the rows of a failed fetch. So a failure is retryable only before any row was delivered. */
    if (!prepare(self, first ? error : &self->failure) && first)
      return FALSE;
    if (self->failure == NULL && !self->finished)
      read_region(&fetcher, &self->failure);
  }
  end_fetch(self);
  if (self->failure != NULL) {
    g_propagate_error(error, g_error_copy(self->failure));
    return FALSE;
  }
  fetch->finished = self->finished;
  fetch->reached = rg_slice_of_string(self->position);
  return TRUE;
}

static gsize held_bytes(const RgScanner *base) {
  const RgLocalScanner *self = (const RgLocalScanner *)base;
  gsize bytes = sizeof *self + MAX(self->arena.bytes_taken, 512) + self->position->allocated_len;
  for (guint i = 0; self->pending && i < self->pending->n_cells; i++)
    bytes += sizeof(RgCell) + self->pending->cells[i].qualifier.len + self->pending->cells[i].value.len;
  bytes += rg_filter_prefetcher_held_bytes(self->prefetcher) + rg_filter_prefetcher_held_bytes(self->prefetched);
  return bytes + (self->scan.query.filter ? rg_filter_held_bytes(self->scan.query.filter) : 0);
}

static void scanner_free(RgScanner *base) {
  RgLocalScanner *self = (RgLocalScanner *)base;
  g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
  release_region(self);
  g_clear_pointer(&self->filter, rg_filter_run_free);
  g_clear_pointer(&self->scan.query.filter, rg_filter_unref);
  g_clear_pointer(&self->compiled, rg_compiled_schema_unref);
  if (self->offset != NULL)
    g_clear_pointer(&self->offset->qualifier, g_bytes_unref);
  g_clear_error(&self->failure);
  g_string_free(self->position, TRUE);
  g_free(self->pending);
  rg_arena_clear(&self->arena);
  g_free(self);
}

RgScanner *rg_local_scan(RgStore *store, RgSlice table, const RgScan *scan, GError **error G_GNUC_UNUSED) {
  static const RgScannerMethods methods = {scanner_fetch, held_bytes, scanner_free};
  RgLocalScanner *self = g_new0(RgLocalScanner, 1);
  self->base.methods = &methods;
  self->store = rg_local(store);
  self->table_name = rg_arena_copy(&self->arena, table);
  self->scan = rg_scan_copy(scan, &self->arena);
  self->scan.reversed = scan->reversed != FALSE;
  if (rg_is_strict())
    self->scan.query.options = rg_query_options_copy(scan->query.options, &self->arena);
  if (scan->query.filter != NULL)
    rg_filter_ref(scan->query.filter);
  if (scan->batch > 0)
    *(self->offset = rg_arena_new(&self->arena, RgRowOffset, 1)) = (RgRowOffset){0};
  self->limit = rg_row_limit_of(&self->scan);
  self->position = g_string_new(NULL);
  move_to(self, scan->start, scan->start_inclusive);
  return &self->base;
}
