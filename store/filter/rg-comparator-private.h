/* rg-comparator-private.h: the comparison `data op operand`, with its operand checked and any regex compiled.
 * Threads: share an RgComparison freely. An RgComparisonWork serves one thread at a time. */
#pragma once

#include "base/rg-arena.h"
#include "store/filter/rg-filter.h"

typedef struct {
  RgCompareOp op;
  RgComparator comparator; /* a substring's operand is in lower case */
  RgRegex *regex;
} RgComparison;

/* Borrows the operand; other bytes go to @arena. Fails with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_comparison_init(RgComparison *self, RgCompareOp op, const RgComparator *comparator, RgArena *arena,
                            GError **error);
void rg_comparison_clear(RgComparison *self);

/* Scratch memory for the comparisons of one run. Zero it before use. */
typedef struct {
  RgRegexWork *regex;
  GString *scratch;
  GError *error; /* why a regex could not be matched; that match and all later ones count as not passed */
} RgComparisonWork;

void rg_comparison_work_clear(RgComparisonWork *self);

gboolean rg_comparison_passes(const RgComparison *self, RgSlice data, RgComparisonWork *work);

/* Whether @bytes are a BigDecimal of at most RG_MAX_DECIMAL_BYTES. */
gboolean rg_decimal_is_valid(RgSlice bytes);

/* Orders two valid decimals by value. */
int rg_decimal_compare(RgSlice a, RgSlice b);
