/* Builds a filter from a spec: copies and checks its arguments, and derives its traits and key ranges. */
#include <stdlib.h>

#include "store/filter/rg-filter-private.h"
#include "store/rg-strict.h"

enum { NODE_OVERHEAD_BYTES = 600 }; /* the rest of its arena's first block, and its state in a run */

int rg_filter_compare_timestamps(const void *a, const void *b) {
  gint64 left = *(const gint64 *)a;
  gint64 right = *(const gint64 *)b;
  return (left > right) - (left < right);
}

gboolean rg_filter_check_input(RgSlice input, GError **error) {
  if (input.len > RG_MAX_FILTER_INPUT_BYTES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The filter has %zu bytes, more than the limit of %d MiB",
                   input.len, RG_MAX_FILTER_INPUT_BYTES >> 20);
  return TRUE;
}

gboolean rg_filter_check_depth(guint depth, GError **error) {
  if (depth > RG_MAX_FILTER_DEPTH)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The filter is nested deeper than the limit of %d levels",
                   RG_MAX_FILTER_DEPTH);
  return TRUE;
}

gboolean rg_filter_check_held_bytes(gsize held_bytes, GError **error) {
  if (held_bytes > RG_MAX_FILTER_HELD_BYTES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The filter needs more than the limit of %d MiB of memory",
                   RG_MAX_FILTER_HELD_BYTES >> 20);
  return TRUE;
}

/* Unlike rg_arena_copy(), this makes an unset slice empty. */
static RgSlice keep(RgFilter *self, RgSlice bytes) {
  return bytes.len > 0 ? rg_arena_copy(&self->arena, bytes) : rg_slice_of_text("");
}

static void *keep_list(RgFilter *self, const void *items, gsize item_size) {
  return (void *)keep(self, rg_slice(items, self->spec.n_items * item_size)).data;
}

static gboolean keep_members(RgFilter *self, const RgFilterSpec *given, GError **error) {
  if (self->descriptor->arguments == RG_ARGS_ONE_MEMBER && given->n_items != 1)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s needs one filter, not %u", rg_filter_kind_name(given->kind),
                   given->n_items);
  self->spec.members = keep_list(self, given->members, sizeof *given->members);
  for (guint i = 0; i < given->n_items; i++) {
    const RgFilter *member = rg_filter_ref(given->members[i]);
    self->depth = MAX(self->depth, member->depth + 1);
    self->n_nodes += member->n_nodes;
    self->held_bytes += member->held_bytes;
  }
  return TRUE;
}

static void keep_qualifiers(RgFilter *self, const RgFilterSpec *given) {
  RgSlice *qualifiers = rg_arena_new(&self->arena, RgSlice, given->n_items);
  for (guint i = 0; i < given->n_items; i++)
    qualifiers[i] = keep(self, given->qualifiers[i]);
  qsort(qualifiers, given->n_items, sizeof *qualifiers, rg_order_slices);
  self->spec.qualifiers = qualifiers;
}

static gboolean keep_timestamps(RgFilter *self, const RgFilterSpec *given, GError **error) {
  gint64 *timestamps = rg_arena_new(&self->arena, gint64, given->n_items);
  for (guint i = 0; i < given->n_items; i++) {
    timestamps[i] = given->timestamps[i];
    if (timestamps[i] < 0)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "TimestampsFilter takes no negative timestamp");
  }
  qsort(timestamps, given->n_items, sizeof *timestamps, rg_filter_compare_timestamps);
  self->spec.timestamps = timestamps;
  return TRUE;
}

static gboolean keep_ranges(RgFilter *self, const RgFilterSpec *given, GError **error) {
  RgFilterRange *ranges = keep_list(self, given->ranges, sizeof *ranges);
  self->spec.ranges = ranges;
  for (guint i = 0; i < given->n_items; i++) {
    ranges[i].start = keep(self, ranges[i].start);
    ranges[i].stop = keep(self, ranges[i].stop);
    if (ranges[i].stop.len > 0 && rg_slice_compare(ranges[i].start, ranges[i].stop) > 0)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Range %u of MultiRowRangeFilter starts after its stop", i + 1);
  }
  return TRUE;
}

static gboolean is_mask_for(RgSlice mask, RgSlice pattern) {
  for (gsize i = 0; i < mask.len; i++) {
    if (mask.data[i] > 1)
      return FALSE;
  }
  return mask.len == pattern.len;
}

