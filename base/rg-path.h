/* rg-path.h: checks a path that a user gave, and removes a directory. Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Fails if @path is a URL, such as s3://bucket/name, and no local file has that name. */
gboolean rg_path_check_local(const char *path, GError **error);

/* With all that is in it. It follows no link, and logs what it cannot delete. */
void rg_path_remove_tree(const char *path);

G_END_DECLS
