/* Routes each REST request to its handler, and maps errors to HTTP statuses. */
#include <glib-object.h>
#include <libxml/parser.h>

#include "server/rest/rg-routes.h"

#define READ "GET HEAD"
#define WRITE "PUT POST"

/* A literal segment is compared before percent-decoding, so %73chema names a row, not the schema. A pattern in
 * braces matches any non-empty segment, except that {prefix} must end in a star, and {range} must have a comma.
 * "..." matches the rest of the path. */
typedef struct {
  const char *methods;
  const char *path[RG_MAX_PATH_SEGMENTS];
  const char *name; /* in the metrics and the slow log */
  void (*handle)(RgExchange *self);
} Route;

/* The first matching path wins. Routes with the same path must be adjacent; the method selects among them. */
static const Route routes[] = {
    {READ, {NULL}, "listTables", rg_route_list_tables},
    {READ, {"version"}, "version", rg_route_version},
    {READ, {"version", "rest"}, "version", rg_route_version},
    {READ, {"version", "cluster"}, "clusterVersion", rg_route_cluster_version},
    {READ, {"status", "cluster"}, "clusterStatus", rg_route_cluster_status},
    {READ, {"namespaces"}, "listNamespaces", rg_route_list_namespaces},
    {READ, {"namespaces", "{name}"}, "getNamespace", rg_route_get_namespace},
    {"POST", {"namespaces", "{name}"}, "createNamespace", rg_route_create_namespace},
    {"PUT", {"namespaces", "{name}"}, "replaceNamespace", rg_route_replace_namespace},
    {"DELETE", {"namespaces", "{name}"}, "deleteNamespace", rg_route_delete_namespace},
    {READ, {"namespaces", "{name}", "tables"}, "listTables", rg_route_list_namespace_tables},
    {"DELETE", {"namespaces", "{name}", "tables"}, "deleteNamespace", rg_route_delete_namespace},
    {READ, {"{table}", "exists"}, "tableExists", rg_route_table_exists},
    {READ, {"{table}", "schema"}, "getSchema", rg_route_get_schema},
    {WRITE, {"{table}", "schema"}, "putSchema", rg_route_put_schema},
    {"DELETE", {"{table}", "schema"}, "deleteTable", rg_route_delete_table},
    {READ, {"{table}", "regions"}, "listRegions", rg_route_list_regions},
    {WRITE, {"{table}", "scanner"}, "openScanner", rg_route_open_scanner},
    {READ, {"{table}", "scanner", "{id}"}, "readScanner", rg_route_read_scanner},
    {"DELETE", {"{table}", "scanner", "{id}"}, "closeScanner", rg_route_close_scanner},
    {READ, {"{table}", "multiget", "..."}, "multiget", rg_route_multiget},
    {READ, {"{table}", "{prefix}", "..."}, "scan", rg_route_scan_prefix},
    {WRITE, {"{table}", "{prefix}", "..."}, "put", rg_route_put_rows},
    {READ, {"{table}", "{range}", "..."}, "scan", rg_route_scan_range},
    {WRITE, {"{table}", "{range}", "..."}, "put", rg_route_put_rows},
    {"DELETE", {"{table}", "{range}", "..."}, "delete", rg_route_delete_row},
    {READ, {"{table}", "{row}", "..."}, "get", rg_route_get_row},
    {WRITE, {"{table}", "{row}", "..."}, "put", rg_route_put_rows},
    {"DELETE", {"{table}", "{row}", "..."}, "delete", rg_route_delete_row},
};

static gboolean segment_matches(RgSlice segment, const char *pattern) {
  if (pattern == NULL)
    return segment.len == 0;
  if (pattern[0] != '{')
    return rg_slice_is(segment, pattern);
  if (segment.len == 0)
    return FALSE;
  if (g_str_equal(pattern, "{range}"))
    return memchr(segment.data, ',', segment.len) != NULL;
  return segment.data[segment.len - 1] == '*' || !g_str_equal(pattern, "{prefix}");
}

static gboolean path_matches(const RgExchange *self, const Route *route) {
  for (guint i = 0; i < RG_MAX_PATH_SEGMENTS && g_strcmp0(route->path[i], "...") != 0; i++) {
    if (!segment_matches(self->path[i], route->path[i]))
      return FALSE;
  }
  return TRUE;
}

static gboolean share_path(const Route *a, const Route *b) {
  for (guint i = 0; i < RG_MAX_PATH_SEGMENTS; i++) {
    if (g_strcmp0(a->path[i], b->path[i]) != 0)
      return FALSE;
  }
  return TRUE;
}

static gboolean takes_method(const RgExchange *self, const Route *route) {
  for (RgSlice methods = rg_slice_of_text(route->methods); methods.len > 0;) {
    if (rg_slice_is(rg_slice_cut(&methods, ' '), self->request->method))
      return TRUE;
  }
  return FALSE;
}

