#include "clients/cli/bench/rg-workload.h"

#include <stdatomic.h>
#include <time.h>

#include "base/rg-error.h"
#include "clients/cli/bench/rg-loopback.h"
#include "clients/cli/bench/rg-zipfian.h"

#define LOAD_FIRST "run the workload `load` first, with the same --rows"
#define NOT_INSERTING G_MAXUINT32

#define FILTER_PREFIX "0ab" /* version 0, then two of 32 letters: one loaded value in 1,024 starts so */

enum {
  LOAD_BATCH_ROWS = 100,
  SCAN_PAGE_ROWS = 1000,
  SHORT_SCAN_ROWS = 20,
  MAX_YCSB_SCAN_ROWS = 100,
  FILTER_FIELD = 5,
  WIDE_PUT_FIELDS = 10,
  WIDE_PUT_STRIDE = 7919, /* coprime to the number of fields, so each is written once, in scattered order */
  NS_PER_S = 1000000000,
};

/* What the workers of one run share. */
typedef struct {
  const RgWorkload *workload;
  const RgBench *bench;
  RgWorker *workers;
  RgZipfian zipfian;
  guint64 deadline_ns;
  atomic_bool failed;
  atomic_uint next_to_load; /* a row, or a field of the wide row */
  char *filter;             /* nullable: for whole scans */
  guint32 n_matching;       /* the loaded rows that a whole scan must return */

  RgLock insert_lock; /* guards this, and each worker's @inserting */
  guint32 next_to_insert;
  atomic_uint n_present; /* all rows below it have been acknowledged */
} Run;

struct RgWorker {
  Run *run;
  guint index;
  GThread *thread;
  RgThriftConnection *conn;
  guint64 random;
  guint32 inserting;
  gboolean scanning;
  gint32 scanner;
  RgBenchCheck scanned;
  RgLoopback *loopback; /* nullable */

  gboolean finished;
  GError *error;
  RgWorkloadResult result;
};

static guint64 now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (guint64)now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* ---- Choices ---- */

static guint32 random_below(RgWorker *self, guint32 limit) {
  return rg_bench_hash(self->random++) % limit;
}

/* Keys are hashed, so the popular low numbers lie all over the table. */
static guint32 choose_row(RgWorker *self) {
  const RgBench *bench = self->run->bench;
  if (bench->uniform)
    return random_below(self, bench->n_rows);
  return rg_zipfian_rank(&self->run->zipfian, (double)random_below(self, G_MAXUINT32) / G_MAXUINT32);
}

/* ---- Operations on rows ---- */

static gboolean check_passed(const RgBenchCheck *check, GError **error) {
  return check->mismatch == NULL ||
         rg_fail(error, RG_ERROR_DAMAGED, "The server sent %s, near row %s", check->mismatch, check->key.text);
}

static gboolean starts_with_row(const RgBenchCheck *check, guint32 row, guint max_rows, GError **error) {
  if (!check_passed(check, error))
    return FALSE;
  if (check->n_rows == 0 || check->first_row != row)
    return rg_fail(error, RG_ERROR_DAMAGED, "Row %s is missing: " LOAD_FIRST, rg_bench_key(row).text);
  return check->n_rows <= max_rows || rg_fail(error, RG_ERROR_DAMAGED, "The server sent more rows than asked for");
}

static gboolean get_row(RgWorker *self, guint32 row, GError **error) {
  const RgBench *bench = self->run->bench;
  RgBenchCheck check = {0};
  return bench->api->get(self->conn, bench->table, row, &check, error) && starts_with_row(&check, row, 1, error);
}

static gboolean put_rows(RgWorker *self, guint32 first, guint32 count, GError **error) {
  const RgBench *bench = self->run->bench;
  RgBenchPut put = {.first_row = first, .n_rows = count, .n_fields = RG_BENCH_FIELDS};
  return bench->api->put(self->conn, bench->table, &put, error);
}

static gboolean put_field(RgWorker *self, guint32 row, GError **error) {
  const RgBench *bench = self->run->bench;
  RgBenchPut put = {.first_row = row, .n_rows = 1, .n_fields = 1};
  put.first_field = random_below(self, RG_BENCH_FIELDS);
  put.version = random_below(self, G_MAXUINT32);
  return bench->api->put(self->conn, bench->table, &put, error);
}

