/* A table has a row under its name for its state, then a row for each region. The scanner reads a table's regions all
 * at once, so they tile its keys even if they split or merge between two fetches. */
#include "server/hbase-rpc/data/rg-meta.h"

#include "store/filter/rg-filter-run.h"
#include "store/filter/rg-filter.h"
#include "store/hbase-wire/rg-cell-block.h"
#include "store/hbase-wire/rg-rpc-schema.h"
#include "store/rg-backend.h"

enum { MAX_CELLS = 6, REGION_INFO_BYTES = 256 };

typedef struct {
  RgScanner base;
  RgStore *store;
  RgArena arena;
  RgScan scan;
  RgFilterRun *filter; /* nullable */
  const Rpc__ServerName *server;

  GPtrArray *tables; /* the names of those still to come, the next one last */
  RgSchema *table;
  GPtrArray *regions;
  gboolean is_made_up;
  guint rows_left; /* of that table */
  gsize held_bytes;
} Scanner;

typedef struct {
  RgSlice key;
  RgCell cells[MAX_CELLS];
  guint n_cells;
  gint64 timestamp;
  RgArena arena;
} Row;

/* ---- Rows ---- */

static void add_cell(Row *row, const char *column, RgSlice value) {
  RgColumn name = rg_column_parse(rg_slice_of_text(column));
  row->cells[row->n_cells++] =
      (RgCell){name.family, name.qualifier, rg_arena_copy(&row->arena, value), row->timestamp, .type = RG_CELL_PUT};
}

static void add_number(Row *row, const char *column, gint64 number) {
  guint8 bytes[sizeof number];
  rg_counter_encode(number, bytes);
  add_cell(row, column, rg_slice(bytes, sizeof bytes));
}

static void describe_state(const Scanner *self, Row *row) {
  Rpc__TableState state = RPC__TABLE_STATE__INIT;
  state.state = !self->table->enabled;
  g_autoptr(GBytes) bytes = rg_protobuf_pack(&state);
  row->timestamp = (gint64)self->server->start_code;
  add_cell(row, "table:state", rg_slice_of_bytes(bytes));
}

static void describe_region(const Scanner *self, const RgRegionInfo *region, Row *row) {
  const Rpc__ServerName *server = self->server;
  g_autoptr(GBytes) message = rg_protobuf_pack(rg_rpc_write_region(&row->arena, self->table->name, region));
  g_autoptr(GString) info = g_string_new("PBUF");
  rg_string_append(info, rg_slice_of_bytes(message));
  g_autofree char *address = g_strdup_printf("%s:%u", server->host, server->port);
  g_autofree char *name = g_strdup_printf("%s,%u,%" G_GUINT64_FORMAT, server->host, server->port, server->start_code);

  row->timestamp = region->id;
  add_cell(row, "info:regioninfo", rg_slice_of_string(info));
  add_number(row, "info:seqnumDuringOpen", region->id); /* of two cached locations, a client keeps the higher */
  add_cell(row, "info:server", rg_slice_of_text(address));
  add_number(row, "info:serverstartcode", (gint64)server->start_code);
  add_cell(row, "info:sn", rg_slice_of_text(name));
  add_cell(row, "info:state", rg_slice_of_text(self->table->enabled ? "OPEN" : "CLOSED"));
}

/* ---- Selecting ---- */

/* The comparison leaves a table's own row equal to "table,,", which clients give as a bound. */
static gboolean is_within(RgSlice key, RgSlice bound, gboolean inclusive, gboolean bound_is_upper) {
  if (bound.len == 0)
    return TRUE;
  int order = rg_region_name_compare(key, bound);
  if (order == 0)
    order = (key.len > bound.len) - (key.len < bound.len);
  return order == 0 ? inclusive : (order < 0) == bound_is_upper;
}

static gboolean is_asked_for(const RgQuery *query, const RgCell *cell) {
  gboolean named = query->n_columns == 0;
  for (const RgColumn *column = query->columns; !named && column < query->columns + query->n_columns; column++)
    named = rg_slice_equal(column->family, cell->family) &&
            (!rg_slice_is_set(column->qualifier) || rg_slice_equal(column->qualifier, cell->qualifier));
  return named && cell->timestamp >= query->time.min && cell->timestamp < query->time.max;
}

