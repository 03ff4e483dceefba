#include "store/leveldb/rows/rg-row-change.h"

#include "base/rg-error.h"

/* A stamp this far ahead means that the clock was set back. Writes then stay ordered without waiting for the clock. */
enum { CLOCK_SET_BACK_MS = 10 * RG_MAX_STAMP_LEAD_MS };

enum { MAX_FAMILIES_SEARCHED = 16 };

/* One cell of the mutation, and the edit that it will be added to. */
typedef struct {
  RgCell cell;
  RgEdit *edit;
  gboolean computed;  /* an increment or an append */
  gboolean own_stamp; /* the server assigns its timestamp */
} Step;

typedef struct {
  RgRowChange *change;
  RgMutation *mutation;
  Step *steps;
  guint n_steps;
  RgEdit *checked_edit;
  gint64 checked_timestamp; /* of the cell that the condition read */
  gint64 delete_time;
  gint64 put_time;
} MutationContext;

/* The functions that take a context return FALSE to stop: with @error set if the row cannot be read, with the
 * mutation's own error if it is rejected, or with neither if its condition does not hold or it must wait for the clock.
 */

static RgEdit *find_edit(RgRowChange *self, const RgStoredFamily *family) {
  if (self->by_family != NULL)
    return self->by_family[family - self->families];
  guint n_searched = 0;
  for (RgEdit *edit = self->edits; edit != NULL; edit = edit->next, n_searched++) {
    if (edit->family == family)
      return edit;
  }
  if (n_searched >= MAX_FAMILIES_SEARCHED) {
    self->by_family = rg_arena_new(&self->editor->arena, RgEdit *, self->n_families);
    memset(self->by_family, 0, self->n_families * sizeof(RgEdit *));
    for (RgEdit *edit = self->edits; edit != NULL; edit = edit->next)
      self->by_family[edit->family - self->families] = edit;
  }
  return NULL;
}

static RgEdit *edit_of(RgRowChange *self, const RgStoredFamily *family, GError **error) {
  RgEdit *edit = find_edit(self, family);
  if (edit != NULL || (edit = rg_edit_open(self->editor, family, self->row, self->row_hash, error)) == NULL)
    return edit;
  edit->next = self->edits;
  if (self->by_family != NULL)
    self->by_family[family - self->families] = edit;
  return self->edits = edit;
}

static RgEdit *edit_named(MutationContext *context, RgSlice name, GError **error) {
  RgRowChange *change = context->change;
  if (change->edits != NULL && rg_slice_equal(change->edits->family->name, name))
    return change->edits;
  const RgStoredFamily *family =
      rg_stored_family_find(change->families, change->n_families, name, &context->mutation->error);
  return family ? edit_of(change, family, error) : NULL;
}

static gboolean check_condition(MutationContext *context, const RgCondition *condition, GError **error) {
  RgCell stored;
  context->checked_edit = edit_named(context, condition->column.family, error);
  if (!context->checked_edit ||
      !rg_edit_find(context->checked_edit, condition->column.qualifier, RG_ALL_TIME, &stored, error))
    return FALSE;
  context->checked_timestamp = rg_slice_is_set(stored.value) ? stored.timestamp : 0;
  return rg_condition_holds(condition, stored.value, &context->mutation->error);
}

static void add_step(MutationContext *context, const RgCell *cell, RgEdit *edit) {
  Step *step = &context->steps[context->n_steps++];
  step->cell = *cell;
  step->edit = edit;
  step->computed = cell->type == RG_CELL_INCREMENT || cell->type == RG_CELL_APPEND;
  step->own_stamp = step->computed || cell->timestamp == RG_NOW;
}

/* Makes a step for each cell. A row delete becomes one family delete for each family. */
static gboolean plan_steps(MutationContext *context, const RgCell *cells, GError **error) {
  RgRowChange *change = context->change;
  guint n_cells = context->mutation->n_cells;
  gsize n_steps = 0;
  for (guint i = 0; i < n_cells; i++)
    n_steps += cells[i].type == RG_CELL_DELETE_ROW ? change->n_families : 1;
  if (n_steps > n_cells + 16 * (gsize)RG_MAX_FAMILIES)
    return rg_fail(&context->mutation->error, RG_ERROR_DO_NOT_RETRY, "One mutation deletes its row too many times");
  context->steps = rg_arena_new(&change->editor->arena, Step, n_steps);

  for (const RgCell *cell = cells; cell < cells + n_cells; cell++) {
    gboolean whole_row = cell->type == RG_CELL_DELETE_ROW;
    for (guint i = 0; i < (whole_row ? change->n_families : 1); i++) {
      RgEdit *edit =
          whole_row ? edit_of(change, &change->families[i], error) : edit_named(context, cell->family, error);
      if (edit == NULL)
        return FALSE;
      add_step(context, whole_row ? &(RgCell){.timestamp = cell->timestamp, .type = RG_CELL_DELETE_FAMILY} : cell,
               edit);
    }
  }
  return TRUE;
}

