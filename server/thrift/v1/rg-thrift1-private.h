/* rg-thrift1-private.h: Thrift 1's handlers, and what they share. */
#pragma once

#include "server/thrift/rg-common.h"
#include "server/thrift/rg-roles.h"
#include "server/thrift/rg-row-list.h"

G_BEGIN_DECLS

static inline gboolean rg_thrift1_read_attributes(RgThriftCall *call, RgAttributes *attributes, GError **error) {
  RgWireReader in = rg_arg_reader(call, ATTRIBUTES);
  *attributes = rg_attributes_read(call, &in);
  return rg_read_check(&in, error);
}

/* rg-thrift1-results.c: an RgPutRow for each form of a row. */
guint rg_thrift1_put_cells(guint8 **at, gboolean compact, const RgRow *row);
guint rg_thrift1_put_row(guint8 **at, gboolean compact, const RgRow *row);
guint rg_thrift1_put_sorted_row(guint8 **at, gboolean compact, const RgRow *row);

/* The order of Thrift 1's maps: Java's, by the signed bytes of the text `family:qualifier`. */
int rg_thrift1_compare_columns(RgColumn a, RgColumn b);

/* rg-thrift1-reads.c */
gboolean rg_thrift1_get(RgThriftCall *call, GError **error);
gboolean rg_thrift1_get_row(RgThriftCall *call, GError **error);
gboolean rg_thrift1_get_rows(RgThriftCall *call, GError **error);
gboolean rg_thrift1_get_row_or_before(RgThriftCall *call, GError **error);
gboolean rg_thrift1_open_range(RgThriftCall *call, GError **error);
gboolean rg_thrift1_open_prefix(RgThriftCall *call, GError **error);
gboolean rg_thrift1_open_scan(RgThriftCall *call, GError **error);
gboolean rg_thrift1_fetch(RgThriftCall *call, GError **error);
gboolean rg_thrift1_close(RgThriftCall *call, GError **error);

/* rg-thrift1-writes.c */
gboolean rg_thrift1_mutate_row(RgThriftCall *call, GError **error);
gboolean rg_thrift1_mutate_rows(RgThriftCall *call, GError **error);
gboolean rg_thrift1_delete(RgThriftCall *call, GError **error);
gboolean rg_thrift1_atomic_increment(RgThriftCall *call, GError **error);
gboolean rg_thrift1_increment(RgThriftCall *call, GError **error);
gboolean rg_thrift1_increment_rows(RgThriftCall *call, GError **error);
gboolean rg_thrift1_append(RgThriftCall *call, GError **error);
gboolean rg_thrift1_check_and_put(RgThriftCall *call, GError **error);

/* rg-thrift1-tables.c */
gboolean rg_thrift1_create_table(RgThriftCall *call, GError **error);
gboolean rg_thrift1_change_table(RgThriftCall *call, GError **error); /* its variant is an RgTableAction */
gboolean rg_thrift1_is_table_enabled(RgThriftCall *call, GError **error);
gboolean rg_thrift1_list_tables(RgThriftCall *call, GError **error); /* its variant is T_LIST, or T_MAP for states */
gboolean rg_thrift1_describe_families(RgThriftCall *call, GError **error);
gboolean rg_thrift1_list_regions(RgThriftCall *call, GError **error);
gboolean rg_thrift1_find_region(RgThriftCall *call, GError **error);
gboolean rg_thrift1_compact(RgThriftCall *call, GError **error); /* its variant is an RgRegionAction */

G_END_DECLS