static void select_cells(Scanner *self, Row *row) {
  RgFilterRun *filter = self->filter;
  guint n_offered = row->n_cells;
  row->n_cells = 0;
  if (filter != NULL && (rg_filter_run_finished(filter) || !rg_filter_run_begin_row(filter, row->key)))
    return;
  for (guint i = 0; i < n_offered && !(filter != NULL && rg_filter_run_finished(filter)); i++) {
    RgCell cell = row->cells[i];
    if (!is_asked_for(&self->scan.query, &cell))
      continue;
    RgCellDecision decision = filter ? rg_filter_run_offer(filter, &cell) : RG_CELL_INCLUDE;
    if (decision == RG_CELL_NEXT_FAMILY)
      break;
    cell.value = rg_arena_copy(&row->arena, cell.value);
    if (decision == RG_CELL_INCLUDE || decision == RG_CELL_INCLUDE_AND_NEXT_COLUMN)
      row->cells[row->n_cells++] = cell;
  }
  if (filter != NULL && !rg_filter_run_end_row(filter, row->cells, &row->n_cells))
    row->n_cells = 0;
}

/* Leaves @row without cells if the next row is not wanted. */
static void read_next_row(Scanner *self, Row *row) {
  const RgScan *scan = &self->scan;
  guint left = --self->rows_left;
  guint index = scan->reversed ? left : self->regions->len - left;
  const RgRegionInfo *region = index > 0 ? self->regions->pdata[index - 1] : NULL;
  if (self->is_made_up) /* it has no state, so a look-up ends with its first page */
    self->rows_left = 0;
  row->key = region ? rg_slice_of_bytes(region->name) : rg_slice_of_text(self->table->name);
  row->n_cells = 0;
  if (!is_within(row->key, scan->start, scan->start_inclusive, scan->reversed) ||
      !is_within(row->key, scan->stop, scan->stop_inclusive, !scan->reversed))
    return;
  rg_arena_reset(&row->arena);
  if (region != NULL)
    describe_region(self, region, row);
  else
    describe_state(self, row);
  select_cells(self, row);
}

/* ---- Tables ---- */

static RgSlice table_of(RgSlice key) {
  const guint8 *comma = key.len > 0 ? memchr(key.data, ',', key.len) : NULL;
  return comma ? rg_slice(key.data, (gsize)(comma - key.data)) : key;
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer reversed) {
  int order = strcmp(*(char *const *)a, *(char *const *)b);
  return reversed ? order : -order;
}

static gboolean choose_tables(Scanner *self, GError **error) {
  RgSlice low = table_of(self->scan.reversed ? self->scan.stop : self->scan.start);
  RgSlice high = table_of(self->scan.reversed ? self->scan.start : self->scan.stop);
  /* Clients end one table's rows at its name and a space. */
  RgSlice last = rg_slice(high.data, high.len - (high.len > 0 && high.data[high.len - 1] == ' '));
  if (low.len > 0 && rg_slice_equal(low, last)) {
    g_ptr_array_add(self->tables, g_strndup((const char *)low.data, low.len));
    return TRUE;
  }
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(self->store, error);
  for (guint i = 0; schemas != NULL && i < schemas->len; i++) {
    const char *name = ((const RgSchema *)schemas->pdata[i])->name;
    if (rg_slice_compare(rg_slice_of_text(name), low) >= 0 &&
        (high.len == 0 || rg_slice_compare(rg_slice_of_text(name), high) <= 0))
      g_ptr_array_add(self->tables, g_strdup(name));
  }
  g_ptr_array_sort_with_data(self->tables, compare_names, GINT_TO_POINTER(self->scan.reversed));
  return schemas != NULL;
}

/* Java's client tries a failed look-up of a region again for minutes, whatever the error. So a table that it may not
 * read, or that may not exist, is given one made-up region: the call to that is refused, and the refusal is final. */
static void make_up_table(Scanner *self, const char *name) {
  g_clear_pointer(&self->table, rg_schema_free);
  self->table = rg_schema_new(rg_slice_of_text(name), NULL);
  self->table->enabled = TRUE;
  RgRegionInfo *region = g_new(RgRegionInfo, 1);
  *region = (RgRegionInfo){.name = rg_region_name_new(name, rg_slice("", 0), 1),
                           .start = g_bytes_new(NULL, 0),
                           .end = g_bytes_new(NULL, 0),
                           .id = 1};
  self->regions = g_ptr_array_new_with_free_func((GDestroyNotify)rg_region_info_free);
  g_ptr_array_add(self->regions, region);
}

