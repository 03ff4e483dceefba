/* rg-edit.h: read-modify-write of one family of one row. It gathers the changes in memory; at its end it merges them
 * into the pages concerned, one page at a time, and adds those to a LevelDB batch.
 * The caller holds the row's lock from before the first read until the batch is written. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-eraser.h"
#include "store/leveldb/rows/rg-marker-index.h"
#include "store/leveldb/rows/rg-page-loader.h"
#include "store/leveldb/rows/rg-page-writer.h"
#include "store/leveldb/rows/rg-row-bloom.h"
#include "store/rg-feed.h"

G_BEGIN_DECLS

/* State shared by the edits of one LevelDB batch. Edits live in its arena, and borrow the cells added to them. */
typedef struct {
  /* Set by the caller: */
  RgDb *db;
  RgRowBloom *row_bloom; /* nullable */
  gsize page_bytes;
  gsize max_rewritten_bytes; /* of the unchanged cells that an edit writes again with its own; 0: no limit */
  gint64 now;

  RgArena arena;
  RgDbBatch *batch;
  GString *record;      /* for the WAL; see rg-edit-record.h */
  gint64 garbage_at_ms; /* when a major compaction could first drop something that was added; else G_MAXINT64 */
  gsize replaced_bytes; /* of the stored entries that the batch overwrites */
  gsize n_paged_cells;  /* added to wide rows; each may add a page to the batch */

  RgPageWriter *writer;
  RgPageLoader pages;
  GString *key;
} RgEditor;

RgEditor *rg_editor_new(void);
void rg_editor_free(RgEditor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgEditor, rg_editor_free)

/* Drops all edits, the batch and the record. Call it after each write, and before the database closes. */
void rg_editor_reset(RgEditor *self);

typedef struct {
  RgEraser all;    /* for the stored pages */
  RgEraser recent; /* not yet applied to the cells in memory */
} RgErasures;

typedef struct RgEdit RgEdit;

struct RgEdit {
  const RgStoredFamily *family;
  RgSlice row;
  gint64 stamp; /* as in RgHead; the caller updates these two */
  gboolean deleted_at_stamp;
  gboolean keeps_markers; /* the caller sets it if the puts that they hide may come in a later edit */
  /* In the order given, some with RG_CELL_TRANSIENT. Passing them to rg_edit_add() repeats the edit. */
  RgCellList added;
  gboolean marks_hidden_puts; /* in @added, once the edit is finished */
  RgEdit *next;               /* for the caller's use */

  RgEditor *editor;
  RgHead stored;
  gsize head_bytes;
  RgCellList markers;   /* of the family */
  RgCellList cells;     /* the new ones, and those of the head */
  RgErasures *erasures; /* nullable */
};

/* Returns: (transfer none): an edit, or NULL if the head cannot be read. */
RgEdit *rg_edit_open(RgEditor *editor, const RgStoredFamily *family, RgSlice row, guint64 row_hash, GError **error);

/* Finds a column's newest visible version in @time. If there is none, @found has an unset value.
 * The value's bytes last until the next call on any edit of the editor. */
gboolean rg_edit_find(RgEdit *self, RgSlice qualifier, RgTimeRange time, RgCell *found, GError **error);

/* Replaces @found, the last of @n_found visible versions of its column, with the next older one. */
gboolean rg_edit_find_older(RgEdit *self, guint n_found, RgCell *found, GError **error);

/* Raises @time to the earliest timestamp at which a put to the column is sure to be its newest visible version. */
gboolean rg_edit_raise_to_newest(RgEdit *self, RgSlice qualifier, gint64 *time, GError **error);

/* Adds a put or a marker with a real timestamp. It replaces a cell of the same column, timestamp and type. */
gboolean rg_edit_add(RgEdit *self, const RgCell *cell, GError **error);

/* Removes the puts that @marker hides now, and any stored copy of it, so that it hides no later one. */
void rg_edit_erase(RgEdit *self, const RgCell *marker);

/* Adds the markers that would hide @put to @found, in the editor's arena. */
gboolean rg_edit_find_markers_over(RgEdit *self, const RgCell *put, RgCellList *found, GError **error);

/* Calls rg_edit_erase() for each of them. */
gboolean rg_edit_erase_markers_over(RgEdit *self, const RgCell *put, GError **error);

/* Repeats an edit of another store. Each store drops its markers in its own time, so a put is made visible or left out
 * as it was there. */
gboolean rg_edit_follow(RgEdit *self, const RgChangedFamily *family, GError **error);

/* Prunes obsolete cells from the pages concerned, and adds those that change to the editor's batch. */
gboolean rg_edit_finish(RgEdit *self, GError **error);

/* ---- For rg-edit-finish.c ---- */

/* Sorts @cells and @markers, and applies the erasures to them. */
void rg_edit_settle(RgEdit *self);

static inline RgMarkerIndex rg_edit_marker_index(const RgEdit *self) {
  return (RgMarkerIndex){.view = {self->editor->db, NULL},
                         .family = self->family,
                         .row = self->row,
                         .bounds = self->stored.indexed,
                         .erased = self->erasures ? &self->erasures->all : NULL};
}

static inline void rg_edit_expect_garbage(RgEdit *self, gint64 time_ms) {
  self->editor->garbage_at_ms = MIN(self->editor->garbage_at_ms, time_ms);
}

G_END_DECLS
