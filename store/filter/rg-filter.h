/* rg-filter.h: HBase's filters as an immutable tree, built from a spec, filter text or protobuf.
 * rg-filter-run.h applies one to rows. docs/filters.md says what each kind does.
 * Threads: a filter never changes, so share it freely. */
#pragma once

#include "base/rg-error.h"
#include "store/filter/regex/rg-regex.h"
#include "store/rg-query.h"

G_BEGIN_DECLS

enum {
  RG_MAX_FILTER_INPUT_BYTES = 16 * 1024 * 1024, /* of text or protobuf */
  RG_MAX_FILTER_HELD_BYTES = 64 * 1024 * 1024,
  RG_MAX_FILTER_DEPTH = 500,
  RG_MAX_DECIMAL_BYTES = 1024,
};

/* Each kind has an RG_DEFINE_FILTER in rg-list-filters.c, rg-row-filters.c or rg-cell-filters.c. */
#define RG_FILTER_KINDS(X)                 \
  X(RG_FILTER_AND)                         \
  X(RG_FILTER_OR)                          \
  X(RG_FILTER_SKIP)                        \
  X(RG_FILTER_WHILE)                       \
  X(RG_FILTER_ROW)                         \
  X(RG_FILTER_PREFIX)                      \
  X(RG_FILTER_INCLUSIVE_STOP)              \
  X(RG_FILTER_MULTI_ROW_RANGE)             \
  X(RG_FILTER_FUZZY_ROW)                   \
  X(RG_FILTER_RANDOM_ROW)                  \
  X(RG_FILTER_PAGE)                        \
  X(RG_FILTER_FAMILY)                      \
  X(RG_FILTER_QUALIFIER)                   \
  X(RG_FILTER_VALUE)                       \
  X(RG_FILTER_COLUMN_VALUE)                \
  X(RG_FILTER_COLUMN_PREFIX)               \
  X(RG_FILTER_MULTIPLE_COLUMN_PREFIX)      \
  X(RG_FILTER_COLUMN_RANGE)                \
  X(RG_FILTER_TIMESTAMPS)                  \
  X(RG_FILTER_KEY_ONLY)                    \
  X(RG_FILTER_FIRST_KEY_ONLY)              \
  X(RG_FILTER_FIRST_MATCHING_QUALIFIERS)   \
  X(RG_FILTER_COLUMN_PAGINATION)           \
  X(RG_FILTER_COLUMN_COUNT_GET)            \
  X(RG_FILTER_SINGLE_COLUMN_VALUE)         \
  X(RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE) \
  X(RG_FILTER_DEPENDENT_COLUMN)

#define RG_FILTER_ENUMERATOR(kind) kind,
typedef enum { RG_FILTER_KINDS(RG_FILTER_ENUMERATOR) RG_N_FILTER_KINDS } RgFilterKind;

/* The argument lists that filters take, each with the fields of RgFilterSpec that hold it. Parsers and encoders switch
 * on this, not on the kind, and have no `default:`, so that the compiler finds a missing case. */
typedef enum {
  RG_ARGS_NONE,
  RG_ARGS_MEMBERS,           /* members */
  RG_ARGS_ONE_MEMBER,        /* members */
  RG_ARGS_COMPARISON,        /* op, comparator */
  RG_ARGS_ROW_KEY,           /* bytes */
  RG_ARGS_ROW_RANGES,        /* ranges; an empty end is unbounded */
  RG_ARGS_FUZZY_KEYS,        /* fuzzy_keys */
  RG_ARGS_CHANCE,            /* chance */
  RG_ARGS_ROW_LIMIT,         /* limit */
  RG_ARGS_QUALIFIER,         /* bytes */
  RG_ARGS_QUALIFIERS,        /* qualifiers */
  RG_ARGS_COLUMN_RANGE,      /* range; only an unset end is unbounded */
  RG_ARGS_COLUMN_LIMIT,      /* limit */
  RG_ARGS_COLUMN_PAGE,       /* limit, and offset or, if set, bytes: the first qualifier */
  RG_ARGS_TIMESTAMPS,        /* timestamps */
  RG_ARGS_LENGTH_AS_VALUE,   /* length_as_value */
  RG_ARGS_COLUMN_COMPARISON, /* column, op, comparator */
  RG_ARGS_ROW_CONDITION,     /* column, op, comparator, filter_if_missing, latest_version_only */
  RG_ARGS_REFERENCE_COLUMN,  /* column, drop_column, and op and comparator unless that is RG_COMPARATOR_NONE */
} RgFilterArguments;

typedef enum {
  RG_COMPARATOR_NONE,
  RG_COMPARATOR_BINARY,
  RG_COMPARATOR_BINARY_PREFIX,
  RG_COMPARATOR_BINARY_COMPONENT, /* also reads offset */
  RG_COMPARATOR_LONG,             /* the operand is 8 bytes, big-endian */
  RG_COMPARATOR_BIG_DECIMAL,      /* the operand is a 4-byte scale, then the digits as a two's-complement integer */
  RG_COMPARATOR_BIT,              /* also reads bit_op */
  RG_COMPARATOR_NULL,             /* has no operand */
  RG_COMPARATOR_SUBSTRING,
  RG_COMPARATOR_REGEX, /* also reads regex_flags (Java's default is RG_REGEX_DOTALL) and latin1 */
} RgComparatorKind;

/* Outside the enum, so that a switch can cover it without a `default:`. */
#define RG_N_COMPARATOR_KINDS (RG_COMPARATOR_REGEX + 1)

typedef enum { RG_BIT_AND = 1, RG_BIT_OR, RG_BIT_XOR } RgBitOp;

