/* rg-retry.h: the retry policy of calls to a cluster: deadlines, backoff, and when to give up.
 * Threads: any for an RgCallContext, one at a time for an RgRetry. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/cluster/call/rg-cluster-security.h"
#include "store/cluster/call/rg-retryable.h"

G_BEGIN_DECLS

/* Every wait rechecks its deadline this often, because shutting the cluster down can bring the deadline forward. */
enum { RG_RETRY_POLL_INTERVAL_US = 500 * 1000 };

/* No request is sent with less time left: the server would execute it, but the caller would not wait for the reply. */
enum { RG_RETRY_MIN_SEND_US = 50 * 1000 };

/* The limit for RG_RETRYABLE_FAILED, which is seldom transient. */
enum { RG_RETRY_MAX_FAILURES = 3 };

typedef struct RgClusterNode RgClusterNode;

/* The limits and counters that all calls to one cluster share. */
typedef struct {
  gint64 timeout_us;
  guint max_callers;
  _Atomic gint64 closing_us;   /* when every call must have ended */
  _Atomic gint64 silent_at_us; /* when no seed answered a registry query; 0 if one has since */
  atomic_uint n_calls;         /* the source of call ids */
  atomic_uint n_waiting;       /* callers that are waiting for any node */
  const RgClusterSecurity *security;
  char *user;        /* nullable: the one whom the calls are made for, as HBase's proxy user */
  gsize reply_bytes; /* see RgReplyMemory */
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

/* The time left until the deadline, or until @until_us if that is sooner and not 0. */
gint64 rg_retry_left_us(const RgRetry *self, gint64 until_us);

/* The timeout for one attempt at a read. After it, the read checks whether its region has moved to another server. */
gint64 rg_retry_read_timeout_us(const RgRetry *self);

/* Brings the deadline to within @timeout_us. */
void rg_retry_shorten_deadline(RgRetry *self, gint64 timeout_us);

/* Waits for @cond, for at most one poll interval. Returns FALSE, without waiting, if no time is left. */
gboolean rg_retry_wait(const RgRetry *self, RgCond *cond, RgLock *lock);

/* Polls @fd for at most @timeout_us or one poll interval. Returns the events that occurred. */
int rg_retry_poll(int fd, short events, gint64 timeout_us);

/* Takes @failure. If it is retryable and a retry is allowed, backs off and returns TRUE. Otherwise sets an RG_ERROR. */
gboolean rg_retry_after(RgRetry *self, GError *failure, GError **error);

G_END_DECLS