/* Whether a put at @time would replace a version that an earlier call wrote and the family could keep. */
static gboolean would_replace_version(const Step *step, gint64 time, gboolean *replaces, GError **error) {
  RgEdit *edit = step->edit;
  if (*replaces || edit->family->rules.versions == 1 || edit->added.len > 0)
    return TRUE;
  RgCell newest;
  if (!rg_edit_find(edit, step->cell.qualifier, RG_ALL_TIME, &newest, error))
    return FALSE;
  *replaces = rg_slice_is_set(newest.value) && newest.timestamp >= time;
  return TRUE;
}

/* After the clock was set back, a stamp far ahead would keep new cells from expiring. So puts go by their own columns
 * instead, if those allow it. A delete must cover all that was stamped. */
static gboolean ignore_stale_stamp(MutationContext *context, gint64 *time, gboolean *ignored, GError **error) {
  gint64 now = context->change->editor->now, least = now;
  for (const Step *step = context->steps; step < context->steps + context->n_steps; step++) {
    if (step->own_stamp && rg_cell_is_marker(&step->cell))
      return TRUE;
    if (step->own_stamp && !rg_edit_raise_to_newest(step->edit, step->cell.qualifier, &least, error))
      return FALSE;
  }
  *ignored = least < now + CLOCK_SET_BACK_MS;
  *time = *ignored ? least : *time;
  return TRUE;
}

static gboolean pick_times(MutationContext *context, GError **error) {
  RgEditor *editor = context->change->editor;
  gint64 time = MAX(editor->now, context->checked_edit ? context->checked_edit->stamp : 0);
  for (guint i = 0; i < context->n_steps; i++)
    time = MAX(time, context->steps[i].edit->stamp);
  gboolean ignores_stamp = FALSE;
  if (G_UNLIKELY(time - editor->now >= CLOCK_SET_BACK_MS) && !ignore_stale_stamp(context, &time, &ignores_stamp, error))
    return FALSE;

  gboolean has_puts = FALSE, has_deletes = FALSE, would_be_hidden = FALSE, would_replace = FALSE;
  for (const Step *step = context->steps; step < context->steps + context->n_steps; step++) {
    gboolean is_put = step->own_stamp && !rg_cell_is_marker(&step->cell);
    has_puts |= is_put;
    has_deletes |= step->own_stamp && !is_put;
    if (!is_put || step->edit->stamp < time)
      continue;
    would_be_hidden |= step->edit->deleted_at_stamp && !ignores_stamp;
    if (!would_replace_version(step, time, &would_replace, error))
      return FALSE;
  }

  gint64 lead = time - editor->now;
  gboolean puts_follow = context->mutation->puts_follow_deletes && has_puts && has_deletes;
  gboolean must_advance = puts_follow || would_be_hidden;
  if (must_advance && lead >= RG_MAX_STAMP_LEAD_MS && lead < CLOCK_SET_BACK_MS) {
    context->change->wait_for_ms = time + 1 - RG_MAX_STAMP_LEAD_MS;
    return FALSE;
  }
  context->put_time = time + (must_advance || (would_replace && lead < RG_MAX_STAMP_LEAD_MS));
  context->delete_time = puts_follow ? time : context->put_time;
  return TRUE;
}

/* Gives a put a timestamp of at least @least, which comes from a stored cell. If a client set that cell's timestamp far
 * in the future, it does not become the head's stamp, as it would then apply to all later writes. */
static void stamp_put(const MutationContext *context, Step *step, gint64 least) {
  step->cell.timestamp = MAX(context->put_time, least);
  step->own_stamp = least <= context->put_time || least <= context->change->editor->now + RG_MAX_STAMP_LEAD_MS;
}

