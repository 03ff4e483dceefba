/* rg-loader.h: writes rows to a table in batches, on worker threads, while the caller prepares the next rows. The
 * hash of a row's key selects its worker, and each worker has one batch in flight, so writes to a row stay in order.
 * Threads: one caller at a time. */
#pragma once

#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct RgLoader RgLoader;

/* Borrows its arguments. @progress counts the rows that the store has acknowledged. Returns: (transfer full) */
RgLoader *rg_loader_new(RgStore *store, const char *table, guint n_workers, RgProgress *progress);

/* Copies @row. Fails once any write has failed. */
gboolean rg_loader_add(RgLoader *self, const RgRow *row, GError **error);

/* Blocks until every added row is stored. */
gboolean rg_loader_flush(RgLoader *self, GError **error);

/* Waits for the batches in flight, and discards rows that were not yet submitted. */
void rg_loader_free(RgLoader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLoader, rg_loader_free)

G_END_DECLS
