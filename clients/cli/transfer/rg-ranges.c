#include "clients/cli/transfer/rg-ranges.h"

typedef struct {
  const GPtrArray *splits;
  const RgScan *scan;
  RgRangeJob job;
  const void *data;
  RgProgress *progress;

  RgLock lock;
  guint n_started, n_done;
  GError *failure;
} Ranges;

static gboolean take_range(Ranges *self, RgScan *scan) {
  RG_HOLD(&self->lock);
  if (self->failure != NULL || self->n_started > self->splits->len)
    return FALSE;
  guint index = self->n_started++;
  *scan = *self->scan;
  scan->start = rg_slice_of_bytes(index > 0 ? self->splits->pdata[index - 1] : NULL);
  scan->stop = rg_slice_of_bytes(index < self->splits->len ? self->splits->pdata[index] : NULL);
  return TRUE;
}

static void *work(void *ranges) {
  Ranges *self = ranges;
  for (RgScan scan; take_range(self, &scan);) {
    g_autoptr(GError) failure = NULL;
    self->job(&scan, self->data, &failure);
    RG_HOLD(&self->lock);
    if (self->failure == NULL)
      self->failure = g_steal_pointer(&failure);
    rg_progress_set_fraction(self->progress, (double)++self->n_done / (self->splits->len + 1));
  }
  return NULL;
}

gboolean rg_for_each_range(const GPtrArray *splits, const RgScan *scan, guint n_threads, RgRangeJob job,
                           const void *data, RgProgress *progress, GError **error) {
  Ranges self = {.splits = splits, .scan = scan, .job = job, .data = data, .progress = progress};
  g_autofree pthread_t *threads = g_new(pthread_t, n_threads);
  guint n_others = 0;
  while (n_others < MIN(n_threads - 1, splits->len) && pthread_create(&threads[n_others], NULL, work, &self) == 0)
    n_others++;
  work(&self);
  for (guint i = 0; i < n_others; i++)
    pthread_join(threads[i], NULL);
  if (self.failure == NULL)
    return TRUE;
  g_propagate_error(error, self.failure);
  return FALSE;
}
