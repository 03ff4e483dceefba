/* The remote store's RgScanner, which pages through a scanner on the server.
 *
 * It holds one connection for its whole life: after a server restart, the same id could name another client's scanner.
 * If the connection was lost or the lease expired between fetches, it opens a new scanner after the last delivered row.
 * TScan cannot say whether a bound is inclusive, so the range is widened in the request, and trimmed here. */
#include "clients/c/rg-remote-private.h"
#include "store/filter/rg-filter.h"

enum { FIRST_PAGE_ROWS = 8, MAX_PAGE_ROWS = 10000, PAGE_BYTES = 2 * 1024 * 1024, PREDECESSOR_PADDING = 16 };

typedef struct {
  RgScanner scanner;
  RgRemoteStore *store;
  RgArena arena;
  RgSlice table;
  RgScan scan;

  RgThriftConnection *conn; /* NULL while no scanner is open on the server */
  gint32 id;
  guint page_rows; /* to ask for next: HBase does not limit a page's bytes */
  guint rows_left; /* in the page that @conn holds */
  gboolean server_finished, finished;

  GString *last_key; /* of the last row that was delivered */
  gboolean inside_row;
  guint64 n_delivered;
  GError *failure;
} Scanner;

/* The nearest key after @key. */
static RgSlice key_after(RgSlice key, GString *out) {
  if (key.len >= RG_MAX_ROW_KEY_BYTES) {
    rg_slice_prefix_end(key, out);
  } else {
    rg_string_assign(out, key);
    g_string_append_c(out, '\0');
  }
  return rg_slice_of_string(out);
}

/* A key shortly before @key, or the open bound. */
static RgSlice key_before(RgSlice key, GString *out) {
  rg_string_assign(out, rg_slice(key.data, key.len - 1));
  if (key.data[key.len - 1] > 0) {
    g_string_append_c(out, (char)(key.data[key.len - 1] - 1));
    while (out->len < MIN(key.len + PREDECESSOR_PADDING, RG_MAX_ROW_KEY_BYTES))
      g_string_append_c(out, '\xFF');
  }
  return rg_slice_of_string(out);
}

static gboolean open_scanner(Scanner *self, GError **error) {
  g_autoptr(GString) start = g_string_new(NULL);
  g_autoptr(GString) stop = g_string_new(NULL);
  RgScan wire = self->scan;
  if (!wire.start_inclusive && !wire.reversed && wire.start.len > 0 && wire.start.len < RG_MAX_ROW_KEY_BYTES)
    wire.start = key_after(wire.start, start);
  else if (!wire.start_inclusive && wire.limit > 0)
    wire.limit++;
  if (wire.stop_inclusive && wire.stop.len > 0)
    wire.stop = wire.reversed ? key_before(wire.stop, stop) : key_after(wire.stop, stop);

  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(&self->store->store, "openScanner", self->table);
  rg_wire_write_struct_field(&conn->out, HB2_OPEN_SCANNER_ARG_TSCAN);
  rg_remote_write_scan(&conn->out, &wire);
  rg_wire_write_struct_end(&conn->out);
  if (!rg_thrift_connection_call(conn, T_I32, error))
    return FALSE;
  self->id = rg_wire_read_i32(&conn->in);
  self->conn = g_steal_pointer(&conn);
  return TRUE;
}

static void close_scanner(Scanner *self) {
  g_autoptr(RgThriftConnection) conn = g_steal_pointer(&self->conn);
  if (conn == NULL || !rg_socket_is_quiet(&conn->socket))
    return;
  rg_thrift_connection_begin(conn, "closeScanner", self->table);
  rg_wire_write_i32_field(&conn->out, HB2_CLOSE_SCANNER_ARG_SCANNER_ID, self->id);
  rg_thrift_connection_call(conn, T_VOID, NULL);
}

/* Leaves @in at the first row of a RawPage. */
static void enter_raw_page(Scanner *self, RgWireReader *in) {
  RgWireReader rows = rg_wire_reader(in->end, 0, in->compact);
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, ADM_RAW_PAGE_ROWS, T_LIST))
      rows = *in;
    else if (rg_wire_field_is(&field, ADM_RAW_PAGE_FINISHED, T_BOOL))
      self->server_finished = field.flag;
    rg_wire_skip_field(in, &field);
  }
  *in = rows;
}

static gboolean request_page(Scanner *self, guint n_rows, GError **error) {
  RgThriftConnection *conn = self->conn;
  gboolean raw = self->store->has_admin;
  if (!rg_socket_is_quiet(&conn->socket))
    return rg_fail(error, RG_ERROR_UNKNOWN_SCANNER, "Lost the connection to %s during a scan",
                   conn->pool->route.address);
  rg_thrift_connection_begin(conn, raw ? "getRawRows" : "getScannerRows", self->table);
  rg_wire_write_i32_field(&conn->out, HB2_GET_SCANNER_ROWS_ARG_SCANNER_ID, self->id);
  rg_wire_write_i32_field(&conn->out, HB2_GET_SCANNER_ROWS_ARG_NUM_ROWS, (gint32)n_rows);
  if (!rg_thrift_connection_call(conn, raw ? T_STRUCT : T_LIST, error))
    return FALSE;
  if (raw)
    enter_raw_page(self, &conn->in);
  self->rows_left = rg_wire_read_list(&conn->in, T_STRUCT);
  self->server_finished |= !raw && self->rows_left == 0;
  gsize fitting = (gsize)self->rows_left * PAGE_BYTES / conn->reply->len;
  if (self->rows_left > 0)
    self->page_rows = (guint)CLAMP(fitting, 1, MIN(self->page_rows * 4, MAX_PAGE_ROWS));
  return rg_thrift_connection_check_reply(conn, error);
}

