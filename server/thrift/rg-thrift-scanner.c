#include "server/thrift/rg-thrift-scanner.h"

#include "server/scanners/rg-scan-reply.h"
#include "thrift/rg-wire-copy.h"

enum {
  /* Read-ahead starts after one large page, or after two small ones. Below that size it gains little. */
  LARGE_PAGE_BYTES = 256 * 1024,
  SMALL_PAGE_BYTES = 16 * 1024,
  MAX_AHEAD_BYTES = 8 * 1024 * 1024,
  MAX_AHEAD_US = 20 * 1000, /* the connection's next request waits this long at most */
};

/* Encoded rows that have not been asked for yet. */
typedef struct {
  RgSink sink;
  RgPutRow put;
  gboolean compact;
  RgBuffer bytes;
  RgBuffer ends; /* a gsize for each row: where it ends in @bytes */
  guint n_rows;
  guint n_sent;
  RgFetch limits;
} ReadAhead;

typedef struct {
  RgLease lease;
  RgPutRow put;
  guint n_full_pages;
  ReadAhead *ahead; /* nullable */
} Scanner;

static void ahead_free(ReadAhead *self) {
  rg_buffer_clear(&self->bytes);
  rg_buffer_clear(&self->ends);
  g_free(self);
}

static gsize scanner_held_bytes(const RgLease *lease) {
  const ReadAhead *ahead = ((const Scanner *)lease)->ahead;
  return ahead ? sizeof *ahead + ahead->bytes.capacity + ahead->ends.capacity : 0;
}

static void scanner_clear(RgLease *lease) {
  g_clear_pointer(&((Scanner *)lease)->ahead, ahead_free);
}

static const RgLeaseKind *kind_of(RgApi api) {
  static const RgLeaseKind kinds[] = {{scanner_held_bytes, scanner_clear}, {scanner_held_bytes, scanner_clear}};
  return &kinds[api == RG_API_THRIFT1 ? 0 : 1];
}

/* ---- Reading ahead ---- */

static guint rows_buffered(const Scanner *self) {
  return self->ahead ? self->ahead->n_rows - self->ahead->n_sent : 0;
}

static gboolean ahead_take_row(RgSink *sink, const RgRow *row, G_GNUC_UNUSED GError **error) {
  ReadAhead *self = (ReadAhead *)sink;
  guint8 *at = rg_buffer_room(&self->bytes, rg_row_max_encoded_size(row));
  self->n_rows += self->put(&at, self->compact, row);
  self->bytes.len = (gsize)(at - self->bytes.data);
  rg_buffer_append(&self->ends, &self->bytes.len, sizeof(gsize));
  return TRUE;
}

/* An error can be ignored here: if it lost any rows, the store reports it again on the next fetch. */
static void read_ahead(gpointer data) {
  Scanner *self = data;
  RgFetch fetch = self->ahead->limits;
  g_autoptr(GError) error = NULL;
  if (rg_scanner_fetch(self->lease.scanner, &fetch, &self->ahead->sink, &error) && fetch.finished)
    g_clear_pointer(&self->lease.scanner, rg_scanner_free);
  rg_lease_release(&self->lease);
}

/* Prepares to read another page like the one just written, if that is likely to be wanted and there is memory. */
static gboolean plan_read_ahead(Scanner *self, const RgThriftCall *call, guint n_rows, gsize page_bytes) {
  gsize min_bytes = ++self->n_full_pages > 1 ? SMALL_PAGE_BYTES : LARGE_PAGE_BYTES;
  gsize max_bytes = MIN(2 * page_bytes, MAX_AHEAD_BYTES);
  RgBudget *budget = call->net->budget;
  if (self->lease.scanner == NULL || page_bytes < min_bytes || !rg_budget_take_spare(budget, 2 * max_bytes))
    return FALSE;
  rg_budget_give(budget, 2 * max_bytes); /* the buffers count what they really take */

  if (self->ahead == NULL) {
    self->ahead = g_new(ReadAhead, 1);
    *self->ahead =
        (ReadAhead){.sink = {ahead_take_row}, .put = self->put, .bytes.budget = budget, .ends.budget = budget};
  }
  ReadAhead *ahead = self->ahead;
  ahead->compact = call->out.compact;
  ahead->bytes.len = ahead->ends.len = ahead->n_rows = ahead->n_sent = 0;
  ahead->limits =
      (RgFetch){.max_rows = n_rows, .max_bytes = max_bytes, .max_time_us = MAX_AHEAD_US, .stay_in_region = TRUE};
  return TRUE;
}

/* Copies the next @count buffered rows into @list. */
static gboolean copy_buffered(const ReadAhead *self, guint count, RgRowList *list, GError **error) {
  const gsize *ends = (const gsize *)self->ends.data;
  gsize start = self->n_sent > 0 ? ends[self->n_sent - 1] : 0;
  RgSlice rows = rg_slice(self->bytes.data + start, ends[self->n_sent + count - 1] - start);

  /* A scanner may be fetched from any connection, and so in the other protocol. */
  g_auto(RgWireWriter) translated = {.compact = list->call->out.compact};
  if (translated.compact != self->compact) {
    RgWireReader in = rg_wire_reader(rows.data, rows.len, self->compact);
    for (guint i = 0; i < count; i++)
      rg_wire_copy(&in, &translated, T_STRUCT);
    rows = rg_slice(translated.data, translated.len);
  }
  if (!rg_call_reserve(list->call->net, rows.len, error))
    return FALSE;
  rg_buffer_append(list->call->net->out, rows.data, rows.len);
  list->count += count;
  return TRUE;
}

