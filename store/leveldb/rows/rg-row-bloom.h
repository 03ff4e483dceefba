/* rg-row-bloom.h: a Bloom filter of all heads in a region, which lets the first write of a row skip reading its head.
 * It is not persisted, so only a region that this process created has one.
 * Threads: any. To be sure of seeing an earlier addition of a row, hold that row's lock for both calls. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct RgRowBloom RgRowBloom;

/* The filter grows by drawing on @budget_bytes, which all filters share. Once that runs out, ever more rows match. */
RgRowBloom *rg_row_bloom_new(gssize *budget_bytes);
void rg_row_bloom_free(RgRowBloom *self);

guint64 rg_row_hash(RgSlice row);

/* Adds the head, and returns whether it may have been present already. */
gboolean rg_row_bloom_add(RgRowBloom *self, guint32 family, guint64 row_hash);

G_END_DECLS
