#include "store/cluster/call/rg-scanner-closer.h"

#include "store/hbase-wire/client.pb-c.h"

enum { POLL_US = 10 * 1000, REPEAT_US = 250 * 1000, STOP_TIMEOUT_US = G_USEC_PER_SEC };

typedef struct {
  RgClusterNode *node;
  guint64 id;
  gboolean has_id;
  RgAttempt *page; /* nullable */
  RgAttempt close;
  gint64 repeat_us;
  RgRetry retry;
} Closing;

static void drop_page(Closing *self) {
  if (self->page != NULL)
    rg_attempt_clear(self->page);
  g_clear_pointer(&self->page, g_free);
}

static void closing_free(Closing *self) {
  drop_page(self);
  rg_attempt_clear(&self->close);
  g_free(self);
}

static void send_close(Closing *self) {
  Rpc__ScanRequest request = RPC__SCAN_REQUEST__INIT;
  RG_RPC_SET(&request, scanner_id, self->id);
  RG_RPC_SET(&request, number_of_rows, 0);
  RG_RPC_SET(&request, close_scanner, TRUE);
  /* A close that comes too late is answered with an empty message. */
  RgClusterCall call = {.method = "Scan", .request = &request, .reply_type = &rpc__empty_msg__descriptor};
  rg_attempt_send_if_connected(&self->close, self->node, &call);
  self->repeat_us = g_get_monotonic_time() + REPEAT_US;
}

/* Returns whether the scanner may still be open. */
static gboolean finish_page(Closing *self) {
  g_auto(RgArena) arena = {0};
  const Rpc__ScanResponse *reply = rg_attempt_finish(self->page, &self->retry, &arena, NULL);
  drop_page(self);
  if (reply == NULL)
    return self->has_id;
  self->id = self->has_id ? self->id : reply->scanner_id;
  return reply->more_results && (!reply->has_more_results_in_region || reply->more_results_in_region);
}

static gboolean finish_close(Closing *self) {
  g_auto(RgArena) arena = {0};
  g_autoptr(GError) failure = NULL;
  rg_attempt_finish(&self->close, &self->retry, &arena, &failure);
  rg_attempt_clear(&self->close);
  return rg_retryable_is(failure, RG_RETRYABLE_BUSY);
}

static gboolean has_ended(RgAttempt *attempt, RgRetry *retry) {
  rg_rpc_connection_probe(attempt->connection);
  return rg_attempt_wait(attempt, retry, g_get_monotonic_time());
}

/* Does what needs no waiting. Returns whether there is more to do. */
static gboolean advance(Closing *self) {
  if (self->page != NULL && !has_ended(self->page, &self->retry))
    return TRUE;
  if (self->page != NULL && !finish_page(self))
    return FALSE;
  if (self->close.connection != NULL)
    return !has_ended(&self->close, &self->retry) || finish_close(self);
  if (g_get_monotonic_time() >= self->repeat_us)
    send_close(self);
  return rg_retry_left_us(&self->retry, 0) > 0;
}

/* Returns FALSE when the thread is to end. */
static gboolean take_added(RgScannerCloser *self, GSList **closings) {
  RG_HOLD(&self->lock);
  *closings = g_slist_concat(g_steal_pointer(&self->added), *closings);
  self->is_running = *closings != NULL && (self->stop_us == 0 || g_get_monotonic_time() < self->stop_us);
  return self->is_running;
}

static void *run(void *closer) {
  pthread_setname_np(pthread_self(), "rg-scan-closer");
  GSList *closings = NULL;
  for (g_usleep(POLL_US); take_added(closer, &closings); g_usleep(POLL_US)) {
    for (GSList **link = &closings; *link != NULL;) {
      if (advance((*link)->data)) {
        link = &(*link)->next;
      } else {
        closing_free((*link)->data);
        *link = g_slist_delete_link(*link, *link);
      }
    }
  }
  g_slist_free_full(closings, (GDestroyNotify)closing_free);
  return NULL;
}

void rg_scanner_closer_add(RgScannerCloser *self, RgClusterNode *node, const guint64 *id, RgAttempt *page) {
  Closing *closing = g_new(Closing, 1);
  *closing = (Closing){node, id ? *id : 0, id != NULL, page, .retry = rg_retry_begin(node->context)};
  if (page == NULL)
    send_close(closing);
  RG_HOLD(&self->lock);
  self->added = g_slist_prepend(self->added, closing);
  if (self->is_running)
    return;
  if (self->has_thread)
    pthread_join(self->thread, NULL);
  self->has_thread = self->is_running = pthread_create(&self->thread, NULL, run, self) == 0;
}

void rg_scanner_closer_clear(RgScannerCloser *self) {
  rg_lock(&self->lock);
  self->stop_us = g_get_monotonic_time() + STOP_TIMEOUT_US;
  rg_unlock(&self->lock);
  if (self->has_thread)
    pthread_join(self->thread, NULL);
  g_slist_free_full(self->added, (GDestroyNotify)closing_free);
}
