/* rg-verify.h: checks the files of a database without opening it, and without changing them.
 * Threads: any. If the database is open, a file may go while it is checked; so trust only an error that repeats. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* Verifies the manifest, and that the log and the table files which it names exist, the latter at their full size.
 * Returns: (transfer full): the numbers of the table files, as guint64 and ascending. */
GArray *rg_verify_manifest(const char *dir, GError **error);

/* Is told the size of each block that has been verified. Returns FALSE to cancel, which is no error. */
typedef gboolean (*RgVerifyProgressFunc)(gsize bytes, gpointer data);

/* Verifies the checksum of every block of a table file, its index and its filter too. */
gboolean rg_verify_table_file(const char *dir, guint64 number, RgVerifyProgressFunc progress, gpointer data,
                              GError **error);

G_END_DECLS
