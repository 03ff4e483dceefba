/* rg-edit.h: read-modify-write of one family of one row. Loads the affected pages, changes them in memory, and adds
 * them to a LevelDB batch. The caller holds the row's lock from before the first read until the batch is written.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-cell-list.h"
#include "store/leveldb/rows/rg-hot-keys.h"
#include "store/leveldb/rows/rg-page-writer.h"
#include "store/leveldb/rows/rg-read-plan.h"
#include "store/leveldb/rows/rg-row-bloom.h"

G_BEGIN_DECLS

/* State shared by the edits of one LevelDB batch. Edits live in its arena, and borrow the cells added to them. */
typedef struct {
  /* Set by the caller: */
  RgDb *db;
  RgRowBloom *row_bloom; /* nullable */
  RgHotKeys *hot_keys;
  gsize page_bytes;
  gint64 now;

  RgArena arena;
  RgDbBatch *batch;
  gint64 garbage_at_ms; /* when a major compaction could first drop something that was added; else G_MAXINT64 */
  gsize replaced_bytes; /* of the stored entries that the batch overwrites */

  RgPageWriter *writer;
  RgDbCursor *cursor;
  GString *key;
} RgEditor;

RgEditor *rg_editor_new(void);
void rg_editor_free(RgEditor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgEditor, rg_editor_free)

/* Drops all edits and the batch. Call it after each write, and before the database closes. */
void rg_editor_reset(RgEditor *self);

typedef struct RgEditPage RgEditPage;
typedef struct RgEdit RgEdit;

struct RgEdit {
  const RgStoredFamily *family;
  RgSlice row;
  gint64 stamp; /* as in RgHead; the caller updates these two */
  gboolean deleted_at_stamp;
  RgCellList added; /* in the order given */
  RgEdit *next;     /* for the caller's use */

  RgEditor *editor;
  RgHead stored;
  guint head_rewrites;
  RgCellList markers;
  RgEditPage **pages; /* those loaded, in order; a narrow row has one */
  guint n_pages;
  guint pages_capacity;
};

/* Returns: (transfer none): an edit, or NULL if the head cannot be read. */
RgEdit *rg_edit_open(RgEditor *editor, const RgStoredFamily *family, RgSlice row, guint64 row_hash, GError **error);

/* Finds the visible version of a column that has @rank newer ones in @time. If there is none, @found has an unset
 * value. */
gboolean rg_edit_find(RgEdit *self, RgSlice qualifier, RgTimeRange time, guint rank, RgCell *found, GError **error);

/* Adds a put or a marker with a real timestamp. It replaces a cell of the same column, timestamp and type. */
gboolean rg_edit_add(RgEdit *self, const RgCell *cell, GError **error);

/* Prunes obsolete cells from the loaded pages, and adds the changed pages to the editor's batch. */
void rg_edit_finish(RgEdit *self);

G_END_DECLS
