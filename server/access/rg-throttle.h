/* rg-throttle.h: rate limits for password attempts. It only computes times, and never sleeps.
 *
 * - Each pair of a source address and a user name has exponential backoff on its refusals. That slows a client with a
 *   stale password, without delaying one that has the correct password.
 * - An attacker need not wait for refusals, so each pair also has a token bucket of attempts. An attempt counts as
 *   wrong from its start until it is verified.
 * - A source that tries many names is also rate-limited for hashing, so that it cannot starve other sources.
 *
 * Keys are keyed digests, which clients cannot choose. Times are monotonic.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RG_MAX_LOGIN_WAIT_US ((gint64)15 * G_USEC_PER_SEC)

typedef struct {
  guint64 source;
  guint64 source_and_name;
} RgThrottleKeys;

typedef struct RgThrottle RgThrottle;

RgThrottle *rg_throttle_new(guint max_hashings);
void rg_throttle_free(RgThrottle *self);

/* Returns FALSE while the pair's bucket is empty, even if the password @is_verified from the cache, since a quick
 * answer would reveal that it is correct. Otherwise counts an unverified attempt, and sets @hash_at_us to the earliest
 * time for hashing it. */
gboolean rg_throttle_begin_attempt(RgThrottle *self, RgThrottleKeys keys, gboolean is_verified, gint64 now_us,
                                   gint64 *hash_at_us);

/* Uncounts an attempt that proved correct. Earlier wrong ones still count. */
void rg_throttle_refund(RgThrottle *self, RgThrottleKeys keys);

/* Returns the time at which a wrong attempt may be answered. */
gint64 rg_throttle_queue_refusal(RgThrottle *self, RgThrottleKeys keys, gint64 now_us);

/* Returns FALSE if @max_hashings are running, or if these keys have failed often and others are waiting. */
gboolean rg_throttle_begin_hashing(RgThrottle *self, RgThrottleKeys keys, gint64 now_us);
void rg_throttle_end_hashing(RgThrottle *self);

G_END_DECLS
