/* rg-http-guard.h: protects against cross-site requests and DNS rebinding, and answers CORS preflights. Without it, any
 * web page could use a server that the reader's browser can reach.
 * Threads: any. */
#pragma once

#include "server/http/rg-http.h"

G_BEGIN_DECLS

/* The lists end with NULL, and may be NULL. An entry of "*" allows everything. */
typedef struct {
  char *const *hosts;   /* names without a port, beyond localhost and numeric addresses */
  char *const *origins; /* such as "https://example.com" */
} RgHttpGuard;

/* Returns TRUE if handlers may see @request. Otherwise @reply holds a refusal, or the answer to a browser's preflight.
 * Adds the headers that let an allowed origin read the reply. */
gboolean rg_http_guard_check(const RgHttpGuard *self, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply);

G_END_DECLS