static gboolean keep_fuzzy_keys(RgFilter *self, const RgFilterSpec *given, GError **error) {
  RgFuzzyKey *keys = keep_list(self, given->fuzzy_keys, sizeof *keys);
  self->spec.fuzzy_keys = keys;
  for (guint i = 0; i < given->n_items; i++) {
    if (!is_mask_for(keys[i].mask, keys[i].pattern))
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                     "Mask %u of FuzzyRowFilter must mark each byte of its pattern as fixed (0) or free (1)", i + 1);
    keys[i] = (RgFuzzyKey){keep(self, keys[i].pattern), keep(self, keys[i].mask)};
  }
  return TRUE;
}

static gboolean keep_comparison(RgFilter *self, GError **error) {
  return rg_comparison_init(&self->comparison, self->spec.op, &self->spec.comparator, &self->arena, error);
}

static gboolean check_count(const RgFilterSpec *spec, gint64 count, gint64 max, GError **error) {
  if (count < 0 || count > max)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "%s takes numbers from 0 to %" G_GINT64_FORMAT ", not %" G_GINT64_FORMAT,
                   rg_filter_kind_name(spec->kind), max, count);
  return TRUE;
}

static gboolean keep_arguments(RgFilter *self, const RgFilterSpec *given, GError **error) {
  switch (self->descriptor->arguments) {
    case RG_ARGS_MEMBERS:
    case RG_ARGS_ONE_MEMBER:
      return keep_members(self, given, error);
    case RG_ARGS_QUALIFIERS:
      keep_qualifiers(self, given);
      break;
    case RG_ARGS_TIMESTAMPS:
      return keep_timestamps(self, given, error);
    case RG_ARGS_ROW_RANGES:
      return keep_ranges(self, given, error);
    case RG_ARGS_FUZZY_KEYS:
      return keep_fuzzy_keys(self, given, error);
    case RG_ARGS_ROW_LIMIT:
      return check_count(given, given->limit, G_MAXINT64, error);
    case RG_ARGS_COLUMN_PAGE:
      self->spec.offset = rg_slice_is_set(given->bytes) ? 0 : given->offset;
      return check_count(given, given->limit, G_MAXINT32, error) &&
             check_count(given, self->spec.offset, G_MAXINT32, error);
    case RG_ARGS_COLUMN_LIMIT:
      return check_count(given, given->limit, G_MAXINT32, error);
    case RG_ARGS_REFERENCE_COLUMN:
      return given->comparator.kind == RG_COMPARATOR_NONE || keep_comparison(self, error);
    case RG_ARGS_COMPARISON:
    case RG_ARGS_COLUMN_COMPARISON:
    case RG_ARGS_ROW_CONDITION:
      return keep_comparison(self, error);
    case RG_ARGS_NONE:
    case RG_ARGS_ROW_KEY:
    case RG_ARGS_CHANCE:
    case RG_ARGS_QUALIFIER:
    case RG_ARGS_COLUMN_RANGE:
    case RG_ARGS_LENGTH_AS_VALUE:
      break; /* keep_spec() has copied them */
  }
  return TRUE;
}

static void keep_spec(RgFilter *self, const RgFilterSpec *given) {
  RgFilterSpec *spec = &self->spec;
  memcpy(spec, given, offsetof(RgFilterSpec, members));
  spec->comparator.operand = keep(self, given->comparator.operand);
  spec->column = (RgColumn){keep(self, given->column.family), keep(self, given->column.qualifier)};
  if (self->descriptor->arguments != RG_ARGS_COLUMN_PAGE || rg_slice_is_set(given->bytes))
    spec->bytes = keep(self, given->bytes);
  spec->range.start = rg_arena_copy(&self->arena, given->range.start);
  spec->range.stop = rg_arena_copy(&self->arena, given->range.stop);
}

/* A filter with members takes its derived traits from them, in more_traits(). */
static guint find_traits(const RgFilter *self, gboolean has_ranges) {
  const RgFilterDescriptor *descriptor = self->descriptor;
  guint traits = descriptor->state | descriptor->traits;
  traits |= descriptor->more_traits ? descriptor->more_traits(&self->spec) : 0;
  if (rg_filter_kind_has_members(self->spec.kind))
    return traits;
  traits |= (descriptor->test_key ? RG_TRAIT_TESTS_KEYS : 0) | (descriptor->edit ? RG_TRAIT_EDITS : 0);
  if (has_ranges || descriptor->row_hint != NULL)
    traits |= descriptor->test_key ? RG_TRAIT_ROW_HINTS : RG_TRAIT_COLUMN_HINTS;
  return traits;
}

