#include "server/http/rg-http-login.h"

enum { MAX_ENCODED_BYTES = 2048 };

/* Returns what follows the scheme, or the unset slice if that is not Basic. */
static RgSlice basic_token(RgSlice header) {
  const guint8 *space = memchr(header.data, ' ', header.len), *end = header.data + header.len;
  if (space == NULL || !rg_http_text_is(rg_slice(header.data, space - header.data), "Basic"))
    return rg_slice(NULL, 0);
  while (space < end && *space == ' ')
    space++;
  return rg_slice(space, end - space);
}

/* GLib's decoder passes over whatever is not base64. */
static gboolean is_base64(RgSlice text) {
  for (gsize i = 0; i < text.len; i++) {
    char c = (char)text.data[i];
    if (!g_ascii_isalnum(c) && c != '+' && c != '/' && !(c == '=' && i + 2 >= text.len))
      return FALSE;
  }
  return text.len % 4 == 0;
}

static gboolean try_token(RgCall *call, RgSlice token) {
  guint8 plain[MAX_ENCODED_BYTES];
  gsize len = 0;
  if (token.len > 0 && token.len <= sizeof plain && is_base64(token))
    len = g_base64_decode_step((const char *)token.data, token.len, plain, &(gint){0}, &(guint){0});
  const guint8 *colon = len > 0 ? memchr(plain, ':', len) : NULL;
  gboolean is_decided = TRUE;
  if (colon != NULL)
    is_decided = rg_call_log_in(call, rg_slice(plain, colon - plain), rg_slice(colon + 1, plain + len - colon - 1));
  else
    rg_login_fail_malformed(call->login);
  explicit_bzero(plain, len);
  return is_decided;
}

gboolean rg_http_login_read(RgCall *call, const RgHttpRequest *request) {
  RgSlice header = rg_http_request_header(request, "Authorization");
  if (header.len == 0)
    rg_login_drop_password(call->login);
  else if (!try_token(call, basic_token(header)))
    return FALSE;
  rg_call_refresh_principal(call);
  return TRUE;
}

void rg_http_login_challenge(RgCall *call, RgHttpReply *reply) {
  if (reply->status != 403)
    return;
  RgLoginState state = rg_login_state(call->login);
  if (state == RG_LOGIN_THROTTLED) {
    reply->status = 429;
  } else if (state == RG_LOGIN_NEEDS_PASSWORD) {
    reply->status = 401;
    rg_http_reply_add_header(reply, "WWW-Authenticate", "Basic realm=\"rowgate\", charset=\"UTF-8\"");
  }
}
