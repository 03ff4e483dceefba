/* rg-log-limiter.h: a rate limit for one kind of log line, so that clients cannot flood the log.
 * A zeroed limiter is ready for use.
 * Threads: any. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

enum { RG_LOG_INTERVAL_US = 10 * G_USEC_PER_SEC };

typedef struct {
  _Atomic gint64 next_us;
} RgLogLimiter;

static inline gboolean rg_log_limiter_allows(RgLogLimiter *self) {
  gint64 now_us = g_get_monotonic_time();
  gint64 next_us = self->next_us;
  return now_us >= next_us && atomic_compare_exchange_strong(&self->next_us, &next_us, now_us + RG_LOG_INTERVAL_US);
}
