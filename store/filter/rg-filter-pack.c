/* Encodes a filter tree as HBase's protobuf Filter message. filter.proto has the layout. */
#include "base/rg-protobuf.h"
#include "store/filter/rg-filter-private.h"

/* A pointer to a message with these fields, valid to the end of the enclosing block. */
#define MESSAGE(Type, type, ...) (&(Pb__##Type){PROTOBUF_C_MESSAGE_INIT(&pb__##type##__descriptor), __VA_ARGS__})
#define PACK(Type, type, ...) rg_protobuf_pack(MESSAGE(Type, type, __VA_ARGS__))

/* Initializers for optional fields. An unset slice is left out. */
#define OPTIONAL(field, is_present, value) .has_##field = (is_present), .field = (value)
#define OPTIONAL_BYTES(field, slice) OPTIONAL(field, rg_slice_is_set(slice), rg_slice_to_field(slice))
#define COLUMN(column) \
  OPTIONAL_BYTES(column_family, (column).family), OPTIONAL_BYTES(column_qualifier, (column).qualifier)

/* Takes @payload. Returns: (transfer none): a message in @arena. */
static Pb__Filter *name_payload(const char *class_name, GBytes *payload, RgArena *arena) {
  g_autofree char *name = g_strconcat(RG_FILTER_PACKAGE, class_name, NULL);
  Pb__Filter *named = rg_arena_new(arena, Pb__Filter, 1);
  *named =
      *MESSAGE(Filter, filter, .name = rg_slice_to_field(rg_arena_copy(arena, rg_slice_of_text(name))),
               OPTIONAL(serialized_filter, TRUE, rg_slice_to_field(rg_arena_copy(arena, rg_slice_of_bytes(payload)))));
  g_bytes_unref(payload);
  return named;
}

static GBytes *pack_comparator(const RgComparator *comparator) {
  ProtobufCBinaryData operand = rg_slice_to_field(comparator->operand);
  const ProtobufCMessageDescriptor *message = rg_comparator_descriptors[comparator->kind].message;
  if (message == &pb__first_key_only_filter__descriptor)
    return g_bytes_new(NULL, 0);
  if (message == &pb__column_prefix_filter__descriptor)
    return PACK(ColumnPrefixFilter, column_prefix_filter, .prefix = operand);
  if (message == &pb__regex_string_comparator__descriptor)
    return PACK(RegexStringComparator, regex_string_comparator, .pattern = operand,
                .pattern_flags = (gint32)comparator->regex_flags,
                .charset = rg_slice_to_field(rg_slice_of_text(comparator->latin1 ? "ISO-8859-1" : "UTF-8")),
                OPTIONAL_BYTES(engine, rg_slice_of_text("JAVA")));
  if (message == &pb__binary_component_comparator__descriptor)
    return PACK(BinaryComponentComparator, binary_component_comparator, .value = operand, .offset = comparator->offset);
  return PACK(BitComparator, bit_comparator,
              .comparable = MESSAGE(ByteArrayComparable, byte_array_comparable, OPTIONAL(value, TRUE, operand)),
              OPTIONAL(bitwise_op, comparator->kind == RG_COMPARATOR_BIT, comparator->bit_op));
}

static Pb__CompareFilter *test_of(const RgFilterSpec *spec, RgArena *arena) {
  Pb__CompareFilter *test = rg_arena_new(arena, Pb__CompareFilter, 1);
  *test = *MESSAGE(CompareFilter, compare_filter, .compare_op = RG_COMPARE_NO_OP);
  if (spec->comparator.kind != RG_COMPARATOR_NONE) {
    test->compare_op = spec->op;
    test->comparator =
        name_payload(rg_comparator_kind_name(spec->comparator.kind), pack_comparator(&spec->comparator), arena);
  }
  return test;
}

static GBytes *pack_column_value(const RgFilterSpec *spec, RgArena *arena) {
  const RgFilterDescriptor *descriptor = rg_filter_descriptors[spec->kind];
  gboolean has_flags = descriptor->arguments == RG_ARGS_ROW_CONDITION;
  Pb__SingleColumnValueFilter *message = MESSAGE(
      SingleColumnValueFilter, single_column_value_filter, COLUMN(spec->column), .compare_op = spec->op,
      .comparator = test_of(spec, arena)->comparator, OPTIONAL(filter_if_missing, has_flags, spec->filter_if_missing),
      OPTIONAL(latest_version_only, has_flags, spec->latest_version_only));
  if (descriptor->message == &pb__single_column_value_exclude_filter__descriptor)
    return PACK(SingleColumnValueExcludeFilter, single_column_value_exclude_filter,
                .single_column_value_filter = message);
  return rg_protobuf_pack(message);
}

static Pb__RowRange *range_of(const RgFilterRange *range, RgArena *arena) {
  Pb__RowRange *message = rg_arena_new(arena, Pb__RowRange, 1);
  *message =
      *MESSAGE(RowRange, row_range, OPTIONAL_BYTES(start_row, range->start), OPTIONAL_BYTES(stop_row, range->stop),
               OPTIONAL(start_row_inclusive, TRUE, range->start_inclusive),
               OPTIONAL(stop_row_inclusive, TRUE, range->stop_inclusive));
  return message;
}

