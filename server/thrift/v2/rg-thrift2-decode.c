/* Decodes TGet and TScan into the store's RgGet and RgScan. */
#include "server/thrift/v2/rg-thrift2-private.h"
#include "store/filter/rg-filter.h"
#include "store/rg-strict.h"

RgThrift2Column rg_thrift2_read_column(RgWireReader *in) {
  RgThrift2Column self = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TCOLUMN_FAMILY, T_STRING)) {
      self.column.family = rg_wire_read_bytes(in);
    } else if (rg_wire_field_is(&field, HB2_TCOLUMN_QUALIFIER, T_STRING)) {
      self.column.qualifier = rg_wire_read_bytes(in);
    } else if (rg_wire_field_is(&field, HB2_TCOLUMN_TIMESTAMP, T_I64)) {
      self.timestamp = rg_wire_read_i64(in);
      self.has_timestamp = TRUE;
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  RG_READ_REQUIRE(in, self.column.family.data, "family", "TColumn");
  return self;
}

static void read_columns(RgThriftCall *call, RgWireReader *in, RgQuery *query) {
  query->n_columns = rg_wire_read_list(in, T_STRUCT);
  RgColumn *columns = rg_arena_new(&call->scratch->arena, RgColumn, query->n_columns);
  for (guint i = 0; i < query->n_columns; i++)
    columns[i] = rg_thrift2_read_column(in).column;
  query->columns = columns;
}

static RgTimeRange read_time_range(RgWireReader *in) {
  RgTimeRange range = {0};
  gboolean has_min = FALSE, has_max = FALSE;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TTIME_RANGE_MIN_STAMP, T_I64)) {
      range.min = rg_wire_read_i64(in);
      has_min = TRUE;
    } else if (rg_wire_field_is(&field, HB2_TTIME_RANGE_MAX_STAMP, T_I64)) {
      range.max = rg_wire_read_i64(in);
      has_max = TRUE;
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  RG_READ_REQUIRE(in, has_min, "minStamp", "TTimeRange");
  RG_READ_REQUIRE(in, has_max, "maxStamp", "TTimeRange");
  return range;
}

static void read_family_times(RgThriftCall *call, RgWireReader *in, RgQuery *query) {
  query->n_family_times = rg_wire_read_map(in, T_STRING, T_STRUCT);
  RgFamilyTime *times = rg_arena_new(&call->scratch->arena, RgFamilyTime, query->n_family_times);
  for (guint i = 0; i < query->n_family_times; i++) {
    times[i].family = rg_wire_read_bytes(in);
    times[i].time = read_time_range(in);
  }
  query->family_times = times;
}

typedef struct {
  RgQueryOptions read;
  gboolean has_labels;
  RgSlice *labels;
  guint n_labels;
} Options;

static void read_labels(RgThriftCall *call, RgWireReader *in, Options *options) {
  options->has_labels = TRUE;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (!rg_wire_field_is(&field, HB2_TAUTHORIZATION_LABELS, T_LIST)) {
      rg_wire_skip_field(in, &field);
      continue;
    }
    options->n_labels = rg_wire_read_list(in, T_STRING);
    options->labels = rg_arena_new(&call->scratch->arena, RgSlice, options->n_labels);
    for (guint i = 0; i < options->n_labels; i++)
      options->labels[i] = rg_wire_read_bytes(in);
  }
}

static RgReadType read_type_of(gint32 number) {
  return number == HB2_T_READ_TYPE_STREAM  ? RG_READ_TYPE_STREAM
         : number == HB2_T_READ_TYPE_PREAD ? RG_READ_TYPE_PREAD
                                           : RG_READ_TYPE_DEFAULT;
}

static const RgQueryOptions *keep_options(RgThriftCall *call, Options *options, const RgAttributes *attributes) {
  RgArena *arena = &call->scratch->arena;
  options->read.attributes = attributes->others;
  if (options->has_labels)
    rg_attribute_list_add_labels(&options->read.attributes, options->labels, options->n_labels, arena);
  return rg_query_options_keep(&options->read, arena);
}

/* The text must parse even where the protobuf overrides it. */
static gboolean parse_filter(RgSlice text, RgSlice protobuf, RgQuery *query, GError **error) {
  if (rg_slice_is_set(text) && (query->filter = rg_filter_parse_text(text, error)) == NULL)
    return FALSE;
  if (!rg_slice_is_set(protobuf))
    return TRUE;
  rg_filter_unref(query->filter);
  query->filter = rg_filter_parse_protobuf(protobuf, error);
  return query->filter != NULL;
}

