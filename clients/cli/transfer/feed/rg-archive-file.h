/* rg-archive-file.h: one file of an archive: a base, or a run of changes. docs/format.md has the bytes.
 * Every error names the file. Threads: one at a time. */
#pragma once

#include "store/rg-feed.h"

G_BEGIN_DECLS

/* As stored, but in the machine's byte order. */
typedef struct {
  guint64 archive_id;
  guint64 number;
  guint64 is_base;
  RgPosition since;   /* where its changes begin. In a base: where the next file of changes does. */
  RgPosition until;   /* where they end. In a base: its position. */
  gint64 until_ms;    /* every change that was committed earlier is before @until */
  guint64 needs_from; /* in a base: no file of a lower number has later changes */
  guint64 n_events;   /* its changes that are not of rows */
  guint64 body_bytes;
  guint64 bytes_since_base; /* in the files of changes, up to and with this one */
} RgArchiveHeader;

/* Returns: (transfer full) */
char *rg_archive_file_path(const char *dir, guint64 number, gboolean is_base);

/* ---- Writing ---- */

typedef struct RgArchiveFile RgArchiveFile;

/* Removes what a writer that was killed has left. */
void rg_archive_file_remove_unfinished(const char *dir);

/* It has a temporary name until it is finished. Returns: (transfer full) */
RgArchiveFile *rg_archive_file_create(const char *dir, gboolean is_base, GError **error);

/* @page must have its encoded form. */
gboolean rg_archive_file_add(RgArchiveFile *self, const RgChangePage *page, GError **error);

guint64 rg_archive_file_bytes(const RgArchiveFile *self);

/* Completes @header with the file's kind, counts and size. Returns once the file is on the disk under its name. */
gboolean rg_archive_file_finish(RgArchiveFile *self, RgArchiveHeader *header, GError **error);

/* Removes the file unless it has been finished. */
void rg_archive_file_free(RgArchiveFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgArchiveFile, rg_archive_file_free)

/* ---- Reading ---- */

/* Also checks the file's size. */
gboolean rg_archive_file_read_header(const char *path, RgArchiveHeader *header, GError **error);

/* Returns FALSE to stop: with @error set, or else because it needs no more. It may change @page. */
typedef gboolean RgPageFunc(RgChangePage *page, gpointer data, GError **error);

/* Calls the nullable @each with the pages of the file that has @header. */
gboolean rg_archive_file_read(const char *dir, const RgArchiveHeader *header, RgPageFunc *each, gpointer data,
                              GError **error);

G_END_DECLS
