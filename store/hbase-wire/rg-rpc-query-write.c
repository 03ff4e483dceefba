#include "store/hbase-wire/rg-rpc-query.h"

static Rpc__TimeRange *write_time(RgArena *arena, RgTimeRange time) {
  Rpc__TimeRange *self = rg_rpc_new(arena, &rpc__time_range__descriptor);
  RG_RPC_SET(self, from, time.min);
  RG_RPC_SET(self, to, time.max);
  return self;
}

Rpc__TimeRange *rg_rpc_write_time(RgArena *arena, RgTimeRange time) {
  return time.min == 0 && time.max == G_MAXINT64 ? NULL : write_time(arena, time);
}

/* The server applies the entries in order, as its client does the calls that name them. */
static Rpc__Column **write_columns(RgArena *arena, const RgQuery *query, size_t *n_entries) {
  if (query->n_columns == 0)
    return NULL;
  Rpc__Column **entries = rg_arena_new(arena, Rpc__Column *, query->n_columns), *entry = NULL;
  ProtobufCBinaryData *qualifiers = rg_arena_new(arena, ProtobufCBinaryData, query->n_columns);
  for (guint i = 0; i < query->n_columns; i++) {
    RgColumn column = query->columns[i];
    if (entry == NULL || entry->n_qualifier == 0 || !rg_slice_is_set(column.qualifier) ||
        !rg_slice_equal(column.family, rg_slice_of_field(entry->family))) {
      entry = entries[(*n_entries)++] = rg_rpc_new(arena, &rpc__column__descriptor);
      entry->family = rg_slice_to_field(column.family);
      entry->qualifier = qualifiers + i;
    }
    if (rg_slice_is_set(column.qualifier))
      entry->qualifier[entry->n_qualifier++] = rg_slice_to_field(column.qualifier);
  }
  return entries;
}

static Rpc__ColumnFamilyTimeRange **write_family_times(RgArena *arena, const RgQuery *query, size_t *n_entries) {
  *n_entries = query->n_family_times;
  Rpc__ColumnFamilyTimeRange **entries = rg_arena_new(arena, Rpc__ColumnFamilyTimeRange *, *n_entries);
  for (guint i = 0; i < query->n_family_times; i++) {
    entries[i] = rg_rpc_new(arena, &rpc__column_family_time_range__descriptor);
    entries[i]->column_family = rg_slice_to_field(query->family_times[i].family);
    entries[i]->time_range = write_time(arena, query->family_times[i].time);
  }
  return entries;
}

static ProtobufCBinaryData write_filter(RgArena *arena, const RgFilter *filter) {
  g_autoptr(GBytes) bytes = filter ? rg_filter_to_protobuf(filter) : NULL;
  return rg_rpc_copy(arena, rg_slice_of_bytes(bytes));
}

Rpc__NameBytesPair **rg_rpc_write_attributes(RgArena *arena, RgAttributeList list, RgAttribute own, size_t *n_pairs) {
  *n_pairs = list.count + rg_slice_is_set(own.value);
  Rpc__NameBytesPair **pairs = rg_arena_new(arena, Rpc__NameBytesPair *, *n_pairs);
  for (guint i = 0; i < *n_pairs; i++) {
    RgAttribute attribute = i < list.count ? list.items[i] : own;
    pairs[i] = rg_rpc_new(arena, &rpc__name_bytes_pair__descriptor);
    pairs[i]->name = rg_slice_to_field(attribute.name);
    RG_RPC_SET(pairs[i], value, rg_slice_to_field(attribute.value));
  }
  return pairs;
}

static const RgQueryOptions *options_of(const RgQuery *query) {
  static const RgQueryOptions defaults;
  return query->options ? query->options : &defaults;
}

static Rpc__NameBytesPair **write_query_attributes(RgArena *arena, const RgQuery *query, size_t *n_pairs) {
  RgAttribute raw = {rg_slice_of_text("_raw_"), query->raw ? rg_slice("\xFF", 1) : rg_slice(NULL, 0)};
  return rg_rpc_write_attributes(arena, options_of(query)->attributes, raw, n_pairs);
}

#define WRITE_OPTIONS(message, options)                                                                          \
  ((message)->has_cache_blocks = (options)->skips_block_cache,                                                   \
   (message)->cache_blocks = !(options)->skips_block_cache, (message)->has_consistency = (options)->is_timeline, \
   (message)->consistency = (options)->is_timeline,                                                              \
   (message)->has_load_column_families_on_demand = (options)->has_families_on_demand,                            \
   (message)->load_column_families_on_demand = (options)->loads_families_on_demand)

/* Get and Scan have these fields under the same names, but different numbers. */
#define WRITE_QUERY(message, arena, query)                                                                           \
  ((message)->column = write_columns(arena, query, &(message)->n_column),                                            \
   (message)->time_range = rg_rpc_write_time(arena, (query)->time),                                                  \
   (message)->cf_time_range = write_family_times(arena, query, &(message)->n_cf_time_range),                         \
   (message)->has_filter = (query)->filter != NULL, (message)->filter = write_filter(arena, (query)->filter),        \
   RG_RPC_SET(message, max_versions, (query)->max_versions), (message)->has_store_limit = (query)->store_limit >= 0, \
   (message)->store_limit = (query)->store_limit, (message)->has_store_offset = (query)->store_offset > 0,           \
   (message)->store_offset = (query)->store_offset,                                                                  \
   (message)->attribute = write_query_attributes(arena, query, &(message)->n_attribute),                             \
   WRITE_OPTIONS(message, options_of(query)))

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
  self->read_type = (gint32)options_of(&scan->query)->read_type;
  self->has_read_type = self->read_type != RG_READ_TYPE_DEFAULT;
  if (scan->batch > 0)
    RG_RPC_SET(self, batch_size, (gint32)MIN(scan->batch, (guint)G_MAXINT32));
  return self;
}

static Rpc__NameBytesPair *write_comparator(RgArena *arena, RgSlice value) {
  Rpc__ByteArrayComparable inner = RPC__BYTE_ARRAY_COMPARABLE__INIT;
  inner.has_value = rg_slice_is_set(value);
  inner.value = rg_slice_to_field(value);
  Rpc__BinaryComparator comparand = RPC__BINARY_COMPARATOR__INIT;
  comparand.comparable = &inner;
  g_autoptr(GBytes) bytes = rg_protobuf_pack(&comparand);
  return *rg_rpc_one_attribute(arena, RG_FILTER_PACKAGE "BinaryComparator",
                               rg_arena_copy(arena, rg_slice_of_bytes(bytes)));
}

Rpc__Condition *rg_rpc_write_condition(RgArena *arena, RgSlice row, const RgCondition *condition) {
  Rpc__Condition *self = rg_rpc_new(arena, &rpc__condition__descriptor);
  const RgQuery *query = condition->query;
  self->row = rg_slice_to_field(row);
  self->time_range = query ? rg_rpc_write_time(arena, query->time) : NULL;
  if (query != NULL && query->filter != NULL) {
    RG_RPC_SET(self, filter, write_filter(arena, query->filter));
    return self;
  }
  RG_RPC_SET(self, family, rg_slice_to_field(condition->column.family));
  RG_RPC_SET(self, qualifier, rg_slice_to_field(condition->column.qualifier));
  RG_RPC_SET(self, compare_type, (gint32)condition->op);
  self->comparator = write_comparator(arena, condition->value);
  return self;
}
