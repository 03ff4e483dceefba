/* Puts, deletes, and the operations on one row that ?check= names. */
#include "server/rest/rest.pb-c.h"
#include "server/rest/rg-cell-writer.h"
#include "server/rest/rg-document.h"
#include "server/rest/rg-routes.h"

enum { MAX_CELLS = 1000000 };

static const RgDocumentType cell_set_type = {"CellSet", &rest__cell_set__descriptor};

static gboolean write_batch(RgExchange *self, RgBatch *batch) {
  if (batch->n_mutations > 0)
    self->call->row = batch->mutations->row;
  return rg_exchange_ok(self) && rg_store_write(self->call->store, self->table, batch, &self->error);
}

static gint64 read_time(RgExchange *self, RgSlice text) {
  return text.len > 0 ? rg_exchange_number(self, text, "The time of a write", 0, G_MAXINT64) : RG_NOW;
}

static RgCell put_of(RgColumn column, gint64 timestamp, RgSlice value) {
  return (RgCell){column.family, column.qualifier, value, timestamp, .type = RG_CELL_PUT};
}

static RgColumn column_of(const RgCell *cell) {
  return (RgColumn){cell->family, cell->qualifier};
}

/* The markers of a request all have one time, so none needs to discard another. */
static void add_delete(RgBatch *batch, RgColumn column, RgCellType type_for_qualifier, gint64 timestamp) {
  rg_batch_add_delete(batch, rg_slice_is_set(column.qualifier) ? type_for_qualifier : RG_CELL_DELETE_FAMILY, column,
                      timestamp);
}

static void require_qualifier(RgExchange *self, const RgCell *cell) {
  if (!rg_slice_is_set(cell->qualifier))
    rg_exchange_refuse(self, "A column", "family:qualifier", cell->family);
}

/* ---- CellSets ---- */

/* A cell without a column takes it from the path. The path is parsed only in that case, because client libraries
 * send a placeholder path with a batch. */
static RgColumn column_from_path(RgExchange *self, RgQuery *path, gsize index) {
  if (path->columns == NULL)
    rg_exchange_columns(self, self->path[2], path);
  if (index < path->n_columns)
    return path->columns[index];
  rg_exchange_fail(self, 400, "A cell has no column, and the path names none for it");
  return (RgColumn){0};
}

typedef struct {
  RgItemSink sink;
  RgExchange *exchange;
  RgBatch *batch;
  RgSlice path_key;
  RgQuery path;
  gsize filled_in_bytes;
} RowReader;

/* What the path fills in counts as part of the body. Otherwise a small body could repeat a long key a million times. */
static void count_filled_in(RowReader *reader, gsize bytes) {
  reader->filled_in_bytes += bytes;
  if (reader->filled_in_bytes > RG_MAX_REQUEST_BYTES)
    rg_exchange_fail(reader->exchange, 413, "The keys and columns that the path fills in pass the limit of %d MiB",
                     RG_MAX_REQUEST_BYTES >> 20);
}

static void read_cell(RowReader *reader, json_t *item, gsize *n_without_column) {
  static const char *const fields[] = {"column", "timestamp", "$", NULL};
  RgExchange *self = reader->exchange;
  if (!rg_document_check_object(self, item, "A Cell", fields))
    return;
  RgSlice name = rg_document_bytes_at(self, item, "column");
  RgColumn column =
      rg_slice_is_set(name) ? rg_column_parse(name) : column_from_path(self, &reader->path, (*n_without_column)++);
  if (!rg_slice_is_set(name))
    count_filled_in(reader, column.family.len + column.qualifier.len);
  gint64 time = rg_document_number_at(self, item, "timestamp", 0, G_MAXINT64, -1);
  RgSlice value = rg_document_bytes_at(self, item, "$");
  RgCell cell = put_of(column, time >= 0 ? time : read_time(self, self->path[3]),
                       rg_slice_is_set(value) ? value : rg_slice_of_text(""));
  rg_batch_add_cell(reader->batch, &cell);
  self->batch_bytes = reader->batch->n_mutations * sizeof(RgMutation) + reader->batch->n_cells * sizeof(RgCell);
  rg_exchange_charge(self);
}

