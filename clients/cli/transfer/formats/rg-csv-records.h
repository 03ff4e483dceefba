/* rg-csv-records.h: splits delimited text into records and fields. Records that contain a quote are parsed by
 * libcsv.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "clients/cli/transfer/formats/rg-reader.h"

G_BEGIN_DECLS

enum { RG_MAX_CSV_FIELDS = 100000, RG_HIVE_SEPARATOR = '\001' };

/* ImportTsv's names for the fields that are not cells. */
#define RG_ROW_KEY_COLUMN "HBASE_ROW_KEY"
#define RG_TIMESTAMP_COLUMN "HBASE_TS_KEY"
#define RG_TTL_COLUMN "HBASE_CELL_TTL"

/* The exact form of CSV starts with this name for the row key. In all its fields \xNN stands for a byte, and
 * RG_EXACT_EMPTY for an empty value, as an empty field has no cell. */
#define RG_EXACT_KEY_COLUMN "ESCAPED_ROW_KEY"
#define RG_EXACT_EMPTY "\\e"

typedef struct {
  char separator;
  gboolean quotes;
  gboolean trusts_quotes; /* the file is known to quote by the rules, so no quote is a stray one */
  gboolean trim;          /* remove the spaces around each field */
} RgCsvDialect;

typedef struct {
  const RgSlice *fields; /* an unset one is a null */
  guint n_fields;
  guint width;  /* @n_fields without the trailing empty fields */
  guint64 line; /* where it starts */
  RgSlice text; /* with its line ending */
} RgCsvRecord;

typedef struct RgCsvRecords RgCsvRecords;

/* Borrows @input, whose next line has the number @line. Returns: (transfer full) */
RgCsvRecords *rg_csv_records_new(RgInputFile *input, RgCsvDialect dialect, guint64 line);

/* Skips blank records. @record is valid until the next call; after an error, only its line and text are set. */
RgReadResult rg_csv_records_next(RgCsvRecords *self, RgCsvRecord *record, GError **error);

void rg_csv_records_free(RgCsvRecords *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgCsvRecords, rg_csv_records_free)

/* ---- Layout ---- */

typedef struct {
  RgCsvDialect dialect;
  guint n_titles; /* records above the header */
  gboolean has_header;
  gboolean is_exact;
} RgCsvLayout;

/* Detects the separator, title lines and header. If they are ambiguous, the error names the option to use.
 * @text is whole lines, the first of which has the number @line. @columns are the names from --columns, or NULL. */
gboolean rg_csv_layout_find(RgCsvLayout *self, RgSlice text, guint64 line, char **columns, const RgReadOptions *options,
                            GError **error);

G_END_DECLS
