/* rg-archiver.h: adds a server's changes to an archive, and a base when one is needed. Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/feed/rg-feed-source.h"

G_BEGIN_DECLS

typedef struct {
  gboolean follows; /* it goes on until the source is stopped */
  guint64 keep_ms;  /* if not 0, it removes the files that no restore to a time within so long needs */
} RgArchiverOptions;

/* Sets @until_ms to the time up to which the archive is now complete. */
gboolean rg_archiver_run(const char *dir, RgFeedSource *source, const RgArchiverOptions *options, gint64 *until_ms,
                         GError **error);

G_END_DECLS
