/* rg-offline-private.h: what checking and repairing share. Threads: one at a time. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"
#include "store/leveldb/offline/rg-offline.h"

/* Returns: (transfer full) */
RgDataDir *rg_offline_open_data_dir(const char *dir, RgDataDirMode mode, GError **error);

/* Returns: (transfer full): "rows from 'a' to 'b'", where an empty key is the table's edge. */
char *rg_offline_describe_rows(RgSlice from, RgSlice to);

/* Verifies a closed region without modifying it. Sets @opened to whether its database could be opened. */
gboolean rg_offline_verify_region(const RgRegion *region, const RgCompiledSchema *compiled, gboolean *opened,
                                  GError **error);

/* Puts a damaged directory's files in a new directory under damaged/, as hard links.
 * Returns: (transfer full): that directory's path. */
char *rg_offline_keep_originals(const RgDataDir *data_dir, const char *path, GError **error);

/* Calls @apply with the readable records of @stream that the damaged database in @dir may lack. */
gboolean rg_offline_replay(const RgDataDir *data_dir, const char *dir, guint64 stream, RgWalRecordFunc apply,
                           gpointer data, GError **error);

gboolean rg_offline_repair_catalog(RgDataDir *data_dir, FILE *out, GError **error);
