/* rg-loader.h: writes rows to a table in batches, on threads of its own, while the caller prepares the next ones.
 * A row's key picks its lane, and a lane has one batch under way at a time, so the changes to a row keep their order.
 * Threads: one caller at a time. */
#pragma once

#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct RgLoader RgLoader;

/* Borrows all. @progress is told of what the store has acknowledged. Returns: (transfer full) */
RgLoader *rg_loader_new(RgStore *store, const char *table, guint n_workers, RgProgress *progress);

/* Copies @row. Fails once any write has failed. */
gboolean rg_loader_add(RgLoader *self, const RgRow *row, GError **error);

/* Returns when all that was added is stored. */
gboolean rg_loader_flush(RgLoader *self, GError **error);

/* Waits for the batches under way, and drops the rest. */
void rg_loader_free(RgLoader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLoader, rg_loader_free)

G_END_DECLS
