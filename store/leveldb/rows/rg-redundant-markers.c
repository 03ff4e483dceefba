#include "store/leveldb/rows/rg-redundant-markers.h"

#include "base/rg-search.h"

/* @next is the following cell, or NULL at the end of a page. A column may go on there, but never a timestamp. */
static gboolean is_redundant(const RgCell *cell, const RgCell *next) {
  gboolean same_column = next != NULL && rg_slice_equal(next->qualifier, cell->qualifier);
  if (cell->type == RG_CELL_DELETE_VERSION)
    return !same_column || next->timestamp != cell->timestamp;
  return cell->type == RG_CELL_DELETE_COLUMN && next != NULL && (!same_column || next->type == RG_CELL_DELETE_COLUMN);
}

gsize rg_drop_redundant_markers(RgCellList *list) {
  gsize bytes = 0;
  guint kept = 0;
  for (guint i = 0; i < list->len; i++) {
    if (is_redundant(&list->cells[i], i + 1 < list->len ? &list->cells[i + 1] : NULL))
      bytes += rg_page_cell_bytes(&list->cells[i]);
    else
      list->cells[kept++] = list->cells[i];
  }
  list->len = list->n_sorted = kept;
  return bytes;
}

guint rg_drop_redundant_family_markers(RgCell *markers, guint n_markers, const RgCellList *cells) {
  /* For each marker, the newest put that lies under it and not under the next marker; or -1. */
  g_autofree gint64 *newest_put = g_new(gint64, n_markers);
  for (guint i = 0; i < n_markers; i++)
    newest_put[i] = -1;
  for (guint i = 0; i < cells->len; i++) {
    const RgCell *cell = &cells->cells[i];
    guint n_over = RG_LOWER_BOUND(at, n_markers, markers[at].timestamp >= cell->timestamp);
    if (cell->type == RG_CELL_PUT && n_over > 0)
      newest_put[n_over - 1] = MAX(newest_put[n_over - 1], cell->timestamp);
  }

  guint first_kept = n_markers;
  gboolean has_uncovered_put = FALSE;
  for (guint i = n_markers; i-- > 0;) {
    gboolean deletes_all = markers[i].type == RG_CELL_DELETE_FAMILY;
    has_uncovered_put |= newest_put[i] >= 0;
    if (deletes_all ? has_uncovered_put : newest_put[i] == markers[i].timestamp)
      markers[--first_kept] = markers[i];
    has_uncovered_put &= !deletes_all;
  }
  memmove(markers, markers + first_kept, (n_markers - first_kept) * sizeof *markers);
  return n_markers - first_kept;
}
