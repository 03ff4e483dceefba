/* rg-archive.h: an archive's directory: its FORMAT, and which numbered files it has and should have.
 *
 * 1. A file appears whole, with the next number, and never changes. Only the oldest files are ever removed.
 * 2. Each file of changes begins where the one before it ends, unless the source no longer had those changes. A base
 *    then comes between the two.
 * 3. Empty files name the first and the last number, so that a loss at either end shows too. The highest count. They
 *    stay until the archive is pruned, as a tool that is copying it fails on a file that vanishes.
 * Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/feed/rg-archive-file.h"

G_BEGIN_DECLS

enum { RG_ARCHIVE_VERSION = 1 };

typedef struct {
  char *dir;
  guint64 id;
  char *cluster_id; /* of its source */
  guint64 first;    /* the numbers that it should have; @last is 0 if there are none */
  guint64 last;
  GArray *bases; /* the numbers that it has, as ascending guint64 */
  GArray *changes;
  int lock_fd;
  gint64 range_due_us; /* a file that is added from then on has its range recorded */
} RgArchive;

/* Returns: (transfer full) */
RgArchive *rg_archive_open(const char *dir, GError **error);

/* The same, but it locks the archive, and makes one if @dir is missing or empty. Fails if it is another server's. */
RgArchive *rg_archive_open_for_writing(const char *dir, const char *cluster_id, GError **error);

void rg_archive_free(RgArchive *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgArchive, rg_archive_free)

gboolean rg_archive_check_source(const RgArchive *self, const char *cluster_id, GError **error);

static inline guint64 rg_archive_base_at(const RgArchive *self, guint index) {
  return g_array_index(self->bases, guint64, index);
}

/* Fails with the file's name if it is missing, damaged or another archive's. */
gboolean rg_archive_read_header(const RgArchive *self, guint64 number, RgArchiveHeader *header, GError **error);

/* The lowest number from @from on that the archive has; if there is none, one more than its last. */
guint64 rg_archive_next_present(const RgArchive *self, guint64 from);

/* Finishes @file as the next one, and completes @header. */
gboolean rg_archive_add(RgArchive *self, RgArchiveFile *file, RgArchiveHeader *header, GError **error);

/* Records the first and the last number. rg_archive_add() does so only once a minute. */
gboolean rg_archive_record_range(RgArchive *self, GError **error);

/* Removes the files with lower numbers than @first. */
gboolean rg_archive_prune(RgArchive *self, guint64 first, GError **error);

G_END_DECLS
