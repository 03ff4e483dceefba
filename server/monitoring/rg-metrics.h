/* rg-metrics.h: call counts and latency histograms for each method.
 * Threads: any may read the metrics. Each thread writes to its own counters, so recording shares no cache line. */
#pragma once

#include "base/rg-lock.h"

G_BEGIN_DECLS

enum { RG_LATENCY_BOUNDS = 20 };

/* The inclusive upper bound of each latency bucket. One more bucket holds the rest. */
extern const gint64 rg_latency_bounds_ns[RG_LATENCY_BOUNDS];

typedef struct {
  const char *front_end; /* static */
  const char *method;    /* static */
  guint64 calls;
  guint64 errors;
  guint64 total_ns;
  guint64 buckets[RG_LATENCY_BOUNDS + 1]; /* not cumulative */
} RgMethodCounts;

typedef struct RgThreadCounters RgThreadCounters;

/* It starts zeroed. */
typedef struct {
  RgLock lock;
  GSList *threads; /* of RgThreadCounters */
} RgMetrics;

void rg_metrics_clear(RgMetrics *self);

/* Returns: (transfer none): new counters for one thread, which last as long as the metrics. */
RgThreadCounters *rg_metrics_add_thread(RgMetrics *self);

/* @front_end and @method must be static strings. */
void rg_metrics_record_call(RgThreadCounters *self, const char *front_end, const char *method, gint64 duration_ns,
                            gboolean failed);

/* Returns: (transfer full): an RgMethodCounts for each method that has been called, sorted by name. */
GArray *rg_metrics_read(RgMetrics *self);

G_END_DECLS