static void read_row(RgItemSink *sink, json_t *row) {
  static const char *const fields[] = {"key", "Cell", NULL};
  RowReader *reader = (RowReader *)sink;
  RgExchange *self = reader->exchange;
  if (!rg_document_check_object(self, row, "A Row", fields))
    return;
  RgSlice key = rg_document_bytes_at(self, row, "key");
  if (!rg_slice_is_set(key) && !rg_slice_is_set(reader->path_key))
    reader->path_key = rg_exchange_key(self, self->path[1]);
  if (!rg_slice_is_set(key))
    count_filled_in(reader, reader->path_key.len);
  rg_batch_add_row(reader->batch, rg_slice_is_set(key) ? key : reader->path_key);
  json_t *cells = json_object_get(row, "Cell");
  if (rg_document_count(cells) == 0)
    rg_exchange_fail(self, 400, "A Row needs at least one Cell");
  if (reader->batch->n_cells + rg_document_count(cells) > MAX_CELLS)
    rg_exchange_fail(self, 413, "The body has more than the limit of %d cells", MAX_CELLS);
  gsize n_without_column = 0;
  for (gsize i = 0; i < rg_document_count(cells) && rg_exchange_ok(self); i++)
    read_cell(reader, rg_document_item(cells, i), &n_without_column);
}

/* Adds the cells as puts; their qualifiers may be unset. */
static void read_cell_set(RgExchange *self, RgBatch *batch) {
  static const char *const fields[] = {"Row", NULL};
  RowReader reader = {.sink = {"Row", read_row}, .exchange = self, .batch = batch};
  g_autoptr(json_t) document = rg_document_read(self, &cell_set_type, &reader.sink);
  if (document == NULL || !rg_document_check_object(self, document, "A CellSet", fields))
    return;
  json_t *rows = json_object_get(document, "Row");
  if (self->request->body.len == 0 || (rows == NULL && self->body_format == RG_JSON))
    rg_exchange_fail(self, 400, "The body must be a CellSet, but has no Row");
  for (gsize i = 0; i < rg_document_count(rows) && rg_exchange_ok(self); i++)
    read_row(&reader.sink, rg_document_item(rows, i));
  g_clear_pointer(&document, json_decref);
  rg_exchange_end_parsing(self);
}

static void put_cell_set(RgExchange *self) {
  g_auto(RgBatch) batch = {0};
  read_cell_set(self, &batch);
  for (guint i = 0; i < batch.n_cells; i++)
    require_qualifier(self, &batch.cells[i]);
  write_batch(self, &batch);
}

/* ---- ?check= operations. The body is parsed as puts, which each of these converts to its own mutation. ---- */

static RgCondition *condition_of(RgExchange *self, const RgCell *cell) {
  require_qualifier(self, cell);
  RgCondition *condition = rg_arena_new(&self->arena, RgCondition, 1);
  *condition = (RgCondition){column_of(cell), RG_COMPARE_EQUAL, .value = cell->value};
  return condition;
}

static void add_checked_put(RgExchange *self, const RgCell *cells, guint n_cells, RgBatch *batch) {
  const RgCell *checked = &cells[n_cells - 1];
  batch->mutations->condition = condition_of(self, checked);
  gboolean writes_checked_column = FALSE;
  for (const RgCell *cell = cells; cell < checked; cell++) {
    require_qualifier(self, cell);
    writes_checked_column |=
        rg_slice_equal(cell->family, checked->family) && rg_slice_equal(cell->qualifier, checked->qualifier);
    rg_batch_add_cell(batch, cell);
  }
  if (!writes_checked_column)
    rg_exchange_fail(self, 400, "With check=put the last cell is the condition, and another must write its column");
}

static void add_checked_delete(RgExchange *self, const RgCell *cells, guint n_cells, RgBatch *batch) {
  const RgCell *checked = &cells[n_cells - 1];
  batch->mutations->condition = condition_of(self, checked);
  if (n_cells == 1)
    rg_batch_add_delete(batch, RG_CELL_DELETE_COLUMN, column_of(checked), RG_NOW);
  for (const RgCell *cell = cells; cell < checked; cell++)
    add_delete(batch, column_of(cell), RG_CELL_DELETE_VERSION, RG_NOW);
}

static void add_increments(RgExchange *self, const RgCell *cells, guint n_cells, RgBatch *batch) {
  for (const RgCell *cell = cells; cell < cells + n_cells && rg_exchange_ok(self); cell++) {
    require_qualifier(self, cell);
    gint64 amount = rg_exchange_number(self, cell->value, "The value of an increment", G_MININT64, G_MAXINT64);
    rg_batch_add_increment(batch, column_of(cell), amount);
  }
}

static void add_appends(RgExchange *self, const RgCell *cells, guint n_cells, RgBatch *batch) {
  for (const RgCell *cell = cells; cell < cells + n_cells; cell++) {
    require_qualifier(self, cell);
    RgCell *added = rg_batch_add_cell(batch, cell);
    added->type = RG_CELL_APPEND;
    added->timestamp = RG_NOW; /* as in HBase's gateway */
  }
}

typedef void (*Operation)(RgExchange *self, const RgCell *cells, guint n_cells, RgBatch *batch);

