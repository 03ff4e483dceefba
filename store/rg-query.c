#include "store/rg-query.h"

#include "base/rg-error.h"

void rg_scan_set_bounds(RgScan *self, RgSlice start, RgSlice stop) {
  self->start = start;
  self->stop = stop;
  self->start_inclusive = TRUE;
  self->stop_inclusive = start.len > 0 && rg_slice_equal(start, stop);
}

void rg_scan_narrow_to_prefix(RgScan *self, RgSlice prefix, RgArena *arena) {
  RgSlice *low = self->reversed ? &self->stop : &self->start, *high = self->reversed ? &self->start : &self->stop;
  g_autoptr(GString) end = g_string_new(NULL);
  rg_slice_prefix_end(prefix, end);
  if (rg_slice_compare(*low, prefix) < 0) {
    *low = prefix;
    *(self->reversed ? &self->stop_inclusive : &self->start_inclusive) = TRUE;
  }
  if (end->len > 0 && (high->len == 0 || rg_slice_compare(*high, rg_slice_of_string(end)) >= 0)) {
    *high = rg_arena_copy(arena, rg_slice_of_string(end));
    *(self->reversed ? &self->start_inclusive : &self->stop_inclusive) = FALSE;
  }
}

gboolean rg_time_range_check(RgTimeRange time, GError **error) {
  if (time.min >= 0 && time.max >= time.min)
    return TRUE;
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s: the time range is [%" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ")",
                 time.min < 0 || time.max < 0 ? "Timestamp cannot be negative" : "maxStamp is smaller than minStamp",
                 time.min, time.max);
}

gboolean rg_query_check(const RgQuery *self, GError **error) {
  for (guint i = 0; i < self->n_family_times; i++) {
    if (!rg_time_range_check(self->family_times[i].time, error))
      return FALSE;
  }
  return rg_time_range_check(self->time, error);
}

gboolean rg_scan_check(const RgScan *self, GError **error) {
  return (self->start.len == 0 || rg_row_key_check(self->start, error)) &&
         (self->stop.len == 0 || rg_row_key_check(self->stop, error)) && rg_query_check(&self->query, error);
}

RgScan rg_scan_copy(const RgScan *self, RgArena *arena) {
  const RgQuery *query = &self->query;
  RgColumn *columns = rg_arena_new(arena, RgColumn, query->n_columns);
  for (guint i = 0; i < query->n_columns; i++)
    columns[i] =
        (RgColumn){rg_arena_copy(arena, query->columns[i].family), rg_arena_copy(arena, query->columns[i].qualifier)};
  RgFamilyTime *times = rg_arena_new(arena, RgFamilyTime, query->n_family_times);
  for (guint i = 0; i < query->n_family_times; i++)
    times[i] = (RgFamilyTime){rg_arena_copy(arena, query->family_times[i].family), query->family_times[i].time};

  RgScan copy = *self;
  copy.start = rg_arena_copy(arena, self->start);
  copy.stop = rg_arena_copy(arena, self->stop);
  copy.snapshot = rg_arena_copy(arena, self->snapshot);
  copy.query.columns = columns;
  copy.query.family_times = times;
  copy.query.options = NULL;
  return copy;
}
