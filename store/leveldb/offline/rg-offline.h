/* rg-offline.h: verifies or repairs a data directory that no server holds. Both write their findings to @out as lines
 * of text, and return FALSE only if they cannot do their work. Threads: any. */
#pragma once

#include <glib.h>
#include <stdio.h>

G_BEGIN_DECLS

/* Reads every file through, and changes nothing. */
gboolean rg_offline_check(const char *dir, FILE *out, gboolean *sound, GError **error);

/* Replaces the catalog and each region, if damaged, by what can be read of it. The originals go to @dir/damaged. */
gboolean rg_offline_repair(const char *dir, FILE *out, GError **error);

G_END_DECLS
