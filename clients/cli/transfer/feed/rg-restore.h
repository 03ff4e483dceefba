/* rg-restore.h: reads an archive: which times it can give, and the store as it was at one of them.
 * Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/feed/rg-archive.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

#define RG_ARCHIVE_END G_MAXINT64 /* as a time */

/* A base, and the unbroken run of changes after it. */
typedef struct {
  RgArchiveHeader base;
  gint64 until_ms;
  guint64 last; /* the number of the last file that it needs */
} RgSpan;

/* Returns: (transfer full): the RgSpan of each stretch of time that can be restored, the oldest first. */
GArray *rg_archive_list_spans(const RgArchive *archive);

/* Finds the files that give @time_ms, by their headers alone. Fails, with the cause, if they are not all there. */
gboolean rg_restore_plan(const RgArchive *archive, gint64 time_ms, RgSpan *plan, GError **error);

/* Calls @each with the pages of changes of @span that have more than rows. */
gboolean rg_span_read_events(const RgArchive *archive, const RgSpan *span, RgPageFunc *each, gpointer data,
                             GError **error);

typedef struct {
  gint64 time_ms;            /* changes of this very millisecond are restored too */
  const char *const *tables; /* nullable: canonical names; each must exist at that time */
  void (*observe)(const RgChangePage *page, gpointer observer); /* nullable */
  gpointer observer;
} RgRestoreOptions;

/* Fills the empty @store, which was opened as a standby. */
gboolean rg_restore_run(const RgArchive *archive, const RgSpan *plan, const RgRestoreOptions *options, RgStore *store,
                        GError **error);

G_END_DECLS
