#include "clients/cli/transfer/rg-loader.h"

enum {
  BATCH_BYTES = 512 * 1024,
  MAX_BYTES_UNDER_WAY = 12 * 1024 * 1024, /* so that large cells do not fill every lane at once */
  FIRST_PAUSE_US = 10 * 1000,
  LONGEST_PAUSE_US = 30 * G_USEC_PER_SEC,
};

typedef struct {
  RgBatch batch;
  gsize size;
  RgTotals totals;
} Load;

typedef struct {
  RgLoader *loader;
  pthread_t thread;
  RgCond work;
  Load filling; /* the caller's */
  Load sending; /* the thread's while @busy */
  gboolean busy;
} Lane;

struct RgLoader {
  RgStore *store;
  const char *table;
  RgProgress *progress;
  GString *last_key;
  Lane *lanes;
  guint n_lanes;

  RgLock lock; /* for the rest, and each lane's @busy */
  RgCond done;
  gsize bytes_under_way;
  gboolean stopping;
  GError *failure;
};

/* Only a write that the store has refused as too busy is tried again: no other is known not to have happened. */
static gboolean write_patiently(RgLoader *self, RgBatch *batch, GError **error) {
  for (gulong pause_us = FIRST_PAUSE_US;; pause_us *= 2) {
    if (rg_store_write(self->store, rg_slice_of_text(self->table), batch, error))
      return TRUE;
    if (!g_error_matches(*error, RG_ERROR, RG_ERROR_BUSY) || pause_us > LONGEST_PAUSE_US)
      return FALSE;
    g_clear_error(error);
    g_usleep(pause_us);
  }
}

static gboolean await_work(Lane *lane) {
  RG_HOLD(&lane->loader->lock);
  while (!lane->busy && !lane->loader->stopping)
    rg_cond_wait(&lane->work, &lane->loader->lock);
  return lane->busy;
}

static void *run_lane(void *data) {
  Lane *lane = data;
  RgLoader *self = lane->loader;
  while (await_work(lane)) {
    g_autoptr(GError) failure = NULL;
    if (write_patiently(self, &lane->sending.batch, &failure))
      rg_progress_add(self->progress, &lane->sending.totals);
    rg_batch_reset(&lane->sending.batch);

    RG_HOLD(&self->lock);
    if (self->failure == NULL)
      self->failure = g_steal_pointer(&failure);
    self->bytes_under_way -= lane->sending.size;
    lane->busy = FALSE;
    rg_cond_broadcast(&self->done);
  }
  return NULL;
}

RgLoader *rg_loader_new(RgStore *store, const char *table, guint n_lanes, RgProgress *progress) {
  RgLoader *self = g_new(RgLoader, 1);
  *self = (RgLoader){.store = store,
                     .table = table,
                     .progress = progress,
                     .last_key = g_string_new(NULL),
                     .lanes = g_new0(Lane, n_lanes),
                     .n_lanes = n_lanes};
  for (Lane *lane = self->lanes; lane < self->lanes + n_lanes; lane++) {
    lane->loader = self;
    if (pthread_create(&lane->thread, NULL, run_lane, lane) != 0)
      g_error("Cannot start a thread");
  }
  return self;
}

/* Call it with the lock. */
static gboolean check_failure(const RgLoader *self, GError **error) {
  if (self->failure != NULL)
    g_propagate_prefixed_error(error, g_error_copy(self->failure), "writing to table %s: ", self->table);
  return self->failure == NULL;
}

static gboolean hand_over(RgLoader *self, Lane *lane, GError **error) {
  RG_HOLD(&self->lock);
  while (lane->busy || (self->bytes_under_way > 0 && self->bytes_under_way + lane->filling.size > MAX_BYTES_UNDER_WAY))
    rg_cond_wait(&self->done, &self->lock);
  if (!check_failure(self, error))
    return FALSE;
  Load emptied = {.batch = lane->sending.batch};
  lane->sending = lane->filling;
  lane->filling = emptied;
  self->bytes_under_way += lane->sending.size;
  lane->busy = TRUE;
  rg_cond_broadcast(&lane->work);
  return TRUE;
}

static RgSlice put_bytes(guint8 **at, RgSlice bytes) {
  RgSlice copy = rg_slice(*at, bytes.len);
  if (bytes.len > 0)
    memcpy(*at, bytes.data, bytes.len);
  *at += bytes.len;
  return copy;
}

/* Thrift 2 batches only mutations whose cells have one type and one TTL. */
static gboolean share_mutation(const RgCell *a, const RgCell *b) {
  return a->type == b->type && a->has_ttl == b->has_ttl && a->ttl_ms == b->ttl_ms;
}

static Lane *lane_of(RgLoader *self, RgSlice key) {
  guint hash = 0;
  for (gsize i = 0; self->n_lanes > 1 && i < key.len; i++)
    hash = (hash ^ key.data[i]) * 16777619;
  return &self->lanes[(hash >> 8) % self->n_lanes];
}

gboolean rg_loader_add(RgLoader *self, const RgRow *row, GError **error) {
  Lane *lane = lane_of(self, row->key);
  Load *load = &lane->filling;
  for (guint i = 0; i < row->n_cells; i++) {
    RgCell cell = row->cells[i];
    if (load->size >= 2 * (gsize)BATCH_BYTES && !hand_over(self, lane, error)) /* a very wide row goes in pieces */
      return FALSE;
    if (i == 0 || load->size == 0 || !share_mutation(&cell, &row->cells[i - 1])) {
      rg_batch_add_row(&load->batch, rg_arena_copy(&load->batch.arena, row->key));
      load->size += row->key.len;
    }
    gsize size = cell.family.len + cell.qualifier.len + cell.value.len;
    guint8 *at = rg_arena_alloc(&load->batch.arena, size);
    cell.family = put_bytes(&at, cell.family);
    cell.qualifier = put_bytes(&at, cell.qualifier);
    cell.value = put_bytes(&at, cell.value);
    rg_batch_add_cell(&load->batch, &cell);
    load->size += size + sizeof cell;
  }
  rg_totals_count(&load->totals, row, self->last_key);
  return load->size < BATCH_BYTES || hand_over(self, lane, error);
}

gboolean rg_loader_flush(RgLoader *self, GError **error) {
  for (Lane *lane = self->lanes; lane < self->lanes + self->n_lanes; lane++) {
    if (lane->filling.size > 0 && !hand_over(self, lane, error))
      return FALSE;
  }
  RG_HOLD(&self->lock);
  while (self->bytes_under_way > 0)
    rg_cond_wait(&self->done, &self->lock);
  return check_failure(self, error);
}

void rg_loader_free(RgLoader *self) {
  rg_lock(&self->lock);
  self->stopping = TRUE;
  rg_unlock(&self->lock);
  for (Lane *lane = self->lanes; lane < self->lanes + self->n_lanes; lane++) {
    rg_cond_broadcast(&lane->work);
    pthread_join(lane->thread, NULL);
    rg_batch_clear(&lane->filling.batch);
    rg_batch_clear(&lane->sending.batch);
  }
  g_free(self->lanes);
  g_string_free(self->last_key, TRUE);
  g_clear_error(&self->failure);
  g_free(self);
}
