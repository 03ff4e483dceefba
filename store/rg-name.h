/* rg-name.h: HBase's rules for the names of tables, namespaces, families, snapshots and regions.
 * A table's canonical name is `namespace:qualifier`, without `default:`.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

#define RG_DEFAULT_NAMESPACE "default"
#define RG_SYSTEM_NAMESPACE "hbase"

enum { RG_MAX_NAME_BYTES = 1024, RG_MAX_FAMILY_NAME_BYTES = 127 };

/* Returns: (transfer full): the canonical name, or NULL with RG_ERROR_ILLEGAL_TABLE_NAME. */
char *rg_table_name_parse(RgSlice name, GError **error);

/* The same from two parts. An unset or empty @space is the default namespace. */
char *rg_table_name_join(RgSlice space, RgSlice qualifier, GError **error);

/* Like rg_table_name_parse(), without the copy. */
gboolean rg_table_name_check(RgSlice name, GError **error);

/* The parts of a canonical name, borrowed from it. */
RgSlice rg_table_name_namespace(const char *name);
RgSlice rg_table_name_qualifier(const char *name);

/* Orders canonical names as HBase lists tables: by the text `namespace:qualifier`. */
int rg_table_name_compare(const char *a, const char *b);

/* These fail with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_namespace_name_check(RgSlice name, GError **error);
gboolean rg_family_name_check(RgSlice name, GError **error);
gboolean rg_snapshot_name_check(RgSlice name, GError **error);

/* Returns: (transfer full): `<table>,<start key>,<id>.<hash>.` */
GBytes *rg_region_name_new(const char *table, RgSlice start, gint64 id);

/* The 32 hexadecimal digits of a region's name, borrowed from it. */
RgSlice rg_region_name_hash(RgSlice name);

/* Orders region names, and keys like them, as HBase's catalog does: by table, start key and id in turn. */
int rg_region_name_compare(RgSlice a, RgSlice b);

G_END_DECLS
