/* rg-meta-view.h: hbase:meta for a store that has no such table: a read-only view of its tables and regions.
 * The RPC server and the shell share it, and each supplies the columns. hbase:namespace is such a view too.
 * Threads: as any scanner. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

#define RG_META_TABLE "hbase:meta"
#define RG_META_REGION "hbase:meta,,1"
#define RG_META_REGION_HASH "1588230740"
#define RG_NAMESPACE_TABLE "hbase:namespace"

typedef struct {
  RgSlice key;
  RgCell *cells; /* in @arena */
  guint n_cells;
  gint64 timestamp; /* of the cells that are added next; at first the region's id */
  RgArena arena;
} RgMetaRow;

/* Copies @value. @column is `family:qualifier`, and static or in the row's arena. Add cells in column order. */
void rg_meta_row_add(RgMetaRow *row, const char *column, RgSlice value);

typedef struct {
  /* Adds the cells of @region's row or, if @region is NULL, of the row that holds the table's state. */
  void (*describe)(gconstpointer data, const RgSchema *table, const RgRegionInfo *region, RgMetaRow *row);
  gconstpointer data;
  GDestroyNotify free_data; /* nullable */

  /* Whether the reader is HBase's client. Each table then has a row for its state, bounds compare as region names
   * rather than as bytes, and looking up a forbidden table finds a placeholder region. */
  gboolean is_for_rpc;
} RgMetaFormat;

/* Like rg_store_scan(). Obeys the scan's bounds, columns, time range and filter, but leaves its limit to the caller.
 * Takes the format's data, even on failure. Returns: (transfer full) */
RgScanner *rg_meta_view_scan(RgStore *store, const RgScan *scan, RgMetaFormat format, GError **error);

/* Whether @failure says that the store lacks @table, and that is hbase:namespace. The view then stands in for it. */
gboolean rg_namespace_view_applies(RgSlice table, const GError *failure);

/* Like rg_meta_view_scan(), with a row for each namespace. Returns: (transfer full) */
RgScanner *rg_namespace_view_scan(RgStore *store, const RgScan *scan, GError **error);

G_END_DECLS
