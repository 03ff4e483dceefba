/* Decodes HBase's protobuf Filter message into a filter tree. filter.proto has the layout. */
#include "base/rg-protobuf.h"
#include "store/filter/rg-filter-private.h"

/* Each level of nesting copies the bytes below it. */
enum { MAX_UNPACKED_BYTES = 128 * 1024 * 1024 };

typedef struct {
  RgArena arena;
  guint depth;
  gsize held_bytes; /* by the filters read so far */
  GError **error;
} Reader;

static void *unpack(Reader *self, const ProtobufCMessageDescriptor *type, RgSlice bytes, const char *what) {
  return rg_protobuf_unpack(type, bytes, what, &self->arena, MAX_UNPACKED_BYTES, self->error);
}

/* Allocates the list of @spec. Returns NULL if it would exceed the memory limit. */
static void *take_list(Reader *self, RgFilterSpec *spec, gsize n_items, gsize item_size) {
  if (!rg_filter_check_held_bytes(self->held_bytes + n_items * item_size, self->error))
    return NULL;
  spec->n_items = n_items;
  return rg_arena_alloc(&self->arena, n_items * item_size);
}

/* A class of another package keeps its whole name, and so is unknown. */
static RgSlice class_name(const Pb__Filter *named) {
  RgSlice name = rg_slice_of_field(named->name);
  RgSlice package = rg_slice_of_text(RG_FILTER_PACKAGE);
  return rg_slice_has_prefix(name, package) ? rg_slice(name.data + package.len, name.len - package.len) : name;
}

static gboolean is_named(RgSlice charset, const char *name) {
  return charset.len == strlen(name) && g_ascii_strncasecmp((const char *)charset.data, name, charset.len) == 0;
}

static gboolean read_regex(Reader *self, const Pb__RegexStringComparator *message, RgComparator *comparator) {
  RgSlice charset = rg_slice_of_field(message->charset);
  comparator->operand = rg_slice_of_field(message->pattern);
  comparator->regex_flags = (guint32)message->pattern_flags;
  comparator->latin1 = is_named(charset, "ISO-8859-1");
  if (comparator->latin1 || is_named(charset, "UTF-8") || is_named(charset, "US-ASCII") || charset.len == 0)
    return TRUE;
  g_autofree char *shown = rg_slice_show(charset);
  return rg_fail(self->error, RG_ERROR_ILLEGAL_ARGUMENT, "RegexStringComparator reads UTF-8 or ISO-8859-1, not '%s'",
                 shown);
}

static gboolean read_comparator(Reader *self, const Pb__Filter *named, RgComparator *comparator) {
  if (!rg_comparator_kind_parse(class_name(named), &comparator->kind, self->error))
    return FALSE;
  const RgComparatorDescriptor *descriptor = &rg_comparator_descriptors[comparator->kind];
  const void *message =
      unpack(self, descriptor->message, rg_slice_of_field(named->serialized_filter), descriptor->name);
  if (message == NULL)
    return FALSE;
  if (descriptor->message == &pb__regex_string_comparator__descriptor)
    return read_regex(self, message, comparator);
  if (descriptor->message == &pb__column_prefix_filter__descriptor) {
    comparator->operand = rg_slice_of_field(((const Pb__ColumnPrefixFilter *)message)->prefix);
  } else if (descriptor->message == &pb__binary_component_comparator__descriptor) {
    comparator->operand = rg_slice_of_field(((const Pb__BinaryComponentComparator *)message)->value);
    comparator->offset = ((const Pb__BinaryComponentComparator *)message)->offset;
  } else if (descriptor->message == &pb__bit_comparator__descriptor) {
    comparator->operand = rg_slice_of_field(((const Pb__BitComparator *)message)->comparable->value);
    comparator->bit_op = (RgBitOp)((const Pb__BitComparator *)message)->bitwise_op;
  }
  return TRUE;
}

static gboolean read_test(Reader *self, const Pb__CompareFilter *test, RgFilterSpec *spec) {
  spec->op = (RgCompareOp)test->compare_op;
  return test->comparator == NULL || read_comparator(self, test->comparator, &spec->comparator);
}

static gboolean read_column_value(Reader *self, const void *outer, RgFilterSpec *spec) {
  gboolean is_wrapped =
      rg_filter_descriptors[spec->kind]->message == &pb__single_column_value_exclude_filter__descriptor;
  const Pb__SingleColumnValueFilter *message =
      is_wrapped ? ((const Pb__SingleColumnValueExcludeFilter *)outer)->single_column_value_filter : outer;
  if (rg_filter_kind_arguments(spec->kind) == RG_ARGS_COLUMN_COMPARISON &&
      !(message->has_column_family && message->has_column_qualifier))
    return rg_fail(self->error, RG_ERROR_ILLEGAL_ARGUMENT, "ColumnValueFilter lacks its family or qualifier");
  spec->column = (RgColumn){rg_slice_of_field(message->column_family), rg_slice_of_field(message->column_qualifier)};
  spec->op = (RgCompareOp)message->compare_op;
  spec->filter_if_missing = message->filter_if_missing;
  spec->latest_version_only = message->latest_version_only;
  return read_comparator(self, message->comparator, &spec->comparator);
}

