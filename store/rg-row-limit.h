/* rg-row-limit.h: decides when a scan has reached its row limit, with HBase's way of counting.
 *
 * HBase's client asks for a page of results at a time, and a page also ends at the end of a region. The server
 * counts rows correctly within a page. The client subtracts its own count between pages, and under a batch size it
 * counts a row twice if the row before it ended in a piece shorter than the batch. Such a scan ends early in HBase,
 * and so it does here.
 * Threads: one at a time. */
#pragma once

#include "store/rg-query.h"

G_BEGIN_DECLS

typedef struct {
  const RgScan *scan;
  gboolean reached;
  guint64 left; /* at the start of the page */
  guint64 rows_in_page;
  guint64 counted_in_page;
  guint pieces_in_page;
  gboolean in_row;
  gboolean last_full_piece_was_partial;
} RgRowLimit;

/* Borrows @scan. */
static inline RgRowLimit rg_row_limit_of(const RgScan *scan) {
  RgRowLimit limit = {scan, FALSE, scan->limit, 0, 0, 0, FALSE, FALSE};
  return limit;
}

/* Call for each row or piece that the scan returns. */
void rg_row_limit_count(RgRowLimit *self, const RgRow *row);

void rg_row_limit_end_page(RgRowLimit *self);

G_END_DECLS
