/* rg-reconcile.h: makes changed rows at a destination read as they now do at their source. A replay of the changes
 * would not: each store drops delete markers and surplus versions in its own time, and both decide what a later change
 * does. Reconciling is idempotent, and its result does not depend on what the destination had.
 * Threads: any. */
#pragma once

#include "clients/cli/transfer/rg-copy.h"

G_BEGIN_DECLS

/* Reconciles the columns that @changes touch: RgChange of kind ROW, all of one table. It leaves out the families that
 * @schema lacks; the others must have the same retention on both sides. What it writes is on the disk when it returns.
 * Fails with RG_ERROR_CONSTRAINT if the destination hides a cell behind a marker that no compaction removes. */
gboolean rg_reconcile(const RgCopy *copy, const RgSchema *schema, const GPtrArray *changes, GError **error);

G_END_DECLS
