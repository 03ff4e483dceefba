/* rg-scan-backup.h: backs up a server that has no change feed, one table after another. Threads: the main one. */
#pragma once

#include "store/rg-store.h"

/* Counts in @n_missing_snapshots those that the server cannot give. */
gboolean rg_scan_backup(RgStore *from, RgStore *to, guint jobs, guint *n_missing_snapshots, GError **error);