static GBytes *pack_ranges(const RgFilterSpec *spec, RgArena *arena) {
  Pb__RowRange **ranges = rg_arena_new(arena, Pb__RowRange *, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    ranges[i] = range_of(&spec->ranges[i], arena);
  return PACK(MultiRowRangeFilter, multi_row_range_filter, .n_row_range_list = spec->n_items, .row_range_list = ranges);
}

/* HBase compares masked keys with the pattern, so the pattern must be zero at its free positions. */
static Pb__BytesBytesPair *fuzzy_key_of(const RgFuzzyKey *key, RgArena *arena) {
  Pb__BytesBytesPair *message = rg_arena_new(arena, Pb__BytesBytesPair, 1);
  pb__bytes_bytes_pair__init(message);
  message->first = rg_slice_to_field(rg_arena_copy(arena, key->pattern));
  message->second = rg_slice_to_field(rg_arena_copy(arena, key->mask));
  for (gsize i = 0; i < key->mask.len; i++) {
    message->first.data[i] = key->mask.data[i] ? 0 : key->pattern.data[i];
    message->second.data[i] = key->mask.data[i] ? 2 : 0xFF;
  }
  return message;
}

static GBytes *pack_fuzzy_keys(const RgFilterSpec *spec, RgArena *arena) {
  Pb__BytesBytesPair **keys = rg_arena_new(arena, Pb__BytesBytesPair *, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    keys[i] = fuzzy_key_of(&spec->fuzzy_keys[i], arena);
  return PACK(FuzzyRowFilter, fuzzy_row_filter, .n_fuzzy_keys_data = spec->n_items, .fuzzy_keys_data = keys,
              OPTIONAL(is_mask_v2, TRUE, TRUE));
}

static GBytes *pack_qualifiers(const RgFilterSpec *spec, RgArena *arena) {
  ProtobufCBinaryData *qualifiers = rg_arena_new(arena, ProtobufCBinaryData, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    qualifiers[i] = rg_slice_to_field(spec->qualifiers[i]);
  return PACK(FirstKeyValueMatchingQualifiersFilter, first_key_value_matching_qualifiers_filter,
              .n_qualifiers = spec->n_items, .qualifiers = qualifiers);
}

/* Not inlined: its messages would enlarge each stack frame of the recursion. */
G_GNUC_NO_INLINE static GBytes *pack_leaf(const RgFilterSpec *spec, RgArena *arena) {
  switch (rg_filter_kind_arguments(spec->kind)) {
    case RG_ARGS_NONE:
      return g_bytes_new(NULL, 0);
    case RG_ARGS_COMPARISON:
      return PACK(ValueFilter, value_filter, .compare_filter = test_of(spec, arena));
    case RG_ARGS_ROW_KEY:
    case RG_ARGS_QUALIFIER:
      return PACK(ColumnPrefixFilter, column_prefix_filter, .prefix = rg_slice_to_field(spec->bytes));
    case RG_ARGS_ROW_LIMIT:
    case RG_ARGS_COLUMN_LIMIT:
      return PACK(PageFilter, page_filter, .page_size = spec->limit);
    case RG_ARGS_LENGTH_AS_VALUE:
      return PACK(PageFilter, page_filter, .page_size = spec->length_as_value != FALSE);
    case RG_ARGS_ROW_RANGES:
      return pack_ranges(spec, arena);
    case RG_ARGS_FUZZY_KEYS:
      return pack_fuzzy_keys(spec, arena);
    case RG_ARGS_CHANCE:
      return PACK(RandomRowFilter, random_row_filter, .chance = spec->chance);
    case RG_ARGS_QUALIFIERS:
      return pack_qualifiers(spec, arena);
    case RG_ARGS_COLUMN_RANGE:
      return rg_protobuf_pack(range_of(&spec->range, arena));
    case RG_ARGS_TIMESTAMPS:
      return PACK(TimestampsFilter, timestamps_filter, .n_timestamps = spec->n_items,
                  .timestamps = (gint64 *)spec->timestamps, OPTIONAL(can_hint, TRUE, FALSE));
    case RG_ARGS_COLUMN_PAGE:
      return PACK(ColumnPaginationFilter, column_pagination_filter, .limit = (gint32)spec->limit,
                  OPTIONAL_BYTES(column_offset, spec->bytes),
                  OPTIONAL(offset, !rg_slice_is_set(spec->bytes), (gint32)spec->offset));
    case RG_ARGS_COLUMN_COMPARISON:
    case RG_ARGS_ROW_CONDITION:
      return pack_column_value(spec, arena);
    case RG_ARGS_REFERENCE_COLUMN:
      return PACK(DependentColumnFilter, dependent_column_filter, .compare_filter = test_of(spec, arena),
                  COLUMN(spec->column), OPTIONAL(drop_dependent_column, TRUE, spec->drop_column));
    case RG_ARGS_MEMBERS:
    case RG_ARGS_ONE_MEMBER:
      break; /* see pack_members() */
  }
  g_assert_not_reached();
}

static Pb__Filter *named_of(const RgFilter *filter, RgArena *arena);

static GBytes *pack_members(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Filter **members = rg_arena_new(arena, Pb__Filter *, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    members[i] = named_of(spec->members[i], arena);
  if (rg_filter_kind_arguments(spec->kind) == RG_ARGS_ONE_MEMBER)
    return PACK(SkipFilter, skip_filter, .filter = members[0]);
  return PACK(FilterList, filter_list, .operator_ = spec->kind == RG_FILTER_AND ? 1 : 2, .n_filters = spec->n_items,
              .filters = members);
}

static Pb__Filter *named_of(const RgFilter *filter, RgArena *arena) {
  const RgFilterSpec *spec = &filter->spec;
  g_auto(RgArena) parts = {0};
  GBytes *payload = rg_filter_kind_has_members(spec->kind) ? pack_members(spec, &parts) : pack_leaf(spec, &parts);
  return name_payload(rg_filter_kind_name(spec->kind), payload, arena);
}

GBytes *rg_filter_to_protobuf(const RgFilter *self) {
  g_auto(RgArena) arena = {0};
  return rg_protobuf_pack(named_of(self, &arena));
}