static gboolean compute(MutationContext *context, Step *step, GError **error) {
  RgCell old, *cell = &step->cell;
  const RgTimeRange *time = context->mutation->time;
  if (!rg_edit_find(step->edit, cell->qualifier, time ? *time : RG_ALL_TIME, &old, error))
    return FALSE;
  gboolean present = rg_slice_is_set(old.value);
  RgArena *arena = &context->change->editor->arena;
  if (cell->type == RG_CELL_INCREMENT && present) {
    if (old.value.len != sizeof(gint64))
      return rg_fail(&context->mutation->error, RG_ERROR_DO_NOT_RETRY,
                     "Field is not a long, it's %zu bytes wide: a counter is exactly 8 bytes", old.value.len);
    guint8 *sum = rg_arena_alloc(arena, sizeof(gint64));
    rg_counter_encode((gint64)((guint64)rg_counter_decode(old.value.data) + rg_counter_decode(cell->value.data)), sum);
    cell->value.data = sum;
  } else if (old.value.len > 0) {
    guint8 *joined = rg_arena_alloc(arena, old.value.len + cell->value.len);
    memcpy(joined, old.value.data, old.value.len);
    if (cell->value.len > 0)
      memcpy(joined + old.value.len, cell->value.data, cell->value.len);
    cell->value = rg_slice(joined, old.value.len + cell->value.len);
  }
  if (present && !cell->has_ttl) {
    cell->has_ttl = old.has_ttl;
    cell->ttl_ms = old.ttl_ms;
  }
  cell->type = RG_CELL_PUT;
  step->own_stamp = present || cell->timestamp == RG_NOW;
  if (step->own_stamp)
    stamp_put(context, step, present && old.timestamp > context->put_time ? MIN(old.timestamp + 1, RG_NOW - 1) : 0);
  return TRUE;
}

/* The versions of one column that a mutation has deleted so far. */
typedef struct {
  RgCell last;
  guint count;
} Targets;

/* A version delete without a timestamp targets the newest version that this mutation has not already targeted. */
static gboolean resolve_version(MutationContext *context, Step *step, GHashTable **columns, GError **error) {
  if (*columns == NULL)
    *columns = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  GString *name = g_string_new_len((const char *)&step->edit->family->id, sizeof step->edit->family->id);
  rg_string_append(name, step->cell.qualifier);
  g_autoptr(GBytes) column = g_string_free_to_bytes(name);
  Targets *targets = g_hash_table_lookup(*columns, column);
  if (targets == NULL) {
    targets = rg_arena_new(&context->change->editor->arena, Targets, 1);
    targets->count = 0;
    g_hash_table_insert(*columns, g_steal_pointer(&column), targets);
    if (!rg_edit_find(step->edit, step->cell.qualifier, RG_ALL_TIME, &targets->last, error))
      return FALSE;
  } else if (rg_slice_is_set(targets->last.value) &&
             !rg_edit_find_older(step->edit, targets->count, &targets->last, error)) {
    return FALSE;
  }
  targets->count++;
  step->cell.timestamp = rg_slice_is_set(targets->last.value) ? targets->last.timestamp : context->delete_time;
  step->own_stamp = step->cell.timestamp <= context->delete_time;
  return TRUE;
}

static gboolean resolve_marker(MutationContext *context, Step *step, GHashTable **targets, GError **error) {
  RgCell *cell = &step->cell;
  gboolean is_replicated = context->mutation->options != NULL && context->mutation->options->is_replicated;
  if (is_replicated && step->edit->family->rules.deletes_spare_later_writes)
    return rg_fail(
        &context->mutation->error, RG_ERROR_UNSUPPORTED,
        "A replicated delete could be undone by a late put, as its family has NEW_VERSION_BEHAVIOR: turn that off");
  gint64 now = context->change->editor->now;
  guint8 *written = rg_arena_alloc(&context->change->editor->arena, sizeof(gint64));
  rg_counter_encode(is_replicated ? -now : now, written);
  cell->value = rg_slice(written, sizeof(gint64));
  cell->has_ttl = FALSE;
  if (rg_cell_is_family_marker(cell))
    cell->qualifier = rg_slice("", 0);
  if (step->own_stamp && cell->type == RG_CELL_DELETE_VERSION)
    return resolve_version(context, step, targets, error);
  if (step->own_stamp)
    cell->timestamp = context->delete_time;
  return TRUE;
}

/* Computes each step's final timestamp and value, all from the row as it was before the mutation. */
static gboolean resolve_steps(MutationContext *context, GError **error) {
  g_autoptr(GHashTable) targets = NULL;
  for (Step *step = context->steps; step < context->steps + context->n_steps; step++) {
    if (rg_cell_is_marker(&step->cell)) {
      if (!resolve_marker(context, step, &targets, error))
        return FALSE;
      continue;
    }
    if (step->computed && !compute(context, step, error))
      return FALSE;
    if (!step->computed && step->own_stamp)
      stamp_put(context, step, context->checked_timestamp);
    gsize size = rg_cell_size(&step->cell, context->change->row);
    if (size > context->change->max_cell_bytes)
      return rg_fail(&context->mutation->error, RG_ERROR_DO_NOT_RETRY, "Cell with size %zu exceeds limit of %zu bytes",
                     size, context->change->max_cell_bytes);
  }
  return TRUE;
}

