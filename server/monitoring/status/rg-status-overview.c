/* /-/page/overview: the server's health and counts. The page asks each second, so with `brief` it lists no tables. */
#include "server/monitoring/status/rg-status-private.h"

enum { MAX_SLOW_CALLS = 50 };

static json_t *describe_methods(const GArray *methods) {
  json_t *list = json_array();
  for (guint i = 0; i < methods->len; i++) {
    const RgMethodCounts *counts = &g_array_index(methods, RgMethodCounts, i);
    json_t *buckets = json_array();
    for (guint b = 0; b <= RG_LATENCY_BOUNDS; b++)
      json_array_append_new(buckets, json_integer(counts->buckets[b]));
    json_array_append_new(
        list, json_pack("{ss ss so so so}", "api", counts->front_end, "method", counts->method, "calls",
                        json_integer(counts->calls), "errors", json_integer(counts->errors), "buckets", buckets));
  }
  return list;
}

static json_t *describe_events(const GPtrArray *events) {
  static const char *const names[] = {[RG_REGION_SPLIT] = "split",
                                      [RG_REGION_MERGE] = "merge",
                                      [RG_REGION_FLUSH] = "flush",
                                      [RG_REGION_MAJOR_COMPACT] = "sweep"};
  json_t *list = json_array();
  for (guint i = events->len; i > 0; i--) {
    const RgRegionEvent *event = events->pdata[i - 1];
    json_array_append_new(
        list, json_pack("{ss so so so si si so so so}", "action", names[event->action], "table",
                        rg_json_of_text(event->table), "start", rg_json_of_bytes(rg_slice_of_bytes(event->start)),
                        "end", rg_json_of_bytes(rg_slice_of_bytes(event->end)), "before", (int)event->regions_before,
                        "after", (int)event->regions_after, "atMs", json_integer(event->finished_ms), "tookUs",
                        json_integer(event->duration_us), "pauseUs", json_integer(event->pause_us)));
  }
  return list;
}

static json_t *describe_slow_calls(RgSlowLog *log) {
  g_autoptr(GPtrArray) calls = rg_slow_log_list(log);
  json_t *list = json_array();
  for (guint i = 0; i < MIN(calls->len, (guint)MAX_SLOW_CALLS); i++) {
    const RgSlowCall *call = calls->pdata[i];
    json_array_append_new(
        list, json_pack("{so so ss ss ss ss sb}", "atMs", json_integer(call->started_ms), "tookUs",
                        json_integer(call->duration_us), "method", call->method, "client", call->client, "table",
                        call->table, "row", call->row, "failed", call->failed));
  }
  return list;
}

static json_t *describe_follower(const RgFollowerInfo *follower) {
  return json_pack("{so so so sb}", "name", rg_json_of_text(follower->name), "lagMs", json_integer(follower->lag_ms),
                   "lagBytes", json_integer(follower->lag_bytes), "isExpired", follower->is_expired);
}

static json_t *describe_followers(const GPtrArray *followers) {
  json_t *list = json_array();
  for (guint i = 0; i < followers->len; i++)
    json_array_append_new(list, describe_follower(followers->pdata[i]));
  return list;
}

static json_t *describe_bounds(void) {
  json_t *bounds = json_array();
  for (guint i = 0; i < RG_LATENCY_BOUNDS; i++)
    json_array_append_new(bounds, json_integer(rg_latency_bounds_ns[i] / 1000));
  return bounds;
}

/* A cluster that does not answer is a fault like any other, since the gateway's own figures are still of use. */
static RgStoreStatus *read_store_status(RgStore *store) {
  g_autoptr(GError) failure = NULL;
  RgStoreStatus *status = rg_store_get_status(store, &failure);
  if (status == NULL) {
    status = rg_store_status_new();
    status->fault = g_strdup(failure->message);
  }
  return status;
}

gboolean rg_status_show_overview(const RgStatusRequest *request, GError **error) {
  RgCall *call = request->call;
  g_autoptr(RgStoreStatus) store = read_store_status(call->store);
  RgServerStats server = rg_server_stats(request->status->server);
  g_autoptr(GArray) methods = rg_metrics_read(rg_server_metrics(request->status->server));
  gboolean is_admin = rg_call_check(call, RG_INTENT_READ, RG_PERMISSION_ADMIN, RG_GLOBAL_SCOPE, NULL);
  const struct {
    const char *key;
    json_t *value;
  } fields[] = {
      {"version", json_string(RG_VERSION)},
      {"startedMs", json_integer(request->status->started_ms)},
      {"nowMs", json_integer(g_get_real_time() / 1000)},
      {"isCluster", json_boolean(!rg_store_supports(call->store, RG_STORE_LOCAL_DATA))},
      {"principal", rg_json_of_text(call->login ? rg_principal_title(call->principal) : NULL)},
      {"isAdmin", json_boolean(is_admin)},
      {"readsAll", json_boolean(rg_call_check(call, RG_INTENT_READ, RG_PERMISSION_READ, RG_GLOBAL_SCOPE, NULL))},
      {"fault", rg_json_of_text(store->fault)},
      {"connections", json_integer(server.connections)},
      {"scanners", json_integer(rg_leases_count(request->status->leases))},
      {"memoryBytes", json_integer(server.anonymous_bytes)},
      {"budgetBytes", json_integer(server.process_limit_bytes)},
      {"diskFreeBytes", json_integer(store->disk_free_bytes)},
      {"walBacklogBytes", json_integer(store->wal_backlog_bytes)},
      {"pendingCompactions", json_integer(store->pending_compactions)},
      {"failedLogins", json_integer(server.failed_logins)},
      {"certificateExpiryMs", json_integer(server.certificate_expiry_s * 1000)},
      {"boundsUs", describe_bounds()},
      {"methods", describe_methods(methods)},
      {"events", describe_events(store->events)},
      {"followers", describe_followers(store->followers)},
      {"standby", store->standby ? describe_follower(store->standby) : json_null()},
      {"slowCalls", is_admin ? describe_slow_calls(call->slow_log) : json_array()},
  };
  json_auto_t *overview = json_object();
  for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
    json_object_set_new(overview, fields[i].key, fields[i].value);
  return (rg_status_field(request, "brief") != NULL || rg_status_add_first_tables(call->store, overview, error)) &&
         rg_status_write_json(request, json_incref(overview), error);
}
