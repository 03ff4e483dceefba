/* Reading rows by key. */
#include "server/rest/rg-cell-writer.h"
#include "server/rest/rg-routes.h"
#include "store/filter/rg-filter.h"

typedef struct {
  RgSink sink;
  RgExchange *exchange;
  RgCellWriter writer;
  gboolean found;
} Reply;

static gboolean take_row(RgSink *sink, const RgRow *row, GError **error) {
  Reply *self = (Reply *)sink;
  RgExchange *exchange = self->exchange;
  if (row->n_cells == 0)
    return TRUE;
  self->found = TRUE;
  if (exchange->reply_format != RG_RAW)
    return rg_cell_writer_add(&self->writer, exchange->call, row, error);
  return rg_exchange_send_value(exchange, row->cells, error);
}

static void answer(RgExchange *self, const RgGet *gets, guint n_gets) {
  Reply reply = {{take_row}, self, {.format = self->reply_format}, FALSE};
  if (!rg_exchange_ok(self) || !rg_store_get(self->call->store, self->table, gets, n_gets, &reply.sink, &self->error))
    return;
  if (!reply.found && n_gets == 1)
    rg_exchange_fail(self, 404, "Not found: the row '%s' has no such cells", rg_exchange_show(self, gets->row));
  else if (!reply.found)
    rg_exchange_fail(self, 404, "Not found: none of the %u rows has such cells", n_gets);
  else if (self->reply_format != RG_RAW)
    rg_cell_writer_finish(&reply.writer, self->call);
}

/* Builds the query from the path's columns and time range, and from the parameters `v` (versions) and `nocache`. */
static RgQuery read_query(RgExchange *self, RgFilter *filter) {
  RgQuery query = rg_query_default();
  rg_exchange_columns(self, self->path[2], &query);
  rg_exchange_time_range(self, self->path[3], &query);
  query.max_versions = (gint32)rg_exchange_number_parameter(self, "v", 1, G_MAXINT32, 1);
  query.filter = filter;
  RgQueryOptions options = {.skips_block_cache = rg_slice_is_set(rg_exchange_parameter(self, "nocache"))};
  query.options = rg_query_options_keep(&options, &self->arena);
  return query;
}

void rg_route_get_row(RgExchange *self) {
  g_autoptr(RgFilter) filter = rg_exchange_filter_parameter(self);
  RgGet get = {.row = rg_exchange_key(self, self->path[1]), .query = read_query(self, filter)};
  self->call->row = get.row;
  const RgQuery *query = &get.query;
  gboolean one_value = query->n_columns == 1 && rg_slice_is_set(query->columns->qualifier) && query->max_versions == 1;
  if (rg_exchange_choose_reply(self, one_value ? "r" RG_CELL_FORMATS : RG_CELL_FORMATS "r"))
    rg_exchange_check_raw_reply(self, query);
  answer(self, &get, 1);
}

/* As in HBase, a `row` is unescaped once to give `key[/columns[/time]]`, whose parts are then read as in a path. */
static RgGet read_row_parameter(RgExchange *self, RgSlice text, RgQuery query) {
  RgSlice rest = rg_exchange_unescape(self, text);
  RgGet get = {.row = rg_exchange_key(self, rg_slice_cut(&rest, '/')), .query = query};
  rg_exchange_columns(self, rg_slice_cut(&rest, '/'), &get.query);
  rg_exchange_time_range(self, rg_slice_cut(&rest, '/'), &get.query);
  return get;
}

void rg_route_multiget(RgExchange *self) {
  g_autoptr(RgFilter) filter = rg_exchange_filter_parameter(self);
  RgQuery query = read_query(self, filter);
  g_autoptr(GArray) gets = g_array_new(FALSE, FALSE, sizeof(RgGet));
  RgSlice parameters = self->request->query;
  for (RgSlice text; rg_slice_is_set(text = rg_query_string_next(&parameters, "row"));) {
    /* Each row that names columns gets its own copy of the path's. */
    if (self->arena.bytes_taken > RG_MAX_REQUEST_BYTES)
      rg_exchange_fail(self, 413, "The rows' lists of columns take more than the limit of %d MiB",
                       RG_MAX_REQUEST_BYTES >> 20);
    if (!rg_exchange_charge(self))
      return;
    RgGet get = read_row_parameter(self, text, query);
    g_array_append_val(gets, get);
  }
  if (gets->len == 0)
    rg_exchange_fail(self, 404, "Not found: name the rows to get, as in multiget?row=a&row=b");
  rg_exchange_choose_reply(self, "xjp");
  answer(self, (const RgGet *)gets->data, gets->len);
}
