/* rg-row-bloom.h: a Bloom filter of all heads in a region, which spares a new row the read before its first write.
 * It lives only in memory, so only a region that was empty or built in this process has one.
 * Threads: any; but to see an earlier addition of a row, hold that row's lock for both calls. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct RgRowBloom RgRowBloom;

/* The filter grows while @budget_bytes, which all filters share, lasts. After that it says yes to every row. */
RgRowBloom *rg_row_bloom_new(gssize *budget_bytes);
void rg_row_bloom_free(RgRowBloom *self);

guint64 rg_row_hash(RgSlice row);

/* Adds the head, and returns whether it may have been there. */
gboolean rg_row_bloom_add(RgRowBloom *self, guint32 family, guint64 row_hash);

G_END_DECLS
