/* rg-input-paths.h: finds the files that an operand of `rowgate import` stands for.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Adds to @paths a copy of @path, which is a file or `-`; or, for the output directory of a job of Hadoop, Spark or
 * Hive, its parts in order. */
gboolean rg_input_paths_add(GPtrArray *paths, const char *path, GError **error);

/* Whether @path is named like a part of a job's output. */
gboolean rg_input_path_is_part(const char *path);

G_END_DECLS
