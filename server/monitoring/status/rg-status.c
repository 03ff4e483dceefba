#include "server/monitoring/status/rg-status-private.h"

typedef struct {
  RgHttpHandler handler;
  RgServer *server;
  RgLeases *leases;
  gint64 started_ms;
} Status;

typedef struct {
  Status *status;
  RgCall *call;
  const RgHttpRequest *request;
  RgHttpReply *reply;
} Exchange;

static void clear_table(gpointer data) {
  RgTableStatus *table = data;
  rg_schema_free(table->schema);
  g_ptr_array_unref(table->regions);
}

static gboolean add_table(RgStatusSnapshot *self, RgStore *store, const RgSchema *schema, GError **error) {
  g_autoptr(GError) failure = NULL;
  RgTableStatus table = {.regions = rg_store_list_regions(store, rg_slice_of_text(schema->name), &failure)};
  if (g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND)) /* deleted since it was listed */
    return TRUE;
  if (table.regions == NULL) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
  }
  table.schema = rg_schema_copy(schema);
  for (guint i = 0; i < table.regions->len; i++)
    table.size_bytes += ((RgRegionInfo *)table.regions->pdata[i])->size_bytes;
  g_array_append_val(self->tables, table);
  return TRUE;
}

/* Fills in the zeroed @self, which must be cleared even after a failure. @store is nullable. */
static gboolean take_snapshot(const Status *status, RgStore *store, RgStatusSnapshot *self, GError **error) {
  self->started_ms = status->started_ms;
  self->taken_ms = g_get_real_time() / 1000;
  self->server = rg_server_stats(status->server);
  self->scanners = rg_leases_count(status->leases);
  self->methods = rg_metrics_read(rg_server_metrics(status->server));
  if (store == NULL)
    return TRUE;
  self->store = rg_store_get_status(store, error);
  g_autoptr(GPtrArray) schemas = self->store != NULL ? rg_store_list_tables(store, error) : NULL;
  if (schemas == NULL)
    return FALSE;
  self->tables = g_array_new(FALSE, FALSE, sizeof(RgTableStatus));
  g_array_set_clear_func(self->tables, clear_table);
  for (guint i = 0; i < schemas->len; i++) {
    if (!add_table(self, store, schemas->pdata[i], error))
      return FALSE;
  }
  return TRUE;
}

