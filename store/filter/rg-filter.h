/* rg-filter.h: a filter as a plain tree, made from parts, from text or from HBase's protobuf form.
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

/* Each kind names the fields of RgFilterSpec that it reads. "test" stands for op and comparator. */
typedef enum {
  RG_FILTER_AND,                         /* members */
  RG_FILTER_OR,                          /* members */
  RG_FILTER_SKIP,                        /* members: exactly one */
  RG_FILTER_WHILE,                       /* members: exactly one */
  RG_FILTER_ROW,                         /* test */
  RG_FILTER_PREFIX,                      /* bytes */
  RG_FILTER_INCLUSIVE_STOP,              /* bytes */
  RG_FILTER_MULTI_ROW_RANGE,             /* ranges; an empty end is unbounded */
  RG_FILTER_FUZZY_ROW,                   /* fuzzy_keys */
  RG_FILTER_RANDOM_ROW,                  /* chance */
  RG_FILTER_PAGE,                        /* limit */
  RG_FILTER_FAMILY,                      /* test */
  RG_FILTER_QUALIFIER,                   /* test */
  RG_FILTER_VALUE,                       /* test */
  RG_FILTER_COLUMN_VALUE,                /* column, test */
  RG_FILTER_COLUMN_PREFIX,               /* bytes */
  RG_FILTER_MULTIPLE_COLUMN_PREFIX,      /* qualifiers */
  RG_FILTER_COLUMN_RANGE,                /* range; only an unset end is unbounded */
  RG_FILTER_TIMESTAMPS,                  /* timestamps */
  RG_FILTER_KEY_ONLY,                    /* length_as_value */
  RG_FILTER_FIRST_KEY_ONLY,              /* nothing */
  RG_FILTER_FIRST_MATCHING_QUALIFIERS,   /* qualifiers */
  RG_FILTER_COLUMN_PAGINATION,           /* limit, and offset or, if set, bytes: the first qualifier */
  RG_FILTER_COLUMN_COUNT_GET,            /* limit */
  RG_FILTER_SINGLE_COLUMN_VALUE,         /* column, test, filter_if_missing, latest_version_only */
  RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE, /* the same */
  RG_FILTER_DEPENDENT_COLUMN,            /* column, drop_column, and a test unless the comparator is NONE */
  RG_N_FILTER_KINDS,
} RgFilterKind;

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
  RG_N_COMPARATOR_KINDS,
} RgComparatorKind;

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

/* One node of a tree. Zero it, then set the fields that its kind reads. */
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

/* Whether it must see each row whole, so that a scan cannot cut rows into pieces. FALSE for NULL. */
gboolean rg_filter_needs_whole_rows(const RgFilter *self);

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

static inline gboolean rg_filter_kind_has_members(RgFilterKind kind) {
  return kind <= RG_FILTER_WHILE;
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

/* These fail with RG_ERROR_ILLEGAL_ARGUMENT, naming the nearest known name. "FilterList" gives RG_FILTER_AND. */
gboolean rg_filter_kind_parse(RgSlice name, RgFilterKind *kind, GError **error);
gboolean rg_comparator_kind_parse(RgSlice name, RgComparatorKind *kind, GError **error);

/* Returns: (transfer none): the names that filter text knows, sorted, and then NULL. */
const char *const *rg_filter_text_names(void);

G_END_DECLS
