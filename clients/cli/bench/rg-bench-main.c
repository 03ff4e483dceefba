#include "clients/cli/bench/rg-bench-main.h"

#include <errno.h>
#include <stdio.h>

#include "clients/c/rg-endpoint.h"
#include "clients/cli/bench/rg-workload.h"

#define DEFAULT_TABLE "rowgate_bench"

enum { EXIT_USAGE = 2, MAX_ROWS = 1000000000, MAX_CONNECTIONS = 1000, MAX_SECONDS = 86400 };

/* In YCSB's order: those that insert come last. */
static const char *const default_workloads[] = {"load", "a", "b", "c", "f", "d", "e", "scan", NULL};

static const struct {
  const char *name;
  double percent;
} percentiles[] = {{"p50", 50}, {"p95", 95}, {"p99", 99}, {"p999", 99.9}, {"max", 100}};

typedef struct {
  RgEndpoint endpoint;
  char *table, *field_prefix, *api, *protocol, *transport;
  gint64 rows;
  int connections, rate;
  double seconds;
  gboolean uniform, json;
  GStrv workloads;
} Options;

static void options_clear(Options *self) {
  rg_endpoint_clear(&self->endpoint);
  g_free(self->table);
  g_free(self->field_prefix);
  g_free(self->api);
  g_free(self->protocol);
  g_free(self->transport);
  g_strfreev(self->workloads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static char *describe_workloads(void) {
  GString *text = g_string_new("Workloads (default: load a b c f d e scan):\n");
  for (const RgWorkload *workload = rg_workloads; workload->name != NULL; workload++)
    g_string_append_printf(text, "  %-14s%s\n", workload->name, workload->summary);
  return g_string_free(text, FALSE);
}

static gboolean parse_options(Options *self, int argc, char **argv, GError **error) {
  const GOptionEntry entries[] = {
      {"table", 0, 0, G_OPTION_ARG_FILENAME, &self->table, "The table to write to. Default: " DEFAULT_TABLE, "NAME"},
      {"rows", 0, 0, G_OPTION_ARG_INT64, &self->rows, "Rows of ten 100-byte cells. Default: 100000", "N"},
      {"connections", 0, 0, G_OPTION_ARG_INT, &self->connections, "Each makes one call at a time. Default: 16", "N"},
      {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &self->seconds, "For each timed workload. Default: 5", "S"},
      {"rate", 0, 0, G_OPTION_ARG_INT, &self->rate, "At most so many operations a second. Default: no limit", "N"},
      {"uniform", 0, 0, G_OPTION_ARG_NONE, &self->uniform, "Choose all rows equally often, not by Zipf's law", NULL},
      {"field-prefix", 0, 0, G_OPTION_ARG_FILENAME, &self->field_prefix, "Of the qualifiers. Default: field", "TEXT"},
      {"api", 0, 0, G_OPTION_ARG_STRING, &self->api, "The Thrift API. Default: 1 if the server has it", "1|2"},
      {"protocol", 0, 0, G_OPTION_ARG_STRING, &self->protocol, "Default: binary", "binary|compact"},
      {"transport", 0, 0, G_OPTION_ARG_STRING, &self->transport, "Default: buffered", "buffered|framed"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &self->json, "Print the figures as JSON", NULL},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, &self->workloads, NULL, "[WORKLOAD...]"},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_autofree char *description = describe_workloads();
  g_option_context_set_summary(context, "Measures rowgate, or any HBase Thrift gateway, and checks every reply.");
  g_option_context_set_description(context, description);
  rg_endpoint_add_flags(&self->endpoint, context);
  g_option_context_add_main_entries(context, entries, NULL);
  if (!g_option_context_parse(context, &argc, &argv, error) || !rg_endpoint_check(&self->endpoint, error))
    return FALSE;
  if (self->workloads == NULL)
    self->workloads = g_strdupv((GStrv)default_workloads);
  g_autofree char *table = self->table;
  self->table = rg_table_name_parse(rg_slice_of_text(table ? table : DEFAULT_TABLE), error);
  return self->table != NULL;
}

static gboolean check_choice(const char *flag, const char *value, const char *one, const char *other, GError **error) {
  return value == NULL || g_str_equal(value, one) || g_str_equal(value, other) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s must be %s or %s", flag, one, other);
}

static gboolean check_range(const char *flag, double value, double min, int max, GError **error) {
  return (value >= min && value <= max) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s must be from %g to %d", flag, min, max);
}

/* The prefix goes into a filter string, so it must need no quoting. */
static gboolean check_field_prefix(const char *prefix, GError **error) {
  gsize len = prefix ? strspn(prefix, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_") : 0;
  return prefix == NULL || (prefix[len] == '\0' && len <= RG_BENCH_MAX_PREFIX_BYTES) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "--field-prefix must be up to %d ASCII letters, digits or underscores", RG_BENCH_MAX_PREFIX_BYTES);
}

static gboolean check_options(const Options *self, GError **error) {
  for (GStrv name = self->workloads; *name != NULL; name++) {
    g_autofree char *shown = rg_slice_show(rg_slice_of_text(*name));
    if (rg_workload_find(*name) == NULL)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "There is no workload '%s'", shown);
  }
  return check_range("--rows", (double)self->rows, 1, MAX_ROWS, error) &&
         check_range("--connections", self->connections, 1, MAX_CONNECTIONS, error) &&
         check_range("--seconds", self->seconds, 0.01, MAX_SECONDS, error) &&
         check_range("--rate", self->rate, 0, G_MAXINT, error) && check_field_prefix(self->field_prefix, error) &&
         check_choice("--api", self->api, "1", "2", error) &&
         check_choice("--protocol", self->protocol, "binary", "compact", error) &&
         check_choice("--transport", self->transport, "buffered", "framed", error);
}

static gboolean configure(RgBench *bench, Options *options, GError **error) {
  bench->table = rg_slice_of_text(options->table);
  RgEndpoint *endpoint = &options->endpoint;
  if (!rg_endpoint_read_credentials(endpoint, error) ||
      !rg_thrift_pool_init(&bench->pool, endpoint->server, &endpoint->credentials, error))
    return FALSE;
  bench->pool.timeout_s = RG_REMOTE_DEFAULT_TIMEOUT_S;
  bench->pool.compact = g_strcmp0(options->protocol, "compact") == 0;
  bench->pool.framed = g_strcmp0(options->transport, "framed") == 0 || endpoint->credentials.user != NULL;
  if (options->api != NULL)
    bench->api = g_str_equal(options->api, "1") ? &rg_bench_thrift1 : &rg_bench_thrift2;
  rg_bench_init_rows(options->field_prefix ? options->field_prefix : "field");
  bench->n_rows = options->rows;
  bench->n_connections = options->connections;
  bench->seconds = options->seconds;
  bench->rate = options->rate;
  bench->uniform = options->uniform;
  return TRUE;
}

static const char *protocol_of(const RgBench *bench) {
  return bench->pool.compact ? "compact" : "binary";
}

static const char *transport_of(const RgBench *bench) {
  return bench->pool.framed ? "framed" : "buffered";
}

static double percentile_ms(const RgWorkloadResult *result, gsize which) {
  return (double)rg_latencies_percentile_ns(&result->latencies, percentiles[which].percent) / 1e6;
}

static void print_heading(const RgBench *bench) {
  printf("%s: Thrift %u, %s, %s; %u rows, %u connections\n\n%-12s %17s", bench->pool.route.address, bench->api->number,
         protocol_of(bench), transport_of(bench), bench->n_rows, bench->n_connections, "workload", "rate");
  for (gsize i = 0; i < G_N_ELEMENTS(percentiles); i++)
    printf(" %6s ms", percentiles[i].name);
  putchar('\n');
}

static void print_line(const RgWorkload *workload, const RgWorkloadResult *result) {
  printf("%-12s %9.0f %5s/s", workload->name, (double)result->count / result->seconds, workload->unit);
  for (gsize i = 0; i < G_N_ELEMENTS(percentiles); i++)
    printf(" %9.3f", percentile_ms(result, i));
  putchar('\n');
  fflush(stdout);
}

/* No text of the user's goes into the JSON, so nothing needs escaping. */
static void append_json(GString *list, const RgWorkload *workload, const RgWorkloadResult *result) {
  g_string_append_printf(list, "%s\n  {\"name\": \"%s\", \"unit\": \"%s\"", list->len ? "," : "", workload->name,
                         workload->unit);
  g_string_append_printf(list, ", \"count\": %" G_GUINT64_FORMAT ", \"seconds\": %.6f, \"rate\": %.1f", result->count,
                         result->seconds, (double)result->count / result->seconds);
  for (gsize i = 0; i < G_N_ELEMENTS(percentiles); i++)
    g_string_append_printf(list, ", \"%s_ms\": %.4f", percentiles[i].name, percentile_ms(result, i));
  g_string_append_c(list, '}');
}

static void print_json(const RgBench *bench, const GString *list) {
  printf("{\"api\": %u, \"protocol\": \"%s\", \"transport\": \"%s\", ", bench->api->number, protocol_of(bench),
         transport_of(bench));
  printf("\"rows\": %u, \"connections\": %u, \"workloads\": [%s\n]}\n", bench->n_rows, bench->n_connections, list->str);
}

static gboolean run_workloads(RgBench *bench, const Options *options, GError **error) {
  g_autoptr(GString) list = g_string_new(NULL);
  for (GStrv name = options->workloads; *name != NULL; name++) {
    const RgWorkload *workload = rg_workload_find(*name);
    RgWorkloadResult result = {0};
    if (!rg_workload_run(workload, bench, &result, error)) {
      g_prefix_error(error, "workload %s: ", workload->name);
      return FALSE;
    }
    if (options->json) {
      append_json(list, workload, &result);
      continue;
    }
    if (name == options->workloads)
      print_heading(bench);
    print_line(workload, &result);
  }
  if (options->json)
    print_json(bench, list);
  return fflush(stdout) == 0 || rg_fail(error, RG_ERROR_IO, "Cannot write the figures: %s", g_strerror(errno));
}

int rg_bench_main(int argc, char **argv) {
  g_auto(Options) options = {.endpoint.is_thrift_only = TRUE, .rows = 100000, .connections = 16, .seconds = 5};
  g_autoptr(GError) error = NULL;
  RgBench bench = {0};
  int status = EXIT_SUCCESS;
  if (!parse_options(&options, argc, argv, &error) || !check_options(&options, &error) ||
      !configure(&bench, &options, &error)) {
    fprintf(stderr, "rowgate bench: %s. See `rowgate bench --help`.\n", error->message);
    status = EXIT_USAGE;
  } else if (!run_workloads(&bench, &options, &error)) {
    fprintf(stderr, "rowgate bench: %s\n", error->message);
    status = EXIT_FAILURE;
  }
  rg_thrift_pool_clear(&bench.pool);
  return status;
}