static Operation find_operation(RgExchange *self, RgSlice word) {
  static const struct {
    const char *word;
    Operation add;
  } operations[] = {
      {"put", add_checked_put}, {"delete", add_checked_delete}, {"increment", add_increments}, {"append", add_appends}};
  for (gsize i = 0; i < G_N_ELEMENTS(operations); i++) {
    if (rg_http_text_is(word, operations[i].word))
      return operations[i].add;
  }
  rg_exchange_refuse(self, "check", "put, delete, increment or append", word);
  return NULL;
}

/* The write has been applied, so a failure here must not look like one that the client may repeat. */
static void send_new_cells(RgExchange *self, const RgRow *row) {
  RgCellWriter writer = {.format = self->reply_format};
  g_autoptr(GError) error = NULL;
  if (rg_cell_writer_add(&writer, self->call, row, &error))
    rg_cell_writer_finish(&writer, self->call);
  else
    rg_exchange_fail(self, 500,
                     "The write was applied, so do not repeat it, but there is no memory to return its cells");
}

static void operate(RgExchange *self, Operation add) {
  gboolean returns_row = (add == add_increments || add == add_appends) && rg_exchange_flag_parameter(self, "rr") &&
                         rg_exchange_choose_reply(self, RG_CELL_FORMATS);
  g_auto(RgBatch) puts = {0};
  read_cell_set(self, &puts);
  if (puts.n_mutations != 1 || puts.n_cells == 0)
    rg_exchange_fail(self, 400, "With ?check= the body must be a CellSet of one row, with at least one cell");
  if (!rg_exchange_ok(self))
    return;
  g_auto(RgBatch) batch = {0};
  rg_batch_add_row(&batch, puts.mutations->row);
  add(self, puts.cells, puts.n_cells, &batch);
  if (!write_batch(self, &batch))
    return;
  if (!batch.mutations->applied)
    self->reply->status = 304;
  if (returns_row)
    send_new_cells(self, batch.mutations->result);
}

/* ---- Routes ---- */

static void put_value(RgExchange *self) {
  RgSlice row = rg_http_request_header(self->request, "X-Row");
  RgSlice name = rg_http_request_header(self->request, "X-Column");
  RgSlice time = rg_http_request_header(self->request, "X-Timestamp");
  RgColumn column = rg_column_parse(name);
  RgQuery named = {.columns = &column, .n_columns = name.len > 0};
  if (name.len == 0)
    rg_exchange_columns(self, self->path[2], &named);
  if (named.n_columns != 1) {
    rg_exchange_fail(self, 400, "A body in application/octet-stream is one value, so the path must name one column");
    return;
  }
  RgCell cell = put_of(*named.columns, read_time(self, time.len > 0 ? time : self->path[3]), rg_exchange_body(self));
  require_qualifier(self, &cell);
  g_auto(RgBatch) batch = {0};
  rg_batch_add_row(&batch, row.len > 0 ? row : rg_exchange_key(self, self->path[1]));
  rg_batch_add_cell(&batch, &cell);
  write_batch(self, &batch);
}

void rg_route_put_rows(RgExchange *self) {
  RgSlice check = rg_exchange_parameter(self, "check");
  if (!rg_exchange_check_body(self, RG_CELL_FORMATS "r"))
    return;
  if (rg_slice_is_set(check) && self->body_format == RG_RAW)
    rg_exchange_fail(self, 400, "With ?check= the body must be a CellSet, not application/octet-stream");
  else if (rg_slice_is_set(check))
    operate(self, find_operation(self, check));
  else if (self->body_format == RG_RAW)
    put_value(self);
  else
    put_cell_set(self);
}

static void delete_cells(RgExchange *self) {
  RgQuery path = rg_query_default();
  rg_exchange_columns(self, self->path[2], &path);
  if (path.n_columns == 0 && self->path[2].len > 0)
    rg_exchange_refuse(self, "The columns to delete", "named", self->path[2]);
  gint64 timestamp = read_time(self, self->path[3]);
  g_auto(RgBatch) batch = {0};
  rg_batch_add_row(&batch, rg_exchange_key(self, self->path[1]));
  if (path.n_columns == 0)
    rg_batch_add_delete(&batch, RG_CELL_DELETE_ROW, (RgColumn){0}, timestamp);
  for (guint i = 0; i < path.n_columns; i++)
    add_delete(&batch, path.columns[i], RG_CELL_DELETE_COLUMN, timestamp);
  write_batch(self, &batch);
}

void rg_route_delete_row(RgExchange *self) {
  RgSlice check = rg_exchange_parameter(self, "check");
  if (!rg_slice_is_set(check))
    delete_cells(self);
  else if (rg_http_text_is(check, "delete"))
    operate(self, add_checked_delete);
  else
    rg_exchange_refuse(self, "With DELETE, check", "delete", check);
}
