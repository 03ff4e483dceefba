#include "clients/cli/bench/rg-latencies.h"

/* A bucket's number is a tiny floating-point number: how many low bits are dropped, then the bits that are kept. */
enum { BITS = RG_LATENCIES_PRECISION_BITS };

static guint bucket_of(guint64 ns) {
  guint dropped = g_bit_storage(ns >> BITS) - 1;
  return (dropped << BITS) + (guint)(ns >> dropped);
}

static guint64 highest_in(guint bucket) {
  guint dropped = MAX(bucket >> BITS, 1) - 1;
  return ((guint64)(bucket - (dropped << BITS) + 1) << dropped) - 1;
}

void rg_latencies_add(RgLatencies *self, guint64 ns) {
  self->buckets[bucket_of(ns)]++;
  self->count++;
  self->max_ns = MAX(self->max_ns, ns);
}

void rg_latencies_merge(RgLatencies *self, const RgLatencies *other) {
  for (guint bucket = 0; bucket < RG_LATENCIES_BUCKETS; bucket++)
    self->buckets[bucket] += other->buckets[bucket];
  self->count += other->count;
  self->max_ns = MAX(self->max_ns, other->max_ns);
}

guint64 rg_latencies_percentile_ns(const RgLatencies *self, double percent) {
  guint64 seen = 0;
  for (guint bucket = 0; bucket < RG_LATENCIES_BUCKETS; bucket++) {
    seen += self->buckets[bucket];
    if ((double)seen * 100 >= (double)self->count * percent)
      return MIN(highest_in(bucket), self->max_ns);
  }
  return self->max_ns;
}
