#include "server/scanners/rg-scan-reply.h"

enum { SLICE_US = 50 * 1000 };

static gboolean check_not_abandoned(RgCall *call, GError **error) {
  return !rg_call_is_abandoned(call) ||
         rg_fail(error, RG_ERROR_IO, "The call was given up: its client has gone, or the server is stopping");
}

gboolean rg_call_check_abandoned(RgCall *call, gint64 *next_check_us, GError **error) {
  gint64 now_us = g_get_monotonic_time();
  gboolean first = *next_check_us == 0;
  if (now_us < *next_check_us)
    return TRUE;
  *next_check_us = now_us + SLICE_US;
  return first || check_not_abandoned(call, error);
}

gboolean rg_scan_reply_fill(RgScanner *scanner, RgCall *call, RgFetch *page, RgSink *sink, GError **error) {
  gint64 deadline_us = page->max_time_us ? g_get_monotonic_time() + page->max_time_us : 0;
  RgFetch slice = *page;
  slice.max_time_us = page->max_time_us ? MIN(page->max_time_us, SLICE_US) : SLICE_US;
  page->n_rows = 0;
  page->n_bytes = 0;
  page->n_visited_rows = page->n_ending_rows = 0;
  do {
    slice.max_rows = page->max_rows ? page->max_rows - page->n_rows : 0;
    slice.max_bytes = page->max_bytes ? page->max_bytes - page->n_bytes : 0;
    gboolean fetched = rg_scanner_fetch(scanner, &slice, sink, error);
    page->n_rows += slice.n_rows;
    page->n_bytes += slice.n_bytes;
    page->n_visited_rows += slice.n_visited_rows;
    page->n_ending_rows += slice.n_ending_rows;
    page->filter_finished = slice.filter_finished;
    page->finished = slice.finished;
    page->reached = slice.reached;
    if (!fetched)
      return FALSE;
    if (page->finished || rg_fetch_is_full(page) || (deadline_us && g_get_monotonic_time() >= deadline_us))
      return TRUE;
  } while (check_not_abandoned(call, error));
  return FALSE;
}

void rg_lease_mark_failed(RgLease *lease, const GError *cause) {
  if (lease->failure != NULL)
    return;
  lease->failure = g_error_new(RG_ERROR, RG_ERROR_DO_NOT_RETRY,
                               "This scanner lost its place in a failed fetch; open another from the last row that you "
                               "received. The failure was: %s",
                               cause->message);
  g_clear_pointer(&lease->scanner, rg_scanner_free);
}

gboolean rg_scan_reply_fill_leased(RgLease *lease, RgCall *call, RgFetch *page, RgSink *sink, GError **error) {
  page->n_rows = 0;
  page->finished = lease->scanner == NULL && lease->failure == NULL;
  if (lease->failure != NULL) {
    g_propagate_error(error, g_error_copy(lease->failure));
    return FALSE;
  }
  GError *failure = NULL;
  if (!page->finished && !rg_scan_reply_fill(lease->scanner, call, page, sink, &failure)) {
    if (page->n_rows > 0)
      rg_lease_mark_failed(lease, failure);
    g_propagate_error(error, failure);
    return FALSE;
  }
  if (page->finished)
    g_clear_pointer(&lease->scanner, rg_scanner_free);
  return TRUE;
}
