#include "store/cluster/data/rg-scan-stream.h"

#include "store/cluster/call/rg-results.h"
#include "store/hbase-wire/rg-rpc-query.h"

/* The first request asks only for the rows that the caller wants, so that a short scan is cheap for the server. Once
 * the caller wants more, pages grow, and the next page is prefetched as soon as one arrives. */
enum { PAGE_BYTES = 512 * 1024, LEAST_PAGE_ROWS = 8, PAGE_GROWTH = 8 };

/* Each page renews the deadline. So a scan that keeps losing its scanner, after heartbeats or within one row, needs
 * a separate limit. */
enum { MAX_RESTARTS = 10 };

typedef struct {
  RgAttempt *attempt; /* allocated, so that the closer can take it over while its reply is due */
  RgArena arena;
  const Rpc__ScanResponse *reply; /* NULL until it has come */
  guint n_taken;
} Page;

struct RgScanStream {
  const RgLocator *locator;
  RgScannerCloser *closer;
  const char *table;
  const RgScan *scan;
  RgArena arena;
  Rpc__Scan *message;
  RgArena cells; /* of the last piece */

  GString *position;
  gboolean position_inclusive;
  GString *origin; /* nullable: where a filter with state began its run, and must begin again */
  gboolean origin_inclusive;
  GString *replay_to; /* nullable: the position that the stream had reached before it went back to @origin */
  gboolean replay_to_inclusive;
  gboolean has_replayed;
  gboolean in_row; /* the last piece may not have ended its row */
  gboolean finished;
  guint64 n_whole_rows; /* received, and perhaps not yet taken */
  guint64 n_delivered;
  guint first_fetch_rows;
  gboolean is_long;
  guint page_rows;
  guint n_restarts; /* scanners that answered, and were lost before the position had moved */
  RgRetry retry;
  gint64 suspended_us;

  /* The server's scanner: */
  RgLocation *location; /* NULL if there is none */
  gboolean is_open;     /* it has an id, and may have more rows */
  guint64 id;
  guint64 sequence;
  gboolean has_had_rows;
  Page pages[2];
  Page *current;
  Page *next;
};

RgScanStream *rg_scan_stream_new(RgCluster *cluster, const char *table, const RgScan *scan) {
  RgScanStream *self = g_new0(RgScanStream, 1);
  self->locator = &cluster->locator;
  self->closer = &cluster->closer;
  self->table = table;
  self->scan = scan;
  self->message = rg_rpc_write_scan(&self->arena, scan);
  RG_RPC_SET(self->message, max_result_size, PAGE_BYTES);
  RG_RPC_SET(self->message, stop_row, rg_slice_to_field(scan->stop));
  RG_RPC_SET(self->message, include_stop_row, scan->stop_inclusive && scan->stop.len > 0);
  self->position = g_string_new(NULL);
  rg_string_assign(self->position, scan->start);
  self->position_inclusive = scan->start_inclusive || scan->start.len == 0;
  self->retry = rg_retry_begin(&cluster->context);
  self->current = &self->pages[0];
  self->next = &self->pages[1];
  self->current->attempt = g_new0(RgAttempt, 1);
  self->next->attempt = g_new0(RgAttempt, 1);
  rg_scan_stream_suspend(self);
  return self;
}

static void clear_page(Page *page) {
  rg_attempt_clear(page->attempt);
  rg_arena_clear(&page->arena);
  *page = (Page){.attempt = page->attempt};
}

static void close_scanner(RgScanStream *self) {
  RgAttempt *due = self->next->attempt->connection != NULL ? self->next->attempt : NULL;
  if (due != NULL)
    self->next->attempt = g_new0(RgAttempt, 1);
  if (self->is_open || due != NULL)
    rg_scanner_closer_add(self->closer, self->location->node, self->is_open ? &self->id : NULL, due);
  clear_page(self->current);
  clear_page(self->next);
  g_clear_pointer(&self->location, rg_location_unref);
  self->is_open = self->has_had_rows = FALSE;
}

static void clear_key(GString **key) {
  if (*key != NULL)
    g_string_free(g_steal_pointer(key), TRUE);
}

void rg_scan_stream_free(RgScanStream *self) {
  close_scanner(self);
  g_free(self->current->attempt);
  g_free(self->next->attempt);
  g_string_free(self->position, TRUE);
  clear_key(&self->origin);
  clear_key(&self->replay_to);
  rg_arena_clear(&self->cells);
  rg_arena_clear(&self->arena);
  g_free(self);
}

