/* rg-http-login.h: HTTP's Basic login. Each request stands alone, as a proxy may carry many users' on one connection.
 * Threads: the one that runs the call, whose login must be set. */
#pragma once

#include "server/http/rg-http.h"

G_BEGIN_DECLS

/* Makes @call its sender's. Returns FALSE if the request must be given RG_STEP_LATER instead. */
gboolean rg_http_login_read(RgCall *call, const RgHttpRequest *request);

/* Where a password would help, turns a handler's 403 into the challenge for one. */
void rg_http_login_challenge(RgCall *call, RgHttpReply *reply);

G_END_DECLS
