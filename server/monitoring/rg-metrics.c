#include "server/monitoring/rg-metrics.h"

#include <stdatomic.h>
#include <string.h>

enum { SLOT_BITS = 9, N_SLOTS = 1 << SLOT_BITS }; /* more than all front ends have methods */

const gint64 rg_latency_bounds_ns[RG_LATENCY_BOUNDS] = {
    5000,     10000,    25000,    50000,     100000,    250000,    500000,     1000000,    2500000,    5000000,
    10000000, 25000000, 50000000, 100000000, 250000000, 500000000, 1000000000, 2500000000, 5000000000, 10000000000,
};

typedef struct {
  const char *front_end;
  const char *method;
  _Atomic guint64 errors;
  _Atomic guint64 total_ns;
  _Atomic guint64 buckets[RG_LATENCY_BOUNDS + 1];
} Counters;

/* A hash table keyed by the addresses of the names. */
struct RgThreadCounters {
  Counters *_Atomic slots[N_SLOTS];
};

static void free_thread_counters(gpointer data) {
  RgThreadCounters *thread = data;
  for (guint i = 0; i < N_SLOTS; i++)
    g_free(thread->slots[i]);
  g_free(thread);
}

void rg_metrics_clear(RgMetrics *self) {
  g_clear_slist(&self->threads, free_thread_counters);
}

RgThreadCounters *rg_metrics_add_thread(RgMetrics *self) {
  RgThreadCounters *thread = g_new0(RgThreadCounters, 1);
  RG_HOLD(&self->lock);
  self->threads = g_slist_prepend(self->threads, thread);
  return thread;
}

static Counters *find_counters(RgThreadCounters *self, const char *front_end, const char *method) {
  guint64 hash = ((guint64)(guintptr)method * G_GUINT64_CONSTANT(0x9E3779B97F4A7C15)) >> (64 - SLOT_BITS);
  for (guint step = 0; step < N_SLOTS; step++) {
    Counters *_Atomic *slot = &self->slots[(hash + step) % N_SLOTS];
    Counters *counters = atomic_load_explicit(slot, memory_order_relaxed);
    if (counters == NULL) {
      counters = g_new0(Counters, 1);
      counters->front_end = front_end;
      counters->method = method;
      atomic_store_explicit(slot, counters, memory_order_release);
    }
    if (counters->method == method && counters->front_end == front_end)
      return counters;
  }
  g_error("Method names must be static strings");
}

/* With a single writer, a counter needs no locked instruction. */
static void add(_Atomic guint64 *counter, guint64 amount) {
  atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount, memory_order_relaxed);
}

void rg_metrics_record_call(RgThreadCounters *self, const char *front_end, const char *method, gint64 duration_ns,
                            gboolean failed) {
  Counters *counters = find_counters(self, front_end, method);
  guint bucket = 0;
  while (bucket < RG_LATENCY_BOUNDS && duration_ns > rg_latency_bounds_ns[bucket])
    bucket++;
  add(&counters->buckets[bucket], 1);
  add(&counters->total_ns, (guint64)duration_ns);
  if (failed)
    add(&counters->errors, 1);
}

static int compare_names(gconstpointer left, gconstpointer right) {
  const RgMethodCounts *a = left;
  const RgMethodCounts *b = right;
  int order = strcmp(a->front_end, b->front_end);
  return order != 0 ? order : strcmp(a->method, b->method);
}

static RgMethodCounts *find_sum(GArray *sums, const Counters *counters) {
  RgMethodCounts wanted = {.front_end = counters->front_end, .method = counters->method};
  guint index = 0;
  while (index < sums->len && compare_names(&g_array_index(sums, RgMethodCounts, index), &wanted) != 0)
    index++;
  if (index == sums->len)
    g_array_append_val(sums, wanted);
  return &g_array_index(sums, RgMethodCounts, index);
}

static void add_to_sum(RgMethodCounts *sum, Counters *counters) {
  sum->errors += counters->errors;
  sum->total_ns += counters->total_ns;
  for (guint i = 0; i <= RG_LATENCY_BOUNDS; i++) {
    guint64 calls = counters->buckets[i];
    sum->buckets[i] += calls;
    sum->calls += calls;
  }
}

GArray *rg_metrics_read(RgMetrics *self) {
  GArray *sums = g_array_new(FALSE, FALSE, sizeof(RgMethodCounts));
  RG_HOLD(&self->lock);
  for (GSList *link = self->threads; link != NULL; link = link->next) {
    RgThreadCounters *thread = link->data;
    for (guint i = 0; i < N_SLOTS; i++) {
      Counters *counters = thread->slots[i];
      if (counters != NULL)
        add_to_sum(find_sum(sums, counters), counters);
    }
  }
  g_array_sort(sums, compare_names);
  return sums;
}
