/* rg-import-audit.h: counts what an import stores that a user may not expect: lines that overwrite earlier ones or
 * exceed VERSIONS, and cells that have expired or are dated 1970.
 * Threads: one at a time. */
#pragma once

#include "store/rg-cell.h"
#include "store/rg-schema.h"

G_BEGIN_DECLS

/* Start from a zeroed one. */
typedef struct {
  GHashTable *line_hashes; /* a set of 64-bit hashes, stored as pointers */
  guint64 n_overwrites, n_expired, n_from_1970, n_surplus;
  guint64 last_key_hash;
  gint64 n_times; /* the different timestamps of the last lines, which had that key */
} RgImportAudit;

/* For a line of CSV or a JSON record. Returns: whether an earlier line had its key and timestamp. */
gboolean rg_import_audit_line(RgImportAudit *self, const RgRow *row, const RgSchema *schema);

/* For any row that is to be stored in a table with @schema. */
void rg_import_audit_expiry(RgImportAudit *self, const RgRow *row, const RgSchema *schema);

/* Prints the counts that are not zero. */
void rg_import_audit_report(const RgImportAudit *self);

void rg_import_audit_clear(RgImportAudit *self);

G_END_DECLS
