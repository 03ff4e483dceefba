/* rg-rpc-query.h: Get, Scan and Condition, to and from the store's structs.
 * Structs that are read borrow the message's bytes, and keep their lists in the arena. Each holds a reference to its
 * filter, also after a failure: release it with rg_filter_unref(). Threads: one at a time for each arena. */
#pragma once

#include "store/filter/rg-filter.h"
#include "store/hbase-wire/client.pb-c.h"
#include "store/hbase-wire/rg-rpc-message.h"
#include "store/rg-batch.h"

G_BEGIN_DECLS

gboolean rg_rpc_read_get(const Rpc__Get *message, RgArena *arena, RgGet *get, GError **error);
gboolean rg_rpc_read_scan(const Rpc__Scan *message, RgArena *arena, RgScan *scan, GError **error);

/* @query is where the condition keeps its query, if it needs one. */
gboolean rg_rpc_read_condition(const Rpc__Condition *message, RgArena *arena, RgCondition *condition, RgQuery *query,
                               GError **error);

/* Each returns (transfer none) a message that lives in @arena, and borrows the struct's bytes.
 * A scan's bounds, limit and page size are left to the caller. */
Rpc__Get *rg_rpc_write_get(RgArena *arena, const RgGet *get);
Rpc__Scan *rg_rpc_write_scan(RgArena *arena, const RgScan *scan);
Rpc__Condition *rg_rpc_write_condition(RgArena *arena, RgSlice row, const RgCondition *condition);

/* The attributes that have no field of their own. The list lives in @arena. */
RgAttributeList rg_rpc_read_attributes(Rpc__NameBytesPair *const *pairs, gsize n_pairs, RgArena *arena);

/* Returns: (transfer none): @list and then, if @own has a value, that. The pairs borrow their bytes. */
Rpc__NameBytesPair **rg_rpc_write_attributes(RgArena *arena, RgAttributeList list, RgAttribute own, size_t *n_pairs);

/* The nullable @time, of which NULL is all time. */
RgTimeRange rg_rpc_read_time(const Rpc__TimeRange *time);

/* Returns: (transfer none) (nullable): a message in @arena, or NULL for all time. */
Rpc__TimeRange *rg_rpc_write_time(RgArena *arena, RgTimeRange time);

/* Whether the nullable @time leaves nothing out. */
static inline gboolean rg_rpc_is_all_time(const Rpc__TimeRange *time) {
  return time == NULL || (time->from == 0 && time->to == G_MAXINT64);
}

G_END_DECLS
