#include "store/cluster/call/rg-retry.h"

#include <poll.h>

#include "store/cluster/call/rg-cluster-node.h"

enum {
  FIRST_PAUSE_US = 2000,
  LONGEST_PAUSE_US = G_USEC_PER_SEC,
  MAX_DOUBLINGS = 10,
  OUTAGE_TIMEOUT_US = 5 * G_USEC_PER_SEC, /* for a cluster of which nothing answers */
};

RgRetry rg_retry_begin(RgCallContext *context) {
  return (RgRetry){.context = context, .deadline_us = g_get_monotonic_time() + context->timeout_us};
}

gint64 rg_retry_left_us(const RgRetry *self, gint64 until_us) {
  gint64 closing_us = self->context->closing_us;
  gint64 end_us = MIN(self->deadline_us, closing_us);
  return (until_us != 0 ? MIN(end_us, until_us) : end_us) - g_get_monotonic_time();
}

gint64 rg_retry_read_timeout_us(const RgRetry *self) {
  return self->context->timeout_us / 3;
}

void rg_retry_shorten_deadline(RgRetry *self, gint64 timeout_us) {
  gint64 soon_us = g_get_monotonic_time() + timeout_us;
  self->deadline_us = MIN(self->deadline_us, soon_us);
}

gboolean rg_retry_wait(const RgRetry *self, RgCond *cond, RgLock *lock) {
  gint64 left_us = rg_retry_left_us(self, 0);
  if (left_us > 0)
    rg_cond_wait_until(cond, lock, g_get_monotonic_time() + MIN(left_us, RG_RETRY_POLL_INTERVAL_US));
  return left_us > 0;
}

int rg_retry_poll(int fd, short events, gint64 timeout_us) {
  struct pollfd watched = {.fd = fd, .events = events};
  int timeout_ms = (int)((CLAMP(timeout_us, 0, RG_RETRY_POLL_INTERVAL_US) + 999) / 1000);
  return poll(&watched, 1, timeout_ms) > 0 ? watched.revents : 0;
}

/* The backoff has jitter, so that the calls that one crash has failed do not all retry at the same moment. */
gboolean rg_retry_pause(RgRetry *self) {
  gint32 longest_us = MIN(FIRST_PAUSE_US << MIN(self->n_pauses, MAX_DOUBLINGS), LONGEST_PAUSE_US);
  gint32 pause_us = g_random_int_range(longest_us / 2, longest_us);
  if (rg_retry_left_us(self, 0) <= pause_us + 2 * RG_RETRY_MIN_SEND_US)
    return FALSE;
  self->n_pauses++;
  RG_WAIT_FOR(self->node);
  g_usleep((gulong)pause_us);
  return TRUE;
}

/* Whether no seed has answered for OUTAGE_TIMEOUT_US. The deadline is not shortened, because the call needs all of
 * its time if the cluster comes back. */
static gboolean is_outage_long(RgRetry *self) {
  gint64 now_us = g_get_monotonic_time(), silent_at_us = self->context->silent_at_us;
  if (silent_at_us == 0 || now_us - silent_at_us >= OUTAGE_TIMEOUT_US)
    self->outage_us = 0;
  else if (self->outage_us == 0)
    self->outage_us = now_us;
  return self->outage_us != 0 && now_us - self->outage_us >= OUTAGE_TIMEOUT_US;
}

gboolean rg_retry_after(RgRetry *self, GError *failure, GError **error) {
  if (failure->domain != RG_RETRYABLE)
    return rg_fail_with(error, failure);
  g_autoptr(GError) retryable = failure;
  if (retryable->code == RG_RETRYABLE_FAILED && ++self->n_failures >= RG_RETRY_MAX_FAILURES)
    return rg_fail(error, RG_ERROR_IO, "%s", retryable->message);
  gboolean is_outage = is_outage_long(self) &&
                       (retryable->code == RG_RETRYABLE_UNREACHABLE || retryable->code == RG_RETRYABLE_DISCONNECTED);
  return (!is_outage && rg_retry_pause(self)) ||
         rg_fail(error, RG_ERROR_IO, "Gave up on the cluster after %u attempt%s: %s", self->n_pauses + 1,
                 self->n_pauses == 0 ? "" : "s", retryable->message);
}