void rg_scan_stream_suspend(RgScanStream *self) {
  self->suspended_us = g_get_monotonic_time();
}

void rg_scan_stream_resume(RgScanStream *self) {
  gint64 away_us = g_get_monotonic_time() - self->suspended_us;
  self->retry.deadline_us += away_us;
  self->next->attempt->deadline_us += away_us;
}

RgSlice rg_scan_stream_position(const RgScanStream *self) {
  return rg_slice_of_string(self->replay_to ? self->replay_to : self->position);
}

gsize rg_scan_stream_held_bytes(const RgScanStream *self) {
  gsize held = self->current->reply ? self->current->attempt->pending.size + self->current->arena.bytes_taken : 0;
  gsize due = self->next->attempt->connection != NULL ? PAGE_BYTES : 0;
  return sizeof *self + self->arena.bytes_taken + self->cells.bytes_taken + held + due;
}

/* ---- Asking for pages ---- */

/* The row limit to send, or 0 for none. It may be too high, since rg-cluster-scan.c applies the exact limit. None is
 * sent with a batch size, because HBase then counts rows inexactly, nor after a replay. */
static guint rows_left(const RgScanStream *self) {
  if (self->scan->limit == 0 || self->scan->batch > 0 || self->has_replayed)
    return 0;
  return (guint)MIN(self->scan->limit - MIN(self->n_whole_rows, self->scan->limit - 1), G_MAXINT32);
}

/* One row more than is wanted shows whether the scan ends there. */
static gboolean send_request(RgScanStream *self, Rpc__ScanRequest *request, const RgFetch *fetch, GError **error) {
  guint n_rows = fetch->max_rows > 0 ? rg_fetch_rows_left(fetch) : 0;
  guint64 wanted = n_rows > 0 ? (guint64)n_rows + 1 : G_MAXINT32;
  self->first_fetch_rows = self->page_rows == 0 ? n_rows : self->first_fetch_rows;
  self->is_long |= self->n_delivered > 0 && self->n_delivered >= self->first_fetch_rows;
  guint64 grown = self->is_long ? (guint64)self->page_rows * PAGE_GROWTH : LEAST_PAGE_ROWS;
  self->page_rows = (guint)MIN(MAX(wanted, grown), G_MAXINT32);
  guint left = rows_left(self);
  RG_RPC_SET(request, number_of_rows, left > 0 ? MIN(left, self->page_rows) : self->page_rows);
  if (left > 0)
    RG_RPC_SET(request, limit_of_rows, left);
  RG_RPC_SET(request, client_handles_partials, TRUE);
  RG_RPC_SET(request, client_handles_heartbeats, TRUE);
  RgClusterCall call = {.method = "Scan", .request = request, .reply_type = &rpc__scan_response__descriptor};
  return rg_attempt_send(self->next->attempt, self->location->node, RG_CLIENT_SERVICE, &call,
                         rg_retry_read_timeout_us(&self->retry), &self->retry, error);
}

/* Other filters with state only remember that they have finished, which ends the scan unless an OR outlives them. */
static gboolean depends_on_earlier_rows(const RgFilter *filter) {
  return filter != NULL &&
         (rg_filter_contains(filter, RG_FILTER_PAGE) ||
          (rg_filter_contains(filter, RG_FILTER_OR) &&
           (rg_filter_contains(filter, RG_FILTER_WHILE) || rg_filter_contains(filter, RG_FILTER_COLUMN_COUNT_GET))));
}

static gboolean open_scanner(RgScanStream *self, const RgFetch *fetch, GError **error) {
  RgSlice position = rg_slice_of_string(self->position);
  if (self->origin == NULL && depends_on_earlier_rows(self->scan->query.filter)) {
    self->origin = g_string_new_len(self->position->str, (gssize)self->position->len);
    self->origin_inclusive = self->position_inclusive;
  }
  gboolean below = self->scan->reversed && (position.len == 0 || !self->position_inclusive);
  self->location = rg_locator_find(self->locator, &self->retry, self->table, position,
                                   below ? RG_LOCATE_BELOW : RG_LOCATE_AT, error);
  if (self->location == NULL)
    return FALSE;
  RG_RPC_SET(self->message, start_row, rg_slice_to_field(position));
  RG_RPC_SET(self->message, include_start_row, self->position_inclusive);
  Rpc__ScanRequest request = RPC__SCAN_REQUEST__INIT;
  request.region = &self->location->wire_name;
  request.scan = self->message;
  self->sequence = 0;
  return send_request(self, &request, fetch, error);
}

