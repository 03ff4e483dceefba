#include "store/filter/regex/rg-unicode.h"
#include "store/filter/rg-comparator-private.h"

static gboolean check_operand(const RgComparator *comparator, GError **error) {
  RgComparatorKind kind = comparator->kind;
  if (kind == RG_COMPARATOR_NONE || (guint)kind >= RG_N_COMPARATOR_KINDS)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A comparator is missing");
  if (kind == RG_COMPARATOR_LONG && comparator->operand.len != sizeof(gint64))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "LongComparator needs 8 bytes, not %zu", comparator->operand.len);
  if (kind == RG_COMPARATOR_BIG_DECIMAL && !rg_decimal_is_valid(comparator->operand))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "BigDecimalComparator needs 5 to %d bytes, not %zu",
                   RG_MAX_DECIMAL_BYTES, comparator->operand.len);
  if (kind == RG_COMPARATOR_BIT && (comparator->bit_op < RG_BIT_AND || comparator->bit_op > RG_BIT_XOR))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "BitComparator needs the operator AND, OR or XOR");
  return TRUE;
}

gboolean rg_comparison_init(RgComparison *self, RgCompareOp op, const RgComparator *comparator, RgArena *arena,
                            GError **error) {
  if ((guint)op > RG_COMPARE_NO_OP)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The comparison operator %d is unknown", (int)op);
  if (!check_operand(comparator, error))
    return FALSE;
  *self = (RgComparison){op, *comparator, NULL};
  if (comparator->kind == RG_COMPARATOR_SUBSTRING) {
    g_autoptr(GString) lower = g_string_new(NULL);
    self->comparator.operand = rg_arena_copy(arena, rg_utf8_lower(comparator->operand, lower));
  }
  if (comparator->kind != RG_COMPARATOR_REGEX)
    return TRUE;
  self->regex = rg_regex_new(comparator->operand, comparator->regex_flags, RG_REGEX_SEARCH, error);
  return self->regex != NULL;
}

void rg_comparison_clear(RgComparison *self) {
  g_clear_pointer(&self->regex, rg_regex_free);
}

void rg_comparison_work_clear(RgComparisonWork *self) {
  rg_regex_work_free(self->regex);
  if (self->scratch != NULL)
    g_string_free(self->scratch, TRUE);
  g_clear_error(&self->error);
}

static GString *scratch_of(RgComparisonWork *work) {
  if (work->scratch == NULL)
    work->scratch = g_string_new(NULL);
  return work->scratch;
}

static gboolean has_substring(RgSlice data, RgSlice lower_operand, RgComparisonWork *work) {
  RgSlice text = rg_utf8_lower(data, scratch_of(work));
  gboolean found = memmem(text.data, text.len, lower_operand.data, lower_operand.len) != NULL;
  rg_scratch_trim(&work->scratch);
  return found;
}

static gboolean has_bit_set(const RgComparator *self, RgSlice data) {
  for (gsize i = 0; data.len == self->operand.len && i < data.len; i++) {
    guint8 a = data.data[i];
    guint8 b = self->operand.data[i];
    if (self->bit_op == RG_BIT_AND ? a & b : self->bit_op == RG_BIT_OR ? a | b : a ^ b)
      return TRUE;
  }
  return FALSE;
}

/* For comparators that only match or not. As in HBase, a match counts as equal, and a mismatch as less. */
static gboolean match_passes(const RgComparison *self, gboolean matched) {
  return rg_compare_op_holds(self->op, matched ? 0 : -1);
}

static gboolean regex_passes(const RgComparison *self, RgSlice data, RgComparisonWork *work) {
  if (work->error != NULL)
    return FALSE;
  if (work->regex == NULL)
    work->regex = rg_regex_work_new();
  RgSlice text = self->comparator.latin1 ? rg_utf8_from_latin1(data, scratch_of(work)) : data;
  gboolean matched;
  gboolean answered = rg_regex_match(self->regex, text, work->regex, &matched, &work->error);
  if (self->comparator.latin1)
    rg_scratch_trim(&work->scratch);
  return answered && match_passes(self, matched);
}

static int compare_part(RgSlice data, gsize offset, RgSlice operand) {
  RgSlice part = offset < data.len ? rg_slice(data.data + offset, MIN(data.len - offset, operand.len)) : (RgSlice){0};
  return rg_slice_compare(part, operand);
}

static int compare_longs(RgSlice a, RgSlice b) {
  gint64 left = rg_counter_decode(a.data);
  gint64 right = rg_counter_decode(b.data);
  return (left > right) - (left < right);
}

gboolean rg_comparison_passes(const RgComparison *self, RgSlice data, RgComparisonWork *work) {
  RgSlice operand = self->comparator.operand;
  switch (self->comparator.kind) {
    case RG_COMPARATOR_BINARY:
      return rg_compare_op_holds(self->op, rg_slice_compare(data, operand));
    case RG_COMPARATOR_BINARY_PREFIX:
      return rg_compare_op_holds(self->op, compare_part(data, 0, operand));
    case RG_COMPARATOR_BINARY_COMPONENT:
      return rg_compare_op_holds(self->op, compare_part(data, self->comparator.offset, operand));
    case RG_COMPARATOR_LONG:
      return data.len == sizeof(gint64) && rg_compare_op_holds(self->op, compare_longs(data, operand));
    case RG_COMPARATOR_BIG_DECIMAL:
      return rg_decimal_is_valid(data) && rg_compare_op_holds(self->op, rg_decimal_compare(data, operand));
    case RG_COMPARATOR_BIT:
      return match_passes(self, has_bit_set(&self->comparator, data));
    case RG_COMPARATOR_SUBSTRING:
      return match_passes(self, has_substring(data, operand, work));
    case RG_COMPARATOR_REGEX:
      return regex_passes(self, data, work);
    case RG_COMPARATOR_NULL: /* a stored value is never null */
    case RG_COMPARATOR_NONE:
      break;
  }
  return match_passes(self, FALSE);
}
