#include "clients/cli/transfer/rg-reconcile.h"

#include "base/rg-clock.h"
#include "clients/cli/transfer/rg-cursor.h"
#include "clients/cli/transfer/rg-source.h"
#include "store/filter/rg-filter.h"
#include "store/rg-retention.h"

enum { CHUNK_BYTES = 4 * 1024 * 1024, BATCH_BYTES = 1024 * 1024, MAX_ROUNDS = 5 };

typedef struct {
  RgSlice row;
  RgCell cell;
} RowCell;

typedef struct {
  const RgCopy *copy;
  const RgSchema *schema;
  gint64 oldest_put; /* among the changes */

  /* The rows that are being worked on: */
  RgScan scan;
  GArray *wanted; /* of RowCell: what @scan has found at the source */
  GArray *writes; /* of RowCell: for the destination */
  RgArena arena;
} Reconciler;

static RowCell *at(const GArray *cells, guint index) {
  return &g_array_index(cells, RowCell, index);
}

static int compare_columns(const RowCell *a, const RowCell *b) {
  int order = rg_slice_compare(a->row, b->row);
  order = order != 0 ? order : rg_slice_compare(a->cell.family, b->cell.family);
  return order != 0 ? order : rg_slice_compare(a->cell.qualifier, b->cell.qualifier);
}

static int compare_cells(const RowCell *a, const RowCell *b) {
  int order = compare_columns(a, b);
  return order != 0 ? order : rg_cell_compare(&a->cell, &b->cell);
}

static RgRetention retention_of(const Reconciler *self, const RgCell *cell) {
  return rg_retention_of(rg_schema_find_family(self->schema, cell->family));
}

/* ---- Writing ---- */

/* Thrift 2 can batch a mutation only if all its cells have the same type and TTL. */
static gboolean share_mutation(const RowCell *a, const RowCell *b) {
  return a->cell.type == RG_CELL_PUT && b->cell.type == RG_CELL_PUT && a->cell.has_ttl == b->cell.has_ttl &&
         a->cell.ttl_ms == b->cell.ttl_ms && rg_slice_equal(a->row, b->row);
}

static gboolean send_writes(Reconciler *self, GError **error) {
  for (guint next = 0; next < self->writes->len;) {
    g_auto(RgBatch) batch = {.sync = TRUE, .any_cell_size = TRUE};
    for (gsize bytes = 0; next < self->writes->len && bytes < BATCH_BYTES; next++) {
      const RowCell *write = at(self->writes, next);
      if (bytes == 0 || !share_mutation(write - 1, write))
        rg_batch_add_row(&batch, write->row);
      rg_batch_add_cell(&batch, &write->cell);
      bytes += rg_cell_size(&write->cell, write->row);
    }
    if (!rg_store_write(self->copy->to, rg_slice_of_text(self->schema->name), &batch, error))
      return FALSE;
  }
  g_array_set_size(self->writes, 0);
  return TRUE;
}

static void add_marker(Reconciler *self, const RowCell *over, RgCellType type, gint64 timestamp) {
  RowCell marker = {rg_arena_copy(&self->arena, over->row),
                    {rg_arena_copy(&self->arena, over->cell.family), rg_arena_copy(&self->arena, over->cell.qualifier),
                     .timestamp = timestamp, .type = type}};
  g_array_append_val(self->writes, marker);
}

/* HBase keeps surplus versions until a flush, and would show one as soon as a newer cell's own TTL runs out. */
static void hide_surplus_versions(Reconciler *self) {
  gboolean has_ttl = FALSE;
  for (guint i = 0, first = 0; i < self->wanted->len; i++) {
    const RowCell *last = at(self->wanted, i);
    has_ttl |= last->cell.has_ttl;
    if (i + 1 < self->wanted->len && compare_columns(last, last + 1) == 0)
      continue;
    if (has_ttl && last->cell.timestamp > 0 && i - first + 1 == (guint)retention_of(self, &last->cell).versions)
      add_marker(self, last, RG_CELL_DELETE_COLUMN, last->cell.timestamp - 1);
    has_ttl = FALSE;
    first = i + 1;
  }
}

