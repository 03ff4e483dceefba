/* rg-rpc-session.h: a connection that speaks HBase's RPC or ZooKeeper's protocol.
 * Threads: one at a time until a session is established. It then never changes, and RPC calls run side by side. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"
#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

typedef struct {
  const RgRpcCluster *cluster;
  gboolean has_preamble;
  gboolean uses_kerberos;
  gboolean is_established; /* the connection header, or ZooKeeper's connect request, has been read */
  RgRpcClient client;
} RgRpcSession;

/* The methods of the two RgProtocols. */
RgMatch rg_rpc_session_recognise(RgProtocol *protocol, RgSlice first);
gsize rg_rpc_session_measure_request(gpointer session, RgSlice input);
RgStep rg_rpc_session_serve(gpointer session, RgCall *net, RgReceived *input);

RgMatch rg_zookeeper_recognise(RgProtocol *protocol, RgSlice first);
RgStep rg_zookeeper_serve(gpointer session, RgCall *net, RgReceived *input);

/* rg-rpc-sasl.c: takes one token of a Kerberos login off @input and answers it, or refuses the login. */
RgStep rg_rpc_sasl_serve(RgCall *net, RgSlice *input);
RgStep rg_rpc_sasl_refuse(RgCall *net, const char *reason);

/* rg-rpc-methods.c: parses @request, runs the method called @name, and leaves its response in @call.
 * Calls rg_call_begin(). */
gboolean rg_rpc_methods_run(RgRpcCall *call, RgSlice name, RgSlice request, GError **error);

G_END_DECLS