static gboolean continue_scanner(RgScanStream *self, const RgFetch *fetch, GError **error) {
  Rpc__ScanRequest request = RPC__SCAN_REQUEST__INIT;
  RG_RPC_SET(&request, scanner_id, self->id);
  RG_RPC_SET(&request, next_call_seq, self->sequence);
  return send_request(self, &request, fetch, error);
}

/* ---- Receiving them ---- */

static void count_whole_rows(RgScanStream *self, const Rpc__ScanResponse *reply) {
  for (gsize i = 0; i < reply->n_partial_flag_per_result; i++)
    self->n_whole_rows += !reply->partial_flag_per_result[i];
  for (gsize i = 0; i < reply->n_results; i++)
    self->n_whole_rows += !reply->results[i]->partial;
}

/* `more_results` false (a filter is done) ends the whole scan only if the region returned no row. A server also
 * sends it when a page happens to end at the filter's last row, and page boundaries must not change the result. */
static gboolean receive_page(RgScanStream *self, const RgFetch *fetch, GError **error) {
  Page *page = self->next;
  const Rpc__ScanResponse *reply = page->reply = rg_attempt_finish(page->attempt, &self->retry, &page->arena, error);
  if (reply == NULL) {
    clear_page(page);
    return FALSE;
  }
  self->next = self->current;
  self->current = page;
  guint count = rg_results_count_scanned(reply);
  self->sequence += self->is_open ? 1 : 0; /* a request that was refused does not count */
  self->id = self->is_open ? self->id : reply->scanner_id;
  self->is_open =
      reply->more_results && (reply->has_more_results_in_region ? reply->more_results_in_region : count > 0);
  self->has_had_rows |= count > 0;
  self->finished = !reply->more_results && !self->has_had_rows;
  count_whole_rows(self, reply);
  if (self->is_open && self->is_long)
    continue_scanner(self, fetch, NULL); /* if this fails, it is tried again when the page is needed */
  return TRUE;
}

/* Whether the caller has already had the row of @piece. */
static gboolean is_replayed(RgScanStream *self, const RgRow *piece) {
  if (self->replay_to == NULL)
    return FALSE;
  int order = rg_slice_compare(piece->key, rg_slice_of_string(self->replay_to)) * (self->scan->reversed ? -1 : 1);
  if (order < 0 || (order == 0 && !self->replay_to_inclusive))
    return TRUE;
  clear_key(&self->replay_to);
  return FALSE;
}

/* Returns FALSE without @error for a piece that is skipped. */
static gboolean take_piece(RgScanStream *self, RgRow *piece, GError **error) {
  Page *page = self->current;
  rg_arena_reset(&self->cells);
  if (!rg_results_take_scanned(page->attempt, page->reply, page->n_taken++, &self->cells, piece, error))
    return FALSE;
  if (piece->n_cells == 0)
    return rg_attempt_fail_malformed(page->attempt, "it has a row without cells", error);
  gboolean is_new_row = self->n_restarts > 0 && !rg_slice_equal(piece->key, rg_scan_stream_position(self));
  if (is_replayed(self, piece))
    return FALSE;
  if (is_new_row)
    self->n_restarts = 0;
  if (page->attempt->has_protected_cell && self->scan->query.options &&
      self->scan->query.options->refuses_protected_cells) {
    g_autofree char *shown = rg_slice_show(piece->key);
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "The row '%s' has a cell with a visibility label or an ACL, which its copy would lack", shown);
  }
  self->n_delivered += !piece->partial || self->scan->batch > 0;
  rg_string_assign(self->position, piece->key);
  self->position_inclusive = self->in_row = piece->partial;
  return TRUE;
}