/* This is all that most changes need, and it saves a comparison. */
static gboolean write_new_cells(Reconciler *self, GError **error) {
  if (!rg_store_supports(self->copy->to, RG_STORE_DISABLED_TABLES))
    hide_surplus_versions(self);
  for (guint i = 0; i < self->wanted->len; i++) {
    if (at(self->wanted, i)->cell.timestamp >= self->oldest_put)
      g_array_append_vals(self->writes, at(self->wanted, i), 1);
  }
  return send_writes(self, error);
}

/* ---- Comparing ---- */

static gboolean has_expired(const Reconciler *self, const RgCell *cell) {
  RgRetention rules = retention_of(self, cell);
  rules.ttl_ms = rules.min_versions > 0 ? G_MAXINT64 : rules.ttl_ms;
  return rg_retention_expiry(&rules, cell) < rg_clock_now_ms();
}

static void add_missing(const Reconciler *self, guint index, GArray *missing) {
  if (!has_expired(self, &at(self->wanted, index)->cell))
    g_array_append_vals(missing, at(self->wanted, index), 1);
}

/* Fills @writes with markers for the cells that only the destination has, and then with the cells that it lacks.
 * With @widely, a marker also covers the surplus versions below its cell, unless the source has a cell there. */
static gboolean find_differences(Reconciler *self, gboolean widely, GError **error) {
  g_autoptr(RgCursor) cursor = rg_cursor_open(self->copy->to, self->schema->name, &self->scan, error);
  g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(RowCell));
  guint next = 0, count = self->wanted->len;
  const RgRow *row = NULL;
  do {
    if (cursor == NULL || !rg_cursor_next(cursor, &row, error))
      return FALSE;
    for (guint i = 0; row != NULL && i < row->n_cells; i++) {
      RowCell found = {row->key, row->cells[i]};
      while (next < count && compare_cells(at(self->wanted, next), &found) < 0)
        add_missing(self, next++, missing);
      gboolean is_below = next == count || compare_columns(at(self->wanted, next), &found) != 0;
      if (is_below || at(self->wanted, next)->cell.timestamp != found.cell.timestamp)
        add_marker(self, &found, widely && is_below ? RG_CELL_DELETE_COLUMN : RG_CELL_DELETE_VERSION,
                   found.cell.timestamp);
      else if (rg_slice_equal(at(self->wanted, next)->cell.value, found.cell.value))
        next++;
    }
  } while (row != NULL);
  while (next < count)
    add_missing(self, next++, missing);
  g_array_append_vals(self->writes, missing->data, missing->len);
  return TRUE;
}

/* Sets @stuck to a row that still differs after the last round, or unsets it. */
static gboolean write_differences(Reconciler *self, RgSlice *stuck, GError **error) {
  for (guint round = 0; find_differences(self, round > 0, error); round++) {
    *stuck = self->writes->len > 0 ? at(self->writes, 0)->row : rg_slice(NULL, 0);
    if (self->writes->len == 0 || round == MAX_ROUNDS) {
      g_array_set_size(self->writes, 0);
      return TRUE;
    }
    if (!send_writes(self, error))
      break;
  }
  return FALSE;
}

/* Only a major compaction removes a marker. */
static gboolean purge_markers(const Reconciler *self, RgSlice row, GError **error) {
  RgRegionChange flush = {RG_REGION_FLUSH, rg_slice_of_text(self->schema->name), .key = row}, compact = flush;
  compact.action = RG_REGION_MAJOR_COMPACT;
  return rg_store_change_regions(self->copy->to, &flush, error) &&
         rg_store_change_regions(self->copy->to, &compact, error);
}

