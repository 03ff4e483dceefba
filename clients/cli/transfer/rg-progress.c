#include "clients/cli/transfer/rg-progress.h"

#include <stdio.h>
#include <unistd.h>

enum { REDRAW_US = 200 * 1000 };

void rg_totals_count(RgTotals *self, const RgRow *row, GString *last_key) {
  if (!rg_slice_equal(row->key, rg_slice_of_string(last_key))) {
    rg_string_assign(last_key, row->key);
    self->rows++;
    self->bytes += row->key.len;
  }
  self->cells += row->n_cells;
  for (guint i = 0; i < row->n_cells; i++)
    self->bytes += row->cells[i].family.len + row->cells[i].qualifier.len + row->cells[i].value.len;
}

void rg_progress_start(RgProgress *self, const char *label) {
  gint64 now = g_get_monotonic_time();
  *self = (RgProgress){.label = label, .visible = isatty(STDERR_FILENO), .start_us = now, .shown_us = now};
}

static char *describe(const RgProgress *self) {
  const RgTotals *totals = &self->totals;
  double seconds = (double)MAX(g_get_monotonic_time() - self->start_us, 1) / G_USEC_PER_SEC;
  return g_strdup_printf("%" G_GUINT64_FORMAT " row%s, %" G_GUINT64_FORMAT " cell%s, %.1f MB in %.1f s (%.0f rows/s)",
                         totals->rows, totals->rows == 1 ? "" : "s", totals->cells, totals->cells == 1 ? "" : "s",
                         (double)totals->bytes / 1e6, seconds, (double)totals->rows / seconds);
}

/* Turns off the terminal's line wrapping while it prints, because a wrapped line could not be overwritten. */
static void draw(const RgProgress *self) {
  g_autofree char *figures = describe(self);
  g_autofree char *share = self->fraction > 0 ? g_strdup_printf("%.0f%%, ", MIN(self->fraction, 1) * 100) : NULL;
  fprintf(stderr, "\r\033[?7l%s: %s%s\033[K\033[?7h", self->label, share ? share : "", figures);
}

void rg_progress_add(RgProgress *self, RgTotals *more) {
  RG_HOLD(&self->lock);
  self->totals.rows += more->rows;
  self->totals.cells += more->cells;
  self->totals.bytes += more->bytes;
  *more = (RgTotals){0};
  if (self->visible && g_get_monotonic_time() - self->shown_us >= REDRAW_US) {
    self->shown_us = g_get_monotonic_time();
    draw(self);
  }
}

void rg_progress_set_fraction(RgProgress *self, double fraction) {
  RG_HOLD(&self->lock);
  self->fraction = fraction;
}

char *rg_progress_finish(RgProgress *self) {
  RG_HOLD(&self->lock);
  if (self->shown_us > self->start_us)
    fputs("\r\033[K", stderr);
  return describe(self);
}
