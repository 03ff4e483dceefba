/* rg-sasl.h: the SASL login that may open a Thrift connection. Frames, or a security layer, follow it.
 *
 *   message := u8 status, u32 length, payload
 *   client: START "PLAIN"; OK or COMPLETE "authorization id \0 name \0 password"
 *   server: COMPLETE, or BAD with the reason
 *
 *   client: START "GSSAPI"; then OK or COMPLETE with each token of rg-gss.h
 *   server: OK with each of its tokens; then COMPLETE, or BAD with the reason
 *
 * Threads: the one that runs the call. */
#pragma once

#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

RgMatch rg_sasl_recognise(RgSlice first);

typedef enum { RG_SASL_AT_START, RG_SASL_IN_GSSAPI, RG_SASL_LOGGED_IN } RgSaslPhase;

/* Takes the connection's input from its first byte, until @phase is RG_SASL_LOGGED_IN. */
RgStep rg_sasl_serve(RgSaslPhase *phase, RgCall *call, RgReceived *input);

G_END_DECLS
