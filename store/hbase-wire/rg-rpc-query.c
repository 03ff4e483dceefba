#include "store/hbase-wire/rg-rpc-query.h"

enum { MAX_COLUMNS = 1000000 };

RgTimeRange rg_rpc_read_time(const Rpc__TimeRange *time) {
  return time ? (RgTimeRange){time->from, time->to} : rg_query_default().time;
}

static gboolean read_columns(Rpc__Column *const *families, gsize n_families, RgArena *arena, RgQuery *query,
                             GError **error) {
  gsize count = 0;
  for (gsize i = 0; i < n_families; i++)
    count += MAX(families[i]->n_qualifier, 1);
  if (count > MAX_COLUMNS)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A read can name at most %d columns, not %zu", MAX_COLUMNS, count);
  RgColumn *columns = rg_arena_new(arena, RgColumn, count);
  query->columns = columns;
  query->n_columns = (guint)count;
  for (gsize i = 0; i < n_families; i++) {
    RgSlice family = rg_slice_of_field(families[i]->family);
    if (families[i]->n_qualifier == 0)
      *columns++ = (RgColumn){.family = family};
    for (gsize j = 0; j < families[i]->n_qualifier; j++)
      *columns++ = (RgColumn){family, rg_slice_of_field(families[i]->qualifier[j])};
  }
  return TRUE;
}

static void read_family_times(Rpc__ColumnFamilyTimeRange *const *messages, gsize count, RgArena *arena,
                              RgQuery *query) {
  RgFamilyTime *times = rg_arena_new(arena, RgFamilyTime, count);
  for (gsize i = 0; i < count; i++)
    times[i] = (RgFamilyTime){rg_slice_of_field(messages[i]->column_family), rg_rpc_read_time(messages[i]->time_range)};
  query->family_times = times;
  query->n_family_times = (guint)count;
}

static gboolean read_filter(RgSlice bytes, RgQuery *query, GError **error) {
  if (!rg_slice_is_set(bytes))
    return TRUE;
  g_autoptr(GError) failure = NULL;
  query->filter = rg_filter_parse_protobuf(bytes, &failure);
  return query->filter != NULL || rg_fail(error, RG_ERROR_DO_NOT_RETRY, "%s", failure->message);
}

static gboolean read_raw(Rpc__NameBytesPair *const *attributes, gsize n_attributes, RgQuery *query, GError **error) {
  RgSlice raw = rg_rpc_attribute(attributes, n_attributes, "_raw_");
  if (rg_slice_is_set(raw) && raw.len != 1)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The attribute _raw_ must have 1 byte, not %zu", raw.len);
  query->raw = raw.len == 1 && raw.data[0] != 0;
  return TRUE;
}

RgAttributeList rg_rpc_read_attributes(Rpc__NameBytesPair *const *pairs, gsize n_pairs, RgArena *arena) {
  RgAttributeList list = {n_pairs > 0 ? rg_arena_new(arena, RgAttribute, n_pairs) : NULL, 0};
  for (gsize i = 0; i < n_pairs; i++) {
    RgAttribute attribute = {rg_slice_of_field(pairs[i]->name), rg_slice_of_field(pairs[i]->value)};
    if (!rg_attribute_has_field(attribute.name))
      list.items[list.count++] = attribute;
  }
  return list;
}

#define READ_OPTIONS(message, arena)                                                                           \
  ((RgQueryOptions){rg_rpc_read_attributes((message)->attribute, (message)->n_attribute, arena),               \
                    .skips_block_cache = !(message)->cache_blocks, .is_timeline = (message)->consistency != 0, \
                    .has_families_on_demand = (message)->has_load_column_families_on_demand,                   \
                    .loads_families_on_demand = (message)->load_column_families_on_demand})

/* Get and Scan have these fields under the same names, but different numbers. */
#define READ_QUERY(message, arena, query, error)                                                             \
  ((query)->time = rg_rpc_read_time((message)->time_range), (query)->max_versions = (message)->max_versions, \
   (query)->store_limit = (message)->store_limit, (query)->store_offset = (message)->store_offset,           \
   read_family_times((message)->cf_time_range, (message)->n_cf_time_range, arena, query),                    \
   read_columns((message)->column, (message)->n_column, arena, query, error) &&                              \
       read_raw((message)->attribute, (message)->n_attribute, query, error) &&                               \
       read_filter(RG_RPC_SLICE(message, filter), query, error))

gboolean rg_rpc_read_get(const Rpc__Get *message, RgArena *arena, RgGet *get, GError **error) {
  *get = (RgGet){rg_slice_of_field(message->row), rg_query_default(), message->existence_only};
  get->query.options = rg_query_options_keep(&READ_OPTIONS(message, arena), arena);
  return READ_QUERY(message, arena, &get->query, error);
}

gboolean rg_rpc_read_scan(const Rpc__Scan *message, RgArena *arena, RgScan *scan, GError **error) {
  *scan = rg_scan_default();
  rg_scan_set_bounds(scan, rg_slice_of_field(message->start_row), rg_slice_of_field(message->stop_row));
  scan->start_inclusive = message->include_start_row;
  if (message->has_include_stop_row)
    scan->stop_inclusive = message->include_stop_row;
  scan->reversed = message->reversed;
  scan->batch = (guint)MAX(message->batch_size, 0);
  RgQueryOptions options = READ_OPTIONS(message, arena);
  if (message->small || message->read_type == RG_READ_TYPE_STREAM || message->read_type == RG_READ_TYPE_PREAD)
    options.read_type = message->small ? RG_READ_TYPE_PREAD : (RgReadType)message->read_type;
  scan->query.options = rg_query_options_keep(&options, arena);
  return READ_QUERY(message, arena, &scan->query, error);
}

static gboolean read_comparand(const Rpc__NameBytesPair *comparator, RgArena *arena, RgSlice *value, GError **error) {
  if (comparator == NULL || !rg_rpc_field_is(comparator->name, RG_FILTER_PACKAGE "BinaryComparator"))
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "A condition on a column takes a BinaryComparator: put any other comparator in a filter");
  RgSlice bytes = rg_slice_of_field(comparator->value);
  const Rpc__BinaryComparator *comparand = rg_protobuf_unpack(
      &rpc__binary_comparator__descriptor, bytes, "a comparator", arena, arena->bytes_taken + bytes.len + 4096, error);
  if (comparand != NULL)
    *value = rg_slice_of_field(comparand->comparable->value);
  return comparand != NULL;
}

gboolean rg_rpc_read_condition(const Rpc__Condition *message, RgArena *arena, RgCondition *condition, RgQuery *query,
                               GError **error) {
  *query = rg_query_default();
  query->time = rg_rpc_read_time(message->time_range);
  *condition = (RgCondition){.query = message->has_filter || !rg_rpc_is_all_time(message->time_range) ? query : NULL};
  if (message->has_filter)
    return read_filter(RG_RPC_SLICE(message, filter), query, error);

  if (message->compare_type < RG_COMPARE_LESS || message->compare_type > RG_COMPARE_NO_OP)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A condition has the unknown operator %d", message->compare_type);
  condition->op = (RgCompareOp)message->compare_type;
  condition->column = (RgColumn){rg_slice_of_field(message->family), rg_slice_of_field(message->qualifier)};
  query->columns = &condition->column;
  query->n_columns = 1;
  return read_comparand(message->comparator, arena, &condition->value, error);
}
