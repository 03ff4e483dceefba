#include "clients/cli/transfer/rg-loader.h"

enum {
  BATCH_BYTES = 512 * 1024,
  MAX_BYTES_IN_FLIGHT = 12 * 1024 * 1024, /* backpressure: bounds memory when cells are large */
  MIN_BACKOFF_US = 10 * 1000,
  MAX_BACKOFF_US = 30 * G_USEC_PER_SEC,
};

typedef struct {
  RgBatch batch;
  gsize size;
  RgTotals totals;
} PendingBatch;

typedef struct {
  RgLoader *loader;
  pthread_t thread;
  RgCond work;
  PendingBatch filling; /* used only by the caller */
  PendingBatch sending; /* used only by the worker thread while @busy */
  gboolean busy;
} Worker;

struct RgLoader {
  RgStore *store;
  const char *table;
  RgProgress *progress;
  GString *last_key;
  Worker *workers;
  guint n_workers;

  RgLock lock; /* guards the fields below, and each worker's @busy */
  RgCond done;
  gsize bytes_in_flight;
  gboolean stopping;
  GError *failure;
};

/* Retries only on RG_ERROR_BUSY, which says that the whole batch can be repeated. */
static gboolean write_with_backoff(RgLoader *self, RgBatch *batch, GError **error) {
  batch->any_cell_size = TRUE;
  for (gulong backoff_us = MIN_BACKOFF_US;; backoff_us *= 2) {
    if (rg_store_write(self->store, rg_slice_of_text(self->table), batch, error))
      return TRUE;
    if (!g_error_matches(*error, RG_ERROR, RG_ERROR_BUSY) || backoff_us > MAX_BACKOFF_US)
      return FALSE;
    g_clear_error(error);
    g_usleep(backoff_us);
  }
}

static gboolean await_work(Worker *worker) {
  RG_HOLD(&worker->loader->lock);
  while (!worker->busy && !worker->loader->stopping)
    rg_cond_wait(&worker->work, &worker->loader->lock);
  return worker->busy;
}

static void *run_worker(void *data) {
  Worker *worker = data;
  RgLoader *self = worker->loader;
  while (await_work(worker)) {
    g_autoptr(GError) failure = NULL;
    if (write_with_backoff(self, &worker->sending.batch, &failure))
      rg_progress_add(self->progress, &worker->sending.totals);
    rg_batch_reset(&worker->sending.batch);

    RG_HOLD(&self->lock);
    if (self->failure == NULL)
      self->failure = g_steal_pointer(&failure);
    self->bytes_in_flight -= worker->sending.size;
    worker->busy = FALSE;
    rg_cond_broadcast(&self->done);
  }
  return NULL;
}

RgLoader *rg_loader_new(RgStore *store, const char *table, guint n_workers, RgProgress *progress) {
  RgLoader *self = g_new(RgLoader, 1);
  *self = (RgLoader){.store = store,
                     .table = table,
                     .progress = progress,
                     .last_key = g_string_new(NULL),
                     .workers = g_new0(Worker, n_workers)};
  for (Worker *worker = self->workers; worker < self->workers + n_workers; worker++) {
    worker->loader = self;
    if (pthread_create(&worker->thread, NULL, run_worker, worker) != 0)
      break;
    self->n_workers++;
  }
  if (self->n_workers == 0)
    g_set_error(&self->failure, RG_ERROR, RG_ERROR_IO, "cannot start a thread");
  return self;
}

/* The caller must hold the lock, if there are workers. */
static gboolean check_failure(const RgLoader *self, GError **error) {
  if (self->failure != NULL)
    g_propagate_prefixed_error(error, g_error_copy(self->failure), "writing to table %s: ", self->table);
  return self->failure == NULL;
}

static gboolean submit(RgLoader *self, Worker *worker, GError **error) {
  RG_HOLD(&self->lock);
  while (worker->busy ||
         (self->bytes_in_flight > 0 && self->bytes_in_flight + worker->filling.size > MAX_BYTES_IN_FLIGHT))
    rg_cond_wait(&self->done, &self->lock);
  if (!check_failure(self, error))
    return FALSE;
  PendingBatch emptied = {.batch = worker->sending.batch};
  worker->sending = worker->filling;
  worker->filling = emptied;
  self->bytes_in_flight += worker->sending.size;
  worker->busy = TRUE;
  rg_cond_broadcast(&worker->work);
  return TRUE;
}

static RgSlice put_bytes(guint8 **at, RgSlice bytes) {
  RgSlice copy = rg_slice(*at, bytes.len);
  if (bytes.len > 0)
    memcpy(*at, bytes.data, bytes.len);
  *at += bytes.len;
  return copy;
}

/* Thrift 2 can batch a mutation only if all its cells have the same type and TTL. */
static gboolean share_mutation(const RgCell *a, const RgCell *b) {
  return a->type == b->type && a->has_ttl == b->has_ttl && a->ttl_ms == b->ttl_ms;
}

static Worker *worker_for_key(RgLoader *self, RgSlice key) {
  return &self->workers[self->n_workers > 1 ? (rg_slice_fnv1a(key) >> 8) % self->n_workers : 0];
}

gboolean rg_loader_add(RgLoader *self, const RgRow *row, GError **error) {
  if (self->n_workers == 0)
    return check_failure(self, error);
  Worker *worker = worker_for_key(self, row->key);
  PendingBatch *pending = &worker->filling;
  for (guint i = 0; i < row->n_cells; i++) {
    RgCell cell = row->cells[i];
    if (pending->size >= 2 * (gsize)BATCH_BYTES && !submit(self, worker, error)) /* split a very wide row */
      return FALSE;
    if (i == 0 || pending->size == 0 || !share_mutation(&cell, &row->cells[i - 1])) {
      rg_batch_add_row(&pending->batch, rg_arena_copy(&pending->batch.arena, row->key));
      pending->size += row->key.len;
    }
    gsize size = cell.family.len + cell.qualifier.len + cell.value.len;
    guint8 *at = rg_arena_alloc(&pending->batch.arena, size);
    cell.family = put_bytes(&at, cell.family);
    cell.qualifier = put_bytes(&at, cell.qualifier);
    cell.value = put_bytes(&at, cell.value);
    rg_batch_add_cell(&pending->batch, &cell);
    pending->size += size + sizeof cell;
  }
  rg_totals_count(&pending->totals, row, self->last_key);
  return pending->size < BATCH_BYTES || submit(self, worker, error);
}

gboolean rg_loader_flush(RgLoader *self, GError **error) {
  for (Worker *worker = self->workers; worker < self->workers + self->n_workers; worker++) {
    if (worker->filling.size > 0 && !submit(self, worker, error))
      return FALSE;
  }
  RG_HOLD(&self->lock);
  while (self->bytes_in_flight > 0)
    rg_cond_wait(&self->done, &self->lock);
  return check_failure(self, error);
}

void rg_loader_free(RgLoader *self) {
  rg_lock(&self->lock);
  self->stopping = TRUE;
  rg_unlock(&self->lock);
  for (Worker *worker = self->workers; worker < self->workers + self->n_workers; worker++) {
    rg_cond_broadcast(&worker->work);
    pthread_join(worker->thread, NULL);
    rg_batch_clear(&worker->filling.batch);
    rg_batch_clear(&worker->sending.batch);
  }
  g_free(self->workers);
  g_string_free(self->last_key, TRUE);
  g_clear_error(&self->failure);
  g_free(self);
}
