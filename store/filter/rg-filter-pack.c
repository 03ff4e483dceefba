/* Encodes a filter tree as HBase's protobuf Filter message. filter.proto has the layout. */
#include "base/rg-protobuf.h"
#include "store/filter/rg-filter-private.h"

/* A pointer to a message with these fields, valid to the end of the enclosing block. */
#define MESSAGE(Type, type, ...) (&(Pb__##Type){PROTOBUF_C_MESSAGE_INIT(&pb__##type##__descriptor), __VA_ARGS__})
#define PACK(Type, type, ...) rg_protobuf_pack(MESSAGE(Type, type, __VA_ARGS__))

/* Initializers for optional fields. An unset slice is left out. */
#define OPTIONAL(field, is_present, value) .has_##field = (is_present), .field = (value)
#define OPTIONAL_BYTES(field, slice) OPTIONAL(field, rg_slice_is_set(slice), rg_slice_to_field(slice))
#define COLUMN(column) OPTIONAL_BYTES(family, (column).family), OPTIONAL_BYTES(qualifier, (column).qualifier)

/* Takes @payload. Returns: (transfer none): a message in @arena. */
static Pb__Named *name_payload(const char *class_name, GBytes *payload, RgArena *arena) {
  g_autofree char *name = g_strconcat(RG_FILTER_PACKAGE, class_name, NULL);
  Pb__Named *named = rg_arena_new(arena, Pb__Named, 1);
  *named = *MESSAGE(Named, named, .name = rg_slice_to_field(rg_arena_copy(arena, rg_slice_of_text(name))),
                    OPTIONAL(payload, TRUE, rg_slice_to_field(rg_arena_copy(arena, rg_slice_of_bytes(payload)))));
  g_bytes_unref(payload);
  return named;
}

static GBytes *pack_comparator(const RgComparator *comparator) {
  ProtobufCBinaryData operand = rg_slice_to_field(comparator->operand);
  const ProtobufCMessageDescriptor *message = rg_comparator_descriptors[comparator->kind].message;
  if (message == &pb__empty__descriptor)
    return g_bytes_new(NULL, 0);
  if (message == &pb__bytes__descriptor)
    return PACK(Bytes, bytes, .bytes = operand);
  if (message == &pb__regex__descriptor)
    return PACK(Regex, regex, .pattern = operand, .flags = (gint32)comparator->regex_flags,
                .charset = rg_slice_to_field(rg_slice_of_text(comparator->latin1 ? "ISO-8859-1" : "UTF-8")),
                OPTIONAL_BYTES(engine, rg_slice_of_text("JAVA")));
  if (message == &pb__component__descriptor)
    return PACK(Component, component, .operand = operand, .offset = comparator->offset);
  return PACK(Operand, operand, .operand = MESSAGE(MaybeBytes, maybe_bytes, OPTIONAL(bytes, TRUE, operand)),
              OPTIONAL(bit_op, comparator->kind == RG_COMPARATOR_BIT, comparator->bit_op));
}

static Pb__Test *test_of(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Test *test = rg_arena_new(arena, Pb__Test, 1);
  *test = *MESSAGE(Test, test, .op = RG_COMPARE_NO_OP);
  if (spec->comparator.kind != RG_COMPARATOR_NONE) {
    test->op = spec->op;
    test->comparator =
        name_payload(rg_comparator_kind_name(spec->comparator.kind), pack_comparator(&spec->comparator), arena);
  }
  return test;
}

static GBytes *pack_column_value(const RgFilterSpec *spec, RgArena *arena) {
  const RgFilterDescriptor *descriptor = rg_filter_descriptors[spec->kind];
  gboolean has_flags = descriptor->arguments == RG_ARGS_ROW_CONDITION;
  Pb__ColumnValue *message = MESSAGE(ColumnValue, column_value, COLUMN(spec->column), .op = spec->op,
                                     .comparator = test_of(spec, arena)->comparator,
                                     OPTIONAL(filter_if_missing, has_flags, spec->filter_if_missing),
                                     OPTIONAL(latest_version_only, has_flags, spec->latest_version_only));
  if (descriptor->message == &pb__column_value_exclude__descriptor)
    return PACK(ColumnValueExclude, column_value_exclude, .column_value = message);
  return rg_protobuf_pack(message);
}

static Pb__Range *range_of(const RgFilterRange *range, RgArena *arena) {
  Pb__Range *message = rg_arena_new(arena, Pb__Range, 1);
  *message = *MESSAGE(Range, range, OPTIONAL_BYTES(start, range->start), OPTIONAL_BYTES(stop, range->stop),
                      OPTIONAL(start_inclusive, TRUE, range->start_inclusive),
                      OPTIONAL(stop_inclusive, TRUE, range->stop_inclusive));
  return message;
}