static gboolean read_any(RgWorker *self, GError **error) {
  return get_row(self, choose_row(self), error);
}

static gboolean read_recent(RgWorker *self, GError **error) {
  return get_row(self, self->run->n_present - 1 - choose_row(self), error);
}

static gboolean update(RgWorker *self, GError **error) {
  return put_field(self, choose_row(self), error);
}

static gboolean read_then_update(RgWorker *self, GError **error) {
  guint32 row = choose_row(self);
  return get_row(self, row, error) && put_field(self, row, error);
}

static void begin_insert(RgWorker *self) {
  RG_HOLD(&self->run->insert_lock);
  self->inserting = self->run->next_to_insert++;
}

static void end_insert(RgWorker *self) {
  Run *run = self->run;
  RG_HOLD(&run->insert_lock);
  self->inserting = NOT_INSERTING;
  guint32 first_unacknowledged = run->next_to_insert;
  for (guint i = 0; i < run->bench->n_connections; i++)
    first_unacknowledged = MIN(first_unacknowledged, run->workers[i].inserting);
  run->n_present = first_unacknowledged;
}

static gboolean insert(RgWorker *self, GError **error) {
  begin_insert(self);
  if (!put_rows(self, self->inserting, 1, error))
    return FALSE;
  end_insert(self);
  return TRUE;
}

static gboolean load_batch(RgWorker *self, GError **error) {
  guint32 n_rows = self->run->bench->n_rows, first = atomic_fetch_add(&self->run->next_to_load, LOAD_BATCH_ROWS);
  self->finished = first >= n_rows;
  if (self->finished)
    return TRUE;
  guint32 count = MIN(LOAD_BATCH_ROWS, n_rows - first);
  self->result.count += count;
  return put_rows(self, first, count, error);
}

static gboolean increment(RgWorker *self, GError **error) {
  const RgBench *bench = self->run->bench;
  guint32 row = RG_BENCH_FIRST_COUNTER_ROW + random_below(self, RG_BENCH_COUNTERS);
  gint64 sum = 0;
  return bench->api->increment(self->conn, bench->table, row, &sum, error) &&
         (sum > 0 || rg_fail(error, RG_ERROR_DAMAGED, "The server sent a counter that did not rise"));
}

static gboolean wide_put(RgWorker *self, GError **error) {
  const RgBench *bench = self->run->bench;
  guint first = atomic_fetch_add(&self->run->next_to_load, WIDE_PUT_FIELDS);
  self->finished = first >= RG_BENCH_WIDE_FIELDS;
  if (self->finished)
    return TRUE;
  RgBenchPut put = {.first_row = RG_BENCH_WIDE_ROW, .n_rows = 1, .n_fields = WIDE_PUT_FIELDS};
  put.first_field = first * WIDE_PUT_STRIDE % RG_BENCH_WIDE_FIELDS;
  self->result.count += WIDE_PUT_FIELDS;
  return bench->api->put(self->conn, bench->table, &put, error);
}

static gboolean wide_get(RgWorker *self, GError **error) {
  const RgBench *bench = self->run->bench;
  guint field = random_below(self, RG_BENCH_WIDE_FIELDS);
  RgSlice value = {0};
  if (!bench->api->get_cell(self->conn, bench->table, RG_BENCH_WIDE_ROW, field, &value, error))
    return FALSE;
  if (!rg_slice_is_set(value))
    return rg_fail(error, RG_ERROR_DAMAGED, "A column of the wide row is missing: run the workload `wide-put` first");
  return rg_bench_is_value(RG_BENCH_WIDE_ROW, field, value) ||
         rg_fail(error, RG_ERROR_DAMAGED, "The server sent a wrong value in the wide row");
}

static gboolean round_trip(RgWorker *self, GError **error) {
  return rg_loopback_round_trip(self->loopback, error);
}

/* ---- Scans ---- */

