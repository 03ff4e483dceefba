/* Label values need no escapes: they are our own words, or names that allow no quote or backslash. */
#include "server/monitoring/status/rg-status-private.h"

#include <inttypes.h>

#define METHOD_LABELS "api=\"%s\",method=\"%s\""

/* By Prometheus's convention, a name that ends in _total is a counter. */
static void write_metadata(RgBuffer *out, const char *name, const char *help) {
  const char *type = g_str_has_suffix(name, "_total") ? "counter" : "gauge";
  rg_buffer_append_printf(out, "# HELP rowgate_%s %s\n# TYPE rowgate_%s %s\n", name, help, name, type);
}

static void write_number(RgBuffer *out, const char *name, double value, const char *help) {
  write_metadata(out, name, help);
  rg_buffer_append_printf(out, "rowgate_%s %.15g\n", name, value);
}

static void write_histogram(const RgMethodCounts *counts, RgBuffer *out) {
  g_autofree char *labels = g_strdup_printf(METHOD_LABELS, counts->front_end, counts->method);
  guint64 calls = 0;
  for (guint i = 0; i < RG_LATENCY_BOUNDS; i++) {
    calls += counts->buckets[i];
    rg_buffer_append_printf(out, "rowgate_call_duration_seconds_bucket{%s,le=\"%g\"} %" PRIu64 "\n", labels,
                            (double)rg_latency_bounds_ns[i] / 1e9, calls);
  }
  rg_buffer_append_printf(out,
                          "rowgate_call_duration_seconds_bucket{%s,le=\"+Inf\"} %" PRIu64
                          "\n"
                          "rowgate_call_duration_seconds_sum{%s} %.9f\n"
                          "rowgate_call_duration_seconds_count{%s} %" PRIu64 "\n",
                          labels, counts->calls, labels, (double)counts->total_ns / 1e9, labels, counts->calls);
}

static void write_calls(const GArray *methods, RgBuffer *out) {
  const RgMethodCounts *counts = (const RgMethodCounts *)methods->data;
  write_metadata(out, "calls_total", "Calls answered, also with an error.");
  for (guint i = 0; i < methods->len; i++)
    rg_buffer_append_printf(out, "rowgate_calls_total{" METHOD_LABELS "} %" PRIu64 "\n", counts[i].front_end,
                            counts[i].method, counts[i].calls);
  write_metadata(out, "call_errors_total", "Calls answered with an error.");
  for (guint i = 0; i < methods->len; i++)
    rg_buffer_append_printf(out, "rowgate_call_errors_total{" METHOD_LABELS "} %" PRIu64 "\n", counts[i].front_end,
                            counts[i].method, counts[i].errors);
  rg_buffer_append_text(out,
                        "# HELP rowgate_call_duration_seconds Time from a whole request to its encoded reply.\n"
                        "# TYPE rowgate_call_duration_seconds histogram\n");
  for (guint i = 0; i < methods->len; i++)
    write_histogram(&counts[i], out);
}

static void write_server(const RgStatusHandler *status, RgBuffer *out) {
  RgServerStats server = rg_server_stats(status->server);
  write_metadata(out, "build_info", "Always 1; the label has the version.");
  rg_buffer_append_text(out, "rowgate_build_info{version=\"" RG_VERSION "\"} 1\n");
  write_number(out, "start_time_seconds", (double)status->started_ms / 1000, "When the server started, as Unix time.");
  write_number(out, "connections", server.connections, "Open connections.");
  write_number(out, "connections_accepted_total", server.accepted, "Connections accepted.");
  write_number(out, "connections_refused_total", server.refused, "Connections closed for being one too many.");
  write_number(out, "connections_evicted_total", server.evicted, "Connections closed for having stalled.");
  write_number(out, "workers", server.workers, "Threads that serve calls.");
  write_number(out, "scanners", rg_leases_count(status->leases), "Open scanners.");
  write_number(out, "memory_budget_bytes", server.process_limit_bytes, "The value of --memory.");
  write_number(out, "memory_anonymous_bytes", server.anonymous_bytes, "Resident memory, without mapped files.");
  write_number(out, "buffer_bytes", server.buffer_bytes, "Memory that holds requests and replies.");
  write_number(out, "buffer_budget_bytes", server.buffer_limit_bytes, "The share for requests and replies.");
  write_number(out, "login_failures_total", server.failed_logins, "Logins with wrong or malformed credentials.");
  if (server.certificate_expiry_s != 0)
    write_number(out, "certificate_expiry_timestamp_seconds", server.certificate_expiry_s,
                 "When the certificate of --tls-cert expires, as Unix time.");
}

