/* HTTP's logins, Basic and Negotiate, and doAs. Each request is authenticated separately, because a proxy may send many
 * users' requests on one connection. */
#include "base/rg-base64.h"
#include "base/rg-log-limiter.h"
#include "server/http/rg-http-checks.h"

enum { MAX_BASIC_BYTES = 2048 };

static gboolean try_basic(RgCall *call, RgSlice token) {
  g_auto(RgArena) arena = {0};
  RgSlice plain = token.len <= MAX_BASIC_BYTES ? rg_base64_decode(token, &arena) : rg_slice(NULL, 0);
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

static void add_challenges(const RgCall *call, RgHttpReply *reply) {
  if (rg_login_offers_kerberos(call->login))
    rg_http_reply_add_header(reply, "WWW-Authenticate", "Negotiate");
  rg_http_reply_add_header(reply, "WWW-Authenticate", "Basic realm=\"rowgate\", charset=\"UTF-8\"");
}

/* Returns FALSE if @reply holds a refusal. */
static gboolean try_negotiate(RgCall *call, RgSlice encoded, RgHttpReply *reply) {
  g_auto(RgArena) arena = {0};
  g_autoptr(GString) proof = g_string_new(NULL);
  g_autoptr(GError) error = NULL;
  if (!rg_login_negotiate(call->login, rg_base64_decode(encoded, &arena), proof, &error)) {
    rg_http_reply_text(reply, call, 401, "%s", error->message);
    add_challenges(call, reply);
    return FALSE;
  }
  if (proof->len > 0) {
    g_autofree char *token = g_base64_encode((const guint8 *)proof->str, proof->len);
    g_autofree char *value = g_strconcat("Negotiate ", token, NULL);
    rg_http_reply_add_header(reply, "WWW-Authenticate", value);
  }
  return TRUE;
}

static RgHttpLogin authenticate(RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) {
  RgSlice token = rg_http_request_header(request, "Authorization");
  rg_login_begin_request(call->login);
  if (token.len == 0)
    return RG_HTTP_LOGIN_DECIDED;
  RgSlice scheme = rg_slice_cut(&token, ' ');
  if (rg_http_text_is(scheme, "Negotiate") && rg_login_offers_kerberos(call->login))
    return try_negotiate(call, rg_slice_trim(token), reply) ? RG_HTTP_LOGIN_DECIDED : RG_HTTP_LOGIN_REFUSED;
  return try_basic(call, rg_http_text_is(scheme, "Basic") ? rg_slice_trim(token) : rg_slice(NULL, 0))
             ? RG_HTTP_LOGIN_DECIDED
             : RG_HTTP_LOGIN_THROTTLED;
}

/* HBase's Thrift gateway reads a header, and its REST gateway a parameter, both in any case.
 * Returns: (transfer full): the name, which is empty if it is malformed; or NULL if there is no doAs. */
static char *read_do_as(const RgHttpRequest *request) {
  RgSlice header = rg_http_request_header(request, "doAs");
  if (rg_slice_is_set(header))
    return g_strndup((const char *)header.data, header.len);
  for (RgSlice query = request->query; query.len > 0;) {
    RgSlice value = rg_slice_cut(&query, '&');
    if (!rg_http_text_is(rg_slice_cut(&value, '='), "doAs"))
      continue;
    g_autofree char *escaped = g_strndup(value.len > 0 ? (const char *)value.data : "", value.len);
    char *name = g_uri_unescape_string(g_strdelimit(escaped, "+", ' '), NULL);
    return name ? name : g_strdup("");
  }
  return NULL;
}

static void warn_of_ignored_do_as(const RgCall *call, const char *name) {
  static RgLogLimiter limiter;
  if (!rg_log_limiter_allows(&limiter))
    return;
  g_autofree char *client = rg_peer_show(call->peer), *shown = rg_slice_show(rg_slice_of_text(name));
  g_warning(
      "Ignoring doAs=%s from %s, so that client's own rights apply. `rowgate user add --act-for` lets it act for "
      "others",
      shown, client);
}

RgHttpLogin rg_http_login_read(RgCall *call, const RgHttpRequest *request, RgHttpReply *reply) {
  RgHttpLogin outcome = call->login ? authenticate(call, request, reply) : RG_HTTP_LOGIN_DECIDED;
  if (outcome != RG_HTTP_LOGIN_DECIDED)
    return outcome;
  g_autofree char *name = read_do_as(request);
  g_autoptr(GError) error = NULL;
  if (name != NULL && call->login != NULL && rg_login_is_proxy(call->login)) {
    if (!rg_login_act_for(call->login, name, &error)) {
      rg_http_reply_text(reply, call, 403, "%s", error->message);
      return RG_HTTP_LOGIN_REFUSED;
    }
  } else if (name != NULL && (call->login == NULL || rg_login_state(call->login) == RG_LOGIN_ACCEPTED)) {
    warn_of_ignored_do_as(call, name);
  }
  if (call->login != NULL)
    rg_call_refresh_principal(call);
  return RG_HTTP_LOGIN_DECIDED;
}

void rg_http_login_challenge(RgCall *call, RgHttpReply *reply) {
  if (reply->status != 403)
    return;
  RgLoginState state = rg_login_state(call->login);
  if (state == RG_LOGIN_THROTTLED) {
    reply->status = 429;
  } else if (state == RG_LOGIN_NEEDS_PASSWORD) {
    reply->status = 401;
    add_challenges(call, reply);
  }
}
