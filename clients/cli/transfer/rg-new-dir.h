/* rg-new-dir.h: a new data directory that appears whole or not at all. It is built in DEST/unfinished-JOB/. When it is
 * complete, its files are moved up into DEST, the FORMAT file last. Until then DEST is neither empty nor a data
 * directory, so `rowgate serve` refuses it. Threads: any. */
#pragma once

#include <glib.h>

/* For the store that fills it. */
enum { RG_NEW_STORE_MEMORY_BYTES = 128 * 1024 * 1024 };

/* @job is "backup" or "restore". Fails unless @dest is missing or empty. Returns: (transfer full): where to build. */
char *rg_new_dir_begin(const char *dest, const char *job, GError **error);

/* Close the store first. */
gboolean rg_new_dir_publish(const char *dest, const char *work_dir, GError **error);
