/* rg-offline-private.h: what checking and repairing share. Threads: one at a time. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"
#include "store/leveldb/offline/rg-offline.h"

G_BEGIN_DECLS

/* Returns: (transfer full) */
RgFolder *rg_offline_open_folder(const char *dir, GError **error);

/* Returns: (transfer full): the names of one kind, sorted. */
GPtrArray *rg_offline_list(RgCatalog *catalog, RgEntryKind kind);

/* Returns: (transfer full): "rows 'a' to 'b'", where an empty key is the table's edge. */
char *rg_offline_describe_rows(RgSlice from, RgSlice to);

/* Reads a region that is not open, without changing it. Sets @opened to whether it got as far as its rows. */
gboolean rg_offline_verify_region(const RgRegion *region, const RgShape *shape, gboolean *opened, GError **error);

/* Puts a damaged folder's files in a new folder under damaged/, as hard links.
 * Returns: (transfer full): that folder's path. */
char *rg_offline_keep_originals(const RgFolder *folder, const char *path, GError **error);

gboolean rg_offline_repair_catalog(RgFolder *folder, FILE *out, GError **error);

G_END_DECLS
