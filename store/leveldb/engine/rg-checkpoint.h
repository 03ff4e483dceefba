/* rg-checkpoint.h: a database's checkpoint: the position in the WAL of the last record that its table files hold.
 *
 * It must change atomically with a flush. A key would do that, but would make all table files overlap. So it is the
 * name of an empty file, made before the flush, with the number of the LevelDB log file that the flush starts. It holds
 * once the manifest has reached that number. Threads: one at a time for a directory. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The caller syncs the directory before the manifest reaches @log_number. */
gboolean rg_checkpoint_create(const char *dir, guint64 log_number, guint64 position, GError **error);

/* Finds the checkpoint that holds at @log_number; 0 if none does. */
gboolean rg_checkpoint_find(const char *dir, guint64 log_number, guint64 *position, GError **error);

/* Removes the checkpoints outside a range of positions. Keep the older ones until the manifest is synced. */
gboolean rg_checkpoint_keep_only(const char *dir, guint64 lowest, guint64 highest, GError **error);

/* For a repair, which cannot trust the manifest: sets the range of all checkpoints in @dir, or zeros. */
void rg_checkpoint_guess(const char *dir, guint64 *lowest, guint64 *highest);

G_END_DECLS
