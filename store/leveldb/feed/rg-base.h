/* rg-base.h: a base: the changes that would build a store as it was at one position. They come in this order:
 * 1. The namespaces.
 * 2. Each snapshot: its table is created and filled, the snapshot is taken, and the table is dropped.
 * 3. Each table, and its rows in key order. A large row comes in several changes.
 * Until it has passed a region, a base keeps a read view of it, and so its old values and files.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"

typedef struct RgBase RgBase;

/* Takes what @request wants. Fails with RG_ERROR_BUSY while a snapshot is being taken. Returns: (transfer full) */
RgBase *rg_base_open(RgCatalog *catalog, const RgChangeRequest *request, GError **error);
void rg_base_free(RgBase *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgBase, rg_base_free)

RgPosition rg_base_position(const RgBase *self);

/* Adds about @max_bytes of changes to @page, and sets its position and time. After a failure, only free the base. */
gboolean rg_base_read(RgBase *self, RgChangePage *page, gsize max_bytes, GError **error);

gboolean rg_base_has_ended(const RgBase *self);
