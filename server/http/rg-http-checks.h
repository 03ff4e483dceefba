/* rg-http-checks.h: the checks that a request passes before any handler sees it.
 * Threads: the one that runs the call. */
#pragma once

#include "server/http/rg-http.h"

/* Returns TRUE if handlers may see @request. Otherwise @reply holds a refusal, or the answer to a browser's preflight.
 * Adds the headers that let an allowed origin read the reply. */
gboolean rg_http_guard_check(const RgHttpGuard *self, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply);

/* Sets the principal of @call, whose @login must be set, from the Authorization header. Returns FALSE if throttled:
 * return RG_STEP_LATER then. */
gboolean rg_http_login_read(RgCall *call, const RgHttpRequest *request);

/* Turns a handler's 403 into 401 if the client is unauthenticated, or into 429 if its login was throttled. */
void rg_http_login_challenge(RgCall *call, RgHttpReply *reply);