static gboolean read_dependent_column(Reader *self, const Pb__DependentColumnFilter *message, RgFilterSpec *spec) {
  spec->column = (RgColumn){rg_slice_of_field(message->column_family), rg_slice_of_field(message->column_qualifier)};
  spec->drop_column = message->drop_dependent_column;
  return read_test(self, message->compare_filter, spec);
}

static RgSlice read_optional(gboolean present, ProtobufCBinaryData field) {
  return present ? rg_slice_of_field(field) : (RgSlice){0};
}

static RgFilterRange read_range(const Pb__RowRange *range) {
  return (RgFilterRange){read_optional(range->has_start_row, range->start_row),
                         read_optional(range->has_stop_row, range->stop_row), range->start_row_inclusive,
                         range->stop_row_inclusive};
}

static gboolean read_ranges(Reader *self, const Pb__MultiRowRangeFilter *message, RgFilterSpec *spec) {
  RgFilterRange *ranges = take_list(self, spec, message->n_row_range_list, sizeof *ranges);
  for (guint i = 0; i < spec->n_items; i++)
    ranges[i] = read_range(message->row_range_list[i]);
  spec->ranges = ranges;
  return ranges != NULL;
}

static gboolean read_qualifiers(Reader *self, const Pb__FirstKeyValueMatchingQualifiersFilter *message,
                                RgFilterSpec *spec) {
  RgSlice *qualifiers = take_list(self, spec, message->n_qualifiers, sizeof *qualifiers);
  for (guint i = 0; i < spec->n_items; i++)
    qualifiers[i] = rg_slice_of_field(message->qualifiers[i]);
  spec->qualifiers = qualifiers;
  return qualifiers != NULL;
}

/* HBase's client rewrites a mask of 0s and 1s before sending it (see filter.proto). One with a 1 was not rewritten. */
static RgSlice read_mask(ProtobufCBinaryData mask, gboolean mask_v2) {
  gboolean as_written = mask.len > 0 && memchr(mask.data, 1, mask.len) != NULL;
  for (gsize i = 0; i < mask.len && !as_written; i++)
    mask.data[i] = mask_v2 ? mask.data[i] == 2 : mask.data[i] != 0xFF;
  return rg_slice_of_field(mask);
}

static gboolean read_fuzzy_keys(Reader *self, const Pb__FuzzyRowFilter *message, RgFilterSpec *spec) {
  RgFuzzyKey *keys = take_list(self, spec, message->n_fuzzy_keys_data, sizeof *keys);
  for (guint i = 0; i < spec->n_items; i++) {
    const Pb__BytesBytesPair *key = message->fuzzy_keys_data[i];
    keys[i] = (RgFuzzyKey){rg_slice_of_field(key->first), read_mask(key->second, message->is_mask_v2)};
  }
  spec->fuzzy_keys = keys;
  return keys != NULL;
}

static gboolean read_fields(Reader *self, const void *message, RgFilterSpec *spec) {
  switch (rg_filter_kind_arguments(spec->kind)) {
    case RG_ARGS_ROW_KEY:
      spec->bytes = rg_slice_of_field(((const Pb__ByteArrayComparable *)message)->value);
      break;
    case RG_ARGS_QUALIFIER:
      spec->bytes = rg_slice_of_field(((const Pb__ColumnPrefixFilter *)message)->prefix);
      break;
    case RG_ARGS_CHANCE:
      spec->chance = ((const Pb__RandomRowFilter *)message)->chance;
      break;
    case RG_ARGS_ROW_LIMIT:
    case RG_ARGS_COLUMN_LIMIT:
      spec->limit = ((const Pb__PageFilter *)message)->page_size;
      break;
    case RG_ARGS_LENGTH_AS_VALUE:
      spec->length_as_value = ((const Pb__PageFilter *)message)->page_size != 0;
      break;
    case RG_ARGS_COLUMN_RANGE:
      spec->range = read_range(message);
      break;
    case RG_ARGS_TIMESTAMPS:
      spec->n_items = ((const Pb__TimestampsFilter *)message)->n_timestamps;
      spec->timestamps = ((const Pb__TimestampsFilter *)message)->timestamps;
      break;
    case RG_ARGS_COLUMN_PAGE: {
      const Pb__ColumnPaginationFilter *page = message;
      spec->limit = page->limit;
      spec->offset = page->offset;
      spec->bytes = read_optional(page->has_column_offset, page->column_offset);
      break;
    }
    case RG_ARGS_COMPARISON:
      return read_test(self, ((const Pb__ValueFilter *)message)->compare_filter, spec);
    case RG_ARGS_COLUMN_COMPARISON:
    case RG_ARGS_ROW_CONDITION:
      return read_column_value(self, message, spec);
    case RG_ARGS_REFERENCE_COLUMN:
      return read_dependent_column(self, message, spec);
    case RG_ARGS_ROW_RANGES:
      return read_ranges(self, message, spec);
    case RG_ARGS_FUZZY_KEYS:
      return read_fuzzy_keys(self, message, spec);
    case RG_ARGS_QUALIFIERS:
      return read_qualifiers(self, message, spec);
    case RG_ARGS_NONE:
    case RG_ARGS_MEMBERS:
    case RG_ARGS_ONE_MEMBER:
      break;
  }
  return TRUE;
}

