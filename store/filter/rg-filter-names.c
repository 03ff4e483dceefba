#include "store/filter/rg-filter.h"

#include "base/rg-suggest.h"

static const char *const filter_names[RG_N_FILTER_KINDS + 1] = {
    [RG_FILTER_AND] = "FilterList",
    [RG_FILTER_OR] = "FilterList",
    [RG_FILTER_SKIP] = "SkipFilter",
    [RG_FILTER_WHILE] = "WhileMatchFilter",
    [RG_FILTER_ROW] = "RowFilter",
    [RG_FILTER_PREFIX] = "PrefixFilter",
    [RG_FILTER_INCLUSIVE_STOP] = "InclusiveStopFilter",
    [RG_FILTER_MULTI_ROW_RANGE] = "MultiRowRangeFilter",
    [RG_FILTER_FUZZY_ROW] = "FuzzyRowFilter",
    [RG_FILTER_RANDOM_ROW] = "RandomRowFilter",
    [RG_FILTER_PAGE] = "PageFilter",
    [RG_FILTER_FAMILY] = "FamilyFilter",
    [RG_FILTER_QUALIFIER] = "QualifierFilter",
    [RG_FILTER_VALUE] = "ValueFilter",
    [RG_FILTER_COLUMN_VALUE] = "ColumnValueFilter",
    [RG_FILTER_COLUMN_PREFIX] = "ColumnPrefixFilter",
    [RG_FILTER_MULTIPLE_COLUMN_PREFIX] = "MultipleColumnPrefixFilter",
    [RG_FILTER_COLUMN_RANGE] = "ColumnRangeFilter",
    [RG_FILTER_TIMESTAMPS] = "TimestampsFilter",
    [RG_FILTER_KEY_ONLY] = "KeyOnlyFilter",
    [RG_FILTER_FIRST_KEY_ONLY] = "FirstKeyOnlyFilter",
    [RG_FILTER_FIRST_MATCHING_QUALIFIERS] = "FirstKeyValueMatchingQualifiersFilter",
    [RG_FILTER_COLUMN_PAGINATION] = "ColumnPaginationFilter",
    [RG_FILTER_COLUMN_COUNT_GET] = "ColumnCountGetFilter",
    [RG_FILTER_SINGLE_COLUMN_VALUE] = "SingleColumnValueFilter",
    [RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE] = "SingleColumnValueExcludeFilter",
    [RG_FILTER_DEPENDENT_COLUMN] = "DependentColumnFilter",
};

static const char *const comparator_names[RG_N_COMPARATOR_KINDS + 1] = {
    [RG_COMPARATOR_BINARY] = "BinaryComparator",
    [RG_COMPARATOR_BINARY_PREFIX] = "BinaryPrefixComparator",
    [RG_COMPARATOR_BINARY_COMPONENT] = "BinaryComponentComparator",
    [RG_COMPARATOR_LONG] = "LongComparator",
    [RG_COMPARATOR_BIG_DECIMAL] = "BigDecimalComparator",
    [RG_COMPARATOR_BIT] = "BitComparator",
    [RG_COMPARATOR_NULL] = "NullComparator",
    [RG_COMPARATOR_SUBSTRING] = "SubstringComparator",
    [RG_COMPARATOR_REGEX] = "RegexStringComparator",
};

const char *rg_filter_kind_name(RgFilterKind kind) {
  return filter_names[kind];
}

const char *rg_comparator_kind_name(RgComparatorKind kind) {
  return comparator_names[kind];
}

/* Returns the index of @name in @known, or -1. */
static int find_class(RgSlice name, const char *const *known, const char *what, GError **error) {
  for (int i = 0; known[i] != NULL; i++) {
    if (rg_slice_equal(name, rg_slice_of_text(known[i])))
      return i;
  }
  const guint8 *dot = name.len ? memrchr(name.data, '.', name.len) : NULL;
  RgSlice simple_name = dot ? rg_slice(dot + 1, name.len - (gsize)(dot + 1 - name.data)) : name;
  g_autofree char *shown = rg_slice_show(name);
  g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "The %s class '%s' is unknown; the nearest known one is %s",
              what, shown, rg_nearest_name(simple_name, known, NULL));
  return -1;
}

gboolean rg_filter_kind_parse(RgSlice name, RgFilterKind *kind, GError **error) {
  int index = find_class(name, filter_names, "filter", error);
  *kind = (RgFilterKind)MAX(index, 0);
  return index >= 0;
}

gboolean rg_comparator_kind_parse(RgSlice name, RgComparatorKind *kind, GError **error) {
  *kind = (RgComparatorKind)(1 + find_class(name, comparator_names + 1, "comparator", error));
  return *kind != RG_COMPARATOR_NONE;
}