/* Under NEW_VERSION_BEHAVIOR a delete hides only what was written before it, so it erases that and stores no marker.
 * With KEEP_DELETED_CELLS, reads of the past need the marker and the cells: they stay until a put comes under it. */
static gboolean add_in_write_order(RgEdit *edit, const RgCell *cell, GError **error) {
  if (edit->family->rules.keep_deleted != RG_KEEP_DELETED_NO)
    return (cell->type != RG_CELL_PUT || rg_edit_erase_markers_over(edit, cell, error)) &&
           rg_edit_add(edit, cell, error);
  if (cell->type == RG_CELL_PUT)
    return rg_edit_add(edit, cell, error);
  rg_edit_erase(edit, cell);
  return TRUE;
}

static gboolean goes_by_write_order(const Step *step) {
  return step->edit->family->rules.deletes_spare_later_writes;
}

static gboolean apply_step(const Step *step, GError **error) {
  RgEdit *edit = step->edit;
  if (step->own_stamp && step->cell.timestamp > edit->stamp) {
    edit->stamp = step->cell.timestamp;
    edit->deleted_at_stamp = FALSE;
  }
  if (step->own_stamp && step->cell.timestamp == edit->stamp && step->cell.type != RG_CELL_PUT)
    edit->deleted_at_stamp = TRUE;
  return G_UNLIKELY(goes_by_write_order(step)) ? add_in_write_order(edit, &step->cell, error)
                                               : rg_edit_add(edit, &step->cell, error);
}

/* Where the order matters, a mutation's deletes come after its puts, unless it asks for the reverse. */
static gboolean comes_last(const MutationContext *context, const Step *step) {
  return goes_by_write_order(step) && (step->cell.type == RG_CELL_PUT) == !!context->mutation->puts_follow_deletes;
}

static gboolean apply_steps(const MutationContext *context, GError **error) {
  gboolean has_last = FALSE;
  const Step *end = context->steps + context->n_steps;
  for (const Step *step = context->steps; step < end; step++) {
    if (G_UNLIKELY(comes_last(context, step)))
      has_last = TRUE;
    else if (!apply_step(step, error))
      return FALSE;
  }
  for (const Step *step = context->steps; has_last && step < end; step++) {
    if (comes_last(context, step) && !apply_step(step, error))
      return FALSE;
  }
  return TRUE;
}

static int compare_columns(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
  const RgCell *left = a, *right = b;
  int order = rg_slice_compare(left->family, right->family);
  return order ? order : rg_slice_compare(left->qualifier, right->qualifier);
}

static RgRow *copy_computed_cells(const MutationContext *context) {
  RgCellList list = {0};
  for (guint i = 0; i < context->n_steps; i++) {
    if (context->steps[i].computed)
      rg_cell_list_append(&list, &context->change->editor->arena, &context->steps[i].cell);
  }
  if (list.len > 1)
    g_qsort_with_data(list.cells, (gint)list.len, sizeof(RgCell), compare_columns, NULL);
  return list.len ? rg_row_copy(&(RgRow){context->change->row, list.cells, list.len, FALSE}) : NULL;
}

static gboolean run(MutationContext *context, const RgCell *cells, GError **error) {
  const RgCondition *condition = context->mutation->condition;
  if (condition != NULL && condition->query == NULL && !check_condition(context, condition, error))
    return FALSE;
  if (!plan_steps(context, cells, error) || !pick_times(context, error) || !resolve_steps(context, error) ||
      !apply_steps(context, error))
    return FALSE;
  context->mutation->result = copy_computed_cells(context);
  return TRUE;
}

gboolean rg_row_change_apply(RgRowChange *self, RgMutation *mutation, const RgCell *cells, GError **error) {
  GError *failure = NULL;
  mutation->applied = run(&(MutationContext){.change = self, .mutation = mutation}, cells, &failure);
  if (failure != NULL)
    g_propagate_error(error, failure);
  return failure == NULL;
}

gboolean rg_row_change_finish(RgRowChange *self, GError **error) {
  for (RgEdit *edit = self->edits; edit != NULL; edit = edit->next) {
    if (!rg_edit_finish(edit, error))
      return FALSE;
  }
  return TRUE;
}
