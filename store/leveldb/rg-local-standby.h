/* rg-local-standby.h: feeding a local store with another's changes. The store must have been opened as a standby.
 *
 * Its origin is the position in the source that it has reached. That is logged with each change, so after any crash
 * the store holds exactly its source's changes up to its origin. A change of its own unsets the origin.
 * Threads: one at a time feeds a store, while any read it. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

/* Unsets @origin if the store needs a base. Fails if it has data that is not its source's. */
gboolean rg_standby_get_origin(RgStore *store, RgPosition *origin, GError **error);

/* Empties the store for a base. It cannot be opened as a primary until its origin has been set. */
gboolean rg_standby_begin_base(RgStore *store, GError **error);

/* After a failure, some of the changes have been applied: go on from the origin, or begin the base again. */
gboolean rg_standby_apply(RgStore *store, const RgChange *changes, guint n_changes, GError **error);

/* Says that the store has all changes before @source_ms, so that compactions may drop what had expired by then.
 * rg_standby_apply() does so for each change. */
void rg_standby_set_time(RgStore *store, gint64 source_ms);

/* Ends a base, or passes over a stretch without changes. An unset @origin makes the store a source of its own.
 * Returns once all is on the disk. */
gboolean rg_standby_set_origin(RgStore *store, RgPosition origin, GError **error);

/* Sets what rg_store_get_status() reports. The lag grows from now on. @fault is nullable. */
void rg_standby_report(RgStore *store, const RgFollowerInfo *progress, const char *fault);

G_END_DECLS