/* A table that does not exist has no rows. */
static gboolean enter_next_table(Scanner *self, GError **error) {
  g_autofree char *name = g_ptr_array_steal_index(self->tables, self->tables->len - 1);
  g_clear_pointer(&self->table, rg_schema_free);
  g_clear_pointer(&self->regions, g_ptr_array_unref);
  g_autoptr(GError) failure = NULL;
  self->table = rg_store_describe_table(self->store, rg_slice_of_text(name), &failure);
  self->regions = self->table ? rg_store_list_regions(self->store, rg_slice_of_text(name), &failure) : NULL;
  self->is_made_up = self->scan.reversed && g_error_matches(failure, RG_ERROR, RG_ERROR_ACCESS_DENIED);
  if (self->is_made_up)
    make_up_table(self, name);
  if (self->regions == NULL) {
    if (rg_error_is_argument(failure) || g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
      return TRUE;
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
  }
  self->rows_left = self->regions->len + 1;
  self->held_bytes = 0;
  for (guint i = 0; i < self->regions->len; i++)
    self->held_bytes += REGION_INFO_BYTES + 3 * g_bytes_get_size(((RgRegionInfo *)self->regions->pdata[i])->start);
  return TRUE;
}

/* ---- The scanner ---- */

static gboolean deliver_rows(Scanner *self, Row *row, RgFetch *fetch, RgSink *sink, GError **error) {
  gsize bytes = 0;
  while (!(fetch->finished = self->rows_left == 0 && self->tables->len == 0) &&
         (fetch->max_rows == 0 || fetch->n_rows < fetch->max_rows) &&
         (fetch->max_bytes == 0 || bytes < fetch->max_bytes)) {
    if (self->rows_left == 0) {
      if (!enter_next_table(self, error))
        return FALSE;
      continue;
    }
    read_next_row(self, row);
    if (self->filter != NULL && rg_filter_run_error(self->filter) != NULL) {
      g_propagate_error(error, g_error_copy(rg_filter_run_error(self->filter)));
      return FALSE;
    }
    RgRow found = {row->key, row->cells, row->n_cells, FALSE};
    if (found.n_cells > 0 && !sink->take_row(sink, &found, error))
      return FALSE;
    fetch->n_rows += found.n_cells > 0;
    bytes += rg_cell_block_size(&found);
  }
  return TRUE;
}

static gboolean fetch_rows(RgScanner *base, RgFetch *fetch, RgSink *sink, GError **error) {
  Row row = {0};
  gboolean fetched = deliver_rows((Scanner *)base, &row, fetch, sink, error);
  rg_arena_clear(&row.arena);
  return fetched;
}

static gsize held_bytes(const RgScanner *base) {
  const Scanner *self = (const Scanner *)base;
  return sizeof *self + self->arena.bytes_taken + self->held_bytes + self->tables->len * (gsize)REGION_INFO_BYTES +
         rg_filter_held_bytes(self->scan.query.filter);
}

static void scanner_free(RgScanner *base) {
  Scanner *self = (Scanner *)base;
  g_clear_pointer(&self->filter, rg_filter_run_free);
  rg_filter_unref(self->scan.query.filter);
  g_clear_pointer(&self->table, rg_schema_free);
  g_clear_pointer(&self->regions, g_ptr_array_unref);
  g_ptr_array_unref(self->tables);
  rg_arena_clear(&self->arena);
  g_free(self);
}

RgScanner *rg_meta_scan(RgRpcCall *call, const RgScan *scan, GError **error) {
  static const RgScannerMethods methods = {fetch_rows, held_bytes, scanner_free};
  Scanner *self = g_new0(Scanner, 1);
  g_autoptr(RgScanner) scanner = &self->base;
  self->base.methods = &methods;
  self->store = call->store;
  self->scan = rg_scan_copy(scan, &self->arena);
  self->scan.reversed = scan->reversed != FALSE;
  if (scan->query.filter != NULL)
    self->filter = rg_filter_run_new(rg_filter_ref(scan->query.filter), self->scan.reversed, FALSE);
  self->server = rg_rpc_cluster_server(call->cluster, call->net, &self->arena);
  self->tables = g_ptr_array_new_with_free_func(g_free);
  return choose_tables(self, error) ? g_steal_pointer(&scanner) : NULL;
}

gboolean rg_meta_get(RgRpcCall *call, const RgGet *get, RgSink *sink, GError **error) {
  RgScan scan = rg_scan_default();
  rg_scan_set_bounds(&scan, get->row, get->row);
  scan.query = get->query;
  g_autoptr(RgScanner) scanner = rg_row_key_check(get->row, error) ? rg_meta_scan(call, &scan, error) : NULL;
  RgFetch fetch = {.max_rows = 1};
  return scanner != NULL && rg_scanner_fetch(scanner, &fetch, sink, error) &&
         (fetch.n_rows > 0 || sink->take_row(sink, &(RgRow){.key = get->row}, error));
}

RgSchema *rg_meta_describe(void) {
  RgSchema *schema = rg_schema_new(rg_slice_of_text(RG_META_TABLE), NULL);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("info"), NULL), NULL);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("table"), NULL), NULL);
  rg_settings_set_flag(schema->attributes, "IS_META", TRUE);
  schema->enabled = TRUE;
  return schema;
}

Rpc__Region *rg_meta_region(RgArena *arena) {
  return rg_rpc_write_region(arena, RG_META_TABLE, &(RgRegionInfo){.id = 1});
}
