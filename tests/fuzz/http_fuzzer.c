/* Feeds HTTP to a session in pieces, the size of which is the input's first byte. */
#include "server/http/rg-http.h"

static gboolean echo(G_GNUC_UNUSED RgHttpHandler *self, RgCall *call, const RgHttpRequest *request,
                     G_GNUC_UNUSED RgHttpReply *reply) {
  rg_buffer_append(call->out, request->path.data, request->path.len);
  rg_buffer_append(call->out, request->query.data, request->query.len);
  rg_buffer_append(call->out, request->body.data, request->body.len);
  for (guint i = 0; i < request->n_headers; i++) {
    rg_buffer_append(call->out, request->headers[i].name.data, request->headers[i].name.len);
    rg_buffer_append(call->out, request->headers[i].value.data, request->headers[i].value.len);
  }
  return TRUE;
}

static RgStep serve_all(RgProtocol *http, gpointer session, RgCall *call, GByteArray *pending) {
  RgStep step = RG_STEP_ANSWERED;
  while (step == RG_STEP_ANSWERED && pending->len > 0) {
    g_autofree guint8 *exact = g_memdup2(pending->data, pending->len); /* so that a read past the end is seen */
    RgReceived input = {exact, pending->len, 0};
    step = http->serve(session, call, &input);
    g_assert(input.used <= input.len && input.len <= pending->len);
    g_byte_array_set_size(pending, 0);
    g_byte_array_append(pending, exact + input.used, (guint)(input.len - input.used));
  }
  return step;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  if (size < 2)
    return 0;
  static char *const origins[] = {"http://a", NULL};
  RgHttpHandler *const handlers[] = {&(RgHttpHandler){echo}, NULL};
  RgProtocol *http = rg_http_protocol_new((RgHttpGuard){.origins = origins}, handlers);
  RgCall *call = rg_call_new_detached(NULL);
  gpointer session = http->open(http, rg_slice(data + 1, size - 1));

  g_autoptr(GByteArray) pending = g_byte_array_new();
  gsize piece = data[0] + 1;
  RgStep step = RG_STEP_NEED_INPUT;
  for (gsize at = 1; at < size && step != RG_STEP_CLOSE; at += piece) {
    g_byte_array_append(pending, data + at, (guint)MIN(piece, size - at));
    step = serve_all(http, session, call, pending);
  }
  http->close(session);
  rg_call_free_detached(call);
  g_free(http);
  return 0;
}
