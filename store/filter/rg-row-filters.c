/* The filters that accept or reject a row without looking at its cells. */
#include "store/filter/rg-filter-run-private.h"

/* An OR evaluates the cells of a row that only some of its members have accepted. */
RG_EVALUATE(follow_key_test) {
  return node->row.rejected ? RG_NEXT_FAMILY : RG_INCLUDE;
}

static gboolean is_beyond(const RgFilterRun *run, RgSlice row, RgSlice bound) {
  int order = rg_slice_compare(row, bound);
  return run->reversed ? order < 0 : order > 0;
}

static gboolean compare_key(RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  return rg_comparison_passes(&node->filter->comparison, row, &run->work);
}

RG_DEFINE_FILTER(RG_FILTER_ROW, "RowFilter", RG_ARGS_COMPARISON, value_filter, RG_IN_TEXT, RG_STATELESS,
                 follow_key_test, .ranges = rg_key_ranges_add_comparison, .test_key = compare_key);

static gboolean has_prefix(RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  node->row.passed = rg_slice_has_prefix(row, node->filter->spec.bytes);
  rg_filter_node_end_unless(node, node->row.passed || !is_beyond(run, row, node->filter->spec.bytes));
  return node->row.passed;
}

/* As in HBase, a row whose key it was not shown is rejected, as under a SKIP or a WHILE that has ended. */
static gboolean is_within_prefix(RgFilterNode *node) {
  return node->row.passed;
}

RG_EVALUATE(evaluate_prefix) {
  return is_within_prefix(node) ? RG_INCLUDE : RG_NEXT_FAMILY;
}

RG_DEFINE_FILTER(RG_FILTER_PREFIX, "PrefixFilter", RG_ARGS_ROW_KEY, byte_array_comparable, RG_IN_TEXT, RG_SCAN_STATE,
                 evaluate_prefix, .ranges = rg_key_ranges_add_prefix, .test_key = has_prefix,
                 .test_row = is_within_prefix);

static gboolean is_up_to_stop(RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  return rg_filter_node_end_unless(node, !is_beyond(run, row, node->filter->spec.bytes));
}

static gboolean always_passes(G_GNUC_UNUSED RgFilterNode *node) {
  return TRUE;
}

static RgSeekHint stop_if_beyond(const RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  return is_beyond(run, row, node->filter->spec.bytes) ? RG_HINT_STOP : RG_HINT_NONE;
}

RG_DEFINE_FILTER(RG_FILTER_INCLUSIVE_STOP, "InclusiveStopFilter", RG_ARGS_ROW_KEY, byte_array_comparable, RG_IN_TEXT,
                 RG_SCAN_STATE, follow_key_test, .traits = RG_TRAIT_PASSES_AFTER_END, .test_key = is_up_to_stop,
                 .test_row = always_passes, .row_hint = stop_if_beyond);

static gboolean is_in_ranges(G_GNUC_UNUSED RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  const RgKeyRanges *ranges = &node->filter->key_ranges;
  return rg_key_ranges_hold(ranges, rg_key_ranges_find(ranges, row), row);
}

RG_DEFINE_FILTER(RG_FILTER_MULTI_ROW_RANGE, "MultiRowRangeFilter", RG_ARGS_ROW_RANGES, multi_row_range_filter,
                 RG_OBJECT_ONLY, RG_STATELESS, follow_key_test, .traits = RG_TRAIT_SELECTS_RANGES,
                 .ranges = rg_key_ranges_add_row_ranges, .test_key = is_in_ranges);

/* Uses a linear congruential generator, because GLib's takes a lock. */
static gboolean is_sampled(RgFilterRun *run, RgFilterNode *node, G_GNUC_UNUSED RgSlice row) {
  if (run->random_state == 0)
    run->random_state = (guint64)g_random_int() << 32 | g_random_int();
  run->random_state = run->random_state * 6364136223846793005U + 1442695040888963407U;
  return (double)(run->random_state >> 11) * 0x1p-53 < node->filter->spec.chance;
}

RG_DEFINE_FILTER(RG_FILTER_RANDOM_ROW, "RandomRowFilter", RG_ARGS_CHANCE, random_row_filter, RG_OBJECT_ONLY,
                 RG_SCAN_STATE, follow_key_test, .traits = RG_TRAIT_WHOLE_ROWS, .test_key = is_sampled);