static gboolean reconcile_chunk(Reconciler *self, GError **error) {
  if (!write_new_cells(self, error))
    return FALSE;
  for (RgSlice stuck, purged = {0}; write_differences(self, &stuck, error); purged = stuck) {
    if (!rg_slice_is_set(stuck))
      return TRUE;
    g_autoptr(GError) failure = NULL;
    if (rg_slice_compare(stuck, purged) > 0 && purge_markers(self, stuck, &failure))
      continue;
    if (failure != NULL && rg_error_can_retry(failure))
      return rg_fail_with(error, g_steal_pointer(&failure));
    g_autofree char *shown = rg_slice_show(stuck);
    return rg_fail(error, RG_ERROR_CONSTRAINT, "a delete marker at the destination hides a cell of row '%s'", shown);
  }
  return FALSE;
}

/* ---- Reading the source ---- */

/* Reads whole rows of @scan into @wanted, and ends the scan after the last if there are too many. */
static gboolean read_chunk(Reconciler *self, GError **error) {
  g_autoptr(RgCursor) cursor = rg_cursor_open(self->copy->from, self->schema->name, &self->scan, error);
  RgSlice key = {0};
  gsize bytes = 0;
  for (const RgRow *row; cursor != NULL && rg_cursor_next(cursor, &row, error);) {
    if (row == NULL)
      return TRUE;
    if (bytes >= CHUNK_BYTES && !rg_slice_equal(row->key, key)) {
      self->scan.stop = key;
      return TRUE;
    }
    key = rg_arena_copy(&self->arena, row->key);
    for (guint i = 0; i < row->n_cells; i++) {
      RowCell kept = {key, row->cells[i]};
      kept.cell.family = rg_arena_copy(&self->arena, kept.cell.family);
      kept.cell.qualifier = rg_arena_copy(&self->arena, kept.cell.qualifier);
      kept.cell.value = rg_arena_copy(&self->arena, kept.cell.value);
      g_array_append_val(self->wanted, kept);
      bytes += sizeof kept + rg_cell_size(&kept.cell, key);
    }
  }
  return FALSE;
}

static int compare_ranges(gconstpointer a, gconstpointer b) {
  return rg_slice_compare(((const RgFilterRange *)a)->start, ((const RgFilterRange *)b)->start);
}

/* A whole family comes after its columns, and so overrides them. */
static int compare_selections(gconstpointer first, gconstpointer second) {
  const RgColumn *a = first, *b = second;
  int order = rg_slice_compare(a->family, b->family);
  order = order != 0 ? order : rg_slice_is_set(b->qualifier) - rg_slice_is_set(a->qualifier);
  return order != 0 ? order : rg_slice_compare(a->qualifier, b->qualifier);
}

static void sort_unique(GArray *items, GCompareFunc compare) {
  g_array_sort(items, compare);
  gsize size = g_array_get_element_size(items);
  guint kept = 0;
  for (guint i = 0; i < items->len; i++) {
    if (kept == 0 || compare(items->data + (kept - 1) * size, items->data + i * size) != 0)
      memmove(items->data + kept++ * size, items->data + i * size, size);
  }
  g_array_set_size(items, kept);
}

/* A scan, unlike a get, tells the TTLs of cells, and reads a disabled table. */
static gboolean reconcile_rows(Reconciler *self, GArray *rows, GArray *columns, GError **error) {
  static const RgQueryOptions options = {.refuses_protected_cells = TRUE};
  sort_unique(rows, compare_ranges);
  sort_unique(columns, compare_selections);
  const RgFilterRange *next = (RgFilterRange *)rows->data;
  for (guint n_left = rows->len; n_left > 0;) {
    RgFilterSpec spec = {RG_FILTER_MULTI_ROW_RANGE, .ranges = next, .n_items = n_left};
    g_autoptr(RgFilter) filter = rg_filter_new(&spec, error);
    self->scan =
        (RgScan){next->start,
                 next[n_left - 1].stop,
                 TRUE,
                 TRUE,
                 .batch = RG_CELLS_PER_PIECE,
                 .query = {(RgColumn *)columns->data, columns->len, .time = RG_ALL_TIME, .max_versions = G_MAXINT32,
                           .store_limit = -1, .filter = filter, .options = &options},
                 .even_disabled = TRUE};
    g_array_set_size(self->wanted, 0);
    rg_arena_reset(&self->arena);
    RgPosition before;
    if (filter == NULL || !rg_source_sync(self->copy->from, &before, error) || !read_chunk(self, error) ||
        !rg_source_confirm_reads(self->copy->from, before, error) || !reconcile_chunk(self, error))
      return FALSE;
    for (; n_left > 0 && rg_slice_compare(next->start, self->scan.stop) <= 0; n_left--)
      next++;
  }
  return TRUE;
}

