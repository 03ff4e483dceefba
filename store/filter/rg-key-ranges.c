#include "store/filter/rg-key-ranges-private.h"

static const RgKeyRange everything = {{(const guint8 *)"", 0}, {NULL, 0}};

static RgSlice successor(RgSlice key, RgArena *arena) {
  guint8 *bytes = rg_arena_alloc(arena, key.len + 1);
  if (key.len > 0)
    memcpy(bytes, key.data, key.len);
  bytes[key.len] = 0;
  return rg_slice(bytes, key.len + 1);
}

static RgKeyRange span_of_prefix(RgSlice prefix, RgArena *arena) {
  g_autoptr(GString) end = g_string_new(NULL);
  rg_slice_prefix_end(prefix, end);
  return (RgKeyRange){prefix, end->len ? rg_arena_copy(arena, rg_slice_of_string(end)) : everything.stop};
}

static RgKeyRange span_of_range(RgFilterRange range, gboolean empty_is_unbounded, RgArena *arena) {
  RgKeyRange span = everything;
  if (empty_is_unbounded ? range.start.len > 0 : rg_slice_is_set(range.start))
    span.start = range.start_inclusive ? range.start : successor(range.start, arena);
  if (empty_is_unbounded ? range.stop.len > 0 : rg_slice_is_set(range.stop))
    span.stop = range.stop_inclusive ? successor(range.stop, arena) : range.stop;
  return span;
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

/* The span of the data that a comparator can find equal to its operand. */
static gboolean find_equal_span(const RgFilterSpec *spec, RgArena *arena, RgKeyRange *equal) {
  RgSlice operand = spec->comparator.operand;
  switch (spec->comparator.kind) {
    case RG_COMPARATOR_BINARY:
      *equal = (RgKeyRange){operand, successor(operand, arena)};
      return TRUE;
    case RG_COMPARATOR_BINARY_PREFIX:
      *equal = span_of_prefix(operand, arena);
      return TRUE;
    case RG_COMPARATOR_REGEX:
      *equal = span_of_prefix(literal_prefix(&spec->comparator), arena);
      return spec->op == RG_COMPARE_EQUAL && equal->start.len > 0;
    default:
      return FALSE;
  }
}

static gboolean add_test(GArray *spans, const RgFilterSpec *spec, RgArena *arena) {
  RgKeyRange equal;
  if (!find_equal_span(spec, arena, &equal))
    return FALSE;
  RgKeyRange below = {everything.start, equal.start};
  RgKeyRange above = {equal.stop, everything.stop};
  if (rg_compare_op_holds(spec->op, -1))
    g_array_append_val(spans, below);
  if (rg_compare_op_holds(spec->op, 0))
    g_array_append_val(spans, equal);
  if (rg_compare_op_holds(spec->op, 1) && rg_slice_is_set(above.start))
    g_array_append_val(spans, above);
  return TRUE;
}

static void add(GArray *spans, RgKeyRange span) {
  g_array_append_val(spans, span);
}

static gboolean collect(GArray *spans, const RgFilterSpec *spec, RgArena *arena) {
  switch (spec->kind) {
    case RG_FILTER_ROW:
    case RG_FILTER_QUALIFIER:
      return add_test(spans, spec, arena);
    case RG_FILTER_PREFIX:
    case RG_FILTER_COLUMN_PREFIX:
      add(spans, span_of_prefix(spec->bytes, arena));
      return TRUE;
    case RG_FILTER_COLUMN_RANGE:
      add(spans, span_of_range(spec->range, FALSE, arena));
      return TRUE;
    case RG_FILTER_MULTI_ROW_RANGE:
      for (guint i = 0; i < spec->n_items; i++)
        add(spans, span_of_range(spec->ranges[i], TRUE, arena));
      return TRUE;
    case RG_FILTER_MULTIPLE_COLUMN_PREFIX:
      for (guint i = 0; i < spec->n_items; i++)
        add(spans, span_of_prefix(spec->qualifiers[i], arena));
      if (spec->n_items == 0)
        add(spans, everything);
      return TRUE;
    default:
      return FALSE;
  }
}

static gboolean stops_after(const RgKeyRange *span, RgSlice key) {
  return !rg_slice_is_set(span->stop) || rg_slice_compare(span->stop, key) > 0;
}

static int compare_starts(const void *a, const void *b) {
  return rg_slice_compare(((const RgKeyRange *)a)->start, ((const RgKeyRange *)b)->start);
}

gboolean rg_key_ranges_init(RgKeyRanges *self, const RgFilterSpec *spec, RgArena *arena) {
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(RgKeyRange));
  if (!collect(all, spec, arena))
    return FALSE;
  g_array_sort(all, compare_starts);
  RgKeyRange *merged = rg_arena_new(arena, RgKeyRange, all->len);
  guint n_merged = 0;
  for (guint i = 0; i < all->len; i++) {
    const RgKeyRange *span = &g_array_index(all, RgKeyRange, i);
    if (!stops_after(span, span->start))
      continue;
    RgKeyRange *last = n_merged > 0 ? &merged[n_merged - 1] : NULL;
    if (last == NULL || (!stops_after(last, span->start) && !rg_slice_equal(last->stop, span->start)))
      merged[n_merged++] = *span;
    else if (rg_slice_is_set(last->stop) && stops_after(span, last->stop))
      last->stop = span->stop;
  }
  *self = (RgKeyRanges){merged, n_merged};
  return TRUE;
}

guint rg_key_ranges_find(const RgKeyRanges *self, RgSlice key) {
  guint low = 0;
  for (guint high = self->n_spans; low < high;) {
    guint middle = (low + high) / 2;
    if (stops_after(&self->spans[middle], key))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}
