/* rg-common.h: request attributes, argument checks and handlers that the Thrift services share.
 * Threads: the worker that runs the call. */
#pragma once

#include "server/thrift/rg-service.h"

G_BEGIN_DECLS

enum { RG_GET_BATCH_SIZE = 128 }; /* a longer list goes to the store in pieces, which bounds its memory */

/* A request's attributes. Each of those that rowgate acts on is unset, or borrowed from the request. */
typedef struct {
  RgSlice ttl;
  RgSlice raw;
  RgSlice even_disabled;
  RgSlice snapshot;
  RgSlice return_results;
  RgAttributeList others; /* in the call's arena */
} RgAttributes;

RgAttributes rg_attributes_read(RgThriftCall *call, RgWireReader *in);

/* Applies `_ttl` to the cells of @batch from @first_cell on, except delete markers. */
gboolean rg_attributes_apply_to_cells(const RgAttributes *self, RgBatch *batch, guint first_cell, GError **error);

/* Reads `_rr_`, by which an increment or an append can decline its result. */
gboolean rg_attributes_want_results(const RgAttributes *self, gboolean *wanted, GError **error);

gboolean rg_attributes_apply_to_query(const RgAttributes *self, RgQuery *query, GError **error);
gboolean rg_attributes_apply_to_scan(const RgAttributes *self, RgScan *scan, GError **error);

gboolean rg_thrift_check_timestamp(gint64 timestamp, GError **error);
gboolean rg_thrift_check_versions(gint32 max_versions, GError **error);

/* Checks the timestamp, and calls rg_batch_add_delete(). */
gboolean rg_thrift_add_delete(RgBatch *batch, RgCellType type, RgColumn column, gint64 timestamp, GError **error);

/* Writes @batch to the call's table. A failure is reported as HBase reports a batch's: "Failed n actions". */
gboolean rg_thrift_write_actions(RgThriftCall *call, RgBatch *batch, GError **error);

/* Clears *@error, which is set, if it has this @code. Returns: whether it had. */
gboolean rg_thrift_ignore_error(GError **error, RgErrorCode code);

/* Like rg_store_list_tables(), but leaves out the `hbase` namespace unless @with_system. */
GPtrArray *rg_thrift_list_tables(RgThriftCall *call, gboolean in_brief, gboolean with_system, GError **error);

/* Like rg_store_list_regions(), but a missing table has no regions. */
GPtrArray *rg_thrift_list_regions(RgThriftCall *call, RgSlice table, GError **error);

/* Methods of both HBase services. */
gboolean rg_thrift_get_server_type(RgThriftCall *call, GError **error);
gboolean rg_thrift_get_cluster_id(RgThriftCall *call, GError **error);

G_END_DECLS
