/* From a tree to HBase's protobuf form. filter.proto has the layout. */
#include "base/rg-protobuf.h"
#include "store/filter/filter.pb-c.h"
#include "store/filter/rg-filter-private.h"

#define SET_BYTES(message, field, slice) ((message).has_##field = TRUE, (message).field = rg_slice_to_field(slice))
#define SET(message, field, value) ((message).has_##field = TRUE, (message).field = (value))

/* Takes @payload. Returns: (transfer none): a message in @arena. */
static Pb__Named *name_payload(const char *class_name, GBytes *payload, RgArena *arena) {
  g_autofree char *name = g_strconcat(RG_FILTER_PACKAGE, class_name, NULL);
  Pb__Named *named = rg_arena_new(arena, Pb__Named, 1);
  pb__named__init(named);
  named->name = rg_slice_to_field(rg_arena_copy(arena, rg_slice_of_text(name)));
  SET_BYTES(*named, payload, rg_arena_copy(arena, rg_slice_of_bytes(payload)));
  g_bytes_unref(payload);
  return named;
}

static GBytes *pack_bytes(RgSlice bytes) {
  Pb__Bytes message = PB__BYTES__INIT;
  message.bytes = rg_slice_to_field(bytes);
  return rg_protobuf_pack(&message);
}

static GBytes *pack_number(gint64 number) {
  Pb__Number message = PB__NUMBER__INIT;
  message.number = number;
  return rg_protobuf_pack(&message);
}

static GBytes *pack_regex(const RgComparator *comparator) {
  Pb__Regex message = PB__REGEX__INIT;
  message.pattern = rg_slice_to_field(comparator->operand);
  message.flags = (gint32)comparator->regex_flags;
  message.charset = rg_slice_to_field(rg_slice_of_text(comparator->latin1 ? "ISO-8859-1" : "UTF-8"));
  SET_BYTES(message, engine, rg_slice_of_text("JAVA"));
  return rg_protobuf_pack(&message);
}

static GBytes *pack_component(const RgComparator *comparator) {
  Pb__Component message = PB__COMPONENT__INIT;
  message.operand = rg_slice_to_field(comparator->operand);
  message.offset = comparator->offset;
  return rg_protobuf_pack(&message);
}

static GBytes *pack_operand(const RgComparator *comparator) {
  Pb__MaybeBytes operand = PB__MAYBE_BYTES__INIT;
  SET_BYTES(operand, bytes, comparator->operand);
  Pb__Operand message = PB__OPERAND__INIT;
  message.operand = &operand;
  if (comparator->kind == RG_COMPARATOR_BIT)
    SET(message, bit_op, comparator->bit_op);
  return rg_protobuf_pack(&message);
}

static GBytes *pack_comparator(const RgComparator *comparator) {
  switch (comparator->kind) {
    case RG_COMPARATOR_NULL:
      return g_bytes_new(NULL, 0);
    case RG_COMPARATOR_SUBSTRING:
      return pack_bytes(comparator->operand);
    case RG_COMPARATOR_REGEX:
      return pack_regex(comparator);
    case RG_COMPARATOR_BINARY_COMPONENT:
      return pack_component(comparator);
    default:
      return pack_operand(comparator);
  }
}

static Pb__Test test_of(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Test test = PB__TEST__INIT;
  test.op = RG_COMPARE_NO_OP;
  if (spec->comparator.kind != RG_COMPARATOR_NONE) {
    test.op = spec->op;
    test.comparator =
        name_payload(rg_comparator_kind_name(spec->comparator.kind), pack_comparator(&spec->comparator), arena);
  }
  return test;
}

static GBytes *pack_tested(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Test test = test_of(spec, arena);
  Pb__Tested message = PB__TESTED__INIT;
  message.test = &test;
  return rg_protobuf_pack(&message);
}

static GBytes *pack_column_value(const RgFilterSpec *spec, RgArena *arena) {
  Pb__ColumnValue message = PB__COLUMN_VALUE__INIT;
  SET_BYTES(message, family, spec->column.family);
  SET_BYTES(message, qualifier, spec->column.qualifier);
  message.op = spec->op;
  message.comparator = test_of(spec, arena).comparator;
  if (spec->kind != RG_FILTER_COLUMN_VALUE) {
    SET(message, filter_if_missing, spec->filter_if_missing);
    SET(message, latest_version_only, spec->latest_version_only);
  }
  Pb__ColumnValueExclude exclude = PB__COLUMN_VALUE_EXCLUDE__INIT;
  exclude.column_value = &message;
  return spec->kind == RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE ? rg_protobuf_pack(&exclude) : rg_protobuf_pack(&message);
}

static GBytes *pack_dependent_column(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Test test = test_of(spec, arena);
  Pb__DependentColumn message = PB__DEPENDENT_COLUMN__INIT;
  message.test = &test;
  SET_BYTES(message, family, spec->column.family);
  SET_BYTES(message, qualifier, spec->column.qualifier);
  SET(message, drop_column, spec->drop_column);
  return rg_protobuf_pack(&message);
}

