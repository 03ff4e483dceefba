#include "server/monitoring/status/rg-status-private.h"

gboolean rg_status_require_table(const RgStatusRequest *self, RgSlice *table, GError **error) {
  *table = rg_slice_of_text(rg_status_field(self, "table"));
  return rg_slice_is_set(*table) || rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The query must name a table.");
}

static gboolean show_health(const RgStatusRequest *request, GError **error) {
  g_autoptr(RgStoreStatus) status = rg_store_get_status(request->call->store, error);
  if (status == NULL)
    return FALSE;
  if (status->fault != NULL)
    return rg_fail(error, RG_ERROR_IO, "rowgate is not healthy: %s", status->fault);
  rg_buffer_append_text(request->call->out, "rowgate is healthy.\n");
  return TRUE;
}

static gboolean show_gateway_banner(const RgStatusRequest *request, G_GNUC_UNUSED GError **error) {
  rg_buffer_append_text(request->call->out,
                        "<!DOCTYPE html>\n<title>HBase Thrift Server</title>\n"
                        "<p>rowgate " RG_VERSION " serves HBase's Thrift APIs here. <a href=\"-/\">Status</a></p>\n");
  return TRUE;
}

static gboolean redirect_to_page(const RgStatusRequest *request, G_GNUC_UNUSED GError **error) {
  rg_http_reply_add_header(request->reply, "Location", "-/");
  rg_http_reply_text(request->reply, request->call, 302, "The status page is at /-/.");
  return TRUE;
}

#define HTML "text/html; charset=utf-8"

typedef struct {
  const char *path;
  const char *content_type;
  gboolean (*show)(const RgStatusRequest *request, GError **error);
} Route;

static const Route routes[] = {
    {"/-/", HTML, rg_status_show_page},
    {"/-", NULL, redirect_to_page},
    {"/-/metrics", "text/plain; version=0.0.4; charset=utf-8", rg_status_show_metrics},
    {"/-/healthy", "text/plain; charset=utf-8", show_health},
    {"/-/page/overview", "application/json", rg_status_show_overview},
    {"/-/page/rows", "application/json", rg_status_show_rows},
    {"/-/page/tables", "application/json", rg_status_show_tables},
    {"/-/page/table", "application/json", rg_status_show_table},
    {"/-/page/value", "application/octet-stream", rg_status_show_value},
    {"/thrift.jsp", HTML, show_gateway_banner},
};

static const Route *find_route(RgSlice path) {
  for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
    if (rg_slice_is(path, routes[i].path))
      return &routes[i];
  }
  static const Route script = {"A script", "text/javascript; charset=utf-8", rg_status_show_script};
  return rg_status_find_script(path) != NULL ? &script : NULL;
}

static guint status_of(const GError *error) {
  if (rg_error_is_argument(error) || g_error_matches(error, RG_ERROR, RG_ERROR_NO_SUCH_FAMILY))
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

/* Returns: (transfer full): no fields for a malformed query, which the routes without any then ignore. */
static GHashTable *parse_query(RgSlice query) {
  GHashTable *fields =
      query.len > 0 ? g_uri_parse_params((const char *)query.data, (gssize)query.len, "&", G_URI_PARAMS_NONE, NULL)
                    : NULL;
  return fields != NULL ? fields : g_hash_table_new(g_str_hash, g_str_equal);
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
  g_autoptr(GHashTable) fields = parse_query(request->query);
  RgStatusRequest asked = {(RgStatusHandler *)handler, call, request, reply, fields};
  if (!check_login(route, call, &error) || !route->show(&asked, &error))
    rg_http_reply_text(reply, call, status_of(error), "%s", error->message);
  return TRUE;
}

RgHttpHandler *rg_status_new(RgServer *server, RgLeases *leases) {
  RgStatusHandler *self = g_new(RgStatusHandler, 1);
  *self = (RgStatusHandler){{handle}, server, leases, g_get_real_time() / 1000};
  return &self->handler;
}
