/* rg-fetch.h: the limits of one fetch from a scanner, and how much of them has been used.
 * Threads: one at a time. */
#pragma once

#include "store/rg-cell.h"

G_BEGIN_DECLS

/* A fetch ends at whichever limit comes first. A limit of 0 is no limit. */
typedef struct {
  guint max_rows;          /* each piece of a row that RgScan.batch has cut counts as a row */
  gsize max_bytes;         /* by rg_cell_size(); the row that exceeds it is still delivered */
  gint64 max_time_us;      /* with this, a fetch may return no rows although the scan is not finished */
  gboolean stay_in_region; /* end before taking a snapshot of the next region, as read-ahead must */

  /* Set by the fetch: */
  guint n_rows;
  gsize n_bytes;      /* counted only under @max_bytes */
  gint64 deadline_us; /* when @max_time_us runs out, by g_get_monotonic_time(); 0 if never */
  gboolean finished;  /* no rows are left. FALSE does not promise that some are. */
  RgSlice reached;    /* the row that the scan has come to, if the back end knows; valid until the next fetch */
} RgFetch;

/* A back end calls this for each row that it delivers. */
static inline void rg_fetch_count_row(RgFetch *self, const RgRow *row) {
  self->n_rows++;
  for (guint i = 0; self->max_bytes > 0 && i < row->n_cells; i++)
    self->n_bytes += rg_cell_size(&row->cells[i], row->key);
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
