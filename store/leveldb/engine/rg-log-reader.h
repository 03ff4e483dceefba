/* rg-log-reader.h: reads LevelDB's manifests, and the log files of data format 1, more strictly than LevelDB does.
 *
 * LevelDB mistakes a corrupt length in the last block for a record torn by a crash, and does not notice a missing log.
 * Either would silently roll the database back to an older state. Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef void (*RgLogRecordFunc)(RgSlice record, gpointer data);

/* Calls the nullable @each with every intact record, including those after a corrupt one. A torn record at the end of
 * the file is not corruption. Returns FALSE if the file cannot be read, or with RG_ERROR_DAMAGED. */
gboolean rg_log_read(const char *path, RgLogRecordFunc each, gpointer data, GError **error);

/* Returns: (transfer full): the path of the manifest of the database in @dir. */
char *rg_log_find_manifest(const char *dir, GError **error);

/* Verifies the manifest and log files of the database in @dir, and that the log which the manifest names exists. Sets
 * @log_number to that one's. */
gboolean rg_log_check_database(const char *dir, guint64 *log_number, GError **error);

G_END_DECLS
