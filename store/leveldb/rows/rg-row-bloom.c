#include "store/leveldb/rows/rg-row-bloom.h"

#include <stdatomic.h>

#include "base/rg-lock.h"

/* A head sets a few bits of one word, in the newest of a series of ever larger layers. */
enum { MAX_LAYERS = 8, FIRST_LAYER_WORDS = 256, GROWTH_SHIFT = 3, HEADS_PER_WORD = 3, BITS_PER_HEAD = 5 };
enum { HEADS_PER_RETRY = 4096 };

struct RgRowBloom {
  gssize *budget_bytes;
  RgLock growing;
  _Atomic guint n_layers;
  _Atomic gint64 room;          /* in the newest layer */
  _Atomic gboolean lacks_layer; /* the budget had no room for the first */
  _Atomic guint64 *layers[MAX_LAYERS];
};

static gsize words_in(guint layer) {
  return (gsize)FIRST_LAYER_WORDS << (layer * GROWTH_SHIFT);
}

static gssize bytes_in(guint layer) {
  return (gssize)(words_in(layer) * sizeof(guint64));
}

RgRowBloom *rg_row_bloom_new(gssize *budget_bytes) {
  RgRowBloom *self = g_new0(RgRowBloom, 1);
  self->budget_bytes = budget_bytes;
  return self;
}

void rg_row_bloom_free(RgRowBloom *self) {
  for (guint i = 0; i < self->n_layers; i++) {
    g_atomic_pointer_add(self->budget_bytes, bytes_in(i));
    g_free(self->layers[i]);
  }
  g_free(self);
}

static guint64 fold(guint64 a, guint64 b) {
  guint64 mixed = (a ^ b) * 0x9E3779B97F4A7C15U;
  return mixed ^ mixed >> 32;
}

guint64 rg_row_hash(RgSlice row) {
  guint64 hash = row.len, word = 0;
  gsize done = 0;
  for (; done + sizeof word <= row.len; done += sizeof word) {
    memcpy(&word, row.data + done, sizeof word);
    hash = fold(hash, word);
  }
  for (word = 0; done < row.len; done++)
    word = word << 8 | row.data[done];
  return fold(fold(hash, word), 0);
}

static void grow(RgRowBloom *self) {
  RG_HOLD(&self->growing);
  guint layer = self->n_layers;
  if (self->room > 0 || self->lacks_layer)
    return;
  gssize bytes = layer < MAX_LAYERS ? bytes_in(layer) : G_MAXSSIZE / 2;
  if (g_atomic_pointer_add(self->budget_bytes, -bytes) < bytes) {
    g_atomic_pointer_add(self->budget_bytes, bytes);
    self->lacks_layer = layer == 0;
    self->room = HEADS_PER_RETRY; /* an overfull layer matches too often, but still spares most reads */
    return;
  }
  self->layers[layer] = g_malloc0(bytes);
  self->n_layers = layer + 1;
  self->room = (gint64)words_in(layer) * HEADS_PER_WORD;
}

gboolean rg_row_bloom_add(RgRowBloom *self, guint32 family, guint64 row_hash) {
  if (self->room <= 0 && !self->lacks_layer)
    grow(self);
  if (self->n_layers == 0)
    return TRUE;

  guint64 hash = fold(row_hash, family), picks = fold(hash, 1), bits = 0;
  for (int i = 0; i < BITS_PER_HEAD; i++, picks >>= 6)
    bits |= (guint64)1 << (picks & 63);
  guint newest = self->n_layers - 1;
  for (guint i = 0; i <= newest; i++) {
    if ((self->layers[i][hash & (words_in(i) - 1)] & bits) == bits)
      return TRUE;
  }
  self->layers[newest][hash & (words_in(newest) - 1)] |= bits;
  self->room--;
  return FALSE;
}
