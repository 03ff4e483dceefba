#include "server/thrift/rg-thrift-server.h"

#include "server/thrift/rg-session.h"

struct RgThriftServer {
  RgProtocol protocol;
  RgHttpHandler http;
  RgDispatcher *dispatcher;
};

static RgMatch recognise(G_GNUC_UNUSED RgProtocol *protocol, RgSlice first) {
  return rg_thrift_session_recognise(first);
}

static gpointer open_session(RgProtocol *protocol, RgSlice first) {
  return rg_thrift_session_new(((RgThriftServer *)protocol)->dispatcher, first);
}

static gboolean mentions(RgSlice text, const char *word) {
  return text.len > 0 && memmem(text.data, text.len, word, strlen(word)) != NULL;
}

/* REST takes any bytes as the value of /table/row/column, even ones that happen to be a Thrift call. */
static gboolean may_be_rest_value(const RgHttpRequest *request) {
  return mentions(rg_http_request_header(request, "Content-Type"), "octet-stream") && request->path.len > 1 &&
         memchr(request->path.data + 1, '/', request->path.len - 1) != NULL;
}

/* As in HBase, neither the path nor the content type need say that a request is Thrift. */
static gboolean handle_http(RgHttpHandler *handler, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) {
  const RgThriftServer *self = (RgThriftServer *)((guint8 *)handler - offsetof(RgThriftServer, http));
  gboolean labelled = mentions(rg_http_request_header(request, "Content-Type"), "thrift");
  if (!labelled && (request->body.len == 0 || may_be_rest_value(request)))
    return FALSE;
  const guint8 *body = request->body.len ? request->body.data : (const guint8 *)"";
  RgMessage message;
  rg_message_reset(&message);
  RgMessageState state = rg_message_scan(&message, body, request->body.len, RG_MAX_REQUEST_BYTES);
  if (!labelled && !(message.has_header && (body[0] != 0 || rg_dispatcher_knows(self->dispatcher, body, &message))))
    return FALSE;

  if (!g_strv_contains((const char *[]){"POST", "GET", "HEAD", NULL}, request->method)) {
    rg_http_reply_add_header(reply, "Allow", "POST, GET, HEAD");
    rg_http_reply_text(reply, call, 405, "Send a Thrift call with POST");
  } else if (state != RG_MESSAGE_COMPLETE) {
    g_autofree char *reason = rg_dispatcher_explain(&message, state);
    rg_http_reply_text(reply, call, 500, "The body is not one unframed Thrift call. %s", reason);
  } else {
    /* An unauthenticated client gets both a 403 and an exception, because clients differ in which one they read. */
    reply->status = rg_call_check_login(call, NULL) ? 200 : 403;
    reply->content_type = "application/x-thrift";
    rg_dispatcher_answer(self->dispatcher, call, body, &message, request->connection_tag);
  }
  return TRUE;
}

RgThriftServer *rg_thrift_server_new(RgLeases *leases, const RgService *const services[RG_N_SERVICES]) {
  RgThriftServer *self = g_new(RgThriftServer, 1);
  *self = (RgThriftServer){
      .protocol = {.recognise = recognise, .open = open_session, .serve = rg_thrift_session_serve, .close = g_free},
      .http = {.handle = handle_http},
      .dispatcher = rg_dispatcher_new(leases, services),
  };
  return self;
}

void rg_thrift_server_free(RgThriftServer *self) {
  rg_dispatcher_free(self->dispatcher);
  g_free(self);
}

RgProtocol *rg_thrift_server_protocol(RgThriftServer *self) {
  return &self->protocol;
}

RgHttpHandler *rg_thrift_server_http_handler(RgThriftServer *self) {
  return &self->http;
}
