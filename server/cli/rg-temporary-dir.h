/* rg-temporary-dir.h: the data directory of `--temporary`, under $TMPDIR.
 * Threads: one. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef char RgTemporaryDir; /* its path */

/* Creates an empty, private directory, and deletes any that this user's killed servers left behind.
 * Returns: (transfer full) */
RgTemporaryDir *rg_temporary_dir_new(GError **error);

/* Deletes the directory and its contents. Close its store first. */
void rg_temporary_dir_free(RgTemporaryDir *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgTemporaryDir, rg_temporary_dir_free)

G_END_DECLS
