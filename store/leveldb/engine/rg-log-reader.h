/* rg-log-reader.h: reads LevelDB's logs and manifests more strictly than LevelDB does.
 *
 * LevelDB takes a damaged length in the last block for a record that a crash cut short, and does not miss a log that
 * is gone. Either would silently bring back an older state. Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef void (*RgLogRecordFunc)(RgSlice record, gpointer data);

/* Calls @each, if given, with every whole record, also those after damage. A record cut short at the end is no damage.
 * Returns FALSE if the file cannot be read, or with RG_ERROR_DAMAGED. */
gboolean rg_log_read(const char *path, RgLogRecordFunc each, gpointer data, GError **error);

/* Checks the manifest and the logs of the database in @dir, and that the log which the manifest needs is there. */
gboolean rg_log_check_database(const char *dir, GError **error);

G_END_DECLS
