#include "server/hbase-rpc/call/rg-nonces.h"

#include "base/rg-clock.h"
#include "base/rg-error.h"
#include "base/rg-lock.h"
#include "store/hbase-wire/rg-cell-block.h"

enum { LIFE_MS = 30 * 60 * 1000, ENTRY_BYTES = 80 /* with its share of the hash table */ };

typedef struct Entry Entry;
struct Entry {
  RgNonce nonce;
  guint hash;
  enum { RUNNING, TOOK_EFFECT, OUTCOME_UNKNOWN } state;
  gint64 ended_ms;
  RgRow *result;
  Entry *newer;
};

struct RgNonces {
  guint64 seed; /* so that a client cannot pick nonces that collide */
  gsize max_entries;
  gsize max_result_bytes;

  RgLock lock;
  GHashTable *entries;
  /* The ended entries, in order. None before @oldest_with_result has a result. */
  Entry *oldest, *oldest_with_result, *newest;
  gsize result_bytes;
};

static guint hash_entry(gconstpointer entry) {
  return ((const Entry *)entry)->hash;
}

static gboolean same_nonce(gconstpointer a, gconstpointer b) {
  RgNonce first = ((const Entry *)a)->nonce, second = ((const Entry *)b)->nonce;
  return first.group == second.group && first.number == second.number && first.sender == second.sender;
}

static void entry_free(gpointer entry) {
  g_free(((Entry *)entry)->result);
  g_free(entry);
}

static guint64 mix(guint64 bits) {
  bits *= 0x9E3779B97F4A7C15;
  return bits ^ bits >> 32;
}

static Entry key_of(const RgNonces *self, RgNonce nonce) {
  return (Entry){
      nonce, .hash = (guint)mix(mix(mix(nonce.group ^ self->seed) ^ nonce.number) ^ GPOINTER_TO_SIZE(nonce.sender))};
}

static gsize size_of(const RgRow *result) {
  return result ? sizeof *result + result->n_cells * sizeof(RgCell) + rg_cell_block_size(result) : 0;
}

static void drop_oldest_result(RgNonces *self) {
  Entry *entry = self->oldest_with_result;
  self->result_bytes -= size_of(entry->result);
  g_clear_pointer(&entry->result, g_free);
  self->oldest_with_result = entry->newer;
}

static void drop_oldest(RgNonces *self) {
  Entry *entry = self->oldest;
  if (entry == self->oldest_with_result)
    drop_oldest_result(self);
  self->oldest = entry->newer;
  g_hash_table_remove(self->entries, entry);
}

static void remember(RgNonces *self, Entry *entry) {
  entry->ended_ms = rg_clock_now_ms();
  *(self->oldest ? &self->newest->newer : &self->oldest) = entry;
  self->newest = entry;
  if (self->oldest_with_result == NULL)
    self->oldest_with_result = entry;
  self->result_bytes += size_of(entry->result);
  while (self->result_bytes > self->max_result_bytes)
    drop_oldest_result(self);
  while (self->oldest != NULL && g_hash_table_size(self->entries) > self->max_entries)
    drop_oldest(self);
}

RgNonces *rg_nonces_new(gsize max_bytes) {
  RgNonces *self = g_new0(RgNonces, 1);
  self->seed = (guint64)g_random_int() << 32 | g_random_int();
  self->max_result_bytes = max_bytes / 4;
  self->max_entries = (max_bytes - self->max_result_bytes) / ENTRY_BYTES;
  self->entries = g_hash_table_new_full(hash_entry, same_nonce, entry_free, NULL);
  return self;
}

void rg_nonces_free(RgNonces *self) {
  g_hash_table_unref(self->entries);
  g_free(self);
}

gboolean rg_nonces_begin(RgNonces *self, RgNonce nonce, gboolean *is_repeat, RgRow **result, GError **error) {
  *is_repeat = FALSE;
  if (nonce.number == 0)
    return TRUE;
  Entry key = key_of(self, nonce);
  RG_HOLD(&self->lock);
  const Entry *entry = g_hash_table_lookup(self->entries, &key);
  if (entry == NULL)
    return g_hash_table_add(self->entries, g_memdup2(&key, sizeof key));
  if (entry->state == OUTCOME_UNKNOWN)
    return rg_fail(error, RG_ERROR_OUTCOME_UNKNOWN, "An earlier try of this call may or may not have taken effect");
  if (entry->state == RUNNING)
    return rg_fail(error, RG_ERROR_BUSY, "An earlier try of this call is still running");
  *is_repeat = TRUE;
  if (result != NULL)
    *result = entry->result ? rg_row_copy(entry->result) : NULL;
  return TRUE;
}

void rg_nonces_end(RgNonces *self, RgNonce nonce, gboolean took_effect, const RgRow *result) {
  if (nonce.number == 0)
    return;
  Entry key = key_of(self, nonce);
  gboolean keeps_result = took_effect && result != NULL && size_of(result) <= self->max_result_bytes / 2;
  RgRow *copy = keeps_result ? rg_row_copy(result) : NULL;
  RG_HOLD(&self->lock);
  if (!took_effect) {
    g_hash_table_remove(self->entries, &key);
    return;
  }
  Entry *entry = g_hash_table_lookup(self->entries, &key);
  entry->state = TOOK_EFFECT;
  entry->result = copy;
  remember(self, entry);
}

void rg_nonces_end_unknown(RgNonces *self, RgNonce nonce) {
  if (nonce.number == 0)
    return;
  Entry key = key_of(self, nonce);
  RG_HOLD(&self->lock);
  Entry *entry = g_hash_table_lookup(self->entries, &key);
  entry->state = OUTCOME_UNKNOWN;
  remember(self, entry);
}

void rg_nonces_expire(RgNonces *self) {
  gint64 now_ms = rg_clock_now_ms();
  RG_HOLD(&self->lock);
  while (self->oldest != NULL && self->oldest->ended_ms + LIFE_MS <= now_ms)
    drop_oldest(self);
}
