/* rg-hot-keys.h: the keys of a region that have been overwritten very often.
 * LevelDB steps backwards over every old copy of a key before it shows the newest, so a reversed scan must know of such
 * a key before it gets there. A zeroed RgHotKeys is empty. Threads: any. */
#pragma once

#include "base/rg-lock.h"
#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct {
  RgLock lock;
  GPtrArray *keys; /* of GBytes, sorted */
} RgHotKeys;

/* Holds a few hundred keys at most; beyond that, each new key evicts another. */
void rg_hot_keys_add(RgHotKeys *self, RgSlice key);

/* Returns: (transfer full) (nullable): the last hot key before @key. */
GBytes *rg_hot_keys_find_before(RgHotKeys *self, RgSlice key);

void rg_hot_keys_clear(RgHotKeys *self);

G_END_DECLS