static Pb__Range *range_of(const RgFilterRange *range, RgArena *arena) {
  Pb__Range *message = rg_arena_new(arena, Pb__Range, 1);
  pb__range__init(message);
  if (rg_slice_is_set(range->start))
    SET_BYTES(*message, start, range->start);
  if (rg_slice_is_set(range->stop))
    SET_BYTES(*message, stop, range->stop);
  SET(*message, start_inclusive, range->start_inclusive);
  SET(*message, stop_inclusive, range->stop_inclusive);
  return message;
}

static GBytes *pack_ranges(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Ranges message = PB__RANGES__INIT;
  message.ranges = rg_arena_new(arena, Pb__Range *, spec->n_items);
  for (; message.n_ranges < spec->n_items; message.n_ranges++)
    message.ranges[message.n_ranges] = range_of(&spec->ranges[message.n_ranges], arena);
  return rg_protobuf_pack(&message);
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
  Pb__FuzzyKeys message = PB__FUZZY_KEYS__INIT;
  message.keys = rg_arena_new(arena, Pb__FuzzyKey *, spec->n_items);
  for (; message.n_keys < spec->n_items; message.n_keys++)
    message.keys[message.n_keys] = fuzzy_key_of(&spec->fuzzy_keys[message.n_keys], arena);
  SET(message, mask_v2, TRUE);
  return rg_protobuf_pack(&message);
}

static GBytes *pack_qualifiers(const RgFilterSpec *spec, RgArena *arena) {
  Pb__Qualifiers message = PB__QUALIFIERS__INIT;
  message.qualifiers = rg_arena_new(arena, ProtobufCBinaryData, spec->n_items);
  for (; message.n_qualifiers < spec->n_items; message.n_qualifiers++)
    message.qualifiers[message.n_qualifiers] = rg_slice_to_field(spec->qualifiers[message.n_qualifiers]);
  return rg_protobuf_pack(&message);
}

static GBytes *pack_timestamps(const RgFilterSpec *spec) {
  Pb__Timestamps message = PB__TIMESTAMPS__INIT;
  message.n_timestamps = spec->n_items;
  message.timestamps = (gint64 *)spec->timestamps;
  SET(message, may_seek, FALSE);
  return rg_protobuf_pack(&message);
}

static GBytes *pack_pagination(const RgFilterSpec *spec) {
  Pb__Pagination message = PB__PAGINATION__INIT;
  message.limit = (gint32)spec->limit;
  if (rg_slice_is_set(spec->bytes))
    SET_BYTES(message, first_qualifier, spec->bytes);
  else
    SET(message, offset, (gint32)spec->offset);
  return rg_protobuf_pack(&message);
}

static GBytes *pack_chance(float chance) {
  Pb__Chance message = PB__CHANCE__INIT;
  message.chance = chance;
  return rg_protobuf_pack(&message);
}

G_GNUC_NO_INLINE static GBytes *pack_leaf(const RgFilterSpec *spec, RgArena *arena) {
  switch (spec->kind) {
    case RG_FILTER_PREFIX:
    case RG_FILTER_INCLUSIVE_STOP:
    case RG_FILTER_COLUMN_PREFIX:
      return pack_bytes(spec->bytes);
    case RG_FILTER_PAGE:
    case RG_FILTER_COLUMN_COUNT_GET:
      return pack_number(spec->limit);
    case RG_FILTER_KEY_ONLY:
      return pack_number(spec->length_as_value != FALSE);
    case RG_FILTER_FIRST_KEY_ONLY:
      return g_bytes_new(NULL, 0);
    case RG_FILTER_MULTI_ROW_RANGE:
      return pack_ranges(spec, arena);
    case RG_FILTER_FUZZY_ROW:
      return pack_fuzzy_keys(spec, arena);
    case RG_FILTER_RANDOM_ROW:
      return pack_chance(spec->chance);
    case RG_FILTER_MULTIPLE_COLUMN_PREFIX:
    case RG_FILTER_FIRST_MATCHING_QUALIFIERS:
      return pack_qualifiers(spec, arena);
    case RG_FILTER_COLUMN_RANGE:
      return rg_protobuf_pack(range_of(&spec->range, arena));
    case RG_FILTER_TIMESTAMPS:
      return pack_timestamps(spec);
    case RG_FILTER_COLUMN_PAGINATION:
      return pack_pagination(spec);
    case RG_FILTER_COLUMN_VALUE:
    case RG_FILTER_SINGLE_COLUMN_VALUE:
    case RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE:
      return pack_column_value(spec, arena);
    case RG_FILTER_DEPENDENT_COLUMN:
      return pack_dependent_column(spec, arena);
    default:
      return pack_tested(spec, arena);
  }
}

static Pb__Named *named_of(const RgFilter *filter, RgArena *arena);

static GBytes *pack_members(const RgFilterSpec *spec, RgArena *arena) {
  Pb__List list = PB__LIST__INIT;
  list.op = spec->kind == RG_FILTER_AND ? 1 : 2;
  list.members = rg_arena_new(arena, Pb__Named *, spec->n_items);
  for (; list.n_members < spec->n_items; list.n_members++)
    list.members[list.n_members] = named_of(spec->members[list.n_members], arena);
  if (spec->kind == RG_FILTER_AND || spec->kind == RG_FILTER_OR)
    return rg_protobuf_pack(&list);
  Pb__Wrapper wrapper = PB__WRAPPER__INIT;
  wrapper.member = list.members[0];
  return rg_protobuf_pack(&wrapper);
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
