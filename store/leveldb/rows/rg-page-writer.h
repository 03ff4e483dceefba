/* rg-page-writer.h: packs sorted cells into pages, and adds those to a LevelDB batch.
 * Call begin, add for each cell, and then one of the end functions. A writer is reusable. Threads: one at a time. */
#pragma once

#include "store/leveldb/engine/rg-db.h"
#include "store/leveldb/rows/rg-page.h"

G_BEGIN_DECLS

typedef struct RgPageWriter RgPageWriter;

RgPageWriter *rg_page_writer_new(void);
void rg_page_writer_free(RgPageWriter *self);

/* A page is cut before the cell that would take it past @limit_bytes. @batch and @row are borrowed until the end. */
void rg_page_writer_begin(RgPageWriter *self, RgDbBatch *batch, guint32 family, RgSlice row, gsize limit_bytes);

/* Keeps nothing of @cell by reference. */
void rg_page_writer_add(RgPageWriter *self, const RgCell *cell);

/* Ends a rewrite of the wide row's page at @key. An empty page is deleted, unless it is the row's last. */
void rg_page_writer_end_page(RgPageWriter *self, RgSlice key);

/* Ends a write of cells that come just before @next, which starts a page that stays as it is. */
void rg_page_writer_end_before(RgPageWriter *self, const RgCell *next);

/* Ends a write of all the row's cells. They go in the head if they fit; otherwise the row becomes wide.
 * If @head is already wide, add no cells: only the head is written. @versions is the family's limit. */
void rg_page_writer_end_head(RgPageWriter *self, const RgHead *head, gint32 versions);

G_END_DECLS
