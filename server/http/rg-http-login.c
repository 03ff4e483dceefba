/* HTTP Basic authentication. Each request is authenticated separately, because a proxy may send many users' requests
 * on one connection. */
#include "base/rg-base64.h"
#include "server/http/rg-http-checks.h"

enum { MAX_ENCODED_BYTES = 2048 };

/* Returns what follows the scheme, or the unset slice if that is not Basic. */
static RgSlice basic_token(RgSlice header) {
  RgSlice scheme = rg_slice_cut(&header, ' ');
  while (header.len > 0 && *header.data == ' ')
    rg_slice_cut(&header, ' ');
  return rg_http_text_is(scheme, "Basic") ? header : rg_slice(NULL, 0);
}

static gboolean try_token(RgCall *call, RgSlice token) {
  g_auto(RgArena) arena = {0};
  RgSlice plain = token.len <= MAX_ENCODED_BYTES ? rg_base64_decode(token, &arena) : rg_slice(NULL, 0);
  RgSlice password = plain, name = rg_slice_cut(&password, ':');
  gboolean is_decided = TRUE;
  if (rg_slice_is_set(password))
    is_decided = rg_call_log_in(call, name, password);
  else
    rg_login_fail_malformed(call->login);
  if (plain.len > 0)
    explicit_bzero((guint8 *)plain.data, plain.len);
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
