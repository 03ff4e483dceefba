/* Protects against cross-site requests and DNS rebinding, and answers CORS preflights. Without it, any web page could
 * use a server that the reader's browser can reach. */
#include <arpa/inet.h>

#include "server/http/rg-http-checks.h"

static gboolean is_listed(char *const *list, RgSlice name) {
  for (; list != NULL && *list != NULL; list++) {
    if (g_str_equal(*list, "*") || rg_http_text_is(name, *list))
      return TRUE;
  }
  return FALSE;
}

static RgSlice without_port(RgSlice host) {
  gsize end = host.len;
  while (end > 0 && g_ascii_isdigit(host.data[end - 1]))
    end--;
  return end > 0 && host.data[end - 1] == ':' ? rg_slice(host.data, end - 1) : host;
}

/* With DNS rebinding, another site points its own name at this machine. It cannot do that with localhost or an IP
 * address. */
static gboolean cannot_be_rebound(RgSlice name) {
  if (name.len == 0 || rg_http_text_is(name, "localhost"))
    return TRUE;
  gboolean v6 = name.len > 2 && name.data[0] == '[' && name.data[name.len - 1] == ']';
  RgSlice number = v6 ? rg_slice(name.data + 1, name.len - 2) : name;
  g_autofree char *text = g_strndup((const char *)number.data, number.len);
  return inet_pton(v6 ? AF_INET6 : AF_INET, text, &(struct in6_addr){0}) == 1;
}

static gboolean is_own_origin(RgSlice origin, RgSlice host) {
  if (host.len == 0 || origin.len < host.len)
    return FALSE;
  RgSlice scheme = rg_slice(origin.data, origin.len - host.len);
  return (rg_http_text_is(scheme, "http://") || rg_http_text_is(scheme, "https://")) &&
         rg_slice_equal(rg_slice(origin.data + scheme.len, host.len), host);
}

/* Browsers send no Origin for an image, a script or a frame. Following a link is harmless. */
static gboolean is_embedded_in_foreign_page(const RgHttpRequest *request) {
  RgSlice site = rg_http_request_header(request, "Sec-Fetch-Site");
  return (rg_http_text_is(site, "cross-site") || rg_http_text_is(site, "same-site")) &&
         !rg_http_text_is(rg_http_request_header(request, "Sec-Fetch-Dest"), "document");
}

static void echo_header(RgHttpReply *reply, const char *name, RgSlice value) {
  g_autofree char *text = g_strndup((const char *)value.data, value.len);
  if (text != NULL)
    rg_http_reply_add_header(reply, name, text);
}

static gboolean allow_listed_origin(const RgHttpRequest *request, RgSlice origin, RgHttpReply *reply) {
  echo_header(reply, "Access-Control-Allow-Origin", origin);
  rg_http_reply_add_header(reply, "Access-Control-Expose-Headers", "*");
  rg_http_reply_add_header(reply, "Vary", "Origin");
  RgSlice method = rg_http_request_header(request, "Access-Control-Request-Method");
  if (!g_str_equal(request->method, "OPTIONS") || !rg_slice_is_set(method))
    return TRUE;
  echo_header(reply, "Access-Control-Allow-Methods", method);
  echo_header(reply, "Access-Control-Allow-Headers", rg_http_request_header(request, "Access-Control-Request-Headers"));
  reply->status = 204;
  return FALSE;
}

static gboolean refuse(RgCall *call, RgHttpReply *reply, const char *kind, RgSlice name) {
  g_autofree char *shown = rg_slice_show(name);
  rg_http_reply_text(reply, call, 403, "The %s '%s' is foreign to this server. Start it with --allow-%s to accept it.",
                     kind, shown, kind);
  return FALSE;
}

gboolean rg_http_guard_check(const RgHttpGuard *self, RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) {
  RgSlice host = rg_http_request_header(request, "Host");
  RgSlice name = without_port(host);
  /* A rebound name fails the browser's check of the certificate, and no browser reaches a Unix socket. */
  gboolean is_exposed = !call->peer->is_encrypted && !call->peer->on_unix_socket;
  if (is_exposed && !cannot_be_rebound(name) && !is_listed(self->hosts, name))
    return refuse(call, reply, "host", name);

  RgSlice origin = rg_http_request_header(request, "Origin");
  if (!rg_slice_is_set(origin)) {
    if (!is_embedded_in_foreign_page(request))
      return TRUE;
    rg_http_reply_text(reply, call, 403, "A page from another site may not embed this server's replies.");
    return FALSE;
  }
  if (is_own_origin(origin, host))
    return TRUE;
  return is_listed(self->origins, origin) ? allow_listed_origin(request, origin, reply)
                                          : refuse(call, reply, "origin", origin);
}
