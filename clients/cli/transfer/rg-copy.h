/* rg-copy.h: copies tables from one store to another, or compares them, several regions in parallel. Cells keep
 * their timestamps, so a copy is idempotent.
 * Threads: one call at a time. A call starts its own worker threads and joins them. */
#pragma once

#include "clients/cli/transfer/rg-progress.h"
#include "clients/cli/transfer/rg-source.h"

G_BEGIN_DECLS

typedef struct {
  RgStore *from, *to;
  guint jobs;            /* from 1 to RG_MAX_JOBS */
  gboolean is_backup;    /* nobody else uses the destination, so a table can be dropped there and begun again */
  gboolean all_tables;   /* so one that is dropped before its turn is no loss */
  gboolean compare_ttls; /* both stores report the TTL of each cell */
  const RgSnapshotInfo *snapshot; /* set only inside rg_copy_snapshot() */
} RgCopy;

/* Creates the namespaces that the destination lacks: those of @schemas, or all if @schemas is NULL. */
gboolean rg_copy_namespaces(const RgCopy *self, const GPtrArray *schemas, GError **error);

/* Makes the table of @source, which the destination must lack, and fills it in one pass. It stays enabled. */
gboolean rg_copy_source(const RgCopy *self, const RgSource *source, RgProgress *progress, GError **error);

/* These print the totals, or else the error. */

/* If the destination has the table, it must have the same families; its cells are kept. */
gboolean rg_copy_table(const RgCopy *self, const char *table);

/* For a backup that has no tables yet: it loads the snapshot's table, takes a snapshot of that, and drops it. */
gboolean rg_copy_snapshot(const RgCopy *self, const RgSnapshotInfo *snapshot);

/* Fails, naming a difference, unless both sides have the same families and the same cells. */
gboolean rg_verify_table(const RgCopy *self, const char *table);

G_END_DECLS
