/* rg-import.h: loads files into a table, and tells standard error about the lines that it does not store.
 * Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/formats/rg-reader.h"
#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct {
  const char *table;
  char **paths; /* files, `-`, or folders that HBase's Export made */
  RgReadOptions read;
  gboolean create;
  gboolean dry_run;
  const char *rejects_path; /* nullable */
  guint jobs;
} RgImportOptions;

/* Fails unless every row was stored. Even then @progress counts those that were. */
gboolean rg_import(RgStore *store, const RgImportOptions *options, RgProgress *progress, GError **error);

G_END_DECLS
