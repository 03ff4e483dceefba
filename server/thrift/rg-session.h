/* rg-session.h: the state of a Thrift connection that is not HTTP. Its first bytes decide whether it is framed, and
 * whether it starts with a SASL login. Each message is binary or compact, and its reply uses the same protocol.
 * Threads: one at a time. */
#pragma once

#include "server/net/rg-protocol.h"
#include "server/thrift/rg-dispatch.h"

G_BEGIN_DECLS

RgMatch rg_thrift_session_recognise(RgSlice first);

/* Returns: (transfer full): a session for a connection that was recognised by @first; free it with g_free(). */
gpointer rg_thrift_session_new(const RgDispatcher *dispatcher, RgSlice first);

RgStep rg_thrift_session_serve(gpointer session, RgCall *call, RgReceived *input);

G_END_DECLS
