/* rg-pager.h: sends the result of a scan in pages of cells. A page may end inside a row, and a long page is
 * streamed.
 * Threads: only the thread that handles the exchange. */
#pragma once

#include "server/rest/rg-exchange.h"

typedef struct {
  guint64 max_cells;
  guint64 max_rows;
} RgPageSize;

/* Answers with up to @max_rows rows, or pieces of rows, of @scan. With @framed, protobuf comes as a series of
 * CellSets. A raw reply is the first value. Returns: whether there was any cell. */
gboolean rg_pager_send_scan(RgExchange *exchange, const RgScan *scan, guint64 max_rows, gboolean framed);

/* Opens a scanner that gives @batch cells at a time. Returns: its id, or -1. */
gint32 rg_pager_open(RgExchange *exchange, const RgScan *scan, guint64 batch);

/* Answers with the scanner's next page, or 204. A @size of 0 cells stands for the scanner's batch. */
void rg_pager_send_page(RgExchange *exchange, gint32 id, RgPageSize size);

void rg_pager_close(RgExchange *exchange, gint32 id);
