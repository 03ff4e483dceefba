/* rg-page-loader.h: holds one decoded page of a wide row at a time, so that an edit's memory does not grow with the
 * pages that it passes. It sees the database as it was at its first seek. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-cell-list.h"
#include "store/leveldb/rows/rg-page.h"
#include "store/leveldb/rows/rg-read-plan.h"

G_BEGIN_DECLS

/* A zeroed loader is ready for rg_page_loader_begin_row(). */
typedef struct {
  /* The page, valid until the next seek: */
  RgDbCursor *at;
  RgCellList list; /* in @arena; whoever changes it calls rg_page_loader_forget() */
  RgArena arena;

  RgDb *db;
  RgSlice family;
  GString *key; /* starts with the common prefix of the row's page keys */
  gsize pages_len;
  GString *sought; /* no other page lies between this key and that of @list; empty if there is no list */
} RgPageLoader;

/* Borrows @db until rg_page_loader_reset(), and the family's name until the next row. */
void rg_page_loader_begin_row(RgPageLoader *self, RgDb *db, const RgStoredFamily *family, RgSlice row);

/* Returns the key of a place in the row, which is valid until the next call on the loader. */
RgSlice rg_page_loader_key(RgPageLoader *self, RgSlice qualifier, gint64 timestamp);

/* Loads the page for a place in the row. */
gboolean rg_page_loader_seek(RgPageLoader *self, RgSlice qualifier, gint64 timestamp, GError **error);

/* Loads the next page; the current one must not be the last. */
gboolean rg_page_loader_next(RgPageLoader *self, GError **error);

gboolean rg_page_loader_is_last(const RgPageLoader *self);

/* Whether a place in the row lies beyond the current page. */
gboolean rg_page_loader_ends_before(RgPageLoader *self, RgSlice qualifier, gint64 timestamp);

void rg_page_loader_forget(RgPageLoader *self);

/* Lets go of the database, and keeps a little memory for the next use. */
void rg_page_loader_reset(RgPageLoader *self);
void rg_page_loader_clear(RgPageLoader *self);

G_END_DECLS
