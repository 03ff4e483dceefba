/* HTTP/1.0 and 1.1 as a protocol of the server. */
#include "server/http/rg-http-checks.h"
#include "server/http/rg-http-reader.h"

typedef struct {
  RgProtocol protocol;
  RgHttpGuard guard;
  RgHttpHandler *const *handlers;
} HttpProtocol;

typedef struct {
  const HttpProtocol *http;
  RgHttpReader reader;
  guint connection_tag;

  /* Of the reply in progress: */
  RgHttpStream *stream; /* nullable */
  gboolean chunked;
  gboolean keep_alive;
} Session;

#define CHUNK_SIZE_ROOM "00000000\r\n"
enum { CHUNK_DIGITS = 8, CHUNK_HEAD_BYTES = sizeof CHUNK_SIZE_ROOM - 1, USUAL_HEAD_BYTES = 255 };

/* ---- Replies ---- */

static gboolean is_http_1_0(const Session *self) {
  return self->reader.parser.http_major == 1 && self->reader.parser.http_minor == 0;
}

static void append_number(GString *head, gsize number) {
  char digits[20];
  gsize start = sizeof digits;
  do {
    digits[--start] = (char)('0' + number % 10);
    number /= 10;
  } while (number > 0);
  g_string_append_len(head, digits + start, (gssize)(sizeof digits - start));
}

/* For the statuses that we send. HTTP allows an empty phrase for any other. */
static const char *const reason_phrases[] = {
    [200] = "OK",
    [201] = "Created",
    [204] = "No Content",
    [302] = "Found",
    [304] = "Not Modified",
    [400] = "Bad Request",
    [401] = "Unauthorized",
    [403] = "Forbidden",
    [404] = "Not Found",
    [405] = "Method Not Allowed",
    [406] = "Not Acceptable",
    [409] = "Conflict",
    [410] = "Gone",
    [413] = "Payload Too Large",
    [415] = "Unsupported Media Type",
    [429] = "Too Many Requests",
    [431] = "Request Header Fields Too Large",
    [500] = "Internal Server Error",
    [503] = "Service Unavailable",
};

static gboolean status_allows_body(guint status) {
  return status != 204 && status != 304;
}

static void append_framing(const Session *self, const RgHttpReply *reply, gsize body_bytes, GString *head) {
  if (self->chunked) {
    g_string_append(head, "\r\nTransfer-Encoding: chunked");
  } else if (reply->stream == NULL && status_allows_body(reply->status)) {
    g_string_append(head, "\r\nContent-Length: ");
    append_number(head, body_bytes);
  }
  if (!self->keep_alive)
    g_string_append(head, "\r\nConnection: close");
  else if (is_http_1_0(self))
    g_string_append(head, "\r\nConnection: keep-alive");
}

/* Returns: (transfer full) */
static GString *format_head(const Session *self, const RgHttpReply *reply, gsize body_bytes) {
  GString *head = g_string_sized_new(USUAL_HEAD_BYTES);
  g_string_append(head, "HTTP/1.1 ");
  append_number(head, reply->status);
  g_string_append_c(head, ' ');
  if (reply->status < G_N_ELEMENTS(reason_phrases) && reason_phrases[reply->status] != NULL)
    g_string_append(head, reason_phrases[reply->status]);
  if (reply->content_type != NULL) {
    g_string_append(head, "\r\nContent-Type: ");
    g_string_append(head, reply->content_type);
  }
  append_framing(self, reply, body_bytes, head);
  g_string_append(head, "\r\nX-Content-Type-Options: nosniff\r\n");
  if (reply->headers != NULL)
    g_string_append(head, reply->headers->str);
  g_string_append(head, "\r\n");
  return head;
}

static void insert(RgBuffer *out, gsize offset, const GString *text) {
  rg_buffer_room(out, text->len);
  memmove(out->data + offset + text->len, out->data + offset, out->len - offset);
  memcpy(out->data + offset, text->str, text->len);
  out->len += text->len;
}

