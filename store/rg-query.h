/* rg-query.h: the arguments of a get or a scan, the sink that receives the rows, and the limits of one fetch.
 * These structs borrow all that they point to.
 * Threads: any, except that an RgFetch serves one at a time. */
#pragma once

#include "base/rg-arena.h"
#include "store/rg-cell.h"
#include "store/rg-request-options.h"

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

#define RG_ALL_TIME ((RgTimeRange){0, G_MAXINT64})

typedef struct {
  RgSlice family;
  RgTimeRange time;
} RgFamilyTime;

/* Which cells of a row to read. Start from rg_query_default(). */
typedef struct {
  const RgColumn *columns; /* none: all. As in HBase's client, [f, f:q] selects f:q, and [f:q, f] all of f. */
  guint n_columns;
  gboolean raw; /* also return markers, the cells that they hide, and those past the family's TTL */
  RgTimeRange time;
  const RgFamilyTime *family_times; /* these replace @time; unknown families are ignored */
  guint n_family_times;
  gint32 max_versions;
  gint32 store_offset;           /* cells to skip in each family */
  gint32 store_limit;            /* cells to return from each family; negative: all */
  RgFilter *filter;              /* nullable */
  const RgQueryOptions *options; /* nullable */
} RgQuery;

static inline RgQuery rg_query_default(void) {
  RgQuery query = {NULL, 0, FALSE, {0, G_MAXINT64}, NULL, 0, 1, 0, -1, NULL, NULL};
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
  guint batch;   /* cut rows into pieces of this many cells; 0: whole rows */
  guint64 limit; /* rows in the whole scan; 0: all */
  RgQuery query;
  guint caching;          /* HBase's page size; it matters only with both a limit and a batch: see rg-row-limit.h */
  gboolean even_disabled; /* read a disabled table too, as a backup must */
  gboolean counts_rows;   /* visit the rows that HBase would, so that RgFetch.n_visited_rows is its count */
  RgSlice snapshot;       /* if set, read this snapshot of the table instead; see rg_store_get_snapshot_layout() */
} RgScan;

static inline RgScan rg_scan_default(void) {
  RgScan scan = {{NULL, 0}, {NULL, 0}, TRUE, FALSE, FALSE, 0, 0, rg_query_default(), 0, FALSE, FALSE, {NULL, 0}};
  return scan;
}

/* Sets the bounds as HBase's gateways read them: the stop is exclusive, but equal bounds select that one row. */
void rg_scan_set_bounds(RgScan *self, RgSlice start, RgSlice stop);

/* Narrows the bounds to the keys that start with @prefix, which it borrows. A new bound is allocated in @arena. */
void rg_scan_narrow_to_prefix(RgScan *self, RgSlice prefix, RgArena *arena);

/* The argument checks that the store makes; they fail with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_time_range_check(RgTimeRange time, GError **error);
gboolean rg_query_check(const RgQuery *self, GError **error);
gboolean rg_scan_check(const RgScan *self, GError **error);

/* Returns @self with its bytes and lists copied into @arena. The filter is shared: the caller adds a reference.
 * The options are left out, for a back end that needs them to copy. */
RgScan rg_scan_copy(const RgScan *self, RgArena *arena);

/* Receives rows on the caller's thread. Embed it first in a struct of your own.
 * @row and its bytes are valid only during the call. Returning FALSE with @error set fails the read. */
typedef struct RgSink RgSink;
struct RgSink {
  gboolean (*take_row)(RgSink *self, const RgRow *row, GError **error);
};

/* A fetch ends at whichever limit comes first. A limit of 0 is no limit. */
typedef struct {
  guint max_rows;          /* each piece of a row that RgScan.batch has cut counts as a row */
  gsize max_bytes;         /* by rg_cell_size(); the row that exceeds it is still delivered */
  gint64 max_time_us;      /* with this, a fetch may return no rows although the scan is not finished */
  gboolean stay_in_region; /* end before taking a snapshot of the next region, as read-ahead must */
  guint extra_cell_bytes;  /* counted for each cell towards @max_bytes */

  /* Set by the fetch: */
  guint n_rows;
  gsize n_bytes;            /* counted only under @max_bytes */
  gint64 deadline_us;       /* when @max_time_us runs out, by g_get_monotonic_time(); 0 if never */
  gboolean finished;        /* no rows are left. FALSE does not promise that some are. */
  gboolean filter_finished; /* the filter passes no more rows of the region, if the back end knows */
  guint64 n_visited_rows;   /* that were read to their end or rejected, if the back end knows */
  guint n_ending_rows;      /* of those, the ones whose key finished the filter */
  RgSlice reached;          /* the row that the scan has come to, if the back end knows; valid until the next fetch */
} RgFetch;

/* A back end calls this for each row that it delivers. */
static inline void rg_fetch_count_row(RgFetch *self, const RgRow *row) {
  self->n_rows++;
  for (guint i = 0; self->max_bytes > 0 && i < row->n_cells; i++)
    self->n_bytes += rg_cell_size(&row->cells[i], row->key) + self->extra_cell_bytes;
}

/* G_MAXUINT if there is no limit. */
static inline guint rg_fetch_rows_left(const RgFetch *self) {
  return self->max_rows > 0 ? self->max_rows - self->n_rows : G_MAXUINT;
}

/* Whether the limit on rows or on bytes has been reached. */
static inline gboolean rg_fetch_is_full(const RgFetch *self) {
  return rg_fetch_rows_left(self) == 0 || (self->max_bytes > 0 && self->n_bytes >= self->max_bytes);
}

static inline gboolean rg_fetch_is_overdue(const RgFetch *self) {
  return self->deadline_us != 0 && g_get_monotonic_time() >= self->deadline_us;
}

G_END_DECLS
