/* Where a read may jump to. A leap may fall short, but must never pass a row or a cell that would be kept, or that
 * would change what some filter does later. */
#include "store/filter/rg-filter-run-private.h"

static const RgSeekHint stay = {RG_ROW_HINT_NEXT, {NULL, 0}};
static const RgSeekHint stop = {RG_ROW_HINT_STOP, {NULL, 0}};

static RgSeekHint leap_to(RgSlice target) {
  return (RgSeekHint){RG_ROW_HINT_SEEK, target};
}

static gboolean goes_further(RgSeekHint a, RgSeekHint b, gboolean reversed) {
  if (a.hint != RG_ROW_HINT_SEEK || b.hint != RG_ROW_HINT_SEEK)
    return a.hint > b.hint;
  int order = rg_slice_compare(a.target, b.target);
  return reversed ? order < 0 : order > 0;
}

static RgSeekHint leap_spans(const RgKeyRanges *spans, RgSlice key, gboolean reversed) {
  guint index = rg_key_ranges_find(spans, key);
  if (rg_key_ranges_hold(spans, index, key))
    return stay;
  if (!reversed)
    return index < spans->n_spans ? leap_to(spans->spans[index].start) : stop;
  if (index == 0)
    return stop;
  RgSlice target = spans->spans[index - 1].stop;
  return rg_slice_equal(target, key) ? stay : leap_to(target);
}

/* ---- Fuzzy keys. A row key shorter than a pattern matches if it does as far as it goes. ---- */

/* The first fixed position where @row differs, or -1. */
static gssize find_mismatch(const RgFuzzyKey *key, RgSlice row) {
  for (gsize i = 0; i < MIN(row.len, key->pattern.len); i++) {
    if (row.data[i] != key->pattern.data[i] && key->mask.data[i] == 0)
      return (gssize)i;
  }
  return -1;
}

gboolean rg_fuzzy_keys_match(const RgFilterSpec *spec, RgSlice row) {
  for (guint i = 0; i < spec->n_items; i++) {
    if (find_mismatch(&spec->fuzzy_keys[i], row) < 0)
      return TRUE;
  }
  return FALSE;
}

/* A target: the first @shared bytes of the current row, and then @byte unless it is negative. None has @shared -1. */
typedef struct {
  gssize shared;
  int byte;
} Branch;

static Branch branch_forward(const RgFuzzyKey *key, RgSlice row, gssize mismatch) {
  if (row.data[mismatch] < key->pattern.data[mismatch])
    return (Branch){mismatch, key->pattern.data[mismatch]};
  gssize at = mismatch - 1;
  while (at >= 0 && (key->mask.data[at] == 0 || row.data[at] == 0xFF))
    at--;
  return (Branch){at, at >= 0 ? row.data[at] + 1 : -1};
}

static Branch branch_backward(const RgFuzzyKey *key, RgSlice row, gssize mismatch) {
  if (row.data[mismatch] > key->pattern.data[mismatch])
    return (Branch){mismatch, key->pattern.data[mismatch] + 1};
  return (Branch){mismatch > 0 ? mismatch : -1, -1};
}

static RgSeekHint leap_fuzzy(RgFilterNode *node, RgSlice row, gboolean reversed) {
  const RgFilterSpec *spec = &node->filter->spec;
  Branch nearest = {-1, -1};
  for (const RgFuzzyKey *key = spec->fuzzy_keys; key < spec->fuzzy_keys + spec->n_items; key++) {
    gssize mismatch = find_mismatch(key, row);
    if (mismatch < 0)
      return stay;
    Branch branch = reversed ? branch_backward(key, row, mismatch) : branch_forward(key, row, mismatch);
    gboolean nearer_byte = reversed ? branch.byte > nearest.byte : branch.byte < nearest.byte;
    if (branch.shared > nearest.shared || (branch.shared == nearest.shared && nearer_byte))
      nearest = branch;
  }
  if (nearest.shared < 0)
    return stop;
  if (node->scratch == NULL)
    node->scratch = g_string_new(NULL);
  rg_string_assign(node->scratch, rg_slice(row.data, (gsize)nearest.shared));
  if (nearest.byte >= 0)
    g_string_append_c(node->scratch, (char)nearest.byte);
  RgSlice target = rg_slice_of_string(node->scratch);
  return rg_slice_equal(target, row) ? stay : leap_to(target);
}

/* ---- Rows ---- */

/* An AND goes as far as any member does, an OR as far as all do. */
static RgSeekHint leap_rows_of_members(const RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  gboolean is_or = node->filter->spec.kind == RG_FILTER_OR;
  RgSeekHint leap = is_or ? stop : stay;
  RG_FOR_EACH_MEMBER(member, node) {
    RgSeekHint own = rg_filter_node_row_hint(run, member, row);
    if (goes_further(own, leap, run->reversed) != is_or)
      leap = own;
  }
  return leap;
}

RgSeekHint rg_filter_node_row_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  const RgFilter *filter = node->filter;
  if (!(filter->traits & RG_TRAIT_BOUNDS_KEYS))
    return stay;
  if (filter->has_spans)
    return leap_spans(&filter->spans, row, run->reversed);
  if (filter->spec.kind == RG_FILTER_FUZZY_ROW)
    return leap_fuzzy(node, row, run->reversed);
  if (filter->spec.kind == RG_FILTER_INCLUSIVE_STOP)
    return goes_further(leap_to(row), leap_to(filter->spec.bytes), run->reversed) ? stop : stay;
  return leap_rows_of_members(run, node, row);
}

/* ---- Columns ---- */

/* Members after one that watches cells give no leap: it would miss the cells that they drop. */
static RgSeekHint leap_columns_of_and(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier) {
  RgSeekHint leap = stay;
  RG_FOR_EACH_MEMBER(member, node) {
    RgSeekHint own = rg_filter_node_column_hint(run, member, qualifier);
    if (goes_further(own, leap, FALSE))
      leap = own;
    if (member->filter->traits & RG_TRAIT_WATCHES_CELLS)
      break;
  }
  return leap;
}

static RgSeekHint leap_columns_of_or(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier) {
  RgSeekHint leap = stop;
  RG_FOR_EACH_MEMBER(member, node) {
    if (member->finished || member->skipped_in == run->position.family_number)
      continue;
    RgSeekHint own = rg_filter_node_column_hint(run, member, qualifier);
    if (!goes_further(own, leap, FALSE))
      leap = own;
  }
  return leap;
}

RgSeekHint rg_filter_node_column_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier) {
  const RgFilter *filter = node->filter;
  if (!(filter->traits & RG_TRAIT_BOUNDS_QUALIFIERS))
    return stay;
  if (filter->has_spans)
    return leap_spans(&filter->spans, qualifier, FALSE);
  if (filter->spec.kind == RG_FILTER_AND)
    return leap_columns_of_and(run, node, qualifier);
  if (filter->spec.kind == RG_FILTER_OR)
    return leap_columns_of_or(run, node, qualifier);
  RgSlice first_of_page = filter->spec.bytes;
  return node->row.count == 0 && rg_slice_compare(qualifier, first_of_page) < 0 ? leap_to(first_of_page) : stay;
}