typedef struct {
  RgComparatorKind kind;
  RgSlice operand;
  guint32 offset;
  RgBitOp bit_op;
  guint32 regex_flags;
  gboolean latin1; /* the data is ISO-8859-1, not UTF-8 */
} RgComparator;

typedef struct {
  RgSlice start;
  RgSlice stop;
  gboolean start_inclusive;
  gboolean stop_inclusive;
} RgFilterRange;

/* @mask is as long as @pattern, and as Java callers write it: 0 for a fixed position, 1 for a free one. */
typedef struct {
  RgSlice pattern;
  RgSlice mask;
} RgFuzzyKey;

/* One node of a tree. Zero it, then set the fields for its kind's RgFilterArguments. */
typedef struct {
  RgFilterKind kind;
  RgCompareOp op;
  RgComparator comparator;
  RgColumn column;
  RgSlice bytes;
  RgFilterRange range;
  gint64 limit;
  gint64 offset;
  float chance;
  gboolean length_as_value;
  gboolean filter_if_missing;
  gboolean latest_version_only; /* HBase's default is TRUE */
  gboolean drop_column;

  guint n_items; /* the length of the one list that the kind reads: */
  RgFilter *const *members;
  const RgSlice *qualifiers;
  const gint64 *timestamps;
  const RgFilterRange *ranges;
  const RgFuzzyKey *fuzzy_keys;
} RgFilterSpec;

/* Copies @spec with its bytes and lists, and adds a reference to each member.
 * Returns: (transfer full): the filter, or NULL with RG_ERROR_ILLEGAL_ARGUMENT. */
RgFilter *rg_filter_new(const RgFilterSpec *spec, GError **error);

/* The same for the kinds that have only members. */
RgFilter *rg_filter_combine(RgFilterKind kind, RgFilter *const *members, guint n_members, GError **error);

/* Both accept NULL. */
RgFilter *rg_filter_ref(RgFilter *self);
void rg_filter_unref(RgFilter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgFilter, rg_filter_unref)

/* Returns: (transfer none) */
const RgFilterSpec *rg_filter_spec(const RgFilter *self);

/* Whether @self, or a member at any depth, is of @kind. */
gboolean rg_filter_contains(const RgFilter *self, RgFilterKind kind);

/* Whether it must see each row whole, so that a scan cannot cut rows into pieces. FALSE for NULL. */
gboolean rg_filter_needs_whole_rows(const RgFilter *self);

/* Whether one row can change its result for another, or end the scan, or its result is random. If not, any rows can
 * be filtered by a separate run, in any order, with the same result. */
gboolean rg_filter_is_stateful(const RgFilter *self);

/* Whether it contains a filter that picks ranges of rows, and so relies on a scan following its seek hints. */
gboolean rg_filter_selects_row_ranges(const RgFilter *self);

/* HBase's isFamilyEssential(): whether HBase reads @family in every row, and not only in the rows that pass. */
gboolean rg_filter_needs_family(const RgFilter *self, RgSlice family);

/* About how much memory the tree and one run of it hold. 0 for NULL. */
gsize rg_filter_held_bytes(const RgFilter *self);

/* Reads HBase's filter language. Blank text is an error.
 * Returns: (transfer full): the filter, or NULL with RG_ERROR_ILLEGAL_ARGUMENT. */
RgFilter *rg_filter_parse_text(RgSlice text, GError **error);

/* Reads one protobuf Filter message. Fails as HBase does: with RG_ERROR_IO (which allows a retry) if the outermost
 * message does not parse, else with RG_ERROR_DO_NOT_RETRY.
 * Returns: (transfer full) */
RgFilter *rg_filter_parse_protobuf(RgSlice bytes, GError **error);

/* Returns: (transfer full): the Filter message that HBase's Java client would send. */
GBytes *rg_filter_to_protobuf(const RgFilter *self);

/* ---- For parsers ---- */

RgFilterArguments rg_filter_kind_arguments(RgFilterKind kind);

static inline gboolean rg_filter_kind_has_members(RgFilterKind kind) {
  return rg_filter_kind_arguments(kind) == RG_ARGS_MEMBERS || rg_filter_kind_arguments(kind) == RG_ARGS_ONE_MEMBER;
}

/* The members that a parser has read so far. */
static inline GPtrArray *rg_filter_members_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)rg_filter_unref);
}

/* The limits, for parsers to check as they go. They fail with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_filter_check_input(RgSlice input, GError **error);
gboolean rg_filter_check_depth(guint depth, GError **error);
gboolean rg_filter_check_held_bytes(gsize held_bytes, GError **error);

/* ---- Names: those of the Java classes, without RG_FILTER_PACKAGE. Both AND and OR are "FilterList". ---- */

#define RG_FILTER_PACKAGE "org.apache.hadoop.hbase.filter."

const char *rg_filter_kind_name(RgFilterKind kind);
const char *rg_comparator_kind_name(RgComparatorKind kind);

/* The name of each RgCompareOp in Java, and then NULL. */
extern const char *const rg_compare_op_names[];

/* These fail with RG_ERROR_ILLEGAL_ARGUMENT, naming the nearest known name. "FilterList" gives RG_FILTER_AND. */
gboolean rg_filter_kind_parse(RgSlice name, RgFilterKind *kind, GError **error);
gboolean rg_comparator_kind_parse(RgSlice name, RgComparatorKind *kind, GError **error);

/* Returns: (transfer none): the names that filter text knows, sorted, and then NULL. */
const char *const *rg_filter_text_names(void);

G_END_DECLS