static void leave_region(RgScanStream *self) {
  const RgScan *scan = self->scan;
  RgSlice edge = scan->reversed ? self->location->start : self->location->end;
  int order = rg_slice_compare(edge, scan->stop);
  gboolean is_past_stop = scan->reversed ? order <= 0 : order > 0 || (order == 0 && !scan->stop_inclusive);
  self->finished |= edge.len == 0 || (scan->stop.len > 0 && is_past_stop);
  rg_string_assign(self->position, edge);
  self->position_inclusive = !scan->reversed;
  self->in_row = FALSE;
  self->n_restarts = 0;
  clear_key(&self->origin);
  close_scanner(self);
}

/* ---- Stepping ---- */

/* Returns TRUE if it has set @event. FALSE without @error means that it should be called again. */
static gboolean step(RgScanStream *self, const RgFetch *fetch, RgRow *piece, RgScanStreamEvent *event, GError **error) {
  Page *page = self->current;
  if (page->reply != NULL && page->n_taken < rg_results_count_scanned(page->reply)) {
    *event = RG_STREAM_PIECE;
    return take_piece(self, piece, error);
  }
  if (page->reply != NULL) {
    self->retry = rg_retry_begin(self->retry.context);
    clear_page(page);
    if (!self->is_open) {
      leave_region(self);
      *event = RG_STREAM_REGION_END;
      return TRUE;
    }
  }
  if (self->location == NULL && (self->finished || self->in_row)) {
    *event = self->finished ? RG_STREAM_END : RG_STREAM_ROW_RESTART;
    self->in_row = FALSE;
    return TRUE;
  }

  *event = RG_STREAM_NOT_YET;
  if ((self->location == NULL && fetch->stay_in_region) || rg_fetch_is_overdue(fetch))
    return TRUE;
  gboolean is_asked_for = self->next->attempt->connection != NULL ? rg_cluster_node_admit(self->location->node, error)
                          : self->location != NULL                ? continue_scanner(self, fetch, error)
                                                                  : open_scanner(self, fetch, error);
  if (!is_asked_for)
    return FALSE;
  if (!rg_attempt_wait(self->next->attempt, &self->retry, fetch->deadline_us))
    return TRUE;
  receive_page(self, fetch, error);
  return FALSE;
}

/* A new scanner has a new filter. One with state, such as PageFilter, must see the same rows again to go on where
 * the old one was. An empty position means that no row has been delivered, or that it is at the origin already. */
static void return_to_origin(RgScanStream *self) {
  if (self->origin == NULL || !self->has_had_rows || self->position->len == 0)
    return;
  if (self->replay_to == NULL) {
    self->replay_to = g_string_new_len(self->position->str, (gssize)self->position->len);
    self->replay_to_inclusive = self->position_inclusive;
  }
  rg_string_assign(self->position, rg_slice_of_string(self->origin));
  self->position_inclusive = self->origin_inclusive;
  self->has_replayed = TRUE;
}

/* Takes @failure. Returns whether to go on: with the same scanner if its server is only busy, and else with another. */
static gboolean recover(RgScanStream *self, GError *failure, GError **error) {
  if (self->is_open && rg_retryable_is(failure, RG_RETRYABLE_BUSY)) {
    self->retry.node = self->location->node;
    return rg_retry_after(&self->retry, failure, error);
  }
  if (self->location != NULL) {
    rg_location_cache_invalidate(self->locator->cache, self->table, self->location, failure);
    self->retry.node = self->location->node;
  }
  self->n_restarts += self->is_open ? 1 : 0;
  self->is_open &= !rg_retryable_is(failure, RG_RETRYABLE_SCANNER_LOST);
  self->n_whole_rows = 0;
  return_to_origin(self);
  close_scanner(self);
  if (self->n_restarts < MAX_RESTARTS || failure->domain != RG_RETRYABLE)
    return rg_retry_after(&self->retry, failure, error);
  g_autoptr(GError) last = failure;
  return rg_fail(error, RG_ERROR_IO, "The scan lost its scanner %d times without getting further: %s", MAX_RESTARTS,
                 last->message);
}

RgScanStreamEvent rg_scan_stream_next(RgScanStream *self, const RgFetch *fetch, RgRow *piece, GError **error) {
  for (;;) {
    RgScanStreamEvent event;
    GError *failure = NULL;
    if (step(self, fetch, piece, &event, &failure))
      return event;
    if (failure != NULL && !recover(self, failure, error)) {
      self->retry = rg_retry_begin(self->retry.context);
      self->n_restarts = 0;
      return RG_STREAM_FAILED;
    }
  }
}
