/* rg-import.h: loads files into a table, and reports rejected lines on standard error.
 * Threads: one call at a time. It writes through an RgLoader, which has its own threads. */
#pragma once

#include "clients/cli/transfer/formats/rg-reader.h"
#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct {
  const char *table;
  char **paths; /* files, `-`, or output directories of HBase's Export job */
  RgReadOptions read;
  gboolean create;
  gboolean dry_run;
  const char *rejects_path; /* nullable */
  guint jobs;
} RgImportOptions;

/* Fails unless every row was stored. @progress counts the stored rows, also after a failure. */
gboolean rg_import(RgStore *store, const RgImportOptions *options, RgProgress *progress, GError **error);

G_END_DECLS
