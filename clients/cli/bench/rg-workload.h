/* rg-workload.h: the benchmark's workloads. A run has one thread for each connection, and each makes one call at a
 * time. Threads: an RgBench runs one workload at a time. */
#pragma once

#include "clients/cli/bench/rg-bench-api.h"
#include "clients/cli/bench/rg-latencies.h"

G_BEGIN_DECLS

typedef struct RgWorker RgWorker;

/* The step whose latency is measured. */
typedef gboolean (*RgOperation)(RgWorker *worker, GError **error);

typedef struct {
  const char *name;
  const char *summary;
  const char *unit; /* the runner counts "ops"; the operations themselves count any other unit */
  gboolean timed;   /* else it runs until its work is done */
  RgOperation usual;
  RgOperation other; /* nullable */
  guint other_percent;
} RgWorkload;

/* Terminated by an entry with a NULL name. */
extern const RgWorkload rg_workloads[];

/* Returns: (transfer none) (nullable) */
const RgWorkload *rg_workload_find(const char *name);

typedef struct {
  RgThriftPool pool;
  const RgBenchApi *api; /* if NULL, the first workload asks the server */
  RgSlice table;
  guint32 n_rows;     /* those that `load` writes */
  guint32 n_inserted; /* after them, by the workloads so far */
  guint n_connections;
  double seconds;
  guint rate; /* the most operations a second, of all connections together; 0: no limit */
  gboolean uniform;
} RgBench;

typedef struct {
  guint64 count; /* of the workload's unit */
  double seconds;
  RgLatencies latencies;
} RgWorkloadResult;

/* Fills in a zeroed @result. Stops at the first error or wrong reply. */
gboolean rg_workload_run(const RgWorkload *self, RgBench *bench, RgWorkloadResult *result, GError **error);

G_END_DECLS
