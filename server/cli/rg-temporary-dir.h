/* rg-temporary-dir.h: the data folder of `--temporary`, under $TMPDIR.
 * Threads: one. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  char *path;
} RgTemporaryDir;

/* Makes an empty folder that only this user can enter, and deletes those that the user's killed servers left.
 * Returns: (transfer full) */
RgTemporaryDir *rg_temporary_dir_new(GError **error);

/* Deletes the folder and all that it holds. Close its store first. */
void rg_temporary_dir_free(RgTemporaryDir *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgTemporaryDir, rg_temporary_dir_free)

G_END_DECLS
