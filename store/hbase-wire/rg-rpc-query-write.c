#include "store/hbase-wire/rg-rpc-query.h"

static Rpc__TimeRange *write_time(RgArena *arena, RgTimeRange time) {
  Rpc__TimeRange *self = rg_rpc_new(arena, &rpc__time_range__descriptor);
  RG_RPC_SET(self, min, time.min);
  RG_RPC_SET(self, max, time.max);
  return self;
}

static Rpc__TimeRange *write_time_unless_all(RgArena *arena, RgTimeRange time) {
  return time.min == 0 && time.max == G_MAXINT64 ? NULL : write_time(arena, time);
}

/* The server applies the entries in order, as its client does the calls that name them. */
static Rpc__Columns **write_columns(RgArena *arena, const RgQuery *query, size_t *n_entries) {
  if (query->n_columns == 0)
    return NULL;
  Rpc__Columns **entries = rg_arena_new(arena, Rpc__Columns *, query->n_columns), *entry = NULL;
  ProtobufCBinaryData *qualifiers = rg_arena_new(arena, ProtobufCBinaryData, query->n_columns);
  for (guint i = 0; i < query->n_columns; i++) {
    RgColumn column = query->columns[i];
    if (entry == NULL || entry->n_qualifiers == 0 || !rg_slice_is_set(column.qualifier) ||
        !rg_slice_equal(column.family, rg_slice_of_field(entry->family))) {
      entry = entries[(*n_entries)++] = rg_rpc_new(arena, &rpc__columns__descriptor);
      entry->family = rg_slice_to_field(column.family);
      entry->qualifiers = qualifiers + i;
    }
    if (rg_slice_is_set(column.qualifier))
      entry->qualifiers[entry->n_qualifiers++] = rg_slice_to_field(column.qualifier);
  }
  return entries;
}

static Rpc__FamilyTime **write_family_times(RgArena *arena, const RgQuery *query, size_t *n_entries) {
  *n_entries = query->n_family_times;
  Rpc__FamilyTime **entries = rg_arena_new(arena, Rpc__FamilyTime *, *n_entries);
  for (guint i = 0; i < query->n_family_times; i++) {
    entries[i] = rg_rpc_new(arena, &rpc__family_time__descriptor);
    entries[i]->family = rg_slice_to_field(query->family_times[i].family);
    entries[i]->time = write_time(arena, query->family_times[i].time);
  }
  return entries;
}

static ProtobufCBinaryData write_filter(RgArena *arena, const RgFilter *filter) {
  g_autoptr(GBytes) bytes = filter ? rg_filter_to_protobuf(filter) : NULL;
  return rg_rpc_copy(arena, rg_slice_of_bytes(bytes));
}

/* Get and Scan have these fields under the same names, but different numbers. */
#define WRITE_QUERY(message, arena, query)                                                                           \
  ((message)->columns = write_columns(arena, query, &(message)->n_columns),                                          \
   (message)->time = write_time_unless_all(arena, (query)->time),                                                    \
   (message)->family_times = write_family_times(arena, query, &(message)->n_family_times),                           \
   (message)->has_filter = (query)->filter != NULL, (message)->filter = write_filter(arena, (query)->filter),        \
   RG_RPC_SET(message, max_versions, (query)->max_versions), (message)->has_store_limit = (query)->store_limit >= 0, \
   (message)->store_limit = (query)->store_limit, (message)->has_store_offset = (query)->store_offset > 0,           \
   (message)->store_offset = (query)->store_offset, (message)->n_attributes = (query)->raw ? 1 : 0,                  \
   (message)->attributes = (query)->raw ? rg_rpc_one_attribute(arena, "_raw_", rg_slice("\xFF", 1)) : NULL)

/* An existence check asks for one cell, unless it has a filter, from which that limit would hide the later cells. */
Rpc__Get *rg_rpc_write_get(RgArena *arena, const RgGet *get) {
  Rpc__Get *self = rg_rpc_new(arena, &rpc__get__descriptor);
  self->row = rg_slice_to_field(get->row);
  WRITE_QUERY(self, arena, &get->query);
  if (get->first_cell_only && get->query.filter == NULL && get->query.store_limit != 0)
    RG_RPC_SET(self, store_limit, 1);
  return self;
}

Rpc__Scan *rg_rpc_write_scan(RgArena *arena, const RgScan *scan) {
  Rpc__Scan *self = rg_rpc_new(arena, &rpc__scan__descriptor);
  WRITE_QUERY(self, arena, &scan->query);
  RG_RPC_SET(self, reversed, scan->reversed != FALSE);
  if (scan->batch > 0)
    RG_RPC_SET(self, batch, (gint32)MIN(scan->batch, (guint)G_MAXINT32));
  return self;
}

static Rpc__Pair *write_comparator(RgArena *arena, RgSlice value) {
  Rpc__Comparand__Bytes inner = RPC__COMPARAND__BYTES__INIT;
  inner.has_value = rg_slice_is_set(value);
  inner.value = rg_slice_to_field(value);
  Rpc__Comparand comparand = RPC__COMPARAND__INIT;
  comparand.inner = &inner;
  g_autoptr(GBytes) bytes = rg_protobuf_pack(&comparand);
  return *rg_rpc_one_attribute(arena, RG_FILTER_PACKAGE "BinaryComparator",
                               rg_arena_copy(arena, rg_slice_of_bytes(bytes)));
}

Rpc__Condition *rg_rpc_write_condition(RgArena *arena, RgSlice row, const RgCondition *condition) {
  Rpc__Condition *self = rg_rpc_new(arena, &rpc__condition__descriptor);
  const RgQuery *query = condition->query;
  self->row = rg_slice_to_field(row);
  self->time = query ? write_time_unless_all(arena, query->time) : NULL;
  if (query != NULL && query->filter != NULL) {
    RG_RPC_SET(self, filter, write_filter(arena, query->filter));
    return self;
  }
  RG_RPC_SET(self, family, rg_slice_to_field(condition->column.family));
  RG_RPC_SET(self, qualifier, rg_slice_to_field(condition->column.qualifier));
  RG_RPC_SET(self, op, (gint32)condition->op);
  self->comparator = write_comparator(arena, condition->value);
  return self;
}
