#include "tests/unit/filter/scan-model.h"

#include "base/rg-arena.h"
#include "store/filter/rg-filter-run.h"

static gboolean is_skipped(const RgCell *cell, const RgCell *last, RgCellDecision decision, RgSlice hint) {
  if (last == NULL || !rg_slice_equal(cell->family, last->family))
    return FALSE;
  if (decision == RG_CELL_NEXT_FAMILY || rg_slice_compare(cell->qualifier, hint) < 0)
    return TRUE;
  return decision != RG_CELL_INCLUDE && decision != RG_CELL_SKIP && rg_slice_equal(cell->qualifier, last->qualifier);
}

static guint count_versions(const RgCell *kept, guint n_kept, const RgCell *cell) {
  guint count = 0;
  for (guint i = 0; i < n_kept; i++)
    count += rg_slice_equal(kept[i].family, cell->family) && rg_slice_equal(kept[i].qualifier, cell->qualifier);
  return count;
}

static guint offer_cells(ScanModel *self, RgFilterRun *run, const RgRow *row, RgCell *kept, RgArena *values) {
  guint n_kept = 0;
  const RgCell *last = NULL;
  RgCellDecision decision = RG_CELL_INCLUDE;
  RgSlice hint = {0};
  for (guint i = 0; i < row->n_cells && !rg_filter_run_finished(run); i++) {
    RgCell cell = row->cells[i];
    if (is_skipped(&cell, last, decision, hint))
      continue;
    last = &row->cells[i];
    self->n_cells_offered++;
    decision = rg_filter_run_offer(run, &cell);
    if (decision < RG_CELL_SKIP || !rg_filter_run_column_hint(run, &hint))
      hint = (RgSlice){0};
    g_assert(hint.len == 0 || rg_slice_compare(hint, cell.qualifier) > 0);
    if (decision >= RG_CELL_SKIP)
      continue;
    cell.value = rg_arena_copy(values, cell.value);
    if (count_versions(kept, n_kept, &cell) < self->max_versions)
      kept[n_kept++] = cell;
    else
      decision = RG_CELL_NEXT_COLUMN;
  }
  return n_kept;
}

static void read_row(ScanModel *self, RgFilterRun *run, const RgRow *row, GString *out) {
  g_autofree RgCell *kept = g_new(RgCell, row->n_cells);
  g_auto(RgArena) values = {0};
  guint n_kept = offer_cells(self, run, row, kept, &values);
  if (!rg_filter_run_end_row(run, kept, &n_kept))
    return;
  g_string_append(out, out->len ? " | " : "");
  rg_slice_append_escaped(row->key, out);
  for (const RgCell *cell = kept; cell < kept + n_kept; cell++) {
    rg_slice_append_escaped(cell->family, g_string_append_c(out, ' '));
    rg_slice_append_escaped(cell->qualifier, g_string_append_c(out, ':'));
    if (cell->timestamp != 1)
      g_string_append_printf(out, "@%" G_GINT64_FORMAT, cell->timestamp);
    rg_slice_append_escaped(cell->value, g_string_append_c(out, '='));
  }
}

static gboolean comes_before(const ScanModel *self, RgSlice a, RgSlice b) {
  return self->reversed ? rg_slice_compare(a, b) > 0 : rg_slice_compare(a, b) < 0;
}

char *scan_model_run(ScanModel *self, RgFilter *filter) {
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GBytes) target = NULL;
  g_autoptr(RgFilterRun) run = NULL;
  guint last_region = G_MAXUINT;
  RgRowHint hint = RG_ROW_HINT_NEXT;
  self->n_keys_tested = self->n_cells_offered = 0;
  for (guint i = 0; i < self->n_rows && hint != RG_ROW_HINT_STOP; i++) {
    guint index = self->reversed ? self->n_rows - 1 - i : i;
    const RgRow *row = &self->rows[index];
    guint region = self->rows_per_region ? index / self->rows_per_region : 0;
    if (region != last_region) {
      rg_filter_run_free(run);
      run = rg_filter_run_new(filter, self->reversed, self->seeks);
      last_region = region;
    }
    if (rg_filter_run_finished(run) || (target != NULL && comes_before(self, row->key, rg_slice_of_bytes(target))))
      continue;
    self->n_keys_tested++;
    RgSlice next;
    if (rg_filter_run_begin_row(run, row->key)) {
      read_row(self, run, row, out);
    } else if ((hint = rg_filter_run_row_hint(run, row->key, &next)) == RG_ROW_HINT_SEEK) {
      g_assert(comes_before(self, row->key, next));
      g_bytes_unref(target);
      target = rg_slice_to_bytes(next);
    }
    if (rg_filter_run_error(run) != NULL)
      return g_strdup(rg_filter_run_error(run)->message);
  }
  return g_strdup(out->str);
}

static gboolean depends_on_chance(const RgFilter *filter) {
  const RgFilterSpec *spec = rg_filter_spec(filter);
  for (guint i = 0; spec->members != NULL && i < spec->n_items; i++) {
    if (depends_on_chance(spec->members[i]))
      return TRUE;
  }
  return spec->kind == RG_FILTER_RANDOM_ROW;
}

#define TEXT(literal) \
  { (const guint8 *)(literal), sizeof(literal) - 1 }
#define CELL(f, q, t, v) \
  { .family = TEXT(f), .qualifier = TEXT(q), .timestamp = (t), .value = TEXT(v), .type = RG_CELL_PUT }

void scan_model_check(RgFilter *filter) {
  static const RgCell cells[] = {
      CELL("f", "", 1, ""),
      CELL("f", "a", 3, "x"),
      CELL("f", "a", 1, "\0\0\0\1\x0f"),
      CELL("f", "ab", 2, "\xc3\xa9\xff"),
      CELL("f", "c", 2, "y\r\n"),
      CELL("g", "a", 3, "12345678"),
  };
  static const RgRow rows[] = {
      {TEXT("a"), cells, 6, FALSE},    {TEXT("ab"), cells + 1, 2, FALSE},    {TEXT("b"), cells + 3, 3, FALSE},
      {TEXT("b-01"), cells, 5, FALSE}, {TEXT("c\xff"), cells + 2, 4, FALSE},
  };
  g_autoptr(GBytes) packed = rg_filter_to_protobuf(filter);
  g_autoptr(RgFilter) copy = rg_filter_parse_protobuf(rg_slice_of_bytes(packed), NULL);
  g_assert(copy != NULL);
  for (int reversed = 0; reversed < 2; reversed++) {
    ScanModel model = {rows, G_N_ELEMENTS(rows), .rows_per_region = 3, .max_versions = 2, .reversed = reversed};
    g_autofree char *plain = scan_model_run(&model, filter);
    if (strstr(plain, "work limit") != NULL)
      return;
    model.seeks = TRUE;
    g_autofree char *sought = scan_model_run(&model, copy);
    if (!depends_on_chance(filter))
      g_assert_cmpstr(plain, ==, sought);
  }
}
