/* rg-csv-layout.h: detects the separator, title lines and header of a delimited file from its first lines. If the
 * file is ambiguous, it fails with an error that names the option to use.
 * Threads: any. */
#pragma once

#include "clients/cli/transfer/formats/rg-csv-records.h"

G_BEGIN_DECLS

typedef struct {
  RgCsvDialect dialect;
  guint n_titles; /* records above the header */
  gboolean has_header;
} RgCsvLayout;

/* @text is whole lines, the first of which has the number @line. @columns are the names from --columns, or NULL. */
gboolean rg_csv_layout_find(RgCsvLayout *self, RgSlice text, guint64 line, char **columns, const RgReadOptions *options,
                            GError **error);

G_END_DECLS