static int compare_tables(gconstpointer a, gconstpointer b) {
  return strcmp((*(RgTableStats *const *)a)->name, (*(RgTableStats *const *)b)->name);
}

static void write_tables(GPtrArray *tables, RgBuffer *out) {
  static const struct {
    const char *name, *help;
  } metrics[] = {
      {"table_regions", "Regions of each table."},
      {"table_size_bytes", "Stored size of each table."},
      {"table_rows_read_total", "Rows that gets and scans have read, also those that a filter rejected."},
      {"table_rows_written_total", "Changes to rows."},
  };
  g_ptr_array_sort(tables, compare_tables);
  for (gsize m = 0; m < G_N_ELEMENTS(metrics); m++) {
    write_metadata(out, metrics[m].name, metrics[m].help);
    for (guint i = 0; i < tables->len; i++) {
      const RgTableStats *table = tables->pdata[i];
      const guint64 values[] = {table->regions, table->size_bytes, table->rows_read, table->rows_written};
      rg_buffer_append_printf(out, "rowgate_%s{table=\"%s\"} %" PRIu64 "\n", metrics[m].name, table->name, values[m]);
    }
  }
}

static void write_store(const RgStoreStatus *store, RgBuffer *out) {
  write_number(out, "disk_free_bytes", store->disk_free_bytes, "Free space on the data directory's file system.");
  write_number(out, "wal_backlog_bytes", store->wal_backlog_bytes, "Write-ahead log that a restart would replay.");
  write_number(out, "compactions_pending", store->pending_compactions,
               "Compactions that wait, and major ones that run.");
  write_number(out, "memtable_bytes", store->memtable_bytes, "Memory that holds recent writes.");
  write_number(out, "cache_bytes", store->cache_bytes, "Memory that holds cached blocks.");
  write_number(out, "faulty_regions", store->faulty_regions, "Regions that refuse writes, or all calls.");
  write_number(out, "region_splits_total", store->splits, "Splits finished.");
  write_number(out, "region_merges_total", store->merges, "Merges finished.");
  write_number(out, "region_sweeps_total", store->major_compactions, "Sweeps finished.");
  write_number(out, "write_stalls_total", store->write_stalls, "Writes that had to wait for background work.");
  write_number(out, "write_stall_seconds_total", (double)store->write_stall_us / 1e6, "Time that writes waited so.");
}

static void write_followers(const GPtrArray *followers, RgBuffer *out) {
  static const struct {
    const char *name, *help;
  } metrics[] = {
      {"follower_lag_seconds", "Age of the oldest change that each follower has not confirmed."},
      {"follower_lag_bytes", "Write-ahead log that each follower has not confirmed."},
      {"follower_expired", "1 if the changes that the follower needs are gone."},
  };
  for (gsize m = 0; followers->len > 0 && m < G_N_ELEMENTS(metrics); m++) {
    write_metadata(out, metrics[m].name, metrics[m].help);
    for (guint i = 0; i < followers->len; i++) {
      const RgFollowerInfo *follower = followers->pdata[i];
      const double values[] = {(double)follower->lag_ms / 1000, (double)follower->lag_bytes, follower->is_expired};
      rg_buffer_append_printf(out, "rowgate_%s{follower=\"%s\"} %.15g\n", metrics[m].name, follower->name, values[m]);
    }
  }
}

static void write_standby(const RgFollowerInfo *standby, RgBuffer *out) {
  write_number(out, "standby_lag_seconds", (double)standby->lag_ms / 1000,
               "Time since the last moment of its primary that this standby is known to have.");
  write_number(out, "standby_lag_bytes", standby->lag_bytes, "The primary's log that was unread at the last contact.");
}

/* A remote store is left out: a cluster has its own metrics, and the gateway's must work when the cluster is down. */
gboolean rg_status_show_metrics(const RgStatusRequest *request, GError **error) {
  RgStore *store = request->call->store;
  RgBuffer *out = request->call->out;
  write_server(request->status, out);
  if (rg_store_supports(store, RG_STORE_LOCAL_DATA)) {
    g_autoptr(RgStoreStatus) status = rg_store_get_status(store, error);
    g_autoptr(GPtrArray) tables = status != NULL ? rg_store_list_table_stats(store, error) : NULL;
    if (tables == NULL)
      return FALSE;
    write_tables(tables, out);
    write_store(status, out);
    write_followers(status->followers, out);
    if (status->standby != NULL)
      write_standby(status->standby, out);
  }
  g_autoptr(GArray) methods = rg_metrics_read(rg_server_metrics(request->status->server));
  write_calls(methods, out);
  return TRUE;
}
