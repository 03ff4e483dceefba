/* rg-thrift2-private.h: Thrift 2's handlers, and what they share. */
#pragma once

#include "server/thrift/rg-common.h"
#include "server/thrift/rg-result.h"
#include "server/thrift/rg-roles.h"

G_BEGIN_DECLS

/* ---- rg-thrift2-decode.c. A struct that lacks a required field is a fault of the reader. ---- */

typedef struct {
  RgColumn column;
  gboolean has_timestamp;
  gint64 timestamp;
} RgThrift2Column;

RgThrift2Column rg_thrift2_read_column(RgWireReader *in);

/* Their lists go in the call's arena. Release the query's filter with rg_filter_unref(), also after a failure. */
gboolean rg_thrift2_read_get(RgThriftCall *call, RgWireReader *in, RgGet *get, GError **error);
gboolean rg_thrift2_read_scan(RgThriftCall *call, RgWireReader *in, RgScan *scan, GError **error);

/* ---- rg-thrift2-mutations.c ---- */

/* Reads the struct that has @role (PUT, DELETE, INCREMENT, APPEND or ROW_MUTATIONS) as one more mutation of the call's
 * batch. @wants_results may be NULL. */
gboolean rg_thrift2_read_mutation(RgThriftCall *call, RgWireReader *in, guint role, gboolean *wants_results,
                                  GError **error);

/* ---- rg-thrift2-schema.c ---- */

/* Returns: (transfer full): the canonical name. */
char *rg_thrift2_parse_name(const Hb2TTableName *name, GError **error);

/* Returns: (transfer full): the canonical name that is the call's argument NAME. */
char *rg_thrift2_name_argument(RgThriftCall *call, GError **error);

/* Returns: (transfer full): the call's argument with that kind of descriptor, in the store's terms. */
RgSchema *rg_thrift2_schema_argument(RgThriftCall *call, GError **error);
RgFamily *rg_thrift2_family_argument(RgThriftCall *call, GError **error);
RgNamespace *rg_thrift2_namespace_argument(RgThriftCall *call, GError **error);

/* Returns: (transfer full) */
Hb2TTableName *rg_thrift2_describe_name(const RgSchema *schema);
Hb2TTableDescriptor *rg_thrift2_describe_table(const RgSchema *schema);
Hb2TNamespaceDescriptor *rg_thrift2_describe_namespace(const RgNamespace *space);

/* ---- The handlers ---- */

/* The variants of handlers that serve both a full method (get) and a brief one (exists). */
enum { IN_FULL, IN_BRIEF };

/* rg-thrift2-rows.c */
gboolean rg_thrift2_get(RgThriftCall *call, GError **error); /* in brief: whether it exists */
gboolean rg_thrift2_get_multiple(RgThriftCall *call, GError **error);
gboolean rg_thrift2_mutate(RgThriftCall *call, GError **error); /* its variant is the mutation's role, as below */
gboolean rg_thrift2_mutate_multiple(RgThriftCall *call, GError **error);
gboolean rg_thrift2_check_and_mutate(RgThriftCall *call, GError **error);
gboolean rg_thrift2_scan(RgThriftCall *call, GError **error);
gboolean rg_thrift2_fetch(RgThriftCall *call, GError **error);
gboolean rg_thrift2_close(RgThriftCall *call, GError **error);

/* rg-thrift2-tables.c */
enum { IS_ENABLED, IS_DISABLED, EXISTS, IS_AVAILABLE };
gboolean rg_thrift2_test_table(RgThriftCall *call, GError **error); /* its variant is one of these */
gboolean rg_thrift2_get_descriptor(RgThriftCall *call, GError **error);
gboolean rg_thrift2_list_by_names(RgThriftCall *call, GError **error);
gboolean rg_thrift2_list_by_pattern(RgThriftCall *call, GError **error); /* in brief: names */
gboolean rg_thrift2_list_by_namespace(RgThriftCall *call, GError **error);
gboolean rg_thrift2_create_table(RgThriftCall *call, GError **error);
gboolean rg_thrift2_modify_table(RgThriftCall *call, GError **error);
gboolean rg_thrift2_change_table(RgThriftCall *call, GError **error); /* its variant is an RgTableAction */

/* rg-thrift2-cluster.c */
gboolean rg_thrift2_create_namespace(RgThriftCall *call, GError **error);
gboolean rg_thrift2_modify_namespace(RgThriftCall *call, GError **error);
gboolean rg_thrift2_delete_namespace(RgThriftCall *call, GError **error);
gboolean rg_thrift2_get_namespace(RgThriftCall *call, GError **error);
gboolean rg_thrift2_list_namespaces(RgThriftCall *call, GError **error); /* in brief: names */
gboolean rg_thrift2_locate_region(RgThriftCall *call, GError **error);
gboolean rg_thrift2_locate_regions(RgThriftCall *call, GError **error);
gboolean rg_thrift2_get_slow_log(RgThriftCall *call, GError **error);
gboolean rg_thrift2_clear_slow_log(RgThriftCall *call, GError **error);

G_END_DECLS