/* Not inlined: a spec is large, and the callers recurse. */
G_GNUC_NO_INLINE static RgFilter *read_leaf(Reader *self, RgFilterKind kind, const void *message) {
  RgFilterSpec spec = {.kind = kind};
  RgFilter *filter = read_fields(self, message, &spec) ? rg_filter_new(&spec, self->error) : NULL;
  self->held_bytes += rg_filter_held_bytes(filter);
  return filter;
}

static RgFilter *read_filter(Reader *self, const Pb__Filter *named);

static RgFilter *read_members(Reader *self, RgFilterKind kind, Pb__Filter *const *named, gsize n_members) {
  g_autoptr(GPtrArray) members = rg_filter_members_new();
  self->held_bytes += sizeof(RgFilter);
  for (gsize i = 0; i < n_members; i++) {
    RgFilter *member = read_filter(self, named[i]);
    if (member == NULL)
      return NULL;
    g_ptr_array_add(members, member);
  }
  return rg_filter_combine(kind, (RgFilter *const *)members->pdata, members->len, self->error);
}

static RgFilter *read_list(Reader *self, const Pb__FilterList *list) {
  if (list->operator_ == 1 || list->operator_ == 2)
    return read_members(self, list->operator_ == 1 ? RG_FILTER_AND : RG_FILTER_OR, list->filters, list->n_filters);
  g_set_error(self->error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "The operator %d of FilterList is unknown",
              list->operator_);
  return NULL;
}

static RgFilter *read_filter(Reader *self, const Pb__Filter *named) {
  /* Spark applies every predicate again to the rows that it receives, so this filter only saves traffic. An empty list
   * passes every row. */
  if (rg_slice_equal(class_name(named), rg_slice_of_text("org.apache.hadoop.hbase.spark.SparkSQLPushDownFilter")))
    return read_members(self, RG_FILTER_AND, NULL, 0);
  RgFilterKind kind;
  if (!rg_filter_check_depth(self->depth + 1, self->error) ||
      !rg_filter_check_held_bytes(self->held_bytes, self->error) ||
      !rg_filter_kind_parse(class_name(named), &kind, self->error))
    return NULL;
  const RgFilterDescriptor *descriptor = rg_filter_descriptors[kind];
  const void *message =
      unpack(self, descriptor->message, rg_slice_of_field(named->serialized_filter), descriptor->name);
  if (message == NULL)
    return NULL;
  if (!rg_filter_kind_has_members(kind))
    return read_leaf(self, kind, message);
  self->depth++;
  RgFilter *filter = descriptor->arguments == RG_ARGS_MEMBERS
                         ? read_list(self, message)
                         : read_members(self, kind, &((const Pb__SkipFilter *)message)->filter, 1);
  self->depth--;
  return filter;
}

RgFilter *rg_filter_parse_protobuf(RgSlice bytes, GError **error) {
  GError *problem = NULL;
  Reader self = {.error = &problem};
  gboolean fits = rg_filter_check_input(bytes, &problem);
  const Pb__Filter *named = fits ? unpack(&self, &pb__filter__descriptor, bytes, "the filter") : NULL;
  RgFilter *filter = named ? read_filter(&self, named) : NULL;
  rg_arena_clear(&self.arena);
  if (filter == NULL) {
    gboolean outermost = fits && named == NULL && problem->code == RG_ERROR_ILLEGAL_ARGUMENT;
    problem->code = outermost ? RG_ERROR_IO : RG_ERROR_DO_NOT_RETRY;
    g_propagate_error(error, problem);
  }
  return filter;
}