gboolean rg_thrift2_read_get(RgThriftCall *call, RgWireReader *in, RgGet *get, GError **error) {
  *get = (RgGet){.query = rg_query_default()};
  RgQuery *query = &get->query;
  RgSlice text = {0}, protobuf = {0};
  RgAttributes attributes = {0};
  Options options = {0};
  gboolean exact = FALSE;
  gint64 timestamp = 0;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    switch (rg_wire_field_key(&field)) {
      case RG_WIRE_KEY(HB2_TGET_ROW, T_STRING):
        get->row = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(HB2_TGET_COLUMNS, T_LIST):
        read_columns(call, in, query);
        break;
      case RG_WIRE_KEY(HB2_TGET_TIMESTAMP, T_I64):
        timestamp = rg_wire_read_i64(in);
        exact = TRUE;
        break;
      case RG_WIRE_KEY(HB2_TGET_TIME_RANGE, T_STRUCT):
        query->time = read_time_range(in);
        break;
      case RG_WIRE_KEY(HB2_TGET_MAX_VERSIONS, T_I32):
        query->max_versions = rg_wire_read_i32(in);
        break;
      case RG_WIRE_KEY(HB2_TGET_FILTER_STRING, T_STRING):
        text = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(HB2_TGET_ATTRIBUTES, T_MAP):
        attributes = rg_attributes_read(call, in);
        break;
      case RG_WIRE_KEY(HB2_TGET_STORE_LIMIT, T_I32):
        query->store_limit = rg_wire_read_i32(in);
        break;
      case RG_WIRE_KEY(HB2_TGET_STORE_OFFSET, T_I32):
        query->store_offset = (gint32)rg_read_count(in);
        break;
      case RG_WIRE_KEY(HB2_TGET_EXISTENCE_ONLY, T_BOOL):
        get->first_cell_only = field.flag;
        break;
      case RG_WIRE_KEY(HB2_TGET_AUTHORIZATIONS, T_STRUCT):
        read_labels(call, in, &options);
        break;
      case RG_WIRE_KEY(HB2_TGET_CONSISTENCY, T_I32):
        options.read.is_timeline = rg_wire_read_i32(in) == HB2_T_CONSISTENCY_TIMELINE;
        break;
      case RG_WIRE_KEY(HB2_TGET_TARGET_REPLICA_ID, T_I32):
        options.read.replica_id = rg_wire_read_i32(in);
        break;
      case RG_WIRE_KEY(HB2_TGET_CACHE_BLOCKS, T_BOOL):
        options.read.skips_block_cache = !field.flag;
        break;
      case RG_WIRE_KEY(HB2_TGET_FILTER_BYTES, T_STRING):
        protobuf = rg_wire_read_bytes(in);
        break;
      default:
        rg_wire_skip_field(in, &field);
    }
  }
  RG_READ_REQUIRE(in, get->row.data, "row", "TGet");
  query->options = keep_options(call, &options, &attributes);
  if (exact)
    query->time = (RgTimeRange){timestamp, timestamp + (timestamp < G_MAXINT64)};
  return rg_read_check(in, error) && rg_row_key_check(get->row, error) &&
         (timestamp < G_MAXINT64 || rg_strict_allows("a get at the time 2^63 - 1", RG_ERROR_ILLEGAL_ARGUMENT, error)) &&
         rg_thrift_check_versions(query->max_versions, error) &&
         rg_attributes_apply_to_query(&attributes, query, error) && parse_filter(text, protobuf, query, error);
}

gboolean rg_thrift2_read_scan(RgThriftCall *call, RgWireReader *in, RgScan *scan, GError **error) {
  *scan = rg_scan_default();
  RgQuery *query = &scan->query;
  RgSlice text = {0}, protobuf = {0};
  RgAttributes attributes = {0};
  Options options = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    switch (rg_wire_field_key(&field)) {
      case RG_WIRE_KEY(HB2_TSCAN_START_ROW, T_STRING):
        scan->start = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_STOP_ROW, T_STRING):
        scan->stop = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_COLUMNS, T_LIST):
        read_columns(call, in, query);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_MAX_VERSIONS, T_I32):
        query->max_versions = rg_wire_read_i32(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_TIME_RANGE, T_STRUCT):
        query->time = read_time_range(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_FILTER_STRING, T_STRING):
        text = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_CACHING, T_I32):
        scan->caching = rg_read_count(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_BATCH_SIZE, T_I32):
        scan->batch = rg_read_count(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_ATTRIBUTES, T_MAP):
        attributes = rg_attributes_read(call, in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_REVERSED, T_BOOL):
        scan->reversed = field.flag;
        break;
      case RG_WIRE_KEY(HB2_TSCAN_COL_FAM_TIME_RANGE_MAP, T_MAP):
        read_family_times(call, in, query);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_LIMIT, T_I32):
        scan->limit = rg_read_count(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_AUTHORIZATIONS, T_STRUCT):
        read_labels(call, in, &options);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_CONSISTENCY, T_I32):
        options.read.is_timeline = rg_wire_read_i32(in) == HB2_T_CONSISTENCY_TIMELINE;
        break;
      case RG_WIRE_KEY(HB2_TSCAN_TARGET_REPLICA_ID, T_I32):
        options.read.replica_id = rg_wire_read_i32(in);
        break;
      case RG_WIRE_KEY(HB2_TSCAN_CACHE_BLOCKS, T_BOOL):
        options.read.skips_block_cache = !field.flag;
        break;
      case RG_WIRE_KEY(HB2_TSCAN_READ_TYPE, T_I32):
        options.read.read_type = read_type_of(rg_wire_read_i32(in));
        break;
      case RG_WIRE_KEY(HB2_TSCAN_FILTER_BYTES, T_STRING):
        protobuf = rg_wire_read_bytes(in);
        break;
      default:
        rg_wire_skip_field(in, &field);
    }
  }
  query->options = keep_options(call, &options, &attributes);
  rg_scan_set_bounds(scan, scan->start, scan->stop);
  if (query->max_versions <= 0) { /* no versions: unlike a get, a scan just finds nothing */
    query->max_versions = 1;
    query->n_family_times = 0;
    query->time = (RgTimeRange){0, 0};
  }
  return rg_read_check(in, error) && rg_attributes_apply_to_scan(&attributes, scan, error) &&
         parse_filter(text, protobuf, query, error);
}