/* Fills in the chunk size reserved at @start. An empty chunk would end the body, so it is removed instead. */
static void close_chunk(RgBuffer *out, gsize start) {
  gsize size = out->len - start - CHUNK_HEAD_BYTES;
  if (size == 0) {
    out->len = start;
    return;
  }
  for (gsize i = CHUNK_DIGITS; i > 0; i--, size /= 16)
    out->data[start + i - 1] = (guint8) "0123456789abcdef"[size % 16];
  rg_buffer_append_text(out, "\r\n");
}

static void end_stream(Session *self) {
  if (self->stream != NULL)
    self->stream->free(self->stream);
  self->stream = NULL;
}

static RgStep step_after_reply(const Session *self) {
  if (self->stream != NULL)
    return RG_STEP_STREAMING;
  return self->keep_alive ? RG_STEP_ANSWERED : RG_STEP_CLOSE;
}

/* Inserts the status line and headers before the body, and takes ownership of @reply's stream and headers. */
static RgStep finish_reply(Session *self, RgBuffer *out, RgHttpReply *reply) {
  self->stream = reply->stream;
  self->chunked = reply->stream != NULL && !is_http_1_0(self) && status_allows_body(reply->status);
  if (reply->stream != NULL && !self->chunked)
    self->keep_alive = FALSE;
  g_autoptr(GString) head = format_head(self, reply, out->len - reply->body_start);
  if (reply->headers != NULL)
    g_string_free(reply->headers, TRUE);

  if (self->reader.parser.method == HTTP_HEAD || !status_allows_body(reply->status)) {
    out->len = reply->body_start;
    end_stream(self);
  }
  gboolean starts_with_chunk = self->stream != NULL && self->chunked;
  if (starts_with_chunk)
    g_string_append(head, CHUNK_SIZE_ROOM);
  insert(out, reply->body_start, head);
  if (starts_with_chunk)
    close_chunk(out, reply->body_start + head->len - CHUNK_HEAD_BYTES);
  return step_after_reply(self);
}

static RgStep continue_stream(Session *self, RgCall *call) {
  gsize start = call->out->len;
  if (self->chunked)
    rg_buffer_append_text(call->out, CHUNK_SIZE_ROOM);
  g_autoptr(GError) error = NULL;
  gboolean finished = FALSE;
  if (!self->stream->next(self->stream, call, &finished, &error)) {
    g_autofree char *client = rg_peer_show(call->peer);
    g_warning("Cutting short a reply to %s: %s", client, error->message);
    call->out->len = start;
    return RG_STEP_CLOSE;
  }
  if (self->chunked)
    close_chunk(call->out, start);
  if (finished) {
    end_stream(self);
    if (self->chunked)
      rg_buffer_append_text(call->out, "0\r\n\r\n");
  } else if (call->out->len == start && rg_call_is_abandoned(call)) { /* nothing was sent, so no send can fail */
    return RG_STEP_CLOSE;
  }
  return step_after_reply(self);
}

/* ---- Requests ---- */

static RgStep refuse(Session *self, RgCall *call, guint status, const char *reason) {
  RgHttpReply reply = {.body_start = call->out->len};
  rg_http_reply_text(&reply, call, status, "%s%s", status == 400 ? "The request is not well-formed HTTP: " : "",
                     reason);
  self->keep_alive = FALSE;
  return finish_reply(self, call->out, &reply);
}

static void ask_handlers(const HttpProtocol *http, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) {
  for (RgHttpHandler *const *handler = http->handlers; *handler != NULL; handler++) {
    if ((*handler)->handle(*handler, call, request, reply))
      return;
  }
  rg_http_reply_text(reply, call, 404, "Nothing is served at this path. The status page is at /-/.");
}

