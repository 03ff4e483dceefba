/* rg-copy.h: copies tables from one store to another, and compares them, several regions at a time.
 * Cells keep their timestamps, so copying again changes nothing.
 * Threads: one call at a time. */
#pragma once

#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct {
  RgStore *from, *to;
  guint jobs;
  gboolean markers;      /* also copy delete markers, and the cells that they hide */
  gboolean compare_ttls; /* both sides can tell their cells' TTLs */
} RgCopy;

/* Makes the namespaces that the destination lacks: those of @schemas, or all if that is NULL. */
gboolean rg_copy_namespaces(const RgCopy *self, const GPtrArray *schemas, GError **error);

/* @schema is the source's. A table that exists already must have its families; what else it holds stays. */
gboolean rg_copy_table(const RgCopy *self, const RgSchema *schema, RgProgress *progress, GError **error);

/* Fails, naming a difference, unless both sides have the same families and the same cells. */
gboolean rg_verify_table(const RgCopy *self, const RgSchema *schema, RgProgress *progress, GError **error);

/* Runs one of those two, and prints its totals after the word @done, or else its error. */
gboolean rg_copy_run_step(const RgCopy *self, const RgSchema *schema,
                          gboolean (*step)(const RgCopy *, const RgSchema *, RgProgress *, GError **),
                          const char *done);

G_END_DECLS