/* ---- The calls ---- */

gboolean rg_thrift_scanner_open(RgThriftCall *call, const RgScan *scan, RgPutRow put, GError **error) {
  RgScanner *scanner = rg_store_scan(call->store, call->net->table, scan, error);
  if (scanner == NULL)
    return FALSE;
  Scanner *self = g_new(Scanner, 1);
  *self = (Scanner){.lease = {.kind = kind_of(call->service->api), .scanner = scanner}, .put = put};
  return rg_return_i32(call, rg_leases_add(call->leases, call->net, call->net->table, &self->lease));
}

gboolean rg_thrift_scanner_fail_unknown(const RgThriftCall *call, GError **error) {
  return rg_thrift_fail(error, RG_THRIFT_ERROR_ILLEGAL_ARGUMENT, "%s",
                        call->service->api == RG_API_THRIFT1 ? "scanner ID is invalid" : "Invalid scanner Id");
}

static gboolean check_row_count(gint32 n_rows, GError **error) {
  return n_rows >= 0 ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The number of rows to fetch cannot be negative: %d", n_rows);
}

/* Buffered rows count as sent only once the whole page is complete, so that a failure does not lose them. */
static gboolean fill(Scanner *self, RgRowList *list, guint n_rows, GError **error) {
  guint n_ahead = self->lease.failure == NULL ? MIN(rows_buffered(self), n_rows) : 0;
  if (n_ahead > 0 && !copy_buffered(self->ahead, n_ahead, list, error))
    return FALSE;
  RgFetch page = {.max_rows = n_rows - n_ahead};
  if (page.max_rows > 0 && !rg_scan_reply_fill_leased(&self->lease, list->call->net, &page, &list->sink, error))
    return FALSE;
  if (n_ahead > 0)
    self->ahead->n_sent += n_ahead;
  return TRUE;
}

gboolean rg_thrift_scanner_fetch(RgThriftCall *call, gint32 id, gint32 n_rows, GError **error) {
  Scanner *self = (Scanner *)rg_leases_take(call->leases, call->net, kind_of(call->service->api), id);
  if (self == NULL)
    return rg_thrift_scanner_fail_unknown(call, error);
  RgRowList list = rg_row_list_begin(call, RG_WIRE_RESULT, T_STRUCT, self->put);
  gboolean filled = check_row_count(n_rows, error) && fill(self, &list, (guint)n_rows, error);
  if (filled)
    rg_row_list_end(&list);

  if (rows_buffered(self) == 0) {
    if (filled && list.count > 0 && plan_read_ahead(self, call, list.count, call->out.len - list.offset)) {
      rg_call_after_reply(call->net, read_ahead, self);
      return TRUE;
    }
    scanner_clear(&self->lease);
  }
  rg_lease_release(&self->lease);
  return filled;
}

gboolean rg_thrift_scanner_close(RgThriftCall *call, gint32 id) {
  return rg_leases_close(call->leases, call->store, kind_of(call->service->api), id, call->net);
}

gboolean rg_thrift_scanner_fetch_into(RgThriftCall *call, gint32 id, RgFetch *page, RgSink *sink, GError **error) {
  Scanner *self = (Scanner *)rg_leases_take(call->leases, call->net, kind_of(RG_API_THRIFT2), id);
  if (self == NULL)
    return rg_fail(error, RG_ERROR_UNKNOWN_SCANNER, "Scanner %d is unknown: it was closed, or has expired", id);
  gboolean filled = rows_buffered(self) > 0
                        ? rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Scanner %d is being read with getScannerRows", id)
                        : rg_scan_reply_fill_leased(&self->lease, call->net, page, sink, error);
  rg_lease_release(&self->lease);
  return filled;
}

gboolean rg_thrift_scan_once(RgThriftCall *call, const RgScan *scan, gint32 n_rows, RgPutRow put, GError **error) {
  RgScan bounded = *scan; /* so that a cluster reads no further, and closes its scanner with the last row */
  if (scan->batch == 0 && n_rows > 0 && (scan->limit == 0 || scan->limit > (guint)n_rows))
    bounded.limit = (guint)n_rows;
  g_autoptr(RgScanner) scanner = rg_store_scan(call->store, call->net->table, &bounded, error);
  if (scanner == NULL || !check_row_count(n_rows, error))
    return FALSE;
  RgRowList list = rg_row_list_begin(call, RG_WIRE_RESULT, T_STRUCT, put);
  if (n_rows > 0 && !rg_scan_reply_fill(scanner, call->net, &(RgFetch){.max_rows = (guint)n_rows}, &list.sink, error))
    return FALSE;
  rg_row_list_end(&list);
  return TRUE;
}
