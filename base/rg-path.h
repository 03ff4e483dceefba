/* rg-path.h: checks a path that a user gave.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Fails if @path is a URL, such as s3://bucket/name, and no local file has that name. */
gboolean rg_path_check_local(const char *path, GError **error);

G_END_DECLS
