/* rg-cluster-private.h: the cluster store's implementation of RgStoreMethods; rg-backend.h documents each method.
 * An administrative change returns when the master has finished it, and carries a nonce, so that a retry does not
 * repeat it. Threads: any. */
#pragma once

#include "store/cluster/call/rg-cluster.h"

G_BEGIN_DECLS

/* These refuse what cannot be passed on. @options is nullable. */
gboolean rg_cluster_check_attributes(RgAttributeList attributes, GError **error);
gboolean rg_cluster_check_read(const RgQueryOptions *options, GError **error);

gboolean rg_cluster_get(RgStore *store, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error);
gboolean rg_cluster_write(RgStore *store, RgSlice table, RgBatch *batch, GError **error);
RgScanner *rg_cluster_scan(RgStore *store, RgSlice table, const RgScan *scan, GError **error);

/* HBase's own tables are left out, as in the local store. */
GPtrArray *rg_cluster_list_tables(RgStore *store, GError **error);
RgSchema *rg_cluster_describe_table(RgStore *store, const char *table, GError **error);
GPtrArray *rg_cluster_list_tables_in_brief(RgStore *store, GError **error);
RgSchema *rg_cluster_describe_table_in_brief(RgStore *store, const char *table, GError **error);
gboolean rg_cluster_create_table(RgStore *store, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                                 GError **error);
gboolean rg_cluster_change_table(RgStore *store, const char *table, const RgTableChange *change, GError **error);

GPtrArray *rg_cluster_list_namespaces(RgStore *store, GError **error);
GPtrArray *rg_cluster_list_namespaces_in_brief(RgStore *store, GError **error);
gboolean rg_cluster_create_namespace(RgStore *store, const RgNamespace *space, GError **error);
gboolean rg_cluster_replace_namespace(RgStore *store, const RgNamespace *space, GError **error);
gboolean rg_cluster_delete_namespace(RgStore *store, const char *name, GError **error);

/* Sizes and counts stay zero for the regions of a server that does not answer at once. */
GPtrArray *rg_cluster_list_regions(RgStore *store, const char *table, GError **error);
gboolean rg_cluster_change_regions(RgStore *store, const RgRegionChange *change, GError **error);

GPtrArray *rg_cluster_list_snapshots(RgStore *store, GError **error);
gboolean rg_cluster_change_snapshot(RgStore *store, RgSnapshotAction action, const char *snapshot, const char *table,
                                    const RgSnapshotOptions *options, GError **error);

/* The compaction switch is refused, as each region server has its own. */
gboolean rg_cluster_get_switch(RgStore *store, RgSwitch which, gboolean *is_on, GError **error);
gboolean rg_cluster_set_switch(RgStore *store, RgSwitch which, gboolean on, gboolean *was_on, GError **error);

/* Fails unless hbase:meta can be read. It does not ask the master, as rows can be served without one. */
RgStoreStatus *rg_cluster_get_status(RgStore *store, GError **error);

G_END_DECLS