static void clear_snapshot(RgStatusSnapshot *self) {
  g_clear_pointer(&self->methods, g_array_unref);
  g_clear_pointer(&self->store, rg_store_status_free);
  g_clear_pointer(&self->tables, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgStatusSnapshot, clear_snapshot)

/* A remote store is left out: a cluster has its own metrics, and the gateway's must work when the cluster is down. */
static gboolean show_metrics(const Exchange *exchange, GError **error) {
  g_auto(RgStatusSnapshot) snapshot = {0};
  RgStore *store = exchange->call->store;
  if (!take_snapshot(exchange->status, rg_store_supports(store, RG_STORE_LOCAL_DATA) ? store : NULL, &snapshot, error))
    return FALSE;
  rg_prometheus_write(&snapshot, exchange->call->out);
  return TRUE;
}

static gboolean show_health(const Exchange *exchange, GError **error) {
  g_autoptr(RgStoreStatus) status = rg_store_get_status(exchange->call->store, error);
  if (status == NULL)
    return FALSE;
  if (status->fault != NULL)
    return rg_fail(error, RG_ERROR_IO, "rowgate is not healthy: %s", status->fault);
  rg_buffer_append_text(exchange->call->out, "rowgate is healthy.\n");
  return TRUE;
}

static gboolean show_gateway_banner(const Exchange *exchange, G_GNUC_UNUSED GError **error) {
  rg_buffer_append_text(exchange->call->out,
                        "<!DOCTYPE html>\n<title>HBase Thrift Server</title>\n"
                        "<p>rowgate " RG_VERSION " serves HBase's Thrift APIs here. <a href=\"-/\">Status</a></p>\n");
  return TRUE;
}

static gboolean show_page(const Exchange *exchange, G_GNUC_UNUSED GError **error) {
  rg_status_page_write(exchange->reply, exchange->call->out);
  return TRUE;
}

static gboolean redirect_to_page(const Exchange *exchange, G_GNUC_UNUSED GError **error) {
  rg_http_reply_add_header(exchange->reply, "Location", "-/");
  rg_http_reply_text(exchange->reply, exchange->call, 302, "The status page is at /-/.");
  return TRUE;
}

static gboolean show_overview(const Exchange *exchange, GError **error) {
  g_auto(RgStatusSnapshot) snapshot = {0};
  if (!take_snapshot(exchange->status, exchange->call->store, &snapshot, error))
    return FALSE;
  gboolean is_admin = rg_call_check(exchange->call, RG_INTENT_READ, RG_PERMISSION_ADMIN, RG_GLOBAL_SCOPE, NULL);
  g_autoptr(GPtrArray) slow_calls = is_admin ? rg_slow_log_list(exchange->call->slow_log) : g_ptr_array_new();
  rg_status_page_write_overview(&snapshot, slow_calls, exchange->call->out);
  return TRUE;
}

/* The query is `table=NAME&start=BASE64`. */
static gboolean show_rows(const Exchange *exchange, GError **error) {
  RgSlice query = exchange->request->query;
  g_autoptr(GHashTable) fields =
      query.len > 0 ? g_uri_parse_params((const char *)query.data, (gssize)query.len, "&", G_URI_PARAMS_NONE, NULL)
                    : NULL;
  const char *table = fields != NULL ? g_hash_table_lookup(fields, "table") : NULL;
  if (table == NULL)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The query must name a table.");
  const char *encoded = g_hash_table_lookup(fields, "start");
  gsize start_len = 0;
  g_autofree guint8 *start = encoded != NULL ? g_base64_decode(encoded, &start_len) : NULL;
  return rg_status_page_write_rows(exchange->call->store, rg_slice_of_text(table), rg_slice(start, start_len),
                                   exchange->call->out, error);
}

#define HTML "text/html; charset=utf-8"

typedef struct {
  const char *path;
  const char *content_type;
  gboolean (*show)(const Exchange *exchange, GError **error);
} Route;

static const Route routes[] = {
    {"/-/", HTML, show_page},
    {"/-", NULL, redirect_to_page},
    {"/-/metrics", "text/plain; version=0.0.4; charset=utf-8", show_metrics},
    {"/-/healthy", "text/plain; charset=utf-8", show_health},
    {"/-/page/overview", "application/json", show_overview},
    {"/-/page/rows", "application/json", show_rows},
    {"/thrift.jsp", HTML, show_gateway_banner},
};

static const Route *find_route(RgSlice path) {
  for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
    if (rg_slice_is(path, routes[i].path))
      return &routes[i];
  }
  return NULL;
}

static guint status_of(const GError *error) {
  if (rg_error_is_argument(error))
    return 400;
  if (g_error_matches(error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
    return 404;
  if (g_error_matches(error, RG_ERROR, RG_ERROR_ACCESS_DENIED))
    return 403;
  return g_error_matches(error, RG_ERROR, RG_ERROR_TABLE_NOT_ENABLED) ? 409 : 503;
}

/* A load balancer's probe needs no login. */
static gboolean check_login(const Route *route, RgCall *call, GError **error) {
  gboolean is_rejected = call->login != NULL && rg_login_state(call->login) == RG_LOGIN_REJECTED;
  return (route->show == show_health && !is_rejected) || rg_call_check_login(call, error);
}

static gboolean handle(RgHttpHandler *handler, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) {
  const Route *route = request->body.len == 0 ? find_route(request->path) : NULL; /* a body may be a Thrift call */
  if (route == NULL) {
    if (request->body.len > 0 || !rg_slice_has_prefix(request->path, rg_slice_of_text("/-/")))
      return FALSE;
    rg_http_reply_text(reply, call, 404, "There is no such page. Try /-/, /-/metrics or /-/healthy.");
    return TRUE;
  }
  if (!g_str_equal(request->method, "GET") && !g_str_equal(request->method, "HEAD")) {
    rg_http_reply_add_header(reply, "Allow", "GET, HEAD");
    rg_http_reply_text(reply, call, 405, "%s can only be read, with GET.", route->path);
    return TRUE;
  }
  reply->content_type = route->content_type;
  rg_http_reply_add_header(reply, "Cache-Control", "no-store");
  g_autoptr(GError) error = NULL;
  if (!check_login(route, call, &error) || !route->show(&(Exchange){(Status *)handler, call, request, reply}, &error))
    rg_http_reply_text(reply, call, status_of(error), "%s", error->message);
  return TRUE;
}

RgHttpHandler *rg_status_new(RgServer *server, RgLeases *leases) {
  Status *self = g_new(Status, 1);
  *self = (Status){{handle}, server, leases, g_get_real_time() / 1000};
  return &self->handler;
}
