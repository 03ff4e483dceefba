#include "server/access/rg-throttle.h"

#include "base/rg-lock.h"

enum {
  BURST_ATTEMPTS = 32,
  ATTEMPT_INTERVAL_US = 250 * 1000,
  PROMPT_REFUSALS = 3,
  FIRST_DELAY_US = 250 * 1000,
  MAX_DOUBLINGS = 4,
  FREE_ATTEMPTS_PER_SOURCE = 20,
  COUNTED_PER_NAME = 8, /* against the source, so that one stale password does not hold up its other users */
  SOURCE_INTERVAL_US = 100 * 1000,
  PRIORITY_WINDOW_US = 250 * 1000, /* long enough for a login that had to wait to ask again */
  GENERATION_US = 10 * 60 * G_USEC_PER_SEC,
  MAX_RECORDS_IN_GENERATION = 32 * 1024,
};

typedef struct {
  guint64 key;
  guint64 n_wrong;
  gint64 next_us;         /* for a pair, when its bucket is full again; for a source, when it may next hash */
  gint64 next_refusal_us; /* only a pair's */
} Record;

struct RgThrottle {
  RgLock lock;
  guint free_hashings;
  gint64 suspects_wait_until_us;
  /* Two generations of records. One that is not updated for a whole generation is dropped. */
  GHashTable *young;
  GHashTable *old;
  gint64 young_since_us;
};

static GHashTable *new_generation(void) {
  return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

RgThrottle *rg_throttle_new(guint max_hashings) {
  RgThrottle *self = g_new(RgThrottle, 1);
  *self = (RgThrottle){.free_hashings = max_hashings, .young = new_generation(), .old = new_generation()};
  return self;
}

void rg_throttle_free(RgThrottle *self) {
  g_hash_table_unref(self->young);
  g_hash_table_unref(self->old);
  g_free(self);
}

static void age(RgThrottle *self, gint64 now_us) {
  gint64 age_us = now_us - self->young_since_us;
  if (age_us < GENERATION_US && g_hash_table_size(self->young) < MAX_RECORDS_IN_GENERATION)
    return;
  if (age_us >= (gint64)2 * GENERATION_US)
    g_hash_table_remove_all(self->young);
  g_hash_table_unref(self->old);
  self->old = self->young;
  self->young = new_generation();
  self->young_since_us = now_us;
}

static Record *find(RgThrottle *self, guint64 key) {
  Record *record = g_hash_table_lookup(self->young, &key);
  return record ? record : g_hash_table_lookup(self->old, &key);
}

static Record *keep(RgThrottle *self, guint64 key) {
  Record *record = g_hash_table_lookup(self->young, &key);
  if (record == NULL) {
    const Record *before = g_hash_table_lookup(self->old, &key);
    record = g_memdup2(before ? before : &(Record){.key = key}, sizeof *record);
    g_hash_table_add(self->young, record);
  }
  return record;
}

gboolean rg_throttle_begin_attempt(RgThrottle *self, RgThrottleKeys keys, gboolean is_verified, gint64 now_us,
                                   gint64 *hash_at_us) {
  RG_HOLD(&self->lock);
  age(self, now_us);
  Record *pair = find(self, keys.source_and_name);
  if (pair != NULL && pair->next_us - now_us > (gint64)(BURST_ATTEMPTS - 1) * ATTEMPT_INTERVAL_US)
    return FALSE;
  if (is_verified)
    return TRUE;
  pair = keep(self, keys.source_and_name);
  pair->n_wrong++;
  pair->next_us = MAX(now_us, pair->next_us) + ATTEMPT_INTERVAL_US;
  Record *source = keep(self, keys.source);
  source->n_wrong += pair->n_wrong <= COUNTED_PER_NAME;
  *hash_at_us = MAX(now_us, source->next_us);
  gboolean will_time_out = *hash_at_us >= now_us + RG_MAX_LOGIN_WAIT_US;
  if (source->n_wrong > FREE_ATTEMPTS_PER_SOURCE && !will_time_out)
    source->next_us = *hash_at_us + SOURCE_INTERVAL_US;
  return TRUE;
}

void rg_throttle_refund(RgThrottle *self, RgThrottleKeys keys) {
  RG_HOLD(&self->lock);
  Record *pair = find(self, keys.source_and_name), *source = find(self, keys.source);
  if (pair == NULL || pair->n_wrong == 0)
    return;
  if (source != NULL && source->n_wrong > 0 && pair->n_wrong <= COUNTED_PER_NAME)
    source->n_wrong--;
  pair->n_wrong--;
  pair->next_us -= ATTEMPT_INTERVAL_US;
}

gint64 rg_throttle_queue_refusal(RgThrottle *self, RgThrottleKeys keys, gint64 now_us) {
  RG_HOLD(&self->lock);
  Record *pair = find(self, keys.source_and_name);
  if (pair == NULL || pair->n_wrong < PROMPT_REFUSALS)
    return now_us;
  gint64 turn_us = MAX(now_us, pair->next_refusal_us);
  guint64 doublings = MIN(pair->n_wrong - PROMPT_REFUSALS, (guint64)MAX_DOUBLINGS);
  if (turn_us < now_us + RG_MAX_LOGIN_WAIT_US)
    pair->next_refusal_us = turn_us + ((gint64)FIRST_DELAY_US << doublings);
  return turn_us;
}

gboolean rg_throttle_begin_hashing(RgThrottle *self, RgThrottleKeys keys, gint64 now_us) {
  RG_HOLD(&self->lock);
  const Record *pair = find(self, keys.source_and_name), *source = find(self, keys.source);
  gboolean is_suspect = (pair != NULL && pair->n_wrong > COUNTED_PER_NAME) ||
                        (source != NULL && source->n_wrong > FREE_ATTEMPTS_PER_SOURCE);
  if (self->free_hashings == 0 && !is_suspect)
    self->suspects_wait_until_us = now_us + PRIORITY_WINDOW_US;
  if (self->free_hashings == 0 || (is_suspect && now_us < self->suspects_wait_until_us))
    return FALSE;
  self->free_hashings--;
  return TRUE;
}

void rg_throttle_end_hashing(RgThrottle *self) {
  RG_HOLD(&self->lock);
  self->free_hashings++;
}
