/* rg-row-printer.h: prints the rows of a get or a scan.
 * Threads: that of the session. */
#pragma once

#include "clients/cli/shell/commands/rg-selection.h"

G_BEGIN_DECLS

typedef struct {
  RgScanSink scan_sink;
  const RgInvocation *call;
  const RgSelection *selection;
  gboolean is_scan;
  guint64 n_rows;
  guint64 n_bytes;
} RgRowPrinter;

/* Prints the heading. The printer borrows its arguments, and holds nothing to free. */
RgRowPrinter rg_row_printer_begin(const RgInvocation *call, const RgSelection *selection, gboolean is_scan);

G_END_DECLS
