#include "store/leveldb/region/rg-filter-prefetcher.h"

#include "base/rg-clock.h"
#include "base/rg-cores.h"
#include "base/rg-varint.h"
#include "store/filter/rg-filter.h"
#include "store/leveldb/rows/rg-row-cursor.h"
#include "store/leveldb/rows/rg-row-reader.h"

/* The prefetcher stops at a larger row, or at any error, and the scan continues from there by itself. */
enum { MAX_LIST_BYTES = 128 * 1024, MAX_ROW_BYTES = 1024 * 1024 };

struct RgFilterPrefetcher {
  RgRegion *region;
  const RgReadPlan *plan;
  gboolean reversed;
  guint64 rows_written; /* by the time of the snapshot */
  RgReadView view;
  gint64 now;

  GString *passed; /* row keys, each after its length */
  gsize passed_taken;
  GString *rest;
  gboolean at_end;
  gboolean done;

  pthread_t thread;
  gboolean running;
  _Atomic gboolean stopping;
};

static _Atomic guint n_running;

gboolean rg_filter_prefetcher_suits(const RgFilter *filter) {
  return !rg_filter_is_stateful(filter) && !rg_filter_selects_row_ranges(filter);
}

RgFilterPrefetcher *rg_filter_prefetcher_new(RgRegion *region, const RgReadPlan *plan, gboolean reversed) {
  g_autoptr(RgDb) db = rg_lazy_db_peek(&region->lazy_db);
  if (db == NULL)
    return NULL;
  RgFilterPrefetcher *self = g_new0(RgFilterPrefetcher, 1);
  self->region = rg_region_ref(region);
  self->plan = plan;
  self->reversed = reversed;
  self->rows_written = region->rows_written;
  self->view = rg_read_view_open(db);
  self->now = rg_clock_now_ms();
  self->passed = g_string_new(NULL);
  self->rest = g_string_new(NULL);
  return self;
}

void rg_filter_prefetcher_free(RgFilterPrefetcher *self) {
  rg_filter_prefetcher_stop(self);
  rg_read_view_close(&self->view);
  rg_region_unref(self->region);
  g_string_free(self->passed, TRUE);
  g_string_free(self->rest, TRUE);
  g_free(self);
}

gsize rg_filter_prefetcher_held_bytes(const RgFilterPrefetcher *self) {
  return self ? sizeof *self + self->passed->allocated_len + self->rest->allocated_len : 0;
}

static gboolean filter_row(RgFilterPrefetcher *self, RgRowReader *reader, const RgRowCursor *cursor) {
  if (!rg_filter_run_begin_row(reader->filter, cursor->row))
    return rg_row_reader_check_filter(reader, NULL);
  RgRowOffset offset = {0};
  rg_row_reader_reset(reader);
  if (!rg_row_reader_read(reader, cursor->row, cursor->heads, &offset, G_MAXUINT, NULL) ||
      !rg_row_reader_end_row(reader, NULL))
    return FALSE;
  if (reader->n_cells > 0)
    rg_varint_append_bytes(self->passed, cursor->row);
  return TRUE;
}

static void *run(void *data) {
  RgFilterPrefetcher *self = data;
  rg_unpin_thread();
  g_autoptr(RgFilterRun) filter = rg_filter_run_new(self->plan->query->filter, self->reversed, TRUE);
  g_auto(RgRowReader) reader = {self->plan, filter, self->now, MAX_ROW_BYTES, .stream.view = &self->view};
  g_autoptr(RgRowCursor) cursor = rg_row_cursor_new(&self->view, self->plan, self->reversed);
  gsize listed = self->passed->len;
  guint64 rows_seen = 0;
  gboolean moved = rg_row_cursor_seek(cursor, rg_slice_of_string(self->rest), TRUE, NULL);
  while (moved && rg_slice_is_set(cursor->row) && !atomic_load_explicit(&self->stopping, memory_order_relaxed)) {
    self->done = self->passed->len > MAX_LIST_BYTES || !filter_row(self, &reader, cursor);
    if (self->done)
      break;
    moved = rg_row_cursor_next(cursor, NULL);
    rows_seen++;
  }
  if (moved)
    rg_string_assign(self->rest, cursor->row);
  else
    g_string_truncate(self->passed, listed);
  self->at_end = moved && !rg_slice_is_set(cursor->row);
  self->done |= self->at_end || !moved;
  self->region->rows_read += rows_seen;
  return NULL;
}

void rg_filter_prefetcher_start(RgFilterPrefetcher *self) {
  if (self->running || self->done)
    return;
  self->stopping = FALSE;
  self->running = ++n_running < rg_count_cores() && pthread_create(&self->thread, NULL, run, self) == 0;
  if (!self->running)
    n_running--;
}

void rg_filter_prefetcher_stop(RgFilterPrefetcher *self) {
  if (!self->running)
    return;
  self->stopping = TRUE;
  pthread_join(self->thread, NULL);
  self->running = FALSE;
  n_running--;
}

/* As in HBase, a scan must see what was written to a region before it got there. */
gboolean rg_filter_prefetcher_hand_over(RgFilterPrefetcher *self, const RgRegion *region, RgReadView *view,
                                        gint64 *now) {
  rg_filter_prefetcher_stop(self);
  if (region != self->region || region->rows_written != self->rows_written)
    return FALSE;
  *view = self->view;
  *now = self->now;
  self->view = (RgReadView){0};
  return TRUE;
}

RgPrefetched rg_filter_prefetcher_next(RgFilterPrefetcher *self, RgSlice *row) {
  RgSlice left = rg_slice(self->passed->str + self->passed_taken, self->passed->len - self->passed_taken);
  if (rg_varint_take_bytes(&left, row)) {
    self->passed_taken = self->passed->len - left.len;
    return RG_PREFETCHED_ROW;
  }
  *row = rg_slice_of_string(self->rest);
  return self->at_end ? RG_PREFETCHED_END : RG_PREFETCHED_REST;
}
