#include "store/leveldb/rows/rg-row-cursor.h"

#include "store/leveldb/rows/rg-key.h"

/* Iterates over the heads of one family. */
typedef struct {
  guint32 id;
  RgDbCursor *at;
  RgSlice row;
} FamilyCursor;

typedef struct {
  RgRowCursor shown;
  gboolean reversed;
  GString *key;
  guint n_families;
  FamilyCursor families[];
} Cursor;

RgRowCursor *rg_row_cursor_new(const RgReadView *view, const RgReadPlan *plan, gboolean reversed) {
  Cursor *self = g_malloc(sizeof *self + plan->n_families * (sizeof(FamilyCursor) + sizeof(RgSlice)));
  *self = (Cursor){.shown.plan = plan, .reversed = reversed, .key = g_string_new(NULL), .n_families = plan->n_families};
  self->shown.heads = (RgSlice *)&self->families[self->n_families];
  for (guint i = 0; i < self->n_families; i++)
    self->families[i] =
        (FamilyCursor){.id = plan->families[i].family->id, .at = rg_db_cursor_new(view->db, view->snapshot)};
  return &self->shown;
}

void rg_row_cursor_free(RgRowCursor *cursor) {
  Cursor *self = (Cursor *)cursor;
  for (guint i = 0; i < self->n_families; i++)
    rg_db_cursor_free(self->families[i].at);
  g_string_free(self->key, TRUE);
  g_free(self);
}

static void select_nearest_row(Cursor *self) {
  RgSlice nearest = rg_slice(NULL, 0);
  for (guint i = 0; i < self->n_families; i++) {
    FamilyCursor *family = &self->families[i];
    family->row = rg_key_head_row(family->at->key, family->id);
    if (!rg_slice_is_set(family->row))
      continue;
    if (!rg_slice_is_set(nearest) || (rg_slice_compare(family->row, nearest) > 0) == self->reversed)
      nearest = family->row;
  }
  for (guint i = 0; i < self->n_families; i++) {
    const FamilyCursor *family = &self->families[i];
    gboolean here =
        rg_slice_is_set(family->row) && (family->row.data == nearest.data || rg_slice_equal(family->row, nearest));
    self->shown.heads[i] = here ? family->at->value : rg_slice(NULL, 0);
  }
  self->shown.row = nearest;
}

gboolean rg_row_cursor_seek(RgRowCursor *cursor, RgSlice row, gboolean inclusive, GError **error) {
  Cursor *self = (Cursor *)cursor;
  for (guint i = 0; i < self->n_families; i++) {
    FamilyCursor *family = &self->families[i];
    if (self->reversed && row.len == 0)
      rg_key_after_heads(self->key, family->id);
    else
      rg_key_of_head(self->key, family->id, row);
    if (row.len > 0 && inclusive == self->reversed)
      g_string_append_c(self->key, 0);
    if (!(self->reversed ? rg_db_cursor_seek_before(family->at, rg_slice_of_string(self->key), error)
                         : rg_db_cursor_seek(family->at, rg_slice_of_string(self->key), error)))
      return FALSE;
  }
  select_nearest_row(self);
  return TRUE;
}

gboolean rg_row_cursor_next(RgRowCursor *cursor, GError **error) {
  Cursor *self = (Cursor *)cursor;
  for (guint i = 0; i < self->n_families; i++) {
    if (rg_slice_is_set(cursor->heads[i]) && !rg_db_cursor_step(self->families[i].at, error))
      return FALSE;
  }
  select_nearest_row(self);
  return TRUE;
}
