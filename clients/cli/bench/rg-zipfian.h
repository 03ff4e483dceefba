/* rg-zipfian.h: YCSB's skewed choice. Rank k, from 0, is chosen in proportion to 1 / (k + 1)^0.99.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  guint32 count;
  double zeta; /* the sum of all ranks' weights */
  double eta;
} RgZipfian;

/* @count must not be 0. */
RgZipfian rg_zipfian(guint32 count);

/* Turns a uniform @chance in [0, 1) into a rank below the count. */
guint32 rg_zipfian_rank(const RgZipfian *self, double chance);

G_END_DECLS