static GBytes *pack_ranges(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Range **ranges = rg_arena_new(arena, Pb__Range *, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    ranges[i] = range_of(&spec->ranges[i], arena);
  return PACK(Ranges, ranges, .n_ranges = spec->n_items, .ranges = ranges);
}

/* HBase compares masked keys with the pattern, so the pattern must be zero at its free positions. */
static Pb__FuzzyKey *fuzzy_key_of(const RgFuzzyKey *key, RgArena *arena) {
  Pb__FuzzyKey *message = rg_arena_new(arena, Pb__FuzzyKey, 1);
  pb__fuzzy_key__init(message);
  message->pattern = rg_slice_to_field(rg_arena_copy(arena, key->pattern));
  message->mask = rg_slice_to_field(rg_arena_copy(arena, key->mask));
  for (gsize i = 0; i < key->mask.len; i++) {
    message->pattern.data[i] = key->mask.data[i] ? 0 : key->pattern.data[i];
    message->mask.data[i] = key->mask.data[i] ? 2 : 0xFF;
  }
  return message;
}

static GBytes *pack_fuzzy_keys(const RgFilterSpec *spec, RgArena *arena) {
  Pb__FuzzyKey **keys = rg_arena_new(arena, Pb__FuzzyKey *, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    keys[i] = fuzzy_key_of(&spec->fuzzy_keys[i], arena);
  return PACK(FuzzyKeys, fuzzy_keys, .n_keys = spec->n_items, .keys = keys, OPTIONAL(mask_v2, TRUE, TRUE));
}

static GBytes *pack_qualifiers(const RgFilterSpec *spec, RgArena *arena) {
  ProtobufCBinaryData *qualifiers = rg_arena_new(arena, ProtobufCBinaryData, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    qualifiers[i] = rg_slice_to_field(spec->qualifiers[i]);
  return PACK(Qualifiers, qualifiers, .n_qualifiers = spec->n_items, .qualifiers = qualifiers);
}

/* Not inlined: its messages would enlarge each stack frame of the recursion. */
G_GNUC_NO_INLINE static GBytes *pack_leaf(const RgFilterSpec *spec, RgArena *arena) {
  switch (rg_filter_kind_arguments(spec->kind)) {
    case RG_ARGS_NONE:
      return g_bytes_new(NULL, 0);
    case RG_ARGS_COMPARISON:
      return PACK(Tested, tested, .test = test_of(spec, arena));
    case RG_ARGS_ROW_KEY:
    case RG_ARGS_QUALIFIER:
      return PACK(Bytes, bytes, .bytes = rg_slice_to_field(spec->bytes));
    case RG_ARGS_ROW_LIMIT:
    case RG_ARGS_COLUMN_LIMIT:
      return PACK(Number, number, .number = spec->limit);
    case RG_ARGS_LENGTH_AS_VALUE:
      return PACK(Number, number, .number = spec->length_as_value != FALSE);
    case RG_ARGS_ROW_RANGES:
      return pack_ranges(spec, arena);
    case RG_ARGS_FUZZY_KEYS:
      return pack_fuzzy_keys(spec, arena);
    case RG_ARGS_CHANCE:
      return PACK(Chance, chance, .chance = spec->chance);
    case RG_ARGS_QUALIFIERS:
      return pack_qualifiers(spec, arena);
    case RG_ARGS_COLUMN_RANGE:
      return rg_protobuf_pack(range_of(&spec->range, arena));
    case RG_ARGS_TIMESTAMPS:
      return PACK(Timestamps, timestamps, .n_timestamps = spec->n_items, .timestamps = (gint64 *)spec->timestamps,
                  OPTIONAL(may_seek, TRUE, FALSE));
    case RG_ARGS_COLUMN_PAGE:
      return PACK(Pagination, pagination, .limit = (gint32)spec->limit, OPTIONAL_BYTES(first_qualifier, spec->bytes),
                  OPTIONAL(offset, !rg_slice_is_set(spec->bytes), (gint32)spec->offset));
    case RG_ARGS_COLUMN_COMPARISON:
    case RG_ARGS_ROW_CONDITION:
      return pack_column_value(spec, arena);
    case RG_ARGS_REFERENCE_COLUMN:
      return PACK(DependentColumn, dependent_column, .test = test_of(spec, arena), COLUMN(spec->column),
                  OPTIONAL(drop_column, TRUE, spec->drop_column));
    case RG_ARGS_MEMBERS:
    case RG_ARGS_ONE_MEMBER:
      break; /* see pack_members() */
  }
  g_assert_not_reached();
}

static Pb__Named *named_of(const RgFilter *filter, RgArena *arena);

static GBytes *pack_members(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Named **members = rg_arena_new(arena, Pb__Named *, spec->n_items);
  for (guint i = 0; i < spec->n_items; i++)
    members[i] = named_of(spec->members[i], arena);
  if (rg_filter_kind_arguments(spec->kind) == RG_ARGS_ONE_MEMBER)
    return PACK(Wrapper, wrapper, .member = members[0]);
  return PACK(List, list, .op = spec->kind == RG_FILTER_AND ? 1 : 2, .n_members = spec->n_items, .members = members);
}

static Pb__Named *named_of(const RgFilter *filter, RgArena *arena) {
  const RgFilterSpec *spec = &filter->spec;
  g_auto(RgArena) parts = {0};
  GBytes *payload = rg_filter_kind_has_members(spec->kind) ? pack_members(spec, &parts) : pack_leaf(spec, &parts);
  return name_payload(rg_filter_kind_name(spec->kind), payload, arena);
}

GBytes *rg_filter_to_protobuf(const RgFilter *self) {
  g_auto(RgArena) arena = {0};
  return rg_protobuf_pack(named_of(self, &arena));
}
