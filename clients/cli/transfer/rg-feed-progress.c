#include "clients/cli/transfer/rg-feed-progress.h"

#include <stdio.h>

/* Prints the totals so far under @title, unless that is NULL. */
static void end_count(RgFeedProgress *self, const char *title) {
  if (self->label == NULL)
    return;
  g_autofree char *totals = rg_progress_finish(&self->progress);
  if (title != NULL && self->is_base)
    printf("%s: %s %s\n", title, self->verb, totals);
  else if (title != NULL)
    printf("%" G_GUINT64_FORMAT " change%s: %s %s\n", self->n_changes, self->n_changes == 1 ? "" : "s", self->verb,
           totals);
  fflush(stdout);
  g_string_free(self->last_row, TRUE);
  g_clear_pointer(&self->label, g_free);
}

static void begin_count(RgFeedProgress *self, const char *label, gboolean is_base) {
  end_count(self, self->label);
  self->label = g_strdup(label);
  self->is_base = is_base;
  self->last_row = g_string_new(NULL);
  self->n_changes = 0;
  rg_progress_start(&self->progress, self->label);
}

static void count_row(RgFeedProgress *self, const RgChange *change, RgTotals *totals) {
  if (!self->is_base)
    g_string_truncate(self->last_row, 0);
  for (const RgChangedFamily *family = change->families; family < change->families + change->n_families; family++)
    rg_totals_count(totals, &(RgRow){change->row, family->cells, family->n_cells, FALSE}, self->last_row);
}

/* Changes that are read beside a base are not counted. */
static void observe(RgFeedProgress *self, const RgChange *change, gboolean is_amid_base, RgTotals *totals) {
  gboolean is_base = !rg_position_is_set(change->position);
  if (is_base ? change->kind != RG_CHANGE_ROW : self->is_base)
    rg_progress_add(&self->progress, totals);
  if (is_base && change->kind == RG_CHANGE_CREATE_TABLE) {
    begin_count(self, change->name, TRUE);
  } else if (is_base && change->kind == RG_CHANGE_TAKE_SNAPSHOT) {
    g_autofree char *title = g_strconcat("snapshot ", change->snapshot, NULL);
    end_count(self, title);
  } else if (!is_base && !is_amid_base && (self->label == NULL || self->is_base)) {
    begin_count(self, "changes", FALSE);
  }
  if (self->label != NULL && self->is_base == is_base) {
    self->n_changes++;
    count_row(self, change, totals);
  }
}

void rg_feed_progress_observe(const RgChangePage *page, gpointer progress) {
  RgFeedProgress *self = progress;
  RgTotals totals = {0};
  for (guint i = 0; i < page->changes->len; i++)
    observe(self, rg_change_page_at(page, i), self->is_amid_base, &totals);
  if (page->changes->len > 0 && !rg_position_is_set(rg_change_page_at(page, 0)->position))
    self->is_amid_base = page->base != NULL;
  if (self->label != NULL)
    rg_progress_add(&self->progress, &totals);
}

void rg_feed_progress_finish(RgFeedProgress *self, gboolean succeeded) {
  end_count(self, succeeded ? self->label : NULL);
}
