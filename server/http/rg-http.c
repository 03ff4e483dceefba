#include "server/http/rg-http.h"

RgSlice rg_http_request_header(const RgHttpRequest *self, const char *name) {
  for (guint i = 0; i < self->n_headers; i++) {
    if (rg_http_text_is(self->headers[i].name, name))
      return self->headers[i].value;
  }
  return rg_slice(NULL, 0);
}

void rg_http_reply_add_header(RgHttpReply *self, const char *name, const char *value) {
  if (self->headers == NULL)
    self->headers = g_string_new(NULL);
  g_string_append(self->headers, name);
  g_string_append(self->headers, ": ");
  for (const char *c = value; *c != '\0'; c++) {
    if (g_ascii_iscntrl(*c))
      g_string_append_printf(self->headers, "%%%02X", (guint)*c);
    else
      g_string_append_c(self->headers, *c);
  }
  g_string_append(self->headers, "\r\n");
}

void rg_http_reply_text(RgHttpReply *self, RgCall *call, guint status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  self->status = status;
  self->content_type = "text/plain; charset=utf-8";
  call->out->len = self->body_start;
  rg_buffer_append_text(call->out, text);
  rg_buffer_append_byte(call->out, '\n');
}
