#include "clients/cli/transfer/feed/rg-feed-source.h"

#include <signal.h>

#include "clients/c/rg-remote-store.h"

enum { MAX_BACKOFF_MS = 1000, SLEEP_STEP_US = 50 * 1000, SHORT_TIMEOUT_S = 3 };

RgChangePage *rg_feed_source_read(RgFeedSource *self, const RgChangeRequest *request, GError **error) {
  gint64 failed_at_us = 0;
  for (guint backoff_ms = RG_FEED_POLL_MS;; backoff_ms = MIN(2 * backoff_ms, MAX_BACKOFF_MS)) {
    g_autoptr(GError) failure = NULL;
    RgChangePage *page = rg_store_read_changes(self->store, request, &failure);
    if (page != NULL && failed_at_us != 0)
      g_message("The server answers again");
    if (page != NULL && self->observe != NULL)
      self->observe(page, self->observer);
    if (page != NULL)
      return page;
    gint64 waited_s = failed_at_us ? (g_get_monotonic_time() - failed_at_us) / G_USEC_PER_SEC : 0;
    gboolean waits =
        rg_error_can_retry(failure) && !rg_feed_source_is_stopped(self) &&
        (waited_s < self->retry_timeout_s || (failure->code == RG_ERROR_BUSY && self->retry_timeout_s > 0));
    if (waits && failed_at_us == 0) {
      g_warning("Waiting for the server: %s", failure->message);
      failed_at_us = g_get_monotonic_time();
    }
    if (!waits || !rg_feed_source_sleep(self, backoff_ms)) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return NULL;
    }
  }
}

gboolean rg_feed_source_sleep(RgFeedSource *self, guint ms) {
  gint64 until_us = g_get_monotonic_time() + ms * G_TIME_SPAN_MILLISECOND;
  for (gint64 left_us; !rg_feed_source_is_stopped(self) && (left_us = until_us - g_get_monotonic_time()) > 0;)
    g_usleep(MIN(left_us, SLEEP_STEP_US));
  return !rg_feed_source_is_stopped(self);
}

void rg_feed_source_stop(RgFeedSource *self) {
  g_atomic_int_set(&self->is_stopped, TRUE);
  RgStore *store = g_atomic_pointer_get(&self->store);
  if (store != NULL)
    rg_remote_store_interrupt(store);
}

void rg_feed_source_shorten_timeout(RgFeedSource *self) {
  if (self->store != NULL)
    rg_remote_store_set_timeout(self->store, SHORT_TIMEOUT_S);
}

static RgFeedSource *signalled_source;

static void on_signal(G_GNUC_UNUSED int number) {
  rg_feed_source_stop(signalled_source);
}

void rg_feed_source_stop_on_signal(RgFeedSource *self) {
  signalled_source = self;
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

gboolean rg_feed_check_whole(const RgChangePage *page, GError **error) {
  return !page->is_partial || rg_fail(error, RG_ERROR_ACCESS_DENIED,
                                      "Tables would be missing, as this client lacks the right 'read' on '*'");
}
