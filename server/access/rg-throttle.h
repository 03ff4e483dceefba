/* rg-throttle.h: how soon a password may be tried, hashed and refused. It only tells the time: nobody sleeps here.
 *
 * Guesses at one name from one source delay only that pair. Its refusals come ever more slowly, which holds back a
 * client with a stale password and lets one with the right password by. But a guesser need not wait for a refusal, so
 * the pair also has an allowance of guesses, and each counts as wrong from its start until it is found right.
 * A source that tries many names also queues for the hashing, so that it cannot keep other sources from it.
 * Keys are digests that clients cannot choose; times are monotonic.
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

/* Returns FALSE while the allowance is used up. That holds for a guess that @is_verified too, or else a quick answer
 * would give it away. Any other is then counted, and @hash_at_us is its turn to be hashed. */
gboolean rg_throttle_begin_attempt(RgThrottle *self, RgThrottleKeys keys, gboolean is_verified, gint64 now_us,
                                   gint64 *hash_at_us);

/* Takes back a guess that was counted. Earlier wrong ones still count. */
void rg_throttle_refund(RgThrottle *self, RgThrottleKeys keys);

/* Returns when a guess that has proved wrong may be told so. */
gint64 rg_throttle_queue_refusal(RgThrottle *self, RgThrottleKeys keys, gint64 now_us);

/* Returns FALSE if the most hashings are running, or if a guesser that has often been wrong must let others by. */
gboolean rg_throttle_begin_hashing(RgThrottle *self, RgThrottleKeys keys, gint64 now_us);
void rg_throttle_end_hashing(RgThrottle *self);

G_END_DECLS
