/* Finds the descriptor and the name of a filter or comparator kind, and the kind of a name. */
#include <stdlib.h>

#include "base/rg-suggest.h"
#include "store/filter/rg-filter-private.h"

#define DECLARE(kind) extern const RgFilterDescriptor kind##_descriptor;
#define ADDRESS(kind) &kind##_descriptor,
RG_FILTER_KINDS(DECLARE)
const RgFilterDescriptor *const rg_filter_descriptors[RG_N_FILTER_KINDS] = {RG_FILTER_KINDS(ADDRESS)};

const RgComparatorDescriptor rg_comparator_descriptors[RG_N_COMPARATOR_KINDS] = {
    [RG_COMPARATOR_BINARY] = {"BinaryComparator", &pb__bit_comparator__descriptor},
    [RG_COMPARATOR_BINARY_PREFIX] = {"BinaryPrefixComparator", &pb__bit_comparator__descriptor},
    [RG_COMPARATOR_BINARY_COMPONENT] = {"BinaryComponentComparator", &pb__binary_component_comparator__descriptor},
    [RG_COMPARATOR_LONG] = {"LongComparator", &pb__bit_comparator__descriptor},
    [RG_COMPARATOR_BIG_DECIMAL] = {"BigDecimalComparator", &pb__bit_comparator__descriptor},
    [RG_COMPARATOR_BIT] = {"BitComparator", &pb__bit_comparator__descriptor},
    [RG_COMPARATOR_NULL] = {"NullComparator", &pb__first_key_only_filter__descriptor},
    [RG_COMPARATOR_SUBSTRING] = {"SubstringComparator", &pb__column_prefix_filter__descriptor},
    [RG_COMPARATOR_REGEX] = {"RegexStringComparator", &pb__regex_string_comparator__descriptor},
};

/* These end in NULL, and are filled on first use. */
static GOnce names_listed = G_ONCE_INIT;
static const char *filter_names[RG_N_FILTER_KINDS + 1];
static const char *text_names[RG_N_FILTER_KINDS + 1];
static const char *comparator_names[RG_N_COMPARATOR_KINDS + 1];

static void *list_names(G_GNUC_UNUSED void *unused) {
  gsize n_in_text = 0;
  for (RgFilterKind kind = 0; kind < RG_N_FILTER_KINDS; kind++) {
    filter_names[kind] = rg_filter_descriptors[kind]->name;
    if (rg_filter_descriptors[kind]->syntax == RG_IN_TEXT)
      text_names[n_in_text++] = filter_names[kind];
  }
  for (RgComparatorKind kind = 0; kind < RG_N_COMPARATOR_KINDS; kind++)
    comparator_names[kind] = rg_comparator_descriptors[kind].name;
  qsort(text_names, n_in_text, sizeof *text_names, rg_order_texts);
  return NULL;
}

const char *const rg_compare_op_names[] = {"LESS",    "LESS_OR_EQUAL", "EQUAL", "NOT_EQUAL", "GREATER_OR_EQUAL",
                                           "GREATER", "NO_OP",         NULL};

const char *const *rg_filter_text_names(void) {
  g_once(&names_listed, list_names, NULL);
  return text_names;
}

RgFilterArguments rg_filter_kind_arguments(RgFilterKind kind) {
  return rg_filter_descriptors[kind]->arguments;
}

const char *rg_filter_kind_name(RgFilterKind kind) {
  return rg_filter_descriptors[kind]->name;
}

const char *rg_comparator_kind_name(RgComparatorKind kind) {
  return rg_comparator_descriptors[kind].name;
}

/* Returns the index of @name in @known, or -1. */
static int find_class(RgSlice name, const char *const *known, const char *what, GError **error) {
  g_once(&names_listed, list_names, NULL);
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
