/* rg-latencies.h: percentiles of any number of durations, in fixed memory and to within 2%.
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

/* A duration that @percent of all did not pass; 0 if there are none. For 100 it is exact. */
guint64 rg_latencies_percentile_ns(const RgLatencies *self, double percent);

G_END_DECLS