static gboolean scan_from_any(RgWorker *self, gint32 n_rows, GError **error) {
  const RgBench *bench = self->run->bench;
  guint32 row = choose_row(self);
  RgBenchScan scan = {.start = rg_bench_key(row), .page_rows = n_rows};
  RgBenchCheck check = {0};
  return bench->api->short_scan(self->conn, bench->table, &scan, &check, error) &&
         starts_with_row(&check, row, scan.page_rows, error);
}

static gboolean short_scan(RgWorker *self, GError **error) {
  return scan_from_any(self, SHORT_SCAN_ROWS, error);
}

static gboolean ycsb_scan(RgWorker *self, GError **error) {
  return scan_from_any(self, 1 + (gint32)random_below(self, MAX_YCSB_SCAN_ROWS), error);
}

static gboolean check_row_count(guint64 found, guint32 expected, GError **error) {
  return found == expected || rg_fail(error, RG_ERROR_DAMAGED,
                                      "The scan found %" G_GUINT64_FORMAT " of %u rows: " LOAD_FIRST, found, expected);
}

static gboolean full_scan(RgWorker *self, GError **error) {
  const RgBench *bench = self->run->bench;
  RgBenchScan scan = {.page_rows = SCAN_PAGE_ROWS, .filter = self->run->filter};
  RgBenchCheck check = {.n_loaded = bench->n_rows};
  if (!bench->api->open_scanner(self->conn, bench->table, &scan, &self->scanner, error))
    return FALSE;
  guint64 n_before;
  do {
    n_before = check.n_rows;
    if (!rg_bench_fetch(bench->api, self->conn, self->scanner, SCAN_PAGE_ROWS, &check, error) ||
        !check_passed(&check, error))
      return FALSE;
  } while (check.n_rows > n_before);
  self->result.count += bench->n_rows;
  return rg_bench_close_scanner(bench->api, self->conn, self->scanner, error) &&
         check_row_count(check.n_loaded_rows, self->run->n_matching, error);
}

static void prepare_filter(Run *run) {
  RgBenchColumnName name;
  RgSlice qualifier = rg_bench_qualifier(0, FILTER_FIELD, &name);
  run->filter =
      g_strdup_printf("SingleColumnValueFilter('" RG_BENCH_FAMILY "','%.*s',=,'binaryprefix:" FILTER_PREFIX "')",
                      (int)qualifier.len, qualifier.data);
  run->n_matching = 0;
  for (guint32 row = 0; row < run->bench->n_rows; row++) {
    char value[RG_BENCH_VALUE_BYTES];
    rg_bench_value(row, FILTER_FIELD, 0, value);
    run->n_matching += memcmp(value, FILTER_PREFIX, strlen(FILTER_PREFIX)) == 0;
  }
}

/* The start of a connection's key range. It is shorter than a key, so no row lies on it. */
static RgBenchKey range_boundary(guint index, guint n_ranges) {
  RgBenchKey key = {0};
  if (index > 0 && index < n_ranges)
    g_snprintf(key.text, sizeof key.text, "%08x", G_MAXUINT32 / n_ranges * index);
  return key;
}

static gboolean open_key_range(RgWorker *self, gboolean reversed, GError **error) {
  const RgBench *bench = self->run->bench;
  RgBenchKey low = range_boundary(self->index, bench->n_connections);
  RgBenchKey high = range_boundary(self->index + 1, bench->n_connections);
  RgBenchScan scan = {reversed ? high : low, reversed ? low : high, reversed, SCAN_PAGE_ROWS, NULL};
  self->scanning = TRUE;
  self->scanned = (RgBenchCheck){.reversed = reversed, .n_loaded = bench->n_rows};
  return bench->api->open_scanner(self->conn, bench->table, &scan, &self->scanner, error);
}

static gboolean scan_page(RgWorker *self, gboolean reversed, GError **error) {
  const RgBenchApi *api = self->run->bench->api;
  if (!self->scanning && !open_key_range(self, reversed, error))
    return FALSE;
  if (!rg_bench_fetch(api, self->conn, self->scanner, SCAN_PAGE_ROWS, &self->scanned, error) ||
      !check_passed(&self->scanned, error))
    return FALSE;
  self->finished = self->scanned.n_rows == self->result.count;
  self->result.count = self->scanned.n_rows;
  return !self->finished || rg_bench_close_scanner(api, self->conn, self->scanner, error);
}

