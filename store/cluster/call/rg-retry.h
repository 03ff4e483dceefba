/* rg-retry.h: when a call tries again, and when it gives up. RgRetry itself is in rg-cluster.h.
 * Threads: a retry serves one at a time. */
#pragma once

#include "base/rg-lock.h"
#include "store/cluster/call/rg-setback.h"

G_BEGIN_DECLS

/* No wait is longer than this without a look at the time left, which closing the cluster cuts short. */
enum { RG_RETRY_GLANCE_US = 500 * 1000 };

/* Nothing is sent with less time left: it would be carried out, and its reply not waited for. */
enum { RG_RETRY_LEAST_US = 50 * 1000 };

/* Of RG_SETBACK_FAILED, which waiting seldom mends. */
enum { RG_RETRY_MAX_FAILURES = 3 };

/* Until the deadline, or until @until_us if that is sooner and not 0. */
gint64 rg_retry_left_us(const RgRetry *self, gint64 until_us);

/* How long a read waits for one reply, before it asks whether its region has moved to a server that does answer. */
gint64 rg_retry_read_patience_us(const RgRetry *self);

/* Brings the deadline to within @patience_us. */
void rg_retry_hurry(RgRetry *self, gint64 patience_us);

/* Waits for @cond, for a glance at most. Returns FALSE, without waiting, if no time is left. */
gboolean rg_retry_wait(const RgRetry *self, RgCond *cond, RgLock *lock);

/* Takes @failure. Pauses and returns TRUE if it is a setback and another attempt is due; else sets an RG_ERROR. */
gboolean rg_retry_after(RgRetry *self, GError *failure, GError **error);

G_END_DECLS
