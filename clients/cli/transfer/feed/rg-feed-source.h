/* rg-feed-source.h: reads a server's change feed, and waits out lost connections. It reports them by g_warning().
 * Threads: one at a time, but any may stop it. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

enum { RG_FEED_POLL_MS = 100, RG_FEED_RETRY_TIMEOUT_S = 60 };

/* Set the first three on a zeroed source. */
typedef struct {
  RgStore *store;      /* borrowed; atomic where it is set later */
  int retry_timeout_s; /* for how long a failed read is retried; G_MAXINT is for ever */
  /* Nullable. It sees each page. */
  void (*observe)(const RgChangePage *page, gpointer observer);
  gpointer observer;

  int is_stopped; /* atomic */
} RgFeedSource;

/* Returns: (transfer full) */
RgChangePage *rg_feed_source_read(RgFeedSource *self, const RgChangeRequest *request, GError **error);

/* Returns FALSE, and early, if the source has been stopped. */
gboolean rg_feed_source_sleep(RgFeedSource *self, guint ms);

/* Makes a read that is waiting fail, and no later one is retried. It may be called from a signal handler. */
void rg_feed_source_stop(RgFeedSource *self);

static inline gboolean rg_feed_source_is_stopped(const RgFeedSource *self) {
  return g_atomic_int_get(&self->is_stopped);
}

/* Call it before the last calls of a reader that has been stopped, so that a silent server does not hold up its exit.
 */
void rg_feed_source_shorten_timeout(RgFeedSource *self);

/* Has SIGINT and SIGTERM stop @self, which must then last until the process ends. A second signal ends that. */
void rg_feed_source_stop_on_signal(RgFeedSource *self);

/* Fails unless the reader of @page may read every table. */
gboolean rg_feed_check_whole(const RgChangePage *page, GError **error);

G_END_DECLS
