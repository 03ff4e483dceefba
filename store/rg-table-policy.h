/* rg-table-policy.h: what a table's attributes say about splitting, merging and compacting its regions, and which of
 * its attributes rowgate's own store cannot obey. Threads: any. */
#pragma once

#include "store/rg-schema.h"

G_BEGIN_DECLS

/* These fail with RG_ERROR_DO_NOT_RETRY, and name the attribute that forbids it. */
gboolean rg_table_policy_check_split(const RgSchema *schema, GError **error);
gboolean rg_table_policy_check_merge(const RgSchema *schema, GError **error);

/* Whether regions may be compacted without a request. */
gboolean rg_table_policy_may_compact(const RgSchema *schema);

/* The size at which the table wants its regions split, or 0 if it does not say. */
guint64 rg_table_policy_max_bytes(const RgSchema *schema);

/* Returns: the prefix of a user's split @key that the table's split restriction leaves. */
RgSlice rg_table_policy_restrict_key(const RgSchema *schema, RgSlice key);

/* Shortens the sorted @keys (GBytes), which the store chose for the region that starts at @start, by the split policy
 * and the split restriction. Removes those that then divide nothing. */
void rg_table_policy_restrict_keys(const RgSchema *schema, RgSlice start, GPtrArray *keys);

/* Fails with RG_ERROR_UNSUPPORTED if the split policy is not one of HBase's own classes. */
gboolean rg_table_policy_check_class(const RgSchema *schema, GError **error);

/* Returns: (transfer full) (nullable): sentences for the user about each attribute that is kept but has no effect. */
char *rg_table_policy_warning(const RgSchema *schema);

G_END_DECLS
