#include "store/cluster/data/rg-batch-executor.h"
#include "store/cluster/rg-cluster-private.h"
#include "store/hbase-wire/rg-rpc-query.h"

enum { MAX_ATTRIBUTES = 1000 };

gboolean rg_cluster_check_attributes(RgAttributeList attributes, GError **error) {
  return attributes.count <= MAX_ATTRIBUTES ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A read or a write can have at most %d attributes, not %u",
                 MAX_ATTRIBUTES, attributes.count);
}

gboolean rg_cluster_check_read(const RgQueryOptions *options, GError **error) {
  if (options != NULL && options->is_timeline && options->replica_id > 0)
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "targetReplicaId %d is not supported: rowgate reads only a region's primary replica",
                   options->replica_id);
  return options == NULL || rg_cluster_check_attributes(options->attributes, error);
}

gboolean rg_cluster_get(RgStore *store, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error) {
  g_auto(RgBatchExecutor) executor = {0};
  if (!rg_batch_executor_init(&executor, store, table, n_gets, error))
    return FALSE;
  for (guint i = 0; i < n_gets; i++) {
    if (!rg_cluster_check_read(gets[i].query.options, error))
      return FALSE;
    executor.tasks[executor.n_tasks++] = (RgTask){gets[i].row, .get = rg_rpc_write_get(&executor.arena, &gets[i])};
  }
  if (!rg_batch_executor_run(&executor, error))
    return FALSE;

  for (guint i = 0; i < n_gets; i++) {
    RgTask *task = &executor.tasks[i];
    if (task->error != NULL)
      return rg_fail_with(error, g_steal_pointer(&task->error));
    guint n_cells = gets[i].first_cell_only ? MIN(task->result.n_cells, 1) : task->result.n_cells;
    if (!sink->take_row(sink, &(RgRow){gets[i].row, task->result.cells, n_cells, FALSE}, error))
      return FALSE;
  }
  return TRUE;
}
