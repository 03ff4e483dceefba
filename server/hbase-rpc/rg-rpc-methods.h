/* rg-rpc-methods.h: the methods of all of HBase's services, in one table: no name means two things.
 * Threads: any. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"

G_BEGIN_DECLS

/* Reads @request, runs the method called @name, and leaves its response in @call. Begins the call's count. */
gboolean rg_rpc_methods_run(RgRpcCall *call, RgSlice name, RgSlice request, GError **error);

G_END_DECLS
