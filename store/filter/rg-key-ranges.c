#include "store/filter/rg-key-ranges-private.h"

#include "base/rg-search.h"

static const RgKeyRange everything = {{(const guint8 *)"", 0}, {NULL, 0}};

static RgSlice successor(RgSlice key, RgArena *arena) {
  guint8 *bytes = rg_arena_alloc(arena, key.len + 1);
  if (key.len > 0)
    memcpy(bytes, key.data, key.len);
  bytes[key.len] = 0;
  return rg_slice(bytes, key.len + 1);
}

static RgKeyRange range_of_prefix(RgSlice prefix, RgArena *arena) {
  g_autoptr(GString) end = g_string_new(NULL);
  rg_slice_prefix_end(prefix, end);
  return (RgKeyRange){prefix, end->len ? rg_arena_copy(arena, rg_slice_of_string(end)) : everything.stop};
}

static RgKeyRange half_open_range(RgFilterRange given, gboolean empty_is_unbounded, RgArena *arena) {
  RgKeyRange range = everything;
  if (empty_is_unbounded ? given.start.len > 0 : rg_slice_is_set(given.start))
    range.start = given.start_inclusive ? given.start : successor(given.start, arena);
  if (empty_is_unbounded ? given.stop.len > 0 : rg_slice_is_set(given.stop))
    range.stop = given.stop_inclusive ? successor(given.stop, arena) : given.stop;
  return range;
}

/* The plain characters that all matches of a pattern such as ^user-1.*x start with. */
static RgSlice literal_prefix(const RgComparator *regex) {
  RgSlice pattern = regex->operand;
  if ((regex->regex_flags & ~RG_REGEX_DOTALL) != 0 || !rg_slice_has_prefix(pattern, rg_slice_of_text("^")) ||
      memchr(pattern.data, '|', pattern.len) != NULL)
    return everything.start;
  gsize end = 1;
  while (end < pattern.len && pattern.data[end] >= ' ' && pattern.data[end] <= 'z' &&
         strchr("$()*+.?[\\^", pattern.data[end]) == NULL)
    end++;
  gboolean last_may_repeat = end > 1 && end < pattern.len && pattern.data[end] != '.' && pattern.data[end] != '[';
  return rg_slice(pattern.data + 1, end - 1 - last_may_repeat);
}

/* The range of the data that a comparator can find equal to its operand. */
static gboolean find_equal_range(const RgFilterSpec *spec, RgArena *arena, RgKeyRange *equal) {
  RgSlice operand = spec->comparator.operand;
  switch (spec->comparator.kind) {
    case RG_COMPARATOR_BINARY:
      *equal = (RgKeyRange){operand, successor(operand, arena)};
      return TRUE;
    case RG_COMPARATOR_BINARY_PREFIX:
      *equal = range_of_prefix(operand, arena);
      return TRUE;
    case RG_COMPARATOR_REGEX:
      *equal = range_of_prefix(literal_prefix(&spec->comparator), arena);
      return spec->op == RG_COMPARE_EQUAL && equal->start.len > 0;
    default: /* no bounds is always correct */
      return FALSE;
  }
}

static gboolean add(GArray *ranges, RgKeyRange range) {
  g_array_append_val(ranges, range);
  return TRUE;
}

gboolean rg_key_ranges_add_comparison(GArray *ranges, const RgFilterSpec *spec, RgArena *arena) {
  RgKeyRange equal;
  if (!find_equal_range(spec, arena, &equal))
    return FALSE;
  if (rg_compare_op_holds(spec->op, -1))
    add(ranges, (RgKeyRange){everything.start, equal.start});
  if (rg_compare_op_holds(spec->op, 0))
    add(ranges, equal);
  if (rg_compare_op_holds(spec->op, 1) && rg_slice_is_set(equal.stop))
    add(ranges, (RgKeyRange){equal.stop, everything.stop});
  return TRUE;
}

gboolean rg_key_ranges_add_prefix(GArray *ranges, const RgFilterSpec *spec, RgArena *arena) {
  return add(ranges, range_of_prefix(spec->bytes, arena));
}

gboolean rg_key_ranges_add_prefixes(GArray *ranges, const RgFilterSpec *spec, RgArena *arena) {
  for (guint i = 0; i < spec->n_items; i++)
    add(ranges, range_of_prefix(spec->qualifiers[i], arena));
  return spec->n_items > 0 || add(ranges, everything);
}

gboolean rg_key_ranges_add_column_range(GArray *ranges, const RgFilterSpec *spec, RgArena *arena) {
  return add(ranges, half_open_range(spec->range, FALSE, arena));
}

gboolean rg_key_ranges_add_row_ranges(GArray *ranges, const RgFilterSpec *spec, RgArena *arena) {
  for (guint i = 0; i < spec->n_items; i++)
    add(ranges, half_open_range(spec->ranges[i], TRUE, arena));
  return TRUE;
}

static gboolean stops_after(const RgKeyRange *range, RgSlice key) {
  return !rg_slice_is_set(range->stop) || rg_slice_compare(range->stop, key) > 0;
}

static int compare_starts(const void *a, const void *b) {
  return rg_slice_compare(((const RgKeyRange *)a)->start, ((const RgKeyRange *)b)->start);
}

gboolean rg_key_ranges_init(RgKeyRanges *self, RgKeyRangesFunc collect, const RgFilterSpec *spec, RgArena *arena) {
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(RgKeyRange));
  if (!collect(all, spec, arena))
    return FALSE;
  g_array_sort(all, compare_starts);
  RgKeyRange *merged = rg_arena_new(arena, RgKeyRange, all->len);
  guint n_merged = 0;
  for (guint i = 0; i < all->len; i++) {
    const RgKeyRange *range = &g_array_index(all, RgKeyRange, i);
    if (!stops_after(range, range->start))
      continue;
    RgKeyRange *last = n_merged > 0 ? &merged[n_merged - 1] : NULL;
    if (last == NULL || (!stops_after(last, range->start) && !rg_slice_equal(last->stop, range->start)))
      merged[n_merged++] = *range;
    else if (rg_slice_is_set(last->stop) && stops_after(range, last->stop))
      last->stop = range->stop;
  }
  *self = (RgKeyRanges){merged, n_merged};
  return TRUE;
}

guint rg_key_ranges_find(const RgKeyRanges *self, RgSlice key) {
  return RG_LOWER_BOUND(i, self->n_ranges, !stops_after(&self->ranges[i], key));
}
