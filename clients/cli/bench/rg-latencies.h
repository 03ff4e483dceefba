/* rg-latencies.h: a histogram of latencies with logarithmic buckets. Its size is fixed, and percentiles are within 2%.
 * Threads: one at a time. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

enum { RG_LATENCIES_PRECISION_BITS = 6, RG_LATENCIES_BUCKETS = 64 << RG_LATENCIES_PRECISION_BITS };

/* Zeroed, it is empty. */
typedef struct {
  guint64 count;
  guint64 max_ns;
  guint64 buckets[RG_LATENCIES_BUCKETS];
} RgLatencies;

void rg_latencies_add(RgLatencies *self, guint64 ns);
void rg_latencies_merge(RgLatencies *self, const RgLatencies *other);

/* The latency at or below which @percent of the samples lie; 0 if there are none. For 100 it is exact. */
guint64 rg_latencies_percentile_ns(const RgLatencies *self, double percent);

G_END_DECLS
