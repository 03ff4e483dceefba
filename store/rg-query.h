/* rg-query.h: the arguments of a get or a scan, and the sink that receives the rows.
 * These structs borrow all that they point to.
 * Threads: any. */
#pragma once

#include "base/rg-arena.h"
#include "store/rg-cell.h"

G_BEGIN_DECLS

typedef struct RgFilter RgFilter; /* see filter/rg-filter.h */

/* An unset qualifier means the whole family; an empty one is a column like any other. */
typedef struct {
  RgSlice family;
  RgSlice qualifier;
} RgColumn;

/* Splits `family:qualifier` at its first colon. Without a colon the qualifier is unset. */
static inline RgColumn rg_column_parse(RgSlice text) {
  const guint8 *colon = text.len ? (const guint8 *)memchr(text.data, ':', text.len) : NULL;
  RgColumn column = {text, {NULL, 0}};
  if (colon != NULL) {
    column.family.len = (gsize)(colon - text.data);
    column.qualifier = rg_slice(colon + 1, text.len - column.family.len - 1);
  }
  return column;
}

/* [min, max) */
typedef struct {
  gint64 min;
  gint64 max;
} RgTimeRange;

typedef struct {
  RgSlice family;
  RgTimeRange time;
} RgFamilyTime;

/* Which cells of a row to read. Start from rg_query_default(). */
typedef struct {
  const RgColumn *columns; /* none: all. As in HBase's client, [f, f:q] selects f:q, and [f:q, f] all of f. */
  guint n_columns;
  RgTimeRange time;
  const RgFamilyTime *family_times; /* these replace @time; unknown families are ignored */
  guint n_family_times;
  gint32 max_versions;
  gint32 store_offset; /* cells to skip in each family */
  gint32 store_limit;  /* cells to return from each family; negative: all */
  gboolean raw;        /* also return markers and the cells that they hide */
  RgFilter *filter;    /* nullable */
} RgQuery;

static inline RgQuery rg_query_default(void) {
  RgQuery query = {NULL, 0, {0, G_MAXINT64}, NULL, 0, 1, 0, -1, FALSE, NULL};
  return query;
}

typedef struct {
  RgSlice row;
  RgQuery query;
  gboolean first_cell_only; /* enough to tell whether anything matches */
} RgGet;

/* Start from rg_scan_default(). An empty bound is open; a reversed scan starts at the high key. */
typedef struct {
  RgSlice start;
  RgSlice stop;
  gboolean start_inclusive;
  gboolean stop_inclusive;
  gboolean reversed;
  guint64 limit; /* rows in the whole scan; 0: all */
  guint batch;   /* cut rows into pieces of this many cells; 0: whole rows */
  RgQuery query;
  guint caching;          /* HBase's page size; it matters only with both a limit and a batch: see rg-row-limit.h */
  gboolean even_disabled; /* read a disabled table too, as a backup must */
} RgScan;

static inline RgScan rg_scan_default(void) {
  RgScan scan = {{NULL, 0}, {NULL, 0}, TRUE, FALSE, FALSE, 0, 0, rg_query_default(), 0, FALSE};
  return scan;
}

/* Sets the bounds as HBase's gateways read them: the stop is exclusive, but equal bounds select that one row. */
void rg_scan_set_bounds(RgScan *self, RgSlice start, RgSlice stop);

/* Narrows the bounds to the keys that start with @prefix, which it borrows. A new bound is allocated in @arena. */
void rg_scan_narrow_to_prefix(RgScan *self, RgSlice prefix, RgArena *arena);

/* The argument checks that the store makes; they fail with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_query_check(const RgQuery *self, GError **error);
gboolean rg_scan_check(const RgScan *self, GError **error);

/* Returns @self with its bytes and lists copied into @arena. The filter is shared: the caller adds a reference. */
RgScan rg_scan_copy(const RgScan *self, RgArena *arena);

/* Receives rows on the caller's thread. Embed it first in a struct of your own.
 * @row and its bytes are valid only during the call. Returning FALSE with @error set fails the read. */
typedef struct RgSink RgSink;
struct RgSink {
  gboolean (*take_row)(RgSink *self, const RgRow *row, GError **error);
};

G_END_DECLS
