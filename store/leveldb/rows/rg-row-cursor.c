#include "store/leveldb/rows/rg-row-cursor.h"

#include "store/leveldb/rows/rg-cell-stream.h"
#include "store/leveldb/rows/rg-key.h"

/* Iterates over the heads of one family. */
typedef struct {
  guint32 id;
  RgDbCursor *at;
  RgSlice row;
  /* In reverse: the next hot key, and the entry after it, from which we seek to the hot key instead of stepping. */
  GBytes *hot_key;
  GBytes *after_hot_key;
} FamilyCursor;

typedef struct {
  RgRowCursor shown;
  gboolean reversed;
  RgHotKeys *hot_keys;
  GString *key;
  guint n_families;
  FamilyCursor families[];
} Cursor;

RgRowCursor *rg_row_cursor_new(const RgReadView *view, const RgReadPlan *plan, gboolean reversed, RgHotKeys *hot_keys) {
  Cursor *self = g_malloc(sizeof *self + plan->n_families * (sizeof(FamilyCursor) + sizeof(RgSlice)));
  *self = (Cursor){.shown.plan = plan,
                   .reversed = reversed,
                   .hot_keys = hot_keys,
                   .key = g_string_new(NULL),
                   .n_families = plan->n_families};
  self->shown.heads = (RgSlice *)&self->families[self->n_families];
  for (guint i = 0; i < self->n_families; i++)
    self->families[i] =
        (FamilyCursor){.id = plan->families[i].family->id, .at = rg_db_cursor_new(view->db, view->snapshot)};
  return &self->shown;
}

static void forget_hot_key(FamilyCursor *family) {
  g_clear_pointer(&family->hot_key, g_bytes_unref);
  g_clear_pointer(&family->after_hot_key, g_bytes_unref);
}

void rg_row_cursor_free(RgRowCursor *cursor) {
  Cursor *self = (Cursor *)cursor;
  for (guint i = 0; i < self->n_families; i++) {
    rg_db_cursor_free(self->families[i].at);
    forget_hot_key(&self->families[i]);
  }
  g_string_free(self->key, TRUE);
  g_free(self);
}

/* Finds the last hot key before self->key in this view, and the entry after it. The caller must seek afterwards. */
static gboolean find_hot_key(Cursor *self, FamilyCursor *family, GError **error) {
  forget_hot_key(family);
  g_autoptr(GBytes) hot = rg_hot_keys_find_before(self->hot_keys, rg_slice_of_string(self->key));
  if (hot == NULL || rg_key_family(rg_slice_of_bytes(hot)) != family->id)
    return TRUE;
  if (!rg_db_cursor_seek(family->at, rg_slice_of_bytes(hot), error))
    return FALSE;
  if (!rg_slice_equal(family->at->key, rg_slice_of_bytes(hot)))
    return TRUE;
  g_autoptr(GString) scratch = g_string_new(NULL);
  if (!rg_step_past_page(family->at, scratch, error))
    return FALSE;
  family->after_hot_key = rg_slice_is_set(family->at->key) ? rg_slice_to_bytes(family->at->key) : NULL;
  family->hot_key = g_steal_pointer(&hot);
  return TRUE;
}

static gboolean is_just_after_hot_key(const FamilyCursor *family, RgSlice key) {
  return family->hot_key &&
         (!family->after_hot_key || rg_slice_compare(key, rg_slice_of_bytes(family->after_hot_key)) <= 0);
}

/* Goes to the last entry before self->key. */
static gboolean seek_backwards(Cursor *self, FamilyCursor *family, GError **error) {
  RgSlice key = rg_slice_of_string(self->key);
  if (!find_hot_key(self, family, error))
    return FALSE;
  if (is_just_after_hot_key(family, key))
    return rg_db_cursor_seek(family->at, rg_slice_of_bytes(family->hot_key), error);
  return rg_db_cursor_seek_before(family->at, key, error);
}

static gboolean step_backwards(Cursor *self, FamilyCursor *family, GError **error) {
  if (G_UNLIKELY(is_just_after_hot_key(family, family->at->key))) {
    rg_string_assign(self->key, family->at->key);
    return seek_backwards(self, family, error);
  }
  if (G_UNLIKELY(rg_page_rewrites(family->at->value) == G_MAXUINT8))
    rg_hot_keys_add(self->hot_keys, family->at->key);
  return rg_db_cursor_previous(family->at, error);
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
    if (!(self->reversed ? seek_backwards(self, family, error)
                         : rg_db_cursor_seek(family->at, rg_slice_of_string(self->key), error)))
      return FALSE;
  }
  select_nearest_row(self);
  return TRUE;
}

gboolean rg_row_cursor_next(RgRowCursor *cursor, GError **error) {
  Cursor *self = (Cursor *)cursor;
  for (guint i = 0; i < self->n_families; i++) {
    FamilyCursor *family = &self->families[i];
    if (rg_slice_is_set(cursor->heads[i]) &&
        !(self->reversed ? step_backwards(self, family, error) : rg_step_past_page(family->at, self->key, error)))
      return FALSE;
  }
  select_nearest_row(self);
  return TRUE;
}