/* A filter may carry state between rows, and restarting inside a row could mix two states of that row. */
static gboolean can_restart(const Scanner *self) {
  return self->scan.query.filter == NULL && !self->inside_row;
}

static gboolean load_page(Scanner *self, guint n_rows, GError **error) {
  if (self->conn != NULL) {
    g_autoptr(GError) failure = NULL;
    if (request_page(self, n_rows, &failure))
      return TRUE;
    if (failure->code != RG_ERROR_UNKNOWN_SCANNER || !can_restart(self))
      return rg_fail_with(error, g_steal_pointer(&failure));
    g_clear_pointer(&self->conn, rg_thrift_connection_release);
    if (self->n_delivered > 0) {
      self->scan.start = rg_arena_copy(&self->arena, rg_slice_of_string(self->last_key));
      self->scan.start_inclusive = FALSE;
    }
  }
  return open_scanner(self, error) && request_page(self, n_rows, error);
}

static gboolean is_past_stop(const RgScan *scan, RgSlice key) {
  if (scan->stop.len == 0)
    return FALSE;
  int order = scan->reversed ? rg_slice_compare(scan->stop, key) : rg_slice_compare(key, scan->stop);
  return order > 0 || (order == 0 && !scan->stop_inclusive);
}

static gboolean deliver_row(Scanner *self, RgFetch *fetch, RgSink *sink, GError **error) {
  RgRow row;
  self->rows_left--;
  if (!rg_remote_read_row(self->conn, &row, error))
    return FALSE;
  gboolean continues = self->n_delivered > 0 && rg_slice_equal(row.key, rg_slice_of_string(self->last_key));
  self->finished = is_past_stop(&self->scan, row.key) ||
                   (!continues && self->scan.limit > 0 && self->n_delivered >= self->scan.limit);
  if (self->finished || row.n_cells == 0 || (!self->scan.start_inclusive && rg_slice_equal(row.key, self->scan.start)))
    return TRUE;
  rg_string_assign(self->last_key, row.key);
  self->inside_row = row.partial;
  self->n_delivered += !continues;
  rg_fetch_count_row(fetch, &row);
  return sink->take_row(sink, &row, error);
}

static gboolean run_fetch(Scanner *self, RgFetch *fetch, RgSink *sink, GError **error) {
  for (gboolean asked = FALSE; !self->finished && !rg_fetch_is_full(fetch);) {
    if (self->rows_left > 0) {
      if (!deliver_row(self, fetch, sink, error))
        return FALSE;
    } else if (asked && rg_fetch_is_overdue(fetch)) {
      break;
    } else {
      asked = TRUE;
      if (!load_page(self, MIN(self->page_rows, rg_fetch_rows_left(fetch)), error))
        return FALSE;
    }
    self->finished |= self->server_finished && self->rows_left == 0;
  }
  return TRUE;
}

static gboolean fetch_rows(RgScanner *scanner, RgFetch *fetch, RgSink *sink, GError **error) {
  Scanner *self = (Scanner *)scanner;
  if (self->failure != NULL || !run_fetch(self, fetch, sink, &self->failure)) {
    if (self->n_delivered > 0)
      return rg_fail_with(error, g_error_copy(self->failure));
    close_scanner(self); /* nothing was delivered, so the next fetch can start afresh */
    self->rows_left = 0;
    self->server_finished = self->finished = FALSE;
    return rg_fail_with(error, g_steal_pointer(&self->failure));
  }
  fetch->finished = self->finished;
  if (self->finished)
    close_scanner(self);
  return TRUE;
}

static gsize held_bytes(const RgScanner *scanner) {
  const Scanner *self = (const Scanner *)scanner;
  return sizeof *self + self->arena.bytes_taken + (self->conn ? self->conn->reply->allocated_len : 0);
}

static void free_scanner(RgScanner *scanner) {
  Scanner *self = (Scanner *)scanner;
  close_scanner(self);
  rg_filter_unref(self->scan.query.filter);
  rg_arena_clear(&self->arena);
  g_string_free(self->last_key, TRUE);
  g_clear_error(&self->failure);
  g_free(self);
}

RgScanner *rg_remote_scan(RgStore *store, RgSlice table, const RgScan *scan, GError **error) {
  static const RgScannerMethods methods = {fetch_rows, held_bytes, free_scanner};
  if (scan->query.store_offset > 0 || scan->query.store_limit >= 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_UNSUPPORTED, "Thrift 2 has an offset and a limit per family only in gets");
    return NULL;
  }
  /* A server that is too old to have the switches would ignore the attribute, and read the table. */
  gboolean is_on;
  if (scan->snapshot.len > 0 && !rg_remote_get_switch(store, RG_SWITCH_SNAPSHOT_CLEANUP, &is_on, error)) {
    g_prefix_error(error, "Cannot read a snapshot: ");
    return NULL;
  }
  Scanner *self = g_new(Scanner, 1);
  *self = (Scanner){.scanner = {&methods},
                    .store = (RgRemoteStore *)store,
                    .page_rows = FIRST_PAGE_ROWS,
                    .last_key = g_string_new(NULL)};
  self->table = rg_arena_copy(&self->arena, table);
  self->scan = rg_scan_copy(scan, &self->arena);
  self->scan.query.options = rg_query_options_copy(scan->query.options, &self->arena);
  rg_filter_ref(scan->query.filter);
  return &self->scanner;
}
