/* rg-sasl.h: the SASL login that may open a Thrift connection. Only PLAIN is offered, and frames follow it.
 *
 *   message := u8 status, u32 length, payload
 *   client: START "PLAIN"; OK or COMPLETE "authorization id \0 name \0 password"
 *   server: COMPLETE, or BAD with the reason
 *
 * Threads: the one that runs the call. */
#pragma once

#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

RgMatch rg_sasl_recognise(RgSlice first);

/* Takes the connection's input from its first byte. RG_STEP_ANSWERED means that the client is logged in. */
RgStep rg_sasl_serve(RgCall *call, RgReceived *input);

G_END_DECLS