RgFilter *rg_filter_new(const RgFilterSpec *spec, GError **error) {
  g_assert((guint)spec->kind < RG_N_FILTER_KINDS);
  const RgFilterDescriptor *descriptor = rg_filter_descriptors[spec->kind];
  g_autoptr(RgFilter) self = g_new(RgFilter, 1);
  *self = (RgFilter){descriptor, .depth = 1, .n_nodes = 1, .references = 1};
  keep_spec(self, spec);
  if (!keep_arguments(self, spec, error) || (descriptor->check && !descriptor->check(&self->spec, error)) ||
      !rg_filter_check_held_bytes(self->arena.bytes_taken, error))
    return NULL;
  if (spec->kind == RG_FILTER_SKIP && spec->members[0]->spec.kind == RG_FILTER_MULTI_ROW_RANGE &&
      !rg_strict_allows("a SkipFilter around a MultiRowRangeFilter", RG_ERROR_ILLEGAL_ARGUMENT, error))
    return NULL;
  gboolean has_ranges =
      descriptor->ranges && rg_key_ranges_init(&self->key_ranges, descriptor->ranges, &self->spec, &self->arena);
  self->traits = find_traits(self, has_ranges);
  self->held_bytes += sizeof *self + NODE_OVERHEAD_BYTES + self->arena.bytes_taken;
  self->held_bytes += self->comparison.regex ? rg_regex_held_bytes(self->comparison.regex) : 0;
  if (!rg_filter_check_depth(self->depth, error) || !rg_filter_check_held_bytes(self->held_bytes, error))
    return NULL;
  return g_steal_pointer(&self);
}

RgFilter *rg_filter_combine(RgFilterKind kind, RgFilter *const *members, guint n_members, GError **error) {
  return rg_filter_new(&(RgFilterSpec){.kind = kind, .members = members, .n_items = n_members}, error);
}

RgFilter *rg_filter_ref(RgFilter *self) {
  if (self != NULL)
    g_atomic_int_inc(&self->references);
  return self;
}

void rg_filter_unref(RgFilter *self) {
  if (self == NULL || !g_atomic_int_dec_and_test(&self->references))
    return;
  for (guint i = 0; self->spec.members != NULL && i < self->spec.n_items; i++)
    rg_filter_unref(self->spec.members[i]);
  rg_comparison_clear(&self->comparison);
  rg_arena_clear(&self->arena);
  g_free(self);
}

const RgFilterSpec *rg_filter_spec(const RgFilter *self) {
  return &self->spec;
}

gboolean rg_filter_contains(const RgFilter *self, RgFilterKind kind) {
  for (guint i = 0; self->spec.members != NULL && i < self->spec.n_items; i++) {
    if (rg_filter_contains(self->spec.members[i], kind))
      return TRUE;
  }
  return self->spec.kind == kind;
}

gboolean rg_filter_needs_family(const RgFilter *self, RgSlice family) {
  const RgFilterSpec *spec = &self->spec;
  if (!rg_filter_kind_has_members(spec->kind))
    return (spec->kind != RG_FILTER_COLUMN_VALUE && !spec->filter_if_missing) ||
           rg_slice_equal(spec->column.family, family);
  for (guint i = 0; i < spec->n_items; i++) {
    if (rg_filter_needs_family(spec->members[i], family))
      return TRUE;
  }
  return spec->n_items == 0;
}

gboolean rg_filter_needs_whole_rows(const RgFilter *self) {
  return self != NULL && (self->traits & RG_TRAIT_WHOLE_ROWS) != 0;
}

gboolean rg_filter_is_stateful(const RgFilter *self) {
  return (self->traits & RG_SCAN_STATE) != 0;
}

gboolean rg_filter_selects_row_ranges(const RgFilter *self) {
  return (self->traits & RG_TRAIT_SELECTS_RANGES) != 0;
}

gsize rg_filter_held_bytes(const RgFilter *self) {
  return self ? self->held_bytes : 0;
}
