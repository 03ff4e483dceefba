/* rg-session.h: Thrift on a plain connection. The first bytes settle whether it is framed, or starts with a
 * login; each message then says whether it is binary or compact, and is answered in kind.
 * Threads: a session serves one at a time. */
#pragma once

#include "server/net/rg-protocol.h"
#include "server/thrift/rg-dispatch.h"

G_BEGIN_DECLS

RgMatch rg_thrift_session_recognise(RgSlice first);

/* Returns: (transfer full): a session for a connection that was recognised by @first; free it with g_free(). */
gpointer rg_thrift_session_new(const RgDispatcher *dispatcher, RgSlice first);

RgStep rg_thrift_session_serve(gpointer session, RgCall *call, RgReceived *input);

G_END_DECLS