/* ---- The changes ---- */

/* Rows with a family marker are read apart from the others, so that a put to a wide row reads only its own columns. */
typedef struct {
  GArray *rows;    /* of RgFilterRange */
  GArray *columns; /* of RgColumn */
} Selection;

/* Under KEEP_DELETED_CELLS, reads of the past depend on markers and hidden cells, so those are replayed first. */
static void select_family(Reconciler *self, RgSlice row, const RgChangedFamily *changed, Selection selections[2]) {
  const RgFamily *family = rg_schema_find_family(self->schema, changed->name);
  gboolean replays = family != NULL && rg_retention_of(family).keep_deleted != RG_KEEP_DELETED_NO;
  for (guint i = 0; family != NULL && i < changed->n_cells; i++) {
    RowCell write = {row, changed->cells[i]};
    RgCell *cell = &write.cell;
    gboolean only_erased = cell->type != (RG_CELL_PUT | RG_CELL_TRANSIENT) && (cell->type & RG_CELL_TRANSIENT);
    cell->type = rg_changed_cell_type(cell);
    cell->family = changed->name;
    if (cell->type == RG_CELL_PUT)
      self->oldest_put = MIN(self->oldest_put, cell->timestamp);
    else
      cell->value = rg_slice(NULL, 0);
    gboolean is_whole = rg_cell_is_family_marker(cell);
    cell->qualifier = is_whole ? rg_slice(NULL, 0) : cell->qualifier.len > 0 ? cell->qualifier : rg_slice("", 0);
    if (replays && !only_erased)
      g_array_append_val(self->writes, write);
    g_array_append_vals(selections[is_whole].columns, &(RgColumn){cell->family, cell->qualifier}, 1);
    GArray *rows = selections[is_whole].rows;
    if (rows->len == 0 || g_array_index(rows, RgFilterRange, rows->len - 1).start.data != row.data)
      g_array_append_vals(rows, &(RgFilterRange){row, row, TRUE, TRUE}, 1);
  }
}

gboolean rg_reconcile(const RgCopy *copy, const RgSchema *schema, const GPtrArray *changes, GError **error) {
  g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(RowCell));
  g_autoptr(GArray) writes = g_array_new(FALSE, FALSE, sizeof(RowCell));
  Reconciler self = {copy, schema, G_MAXINT64, .wanted = wanted, .writes = writes};
  Selection selections[2];
  for (gsize i = 0; i < G_N_ELEMENTS(selections); i++)
    selections[i] =
        (Selection){g_array_new(FALSE, FALSE, sizeof(RgFilterRange)), g_array_new(FALSE, FALSE, sizeof(RgColumn))};
  for (guint i = 0; i < changes->len; i++) {
    const RgChange *change = changes->pdata[i];
    for (guint k = 0; k < change->n_families; k++)
      select_family(&self, change->row, &change->families[k], selections);
  }
  gboolean ok = send_writes(&self, error);
  for (gsize i = 0; i < G_N_ELEMENTS(selections); i++) {
    ok = ok && reconcile_rows(&self, selections[i].rows, selections[i].columns, error);
    g_array_unref(selections[i].rows);
    g_array_unref(selections[i].columns);
  }
  rg_arena_clear(&self.arena);
  return ok;
}
