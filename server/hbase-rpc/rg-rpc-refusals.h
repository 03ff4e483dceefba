/* rg-rpc-refusals.h: refuses calls by name, and shows them in the log and the metrics, so that a gap gets noticed.
 * Threads: the one that runs the call. */
#pragma once

#include "base/rg-log-limiter.h"
#include "server/hbase-rpc/call/rg-rpc-call.h"

G_BEGIN_DECLS

#define RG_RPC_FRONT_END "rpc"

/* For a method that has no handler. Calls rg_call_begin(), logs the refusal, and returns FALSE. */
gboolean rg_rpc_refuse_method(RgRpcCall *call, RgSlice name, GError **error);

/* Give each method its own @limiter, so that a frequent refusal does not hide a rare one. */
void rg_rpc_log_refusal(const RgRpcCall *call, const char *method, const GError *refusal, RgLogLimiter *limiter);

G_END_DECLS
