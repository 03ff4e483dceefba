#include "server/rest/rg-exchange.h"

#include <malloc.h>

enum {
  CHARGE_STEP_BYTES = 64 * 1024, /* less than one step is free, so a small request never touches the budget */
  TRIM_BYTES = 4 * 1024 * 1024,
};

G_DEFINE_QUARK(rg - http - error - quark, rg_http_error)

gboolean rg_exchange_fail(RgExchange *self, guint status, const char *format, ...) {
  if (!rg_exchange_ok(self))
    return FALSE;
  va_list arguments;
  va_start(arguments, format);
  self->error = g_error_new_valist(RG_HTTP_ERROR, (gint)status, format, arguments);
  va_end(arguments);
  return FALSE;
}

gboolean rg_exchange_refuse(RgExchange *self, const char *what, const char *wanted, RgSlice given) {
  return rg_exchange_ok(self) &&
         rg_exchange_fail(self, 400, "%s must be %s, not '%s'", what, wanted, rg_exchange_show(self, given));
}

const char *rg_exchange_show(RgExchange *self, RgSlice bytes) {
  g_autofree char *shown = rg_slice_show(bytes);
  return (const char *)rg_arena_copy(&self->arena, rg_slice(shown, strlen(shown) + 1)).data;
}

char *rg_exchange_url(const RgExchange *self, const char *suffix) {
  RgSlice host = rg_http_request_header(self->request, "Host");
  g_autofree char *location = rg_address_show(self->call->local);
  gboolean behind_tls = rg_http_text_is(rg_http_request_header(self->request, "X-Forwarded-Proto"), "https");
  GString *url = g_string_new(behind_tls || self->call->peer->is_encrypted ? "https://" : "http://");
  rg_string_append(url, host.len > 0 ? host : rg_slice_of_text(location));
  for (guint i = 0; i < RG_MAX_PATH_SEGMENTS && self->path[i].len > 0; i++)
    rg_string_append(g_string_append_c(url, '/'), self->path[i]);
  return g_string_free(g_string_append(url, suffix), FALSE);
}

void rg_exchange_created(RgExchange *self, const char *suffix) {
  g_autofree char *url = rg_exchange_url(self, suffix);
  self->reply->status = 201;
  rg_http_reply_add_header(self->reply, "Location", url);
}

static gsize bytes_to_charge(const RgExchange *self) {
  gsize bytes = self->arena.bytes_taken + self->parser_bytes + self->batch_bytes;
  bytes += self->inflated != NULL ? self->inflated->len : 0;
  return bytes - bytes % CHARGE_STEP_BYTES;
}

gboolean rg_exchange_charge(RgExchange *self) {
  gsize bytes = bytes_to_charge(self);
  if (bytes > self->charged_bytes && rg_exchange_ok(self) && rg_call_charge(self->call, bytes, &self->error))
    self->charged_bytes = bytes;
  return rg_exchange_ok(self);
}

void rg_exchange_end_parsing(RgExchange *self) {
  if (self->inflated != NULL)
    g_string_free(g_steal_pointer(&self->inflated), TRUE);
  self->parser_bytes = 0;
  gsize bytes = bytes_to_charge(self);
  if (self->charged_bytes >= bytes + TRIM_BYTES) /* or each thread's malloc arena would retain the freed memory */
    malloc_trim(0);
  self->charged_bytes = MIN(self->charged_bytes, bytes);
  rg_call_lower_charge(self->call, bytes);
}

void rg_exchange_clear(RgExchange *self) {
  gboolean was_large = self->charged_bytes >= TRIM_BYTES;
  rg_arena_clear(&self->arena);
  g_clear_error(&self->error);
  if (was_large)
    malloc_trim(0);
}

void rg_exchange_send(RgExchange *self, RgSlice bytes) {
  if (rg_exchange_ok(self) && rg_call_reserve(self->call, bytes.len, &self->error))
    rg_buffer_append(self->call->out, bytes.data, bytes.len);
}