/* Answers OPTIONS, or a method that none of the routes from @first to before @end takes. */
static void list_methods(RgExchange *self, const Route *first, const Route *end) {
  g_autoptr(GString) methods = g_string_new(NULL);
  for (const Route *route = first; route < end; route++)
    g_string_append_printf(methods, "%s ", route->methods);
  g_string_replace(g_string_append(methods, "OPTIONS"), " ", ", ", 0);
  rg_http_reply_add_header(self->reply, "Allow", methods->str);
  if (!rg_exchange_method_is(self, "OPTIONS"))
    rg_exchange_fail(self, 405, "This path takes %s, not %s", methods->str, self->request->method);
}

static gboolean split_path(RgExchange *self) {
  RgSlice rest = self->request->path;
  rg_slice_cut(&rest, '/');
  for (guint i = 0; i < RG_MAX_PATH_SEGMENTS; i++)
    self->path[i] = rg_slice_cut(&rest, '/');
  return rest.len == 0 ||
         rg_exchange_fail(self, 400, "The path has more parts than /table/row/columns/time; write %%2F for a slash");
}

/* Returns NULL if it has answered the request itself. */
static const Route *find_route(RgExchange *self) {
  const Route *end = routes + G_N_ELEMENTS(routes);
  const Route *first = routes;
  while (first < end && !path_matches(self, first))
    first++;
  if (first == end) {
    rg_exchange_fail(self, 404,
                     "Nothing is at this path. Try / for the tables, /TABLE/schema, /TABLE/ROW, /TABLE/* for a scan, "
                     "or /-/ for the status page");
    return NULL;
  }
  const Route *route = first;
  for (; route < end && share_path(route, first); route++) {
    if (takes_method(self, route))
      return route;
  }
  list_methods(self, first, route);
  return NULL;
}

static guint status_of(const GError *error) {
  if (error->domain != RG_ERROR)
    return error->domain == RG_HTTP_ERROR ? (guint)error->code : 500;
  switch (error->code) {
    case RG_ERROR_TABLE_NOT_FOUND:
    case RG_ERROR_NO_SUCH_FAMILY:
    case RG_ERROR_NAMESPACE_NOT_FOUND:
      return 404;
    case RG_ERROR_NAMESPACE_EXISTS:
    case RG_ERROR_ACCESS_DENIED:
      return 403;
    case RG_ERROR_TABLE_EXISTS:
    case RG_ERROR_TABLE_NOT_ENABLED:
    case RG_ERROR_TABLE_NOT_DISABLED:
    case RG_ERROR_CONSTRAINT:
      return 409;
    case RG_ERROR_DAMAGED:
    case RG_ERROR_OUTCOME_UNKNOWN: /* 503 would invite a retry, and 4xx would claim that nothing was written */
    case RG_ERROR_IO:
      return 500;
    case RG_ERROR_BUSY:
      return 503;
    default:
      return 400;
  }
}

static void finish_reply(RgExchange *self) {
  RgHttpReply *reply = self->reply;
  rg_http_reply_add_header(reply, "Cache-Control", "no-cache");
  if (!rg_exchange_ok(self))
    rg_http_reply_text(reply, self->call, status_of(self->error), "%s", self->error->message);
  else if (self->call->out->len == reply->body_start && reply->stream == NULL)
    reply->content_type = reply->status == 200 ? reply->content_type : NULL;
  else if (rg_exchange_accepts_gzip(self))
    rg_exchange_gzip_reply(self);
}

static gboolean handle(RgHttpHandler *handler, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) {
  RgExchange self = {.rest = (RgRest *)handler, .call = call, .request = request, .reply = reply};
  const Route *route = rg_call_check_login(call, &self.error) && split_path(&self) ? find_route(&self) : NULL;
  rg_call_begin(call, "rest", route ? route->name : "other");
  if (route != NULL && g_strcmp0(route->path[0], "{table}") == 0) {
    call->table = self.table = rg_exchange_unescape(&self, self.path[0]);
    self.base64_keys = rg_exchange_asks_for_base64_keys(&self);
  }
  if (route != NULL && rg_exchange_ok(&self))
    route->handle(&self);
  rg_exchange_end_parsing(&self);
  finish_reply(&self);
  /* A missing row is an answer, not a failure. */
  rg_call_end(call, !rg_exchange_ok(&self) && !g_error_matches(self.error, RG_HTTP_ERROR, 404));
  rg_exchange_clear(&self);
  return TRUE;
}

RgHttpHandler *rg_rest_new(RgLeases *leases) {
  xmlInitParser();
  json_object_seed(0);
  RgRest *self = g_new(RgRest, 1);
  *self = (RgRest){.handler = {handle}, .leases = leases, .started_ms = g_get_real_time() / 1000};
  return &self->handler;
}

void rg_rest_free(RgHttpHandler *handler) {
  g_queue_clear_full(&((RgRest *)handler)->idle_compressors, g_object_unref);
  g_free(handler);
}
