/* rg-export.h: writes the rows of a scan to a file.
 * Threads: one at a time. */
#pragma once

#include <stdio.h>

#include "clients/cli/transfer/formats/rg-reader.h"
#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

/* The most columns that a spreadsheet can open, including the row key. */
enum { RG_MAX_EXPORTED_COLUMNS = 16384 };

typedef struct {
  const char *table;
  RgScan scan;
  RgFileFormat format;
  gboolean raw; /* for CSV and TSV */
} RgExportOptions;

gboolean rg_export(RgStore *store, const RgExportOptions *options, FILE *file, RgProgress *progress, GError **error);

G_END_DECLS
