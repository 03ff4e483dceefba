/* rg-http-checks.h: the checks that a request passes before any handler sees it.
 * Threads: the one that runs the call. */
#pragma once

#include "server/http/rg-http.h"

/* Returns TRUE if handlers may see @request. Otherwise @reply holds a refusal, or the answer to a browser's preflight.
 * Adds the headers that let an allowed origin read the reply. */
gboolean rg_http_guard_check(const RgHttpGuard *self, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply);

typedef enum {
  RG_HTTP_LOGIN_DECIDED,   /* the principal of the call shows how */
  RG_HTTP_LOGIN_REFUSED,   /* the reply says why */
  RG_HTTP_LOGIN_THROTTLED, /* return RG_STEP_LATER */
} RgHttpLogin;

/* Sets the principal of @call, if the server has access control, from the Authorization header and from doAs. */
RgHttpLogin rg_http_login_read(RgCall *call, const RgHttpRequest *request, RgHttpReply *reply);

/* Turns a handler's 403 into 401 if the client is unauthenticated, or into 429 if its login was throttled. */
void rg_http_login_challenge(RgCall *call, RgHttpReply *reply);
