#include "store/cluster/data/rg-batch-executor.h"
#include "store/cluster/rg-cluster-private.h"
#include "store/hbase-wire/rg-rpc-query.h"

gboolean rg_cluster_get(RgStore *store, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error) {
  g_auto(RgBatchExecutor) executor = {0};
  if (!rg_batch_executor_init(&executor, store, table, n_gets, error))
    return FALSE;
  for (guint i = 0; i < n_gets; i++)
    executor.tasks[executor.n_tasks++] = (RgTask){gets[i].row, .get = rg_rpc_write_get(&executor.arena, &gets[i])};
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
