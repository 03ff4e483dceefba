/* rg-rpc-methods.h: dispatches the methods of all of HBase's services. One table serves them all, since no method
 * name has two meanings. Threads: any. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"

G_BEGIN_DECLS

/* Parses @request, runs the method called @name, and leaves its response in @call. Calls rg_call_begin(). */
gboolean rg_rpc_methods_run(RgRpcCall *call, RgSlice name, RgSlice request, GError **error);

G_END_DECLS
