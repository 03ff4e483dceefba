/* rg-redundant-markers.h: under NEW_VERSION_BEHAVIOR a marker hides no later put. So it is redundant unless it is the
 * oldest marker over some stored put, which is what a read of the past goes by. Threads: any. */
#pragma once

#include "store/leveldb/rows/rg-cell-list.h"

G_BEGIN_DECLS

/* @list has the sorted cells of a head or a page. Returns: the bytes that it takes out. */
gsize rg_drop_redundant_markers(RgCellList *list);

/* @cells has all the cells of the family. Returns: how many of the sorted @markers are left. */
guint rg_drop_redundant_family_markers(RgCell *markers, guint n_markers, const RgCellList *cells);

G_END_DECLS