static RgStep answer(Session *self, RgCall *call) {
  RgHttpHeader headers[RG_MAX_HTTP_HEADERS];
  RgHttpRequest request = rg_http_reader_request(&self->reader, headers);
  request.connection_tag = &self->connection_tag;
  RgHttpReply reply = {.status = 200, .body_start = call->out->len};
  RgHttpLogin login = rg_http_guard_check(&self->http->guard, call, &request, &reply)
                          ? rg_http_login_read(call, &request, &reply)
                          : RG_HTTP_LOGIN_REFUSED;
  if (login == RG_HTTP_LOGIN_THROTTLED) {
    if (reply.headers != NULL)
      g_string_free(reply.headers, TRUE);
    return RG_STEP_LATER;
  }
  if (login == RG_HTTP_LOGIN_DECIDED) {
    ask_handlers(self->http, call, &request, &reply);
    if (call->login != NULL)
      rg_http_login_challenge(call, &reply);
  }
  self->keep_alive = self->reader.keep_alive;
  return finish_reply(self, call->out, &reply);
}

static void send_100_continue(const Session *self, RgCall *call) {
  RgHttpHeader headers[RG_MAX_HTTP_HEADERS];
  RgHttpRequest request = rg_http_reader_request(&self->reader, headers);
  if (!is_http_1_0(self) && rg_http_text_is(rg_http_request_header(&request, "Expect"), "100-continue"))
    rg_buffer_append_text(call->out, "HTTP/1.1 100 Continue\r\n\r\n");
}

static RgStep serve(gpointer session, RgCall *call, RgReceived *input) {
  Session *self = session;
  if (self->stream != NULL)
    return continue_stream(self, call);
  gboolean had_head = self->reader.has_head;
  rg_http_reader_feed(&self->reader, input);
  if (self->reader.refusal_status != 0)
    return refuse(self, call, self->reader.refusal_status, self->reader.refusal);
  if (self->reader.target.end == 0 && input->len > 0 && g_ascii_isspace(input->data[input->len - 1])) {
    input->used = input->len; /* blank lines between requests */
    self->reader.parsed = 0;
  }
  if (!self->reader.is_complete) {
    if (self->reader.has_head && !had_head)
      send_100_continue(self, call);
    return RG_STEP_NEED_INPUT;
  }
  RgStep step = answer(self, call);
  if (step == RG_STEP_LATER)
    return step;
  input->used = self->reader.parsed;
  rg_http_reader_reset(&self->reader);
  return step;
}

/* ---- The protocol ---- */

static RgMatch recognise(G_GNUC_UNUSED RgProtocol *protocol, RgSlice first) {
  if (!g_ascii_isupper(first.data[0]))
    return RG_MATCH_NO;
  static const char *const starts[] = {
#define START(number, name, text) #text " ",
      HTTP_METHOD_MAP(START)
#undef START
  };
  RgMatch match = RG_MATCH_NO;
  for (gsize i = 0; i < G_N_ELEMENTS(starts); i++) {
    RgSlice start = rg_slice_of_text(starts[i]);
    if (rg_slice_has_prefix(first, start))
      return RG_MATCH_YES;
    if (rg_slice_has_prefix(start, first))
      match = RG_MATCH_NEED_MORE;
  }
  return match;
}

static gpointer open_session(RgProtocol *protocol, G_GNUC_UNUSED RgSlice first) {
  Session *self = g_new0(Session, 1);
  self->http = (HttpProtocol *)protocol;
  rg_http_reader_reset(&self->reader);
  return self;
}

static void close_session(gpointer session) {
  Session *self = session;
  end_stream(self);
  rg_http_reader_reset(&self->reader);
  g_free(self);
}

RgProtocol *rg_http_protocol_new(RgHttpGuard guard, RgHttpHandler *const *handlers) {
  HttpProtocol *self = g_new(HttpProtocol, 1);
  *self = (HttpProtocol){{recognise, open_session, serve, close_session, NULL}, guard, handlers};
  return &self->protocol;
}
