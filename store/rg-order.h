/* rg-order.h: the usual orders, in the form that qsort(), bsearch() and g_ptr_array_sort() take.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"
#include "store/rg-admin.h"
#include "store/rg-name.h"

/* For an array of RgSlice. */
static inline int rg_order_slices(const void *a, const void *b) {
  return rg_slice_compare(*(const RgSlice *)a, *(const RgSlice *)b);
}

/* For an array of `char *`. */
static inline int rg_order_texts(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* For an array of `GBytes *`. */
static inline int rg_order_bytes(const void *a, const void *b) {
  return g_bytes_compare(*(GBytes *const *)a, *(GBytes *const *)b);
}

/* For an array of `RgSchema *`, as a store lists them. */
static inline int rg_order_schemas(const void *a, const void *b) {
  return rg_table_name_compare((*(RgSchema *const *)a)->name, (*(RgSchema *const *)b)->name);
}

/* For an array of `RgNamespace *`, as a store lists them. */
static inline int rg_order_namespaces(const void *a, const void *b) {
  return strcmp((*(RgNamespace *const *)a)->name, (*(RgNamespace *const *)b)->name);
}

/* For an array of `RgSnapshotInfo *`, as a store lists them. */
static inline int rg_order_snapshots(const void *a, const void *b) {
  return strcmp((*(RgSnapshotInfo *const *)a)->name, (*(RgSnapshotInfo *const *)b)->name);
}
