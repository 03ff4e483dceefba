/* rg-retry.h: when a call tries again, and when it gives up. RgRetry itself is in rg-cluster.h.
 * Threads: a retry serves one at a time. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/cluster/call/rg-retryable.h"

G_BEGIN_DECLS

/* No wait is longer than this without a look at the time left, which closing the cluster cuts short. */
enum { RG_RETRY_POLL_INTERVAL_US = 500 * 1000 };

/* Nothing is sent with less time left: it would be carried out, and its reply not waited for. */
enum { RG_RETRY_MIN_SEND_US = 50 * 1000 };

/* Of RG_RETRYABLE_FAILED, which waiting seldom mends. */
enum { RG_RETRY_MAX_FAILURES = 3 };

typedef struct RgClusterNode RgClusterNode;

/* The limits and counters that all calls to one cluster share. */
typedef struct {
  gint64 timeout_us;
  guint max_callers;
  _Atomic gint64 closing_us;   /* when every call must have ended */
  _Atomic gint64 silent_at_us; /* when no seed answered a registry query; 0 if one has answered since */
  atomic_uint n_calls;         /* the source of call ids */
  atomic_uint n_waiting;       /* callers that are waiting for any node */
} RgCallContext;

/* The deadline and the backoff of one call, across its attempts. */
typedef struct {
  RgCallContext *context;
  gint64 deadline_us; /* monotonic; a caller may move it */
  gint64 outage_us;   /* when the call found that nothing in the cluster answers; 0 if something does */
  guint n_pauses;
  guint n_failures;    /* of the kind RG_RETRYABLE_FAILED */
  RgClusterNode *node; /* nullable: the one that the call is waiting for */
} RgRetry;

RgRetry rg_retry_begin(RgCallContext *context);

/* Sleeps before the next attempt, with exponential backoff from 2 ms to a second. Returns FALSE, without sleeping, if
 * the deadline or the cluster's shutdown leaves no time for another attempt. */
gboolean rg_retry_pause(RgRetry *self);

/* Until the deadline, or until @until_us if that is sooner and not 0. */
gint64 rg_retry_left_us(const RgRetry *self, gint64 until_us);

/* How long a read waits for one reply, before it asks whether its region has moved to a server that does answer. */
gint64 rg_retry_read_timeout_us(const RgRetry *self);

/* Brings the deadline to within @timeout_us. */
void rg_retry_shorten_deadline(RgRetry *self, gint64 timeout_us);

/* Waits for @cond, for a glance at most. Returns FALSE, without waiting, if no time is left. */
gboolean rg_retry_wait(const RgRetry *self, RgCond *cond, RgLock *lock);

/* Takes @failure. Pauses and returns TRUE if it is a retryable error and another attempt is due; else sets an RG_ERROR.
 */
gboolean rg_retry_after(RgRetry *self, GError *failure, GError **error);

G_END_DECLS
