/* rg-http-login.h: HTTP Basic authentication. Each request is authenticated separately, because a proxy may send many
 * users' requests on one connection.
 * Threads: the one that runs the call, whose @login must be set. */
#pragma once

#include "server/http/rg-http.h"

G_BEGIN_DECLS

/* Sets @call's principal from the Authorization header. Returns FALSE if throttled: return RG_STEP_LATER then. */
gboolean rg_http_login_read(RgCall *call, const RgHttpRequest *request);

/* Turns a handler's 403 into 401 if the client is unauthenticated, or into 429 if its login was throttled. */
void rg_http_login_challenge(RgCall *call, RgHttpReply *reply);

G_END_DECLS
