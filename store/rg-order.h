/* rg-order.h: the order in which every store lists tables, namespaces and snapshots, as comparators for
 * g_ptr_array_sort().
 * Threads: any. */
#pragma once

#include "store/rg-admin.h"
#include "store/rg-name.h"

/* For an array of `RgSchema *`. */
static inline int rg_order_schemas(const void *a, const void *b) {
  return rg_table_name_compare((*(RgSchema *const *)a)->name, (*(RgSchema *const *)b)->name);
}

/* For an array of `RgNamespace *`. */
static inline int rg_order_namespaces(const void *a, const void *b) {
  return strcmp((*(RgNamespace *const *)a)->name, (*(RgNamespace *const *)b)->name);
}

/* For an array of `RgSnapshotInfo *`. */
static inline int rg_order_snapshots(const void *a, const void *b) {
  return strcmp((*(RgSnapshotInfo *const *)a)->name, (*(RgSnapshotInfo *const *)b)->name);
}