static void end_if_page_is_empty(RgFilterNode *node) {
  rg_filter_node_end_unless(node, node->filter->spec.limit > 0);
}

static gboolean fits_in_page(RgFilterNode *node) {
  rg_filter_node_end_unless(node, ++node->n_rows < node->filter->spec.limit);
  return node->n_rows <= node->filter->spec.limit;
}

RG_DEFINE_FILTER(RG_FILTER_PAGE, "PageFilter", RG_ARGS_ROW_LIMIT, page_filter, RG_IN_TEXT, RG_SCAN_STATE,
                 follow_key_test, .traits = RG_TRAIT_WHOLE_ROWS, .init = end_if_page_is_empty,
                 .test_row = fits_in_page);

/* ---- FuzzyRowFilter. A row key that is shorter than a pattern matches if all its bytes do. ---- */

/* The first fixed position where @row differs, or -1. */
static gssize find_mismatch(const RgFuzzyKey *key, RgSlice row) {
  for (gsize i = 0; i < MIN(row.len, key->pattern.len); i++) {
    if (row.data[i] != key->pattern.data[i] && key->mask.data[i] == 0)
      return (gssize)i;
  }
  return -1;
}

static gboolean matches_fuzzy_key(G_GNUC_UNUSED RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  const RgFilterSpec *spec = &node->filter->spec;
  for (guint i = 0; i < spec->n_items; i++) {
    if (find_mismatch(&spec->fuzzy_keys[i], row) < 0)
      return TRUE;
  }
  return FALSE;
}

/* A seek target: the first @shared bytes of the current row, then @byte unless it is negative.
 * A negative @shared means that no further row can match. */
typedef struct {
  gssize shared;
  int byte;
} Target;

static Target target_forward(const RgFuzzyKey *key, RgSlice row, gssize mismatch) {
  if (row.data[mismatch] < key->pattern.data[mismatch])
    return (Target){mismatch, key->pattern.data[mismatch]};
  gssize at = mismatch - 1;
  while (at >= 0 && (key->mask.data[at] == 0 || row.data[at] == 0xFF))
    at--;
  return (Target){at, at >= 0 ? row.data[at] + 1 : -1};
}

static Target target_backward(const RgFuzzyKey *key, RgSlice row, gssize mismatch) {
  if (row.data[mismatch] > key->pattern.data[mismatch])
    return (Target){mismatch, key->pattern.data[mismatch] + 1};
  return (Target){mismatch > 0 ? mismatch : -1, -1};
}

static RgSeekHint next_fuzzy_match(const RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  const RgFilterSpec *spec = &node->filter->spec;
  Target nearest = {-1, -1};
  for (const RgFuzzyKey *key = spec->fuzzy_keys; key < spec->fuzzy_keys + spec->n_items; key++) {
    gssize mismatch = find_mismatch(key, row);
    if (mismatch < 0)
      return RG_HINT_NONE;
    Target own = run->reversed ? target_backward(key, row, mismatch) : target_forward(key, row, mismatch);
    gboolean nearer_byte = run->reversed ? own.byte > nearest.byte : own.byte < nearest.byte;
    if (own.shared > nearest.shared || (own.shared == nearest.shared && nearer_byte))
      nearest = own;
  }
  if (nearest.shared < 0)
    return RG_HINT_STOP;
  if (node->scratch == NULL)
    node->scratch = g_string_new(NULL);
  rg_string_assign(node->scratch, rg_slice(row.data, (gsize)nearest.shared));
  if (nearest.byte >= 0)
    g_string_append_c(node->scratch, (char)nearest.byte);
  RgSlice target = rg_slice_of_string(node->scratch);
  return rg_slice_equal(target, row) ? RG_HINT_NONE : RG_HINT_SEEK(target);
}

RG_DEFINE_FILTER(RG_FILTER_FUZZY_ROW, "FuzzyRowFilter", RG_ARGS_FUZZY_KEYS, fuzzy_row_filter, RG_OBJECT_ONLY,
                 RG_STATELESS, follow_key_test, .traits = RG_TRAIT_SELECTS_RANGES, .test_key = matches_fuzzy_key,
                 .row_hint = next_fuzzy_match);
