/* rg-column-map.h: maps the fields of a record to a row key and cells.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "clients/cli/transfer/formats/rg-csv-records.h"

G_BEGIN_DECLS

/* The family of column names that have none, when the table is new. */
#define RG_DEFAULT_FAMILY "d"

typedef struct RgColumnMap RgColumnMap;

/* @names are the header's, or those of --columns. Adds the families that they use to the schema of @reader,
 * and notes to its warnings.
 * Returns: (transfer full) */
RgColumnMap *rg_column_map_new(char **names, const RgReadOptions *options, RgReader *reader, GError **error);

/* @row is valid as long as @record, and until the next call. */
gboolean rg_column_map_apply(RgColumnMap *self, const RgCsvRecord *record, RgRow *row, GError **error);

void rg_column_map_free(RgColumnMap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgColumnMap, rg_column_map_free)

G_END_DECLS
