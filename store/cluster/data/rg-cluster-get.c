#include "store/cluster/data/rg-cluster-data.h"
#include "store/cluster/data/rg-errand.h"
#include "store/hbase-wire/rg-rpc-query.h"

gboolean rg_cluster_get(RgStore *store, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error) {
  g_auto(RgErrand) errand = {0};
  if (!rg_errand_init(&errand, store, table, n_gets, error))
    return FALSE;
  for (guint i = 0; i < n_gets; i++)
    errand.tasks[errand.n_tasks++] = (RgTask){gets[i].row, .get = rg_rpc_write_get(&errand.arena, &gets[i])};
  if (!rg_errand_run(&errand, error))
    return FALSE;

  for (guint i = 0; i < n_gets; i++) {
    RgTask *task = &errand.tasks[i];
    if (task->error != NULL) {
      g_propagate_error(error, g_steal_pointer(&task->error));
      return FALSE;
    }
    guint n_cells = gets[i].first_cell_only ? MIN(task->result.n_cells, 1) : task->result.n_cells;
    if (!sink->take_row(sink, &(RgRow){gets[i].row, task->result.cells, n_cells, FALSE}, error))
      return FALSE;
  }
  return TRUE;
}