static gboolean scan_forward(RgWorker *self, GError **error) {
  return scan_page(self, FALSE, error);
}

static gboolean scan_backward(RgWorker *self, GError **error) {
  return scan_page(self, TRUE, error);
}

const RgWorkload rg_workloads[] = {
    {"load", "Write the rows in batches of 100, creating the table if need be", "rows", FALSE, load_batch, NULL, 0},
    {"a", "YCSB A: 50% reads, 50% updates", "ops", TRUE, read_any, update, 50},
    {"b", "YCSB B: 95% reads, 5% updates", "ops", TRUE, read_any, update, 5},
    {"c", "YCSB C: reads", "ops", TRUE, read_any, NULL, 0},
    {"d", "YCSB D: 95% reads of recent rows, 5% inserts", "ops", TRUE, read_recent, insert, 5},
    {"e", "YCSB E: 95% scans of 1 to 100 rows, 5% inserts", "ops", TRUE, ycsb_scan, insert, 5},
    {"f", "YCSB F: 50% reads, 50% reads followed by an update", "ops", TRUE, read_any, read_then_update, 50},
    {"update", "Updates", "ops", TRUE, update, NULL, 0},
    {"scan", "Read the whole table once, in pages of 1,000 rows", "rows", FALSE, scan_forward, NULL, 0},
    {"reverse-scan", "The same, backwards", "rows", FALSE, scan_backward, NULL, 0},
    {"full-scan", "Each connection reads the whole table, repeatedly", "rows", TRUE, full_scan, NULL, 0},
    {"filter-scan", "The same, with a filter that one row in 1,024 passes", "rows", TRUE, full_scan, NULL, 0},
    {"short-scan", "Scans of 20 rows", "ops", TRUE, short_scan, NULL, 0},
    {"increment", "Increments of eight counters", "ops", TRUE, increment, NULL, 0},
    {"wide-put", "Write one row of 100,000 columns, ten at a time", "cells", FALSE, wide_put, NULL, 0},
    {"wide-get", "Reads of one column of that row", "ops", TRUE, wide_get, NULL, 0},
    {"loopback", "TCP round trips on this machine, with no work behind them", "ops", TRUE, round_trip, NULL, 0},
    {0},
};

const RgWorkload *rg_workload_find(const char *name) {
  for (const RgWorkload *workload = rg_workloads; workload->name != NULL; workload++) {
    if (g_ascii_strcasecmp(workload->name, name) == 0)
      return workload;
  }
  return NULL;
}

/* ---- Running ---- */

/* The connections take turns in one schedule, so that a slow call is made up for. Returns the time after the wait. */
static guint64 wait_for_turn(const RgWorker *self, guint64 started_ns, guint64 n_done) {
  const RgBench *bench = self->run->bench;
  double due_s = (double)(n_done * bench->n_connections + self->index) / bench->rate;
  guint64 due_ns = MIN(started_ns + (guint64)(due_s * NS_PER_S), self->run->deadline_ns), now = now_ns();
  if (due_ns > now)
    g_usleep((due_ns - now) / 1000 + 1);
  return now_ns();
}

static gpointer work(gpointer worker) {
  RgWorker *self = worker;
  Run *run = self->run;
  const RgWorkload *workload = run->workload;
  gboolean counts_operations = g_str_equal(workload->unit, "ops");
  guint64 time = now_ns(), started_ns = time, n_done = 0;
  do {
    if (run->bench->rate > 0 && (time = wait_for_turn(self, started_ns, n_done++)) >= run->deadline_ns)
      break;
    guint64 start = time;
    RgOperation operation = random_below(self, 100) < workload->other_percent ? workload->other : workload->usual;
    if (!operation(self, &self->error))
      run->failed = TRUE;
    if (self->finished)
      break;
    time = now_ns();
    rg_latencies_add(&self->result.latencies, time - start);
    self->result.count += counts_operations;
  } while (time < run->deadline_ns && !run->failed);
  return NULL;
}

