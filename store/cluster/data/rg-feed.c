#include "store/cluster/data/rg-feed.h"

#include "store/cluster/call/rg-locator.h"
#include "store/cluster/call/rg-results.h"
#include "store/hbase-wire/rg-rpc-query.h"

/* At first the server is asked only for what the caller wants, so that a short scan costs it little. Once the caller
 * wants more than that, pages grow, and the next is asked for as soon as one has come. */
enum { PAGE_BYTES = 512 * 1024, LEAST_PAGE_ROWS = 8, PAGE_GROWTH = 8 };

/* Each page renews the deadline. So a scan that loses its scanner again and again, after heartbeats or within one row,
 * needs another limit. */
enum { MAX_FALSE_STARTS = 10 };

typedef struct {
  RgTrip trip;
  RgArena arena;
  const Rpc__ScanResponse *reply; /* NULL until it has come */
  guint n_taken;
} Page;

struct RgFeed {
  const char *table;
  const RgScan *scan;
  RgArena arena;
  Rpc__Scan *message;
  RgRowSpace space;

  GString *position;
  gboolean position_inclusive;
  gboolean in_row; /* the last piece may not have ended its row */
  gboolean finished;
  guint64 n_whole_rows; /* received, and perhaps not yet taken */
  guint64 n_given;
  guint first_demand;
  gboolean is_long;
  guint page_rows;
  guint n_false_starts; /* scanners that answered, and were lost before the position had moved */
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

RgFeed *rg_feed_new(RgCluster *cluster, const char *table, const RgScan *scan) {
  RgFeed *self = g_new0(RgFeed, 1);
  self->table = table;
  self->scan = scan;
  self->message = rg_rpc_write_scan(&self->arena, scan);
  RG_RPC_SET(self->message, max_result_size, PAGE_BYTES);
  RG_RPC_SET(self->message, stop, rg_slice_to_field(scan->stop));
  RG_RPC_SET(self->message, stop_inclusive, scan->stop_inclusive && scan->stop.len > 0);
  self->position = g_string_new(NULL);
  rg_string_assign(self->position, scan->start);
  self->position_inclusive = scan->start_inclusive || scan->start.len == 0;
  self->retry = rg_retry_begin(cluster);
  self->current = &self->pages[0];
  self->next = &self->pages[1];
  rg_feed_suspend(self);
  return self;
}

static void clear_page(Page *page) {
  rg_trip_clear(&page->trip);
  rg_arena_clear(&page->arena);
  *page = (Page){0};
}

static void leave_scanner(RgFeed *self) {
  clear_page(self->current);
  clear_page(self->next);
  if (self->is_open) {
    Rpc__ScanRequest request = RPC__SCAN_REQUEST__INIT;
    RG_RPC_SET(&request, scanner_id, self->id);
    RG_RPC_SET(&request, max_rows, 0);
    RG_RPC_SET(&request, close, TRUE);
    rg_trip_send_and_forget(self->location->node, &(RgClusterCall){.method = "Scan", .request = &request});
  }
  g_clear_pointer(&self->location, rg_location_unref);
  self->is_open = self->has_had_rows = FALSE;
}

void rg_feed_free(RgFeed *self) {
  leave_scanner(self);
  g_string_free(self->position, TRUE);
  rg_row_space_clear(&self->space);
  rg_arena_clear(&self->arena);
  g_free(self);
}

void rg_feed_suspend(RgFeed *self) {
  self->suspended_us = g_get_monotonic_time();
}

void rg_feed_resume(RgFeed *self) {
  gint64 away_us = g_get_monotonic_time() - self->suspended_us;
  self->retry.deadline_us += away_us;
  self->next->trip.deadline_us += away_us;
}

RgSlice rg_feed_position(const RgFeed *self) {
  return rg_slice_of_string(self->position);
}

gsize rg_feed_held_bytes(const RgFeed *self) {
  gsize held = self->current->reply ? self->current->trip.ticket.size + self->current->arena.bytes_taken : 0;
  gsize due = self->next->trip.line != NULL ? PAGE_BYTES : 0;
  return sizeof *self + self->arena.bytes_taken + self->space.room * sizeof(RgCell) + held + due;
}

/* ---- Asking for pages ---- */

/* Never too few: the scanner above makes the exact cut. With a batch size, HBase's count is not the true one. */
static guint rows_left(const RgFeed *self) {
  if (self->scan->limit == 0 || self->scan->batch > 0)
    return 0;
  return (guint)MIN(self->scan->limit - MIN(self->n_whole_rows, self->scan->limit - 1), G_MAXINT32);
}

/* One row more than is wanted shows whether the scan ends there. */
static gboolean send_request(RgFeed *self, Rpc__ScanRequest *request, const RgDemand *demand, GError **error) {
  guint64 wanted = demand->n_rows > 0 ? (guint64)demand->n_rows + 1 : G_MAXINT32;
  self->first_demand = self->page_rows == 0 ? demand->n_rows : self->first_demand;
  self->is_long |= self->n_given > 0 && self->n_given >= self->first_demand;
  guint64 grown = self->is_long ? (guint64)self->page_rows * PAGE_GROWTH : LEAST_PAGE_ROWS;
  self->page_rows = (guint)MIN(MAX(wanted, grown), G_MAXINT32);
  guint left = rows_left(self);
  RG_RPC_SET(request, max_rows, left > 0 ? MIN(left, self->page_rows) : self->page_rows);
  if (left > 0)
    RG_RPC_SET(request, rows_left, left);
  RG_RPC_SET(request, handles_partials, TRUE);
  RG_RPC_SET(request, handles_heartbeats, TRUE);
  RgClusterCall call = {.method = "Scan", .request = request, .reply_type = &rpc__scan_response__descriptor};
  return rg_trip_send(&self->next->trip, self->location->node, RG_NODE_CLIENT_SERVICE, &call,
                      rg_retry_read_patience_us(&self->retry), &self->retry, error);
}

static gboolean open_scanner(RgFeed *self, const RgDemand *demand, GError **error) {
  RgSlice position = rg_feed_position(self);
  gboolean below = self->scan->reversed && (position.len == 0 || !self->position_inclusive);
  self->location = rg_locator_find(&self->retry, self->table, position, below ? RG_LOCATE_BELOW : RG_LOCATE_AT, error);
  if (self->location == NULL)
    return FALSE;
  RG_RPC_SET(self->message, start, rg_slice_to_field(position));
  RG_RPC_SET(self->message, start_inclusive, self->position_inclusive);
  Rpc__RegionName region = rg_location_name(self->location);
  Rpc__ScanRequest request = RPC__SCAN_REQUEST__INIT;
  request.region = &region;
  request.scan = self->message;
  self->sequence = 0;
  return send_request(self, &request, demand, error);
}

static gboolean continue_scanner(RgFeed *self, const RgDemand *demand, GError **error) {
  Rpc__ScanRequest request = RPC__SCAN_REQUEST__INIT;
  RG_RPC_SET(&request, scanner_id, self->id);
  RG_RPC_SET(&request, sequence, self->sequence);
  if (!send_request(self, &request, demand, error))
    return FALSE;
  self->sequence++;
  return TRUE;
}

/* ---- Receiving them ---- */

static void count_whole_rows(RgFeed *self, const Rpc__ScanResponse *reply) {
  for (gsize i = 0; i < reply->n_partial_flags; i++)
    self->n_whole_rows += !reply->partial_flags[i];
  for (gsize i = 0; i < reply->n_results; i++)
    self->n_whole_rows += !reply->results[i]->partial;
}

/* A filter that is done ends the whole scan if the region had no row for it. A server says the same when the last page
 * merely ended with the filter's last row, which must make no difference. */
static gboolean receive_page(RgFeed *self, const RgDemand *demand, GError **error) {
  Page *page = self->next;
  const Rpc__ScanResponse *reply = page->reply = rg_trip_finish(&page->trip, &self->retry, &page->arena, error);
  if (reply == NULL)
    return FALSE;
  self->next = self->current;
  self->current = page;
  guint count = rg_results_count_scanned(reply);
  self->id = self->is_open ? self->id : reply->scanner_id;
  self->is_open = reply->more_results && (reply->has_more_in_region ? reply->more_in_region : count > 0);
  self->has_had_rows |= count > 0;
  self->finished = !reply->more_results && !self->has_had_rows;
  count_whole_rows(self, reply);
  if (self->is_open && self->is_long)
    continue_scanner(self, demand, NULL); /* if this fails, it is tried again when the page is needed */
  return TRUE;
}

static gboolean take_piece(RgFeed *self, RgRow *piece, GError **error) {
  Page *page = self->current;
  if (!rg_results_take_scanned(&page->trip, page->reply, page->n_taken++, &self->space, piece, error))
    return FALSE;
  if (piece->n_cells == 0)
    return rg_trip_fail_malformed(&page->trip, "it has a row without cells", error);
  self->n_given += !piece->partial || self->scan->batch > 0;
  if (self->n_false_starts > 0 && !rg_slice_equal(piece->key, rg_feed_position(self)))
    self->n_false_starts = 0;
  rg_string_assign(self->position, piece->key);
  self->position_inclusive = self->in_row = piece->partial;
  return TRUE;
}

static void leave_region(RgFeed *self) {
  const RgScan *scan = self->scan;
  RgSlice edge = scan->reversed ? self->location->start : self->location->end;
  int order = rg_slice_compare(edge, scan->stop);
  gboolean is_past_stop = scan->reversed ? order <= 0 : order > 0 || (order == 0 && !scan->stop_inclusive);
  self->finished |= edge.len == 0 || (scan->stop.len > 0 && is_past_stop);
  rg_string_assign(self->position, edge);
  self->position_inclusive = !scan->reversed;
  self->in_row = FALSE;
  self->n_false_starts = 0;
  leave_scanner(self);
}

/* ---- Stepping ---- */

/* Returns FALSE if it has only moved on, or has failed. */
static gboolean step(RgFeed *self, const RgDemand *demand, RgRow *piece, RgFeedEvent *event, GError **error) {
  Page *page = self->current;
  if (page->reply != NULL && page->n_taken < rg_results_count_scanned(page->reply)) {
    *event = RG_FEED_PIECE;
    return take_piece(self, piece, error);
  }
  if (page->reply != NULL) {
    self->retry = rg_retry_begin(self->retry.cluster);
    clear_page(page);
    if (!self->is_open) {
      leave_region(self);
      *event = RG_FEED_REGION_END;
      return TRUE;
    }
  }
  if (self->location == NULL && (self->finished || self->in_row)) {
    *event = self->finished ? RG_FEED_END : RG_FEED_ROW_RESTART;
    self->in_row = FALSE;
    return TRUE;
  }

  *event = RG_FEED_NOT_YET;
  if ((self->location == NULL && demand->stay_in_region) ||
      (demand->until_us != 0 && g_get_monotonic_time() >= demand->until_us))
    return TRUE;
  gboolean is_asked_for = self->next->trip.line != NULL ? rg_node_admit(self->location->node, error)
                          : self->location != NULL      ? continue_scanner(self, demand, error)
                                                        : open_scanner(self, demand, error);
  if (!is_asked_for)
    return FALSE;
  if (!rg_trip_wait(&self->next->trip, &self->retry, demand->until_us))
    return TRUE;
  receive_page(self, demand, error);
  return FALSE;
}

/* Takes @failure. Returns whether to go on with another scanner. */
static gboolean recover(RgFeed *self, GError *failure, GError **error) {
  if (self->location != NULL) {
    rg_locator_note(self->retry.cluster, self->table, self->location, failure);
    self->retry.node = self->location->node;
  }
  self->n_false_starts += self->is_open ? 1 : 0;
  self->is_open &= !rg_setback_is(failure, RG_SETBACK_SCANNER_LOST);
  self->n_whole_rows = 0;
  leave_scanner(self);
  if (self->n_false_starts < MAX_FALSE_STARTS || failure->domain != RG_SETBACK)
    return rg_retry_after(&self->retry, failure, error);
  g_autoptr(GError) last = failure;
  return rg_fail(error, RG_ERROR_IO, "The scan lost its scanner %d times without getting further: %s", MAX_FALSE_STARTS,
                 last->message);
}

RgFeedEvent rg_feed_next(RgFeed *self, const RgDemand *demand, RgRow *piece, GError **error) {
  for (;;) {
    RgFeedEvent event;
    GError *failure = NULL;
    if (step(self, demand, piece, &event, &failure))
      return event;
    if (failure != NULL && !recover(self, failure, error)) {
      self->retry = rg_retry_begin(self->retry.cluster);
      self->n_false_starts = 0;
      return RG_FEED_FAILED;
    }
  }
}
