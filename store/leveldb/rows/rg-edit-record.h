/* rg-edit-record.h: the body of a WAL record that holds edits of rows. docs/format.md has the grammar.
 *
 * An edit is logged as the cells that it added, with their final timestamps and values. The family's name and retention
 * rules go with it, as does the time by which cells expired. So a record is replayed as it was first applied, whatever
 * the schema or the clock has become.
 * Threads: any. */
#pragma once

#include "store/leveldb/rows/rg-edit.h"

G_BEGIN_DECLS

/* The first byte of the body of any WAL record. */
typedef enum {
  RG_RECORD_EDITS = 'e',
  RG_RECORD_COPIED_EDITS = 'c', /* made by a region rewrite: the same edits stand earlier in the WAL */
  RG_RECORD_CATALOG = 'k',
  RG_RECORD_SCHEMA_CHANGE = 's', /* the same, with what the change feed needs */
} RgRecordKind;

/* Starts the editor's record anew. */
void rg_edit_record_begin(RgEditor *editor, RgRecordKind kind, const char *table);

/* Adds nothing for an edit that has no cells. Returns whether it has. */
gboolean rg_edit_record_add(GString *record, const RgEdit *edit);

/* Reads a body, and borrows from it. */
typedef struct {
  RgSlice table;
  guint64 clock_ms; /* unlike the commit time, it goes back with the clock */
  RgSlice rest;

  /* The current edit: */
  RgSlice row;
  RgStoredFamily family;
  gint64 stamp;
  gboolean deleted_at_stamp;
  gboolean marks_hidden_puts;
  gboolean keeps_markers;
  RgSlice cells;
} RgEditRecord;

/* These fail with RG_ERROR_DAMAGED. */
gboolean rg_edit_record_open(RgEditRecord *self, RgSlice body, GError **error);
gboolean rg_edit_record_next(RgEditRecord *self, GError **error);

static inline gboolean rg_edit_record_has_more(const RgEditRecord *self) {
  return self->rest.len > 0;
}

/* Adds the cells of the current edit to @cells. */
gboolean rg_edit_record_read_cells(const RgEditRecord *self, RgCellList *cells, RgArena *arena, GError **error);

/* Makes the current edit in a compacted copy of its row, and puts the pages in the editor's batch. A put that was
 * hidden stays so, although the copy may lack the marker. Returns: (transfer none) */
RgEdit *rg_edit_record_redo_in_copy(const RgEditRecord *self, RgEditor *editor, GError **error);

/* Makes all edits of @record again, in the database that they were logged for. */
gboolean rg_edit_record_redo_all(const RgWalRecord *record, RgEditor *editor, GError **error);

G_END_DECLS
