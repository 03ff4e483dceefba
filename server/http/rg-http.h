/* rg-http.h: the HTTP interface for front ends. A handler receives a complete request, and returns a complete or a
 * streamed reply. Keep-alive, chunking, Expect, HEAD and the cross-site checks are done for it.
 * Threads: all workers share a handler; everything else is used by one at a time. */
#pragma once

#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

enum { RG_MAX_HTTP_HEAD_BYTES = 256 * 1024, RG_MAX_HTTP_HEADERS = 100 };

typedef struct {
  RgSlice name;
  RgSlice value;
} RgHttpHeader;

/* Valid only until the handler returns. */
typedef struct {
  const char *method; /* static, such as "GET"; treat "HEAD" as "GET", and the body is left out for you */
  RgSlice path;       /* still percent-encoded */
  RgSlice query;      /* without the '?'; unset if there is none */
  RgSlice body;
  const RgHttpHeader *headers;
  guint n_headers;
  guint *connection_tag; /* kept between a connection's requests, for a handler's own use; starts as 0 */
} RgHttpRequest;

/* Returns: (transfer none): the value of the first header called @name, ignoring case, or the unset slice. */
RgSlice rg_http_request_header(const RgHttpRequest *self, const char *name);

/* Compares without regard to ASCII case. */
static inline gboolean rg_http_text_is(RgSlice text, const char *word) {
  return text.len == strlen(word) && (text.len == 0 || !g_ascii_strncasecmp((const char *)text.data, word, text.len));
}

/* The rest of a long body. Embed it first in a struct of your own. */
typedef struct RgHttpStream RgHttpStream;
struct RgHttpStream {
  /* Appends the next piece to @call's buffer: ideally about 256 KiB, but it may be empty. It is called only as fast as
   * the client reads. A failure closes the connection, so that the client cannot mistake the body for complete. */
  gboolean (*next)(RgHttpStream *self, RgCall *call, gboolean *finished, GError **error);
  void (*free)(RgHttpStream *self);
};

/* The body is whatever the handler appends to its call's buffer. */
typedef struct {
  guint status;             /* starts as 200 */
  const char *content_type; /* static; NULL for none */
  RgHttpStream *stream;     /* (transfer full) (nullable): continues the body */
  GString *headers;         /* private */
  gsize body_start;         /* where the body starts in the call's buffer */
} RgHttpReply;

/* Control characters in @value are percent-encoded, so it cannot end the header. */
void rg_http_reply_add_header(RgHttpReply *self, const char *name, const char *value);

/* Replaces the body so far with a line of plain text. */
void rg_http_reply_text(RgHttpReply *self, RgCall *call, guint status, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Embed it first in a struct of your own. Handlers are asked in turn: the status pages, Thrift, REST. */
typedef struct RgHttpHandler RgHttpHandler;
struct RgHttpHandler {
  /* Returns FALSE, having changed nothing, if the request is not for this handler. It may block. */
  gboolean (*handle)(RgHttpHandler *self, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply);
};

/* Who may call in from a browser. The lists end with NULL, and may be NULL. An entry of "*" allows everything. */
typedef struct {
  char *const *hosts;   /* names without a port, beyond localhost and numeric addresses */
  char *const *origins; /* such as "https://example.com" */
} RgHttpGuard;

/* Borrows the guard's lists and @handlers, which ends with NULL. Returns: (transfer full): free it with g_free(). */
RgProtocol *rg_http_protocol_new(RgHttpGuard guard, RgHttpHandler *const *handlers);

G_END_DECLS