/* HBase's gateways have only one of the two APIs, so try Thrift 1 and then Thrift 2. */
static gboolean find_table(RgBench *bench, RgThriftConnection *conn, gboolean *exists, GError **error) {
  if (bench->api == NULL) {
    bench->api = &rg_bench_thrift1;
    if (bench->api->has_table(conn, bench->table, exists, error))
      return TRUE;
    if (!conn->unknown_method)
      return FALSE;
    g_clear_error(error);
    bench->api = &rg_bench_thrift2;
  }
  return bench->api->has_table(conn, bench->table, exists, error);
}

/* This also opens the connection, so that connecting is not timed. */
static gboolean ensure_table(const RgWorkload *workload, RgBench *bench, RgThriftConnection *conn, GError **error) {
  gboolean exists = FALSE;
  if (!find_table(bench, conn, &exists, error))
    return FALSE;
  if (exists || workload->usual == round_trip)
    return TRUE;
  if (workload->usual == load_batch)
    return bench->api->create_table(conn, bench->table, error);
  g_autofree char *shown = rg_slice_show(bench->table);
  return rg_fail(error, RG_ERROR_TABLE_NOT_FOUND, "There is no table %s: run the workload `load` first", shown);
}

static gboolean connect_workers(Run *run, RgBench *bench, GError **error) {
  for (guint i = 0; i < bench->n_connections; i++) {
    RgWorker *worker = &run->workers[i];
    *worker = (RgWorker){.run = run, .index = i, .random = rg_bench_hash(now_ns() + i), .inserting = NOT_INSERTING};
    worker->conn = rg_thrift_pool_acquire(&bench->pool, "", bench->table);
    if (!ensure_table(run->workload, bench, worker->conn, error))
      return FALSE;
    if (run->workload->usual == round_trip && (worker->loopback = rg_loopback_new(error)) == NULL)
      return FALSE;
  }
  return TRUE;
}

static gboolean run_workers(Run *run, RgWorkloadResult *result, GError **error) {
  const RgBench *bench = run->bench;
  guint64 started = now_ns(), loaded_rows_scanned = 0;
  run->deadline_ns = run->workload->timed ? started + (guint64)(bench->seconds * NS_PER_S) : G_MAXUINT64;
  for (RgWorker *worker = run->workers; !run->failed && worker < run->workers + bench->n_connections; worker++) {
    worker->thread = g_thread_try_new("bench", work, worker, &worker->error);
    if (worker->thread == NULL)
      run->failed = TRUE;
  }
  for (guint i = 0; i < bench->n_connections; i++)
    g_clear_pointer(&run->workers[i].thread, g_thread_join);
  result->seconds = (double)(now_ns() - started) / NS_PER_S;

  for (guint i = 0; i < bench->n_connections; i++) {
    RgWorker *worker = &run->workers[i];
    if (worker->error != NULL) {
      g_propagate_error(error, g_steal_pointer(&worker->error));
      return FALSE;
    }
    result->count += worker->result.count;
    rg_latencies_merge(&result->latencies, &worker->result.latencies);
    loaded_rows_scanned += worker->scanned.n_loaded_rows;
  }
  return !run->workers[0].scanning || check_row_count(loaded_rows_scanned, bench->n_rows, error);
}

gboolean rg_workload_run(const RgWorkload *self, RgBench *bench, RgWorkloadResult *result, GError **error) {
  g_autofree RgWorker *workers = g_new0(RgWorker, bench->n_connections);
  Run run = {.workload = self, .bench = bench, .workers = workers, .zipfian = rg_zipfian(bench->n_rows)};
  run.n_present = run.next_to_insert = bench->n_rows + bench->n_inserted;
  run.n_matching = bench->n_rows;
  if (g_str_equal(self->name, "filter-scan"))
    prepare_filter(&run);
  gboolean succeeded = connect_workers(&run, bench, error) && run_workers(&run, result, error);
  bench->n_inserted = run.n_present - bench->n_rows;
  for (guint i = 0; i < bench->n_connections; i++) {
    g_clear_pointer(&workers[i].conn, rg_thrift_connection_release);
    g_clear_pointer(&workers[i].loopback, rg_loopback_free);
    g_clear_error(&workers[i].error);
  }
  g_free(run.filter);
  return succeeded;
}
