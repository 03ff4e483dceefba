/* rg-feed-progress.h: shows the progress through pages of the change feed. It prints the totals of each table and
 * snapshot of a base, and at the end those of the changes. Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-feed.h"

/* Set @verb, such as "restored", on a zeroed one. */
typedef struct {
  const char *verb;

  char *label; /* NULL while nothing is counted */
  gboolean is_base;
  gboolean is_amid_base;
  RgProgress progress;
  GString *last_row;
  guint64 n_changes;
} RgFeedProgress;

/* For RgFeedSource.observe. */
void rg_feed_progress_observe(const RgChangePage *page, gpointer progress);

/* With @succeeded, prints the last totals. */
void rg_feed_progress_finish(RgFeedProgress *self, gboolean succeeded);
