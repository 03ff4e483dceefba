#include "server/thrift/rg-sasl.h"

#include "thrift/rg-sasl-message.h"

enum { MAX_MECHANISM_BYTES = 127, MAX_PAYLOAD_BYTES = 2048 };

/* A frame of exactly 16 MiB starts with the same four bytes, but then goes on with 0, 0x80 or 0x82. */
RgMatch rg_sasl_recognise(RgSlice first) {
  static const guint8 start[] = {RG_SASL_START, 0, 0, 0};
  if (memcmp(first.data, start, MIN(first.len, sizeof start)) != 0)
    return RG_MATCH_NO;
  if (first.len < RG_SASL_HEAD_BYTES)
    return RG_MATCH_NEED_MORE;
  guint8 length = first.data[sizeof start];
  return length > 0 && length <= MAX_MECHANISM_BYTES ? RG_MATCH_YES : RG_MATCH_NO;
}

static void send_message(RgCall *call, RgSaslStatus status, RgSlice payload) {
  guint8 head[RG_SASL_HEAD_BYTES];
  rg_sasl_write_head(head, status, payload.len);
  rg_buffer_append(call->out, head, sizeof head);
  rg_buffer_append(call->out, payload.data, payload.len);
}

static RgStep refuse(RgCall *call, const char *reason) {
  send_message(call, RG_SASL_BAD, rg_slice_of_text(reason));
  return RG_STEP_CLOSE;
}

/* Returns the payload, or the unset slice if it has not all arrived. */
static RgSlice take_message(RgSlice *rest) {
  if (rest->len < RG_SASL_HEAD_BYTES || rest->len - RG_SASL_HEAD_BYTES < rg_sasl_payload_size(rest->data))
    return rg_slice(NULL, 0);
  RgSlice payload = rg_slice(rest->data + RG_SASL_HEAD_BYTES, rg_sasl_payload_size(rest->data));
  *rest = rg_slice(payload.data + payload.len, rest->len - RG_SASL_HEAD_BYTES - payload.len);
  return payload;
}

static gboolean take_field(RgSlice *rest, RgSlice *field) {
  const guint8 *end = memchr(rest->data, 0, rest->len);
  if (end == NULL)
    return FALSE;
  *field = rg_slice(rest->data, end - rest->data);
  *rest = rg_slice(end + 1, rest->len - field->len - 1);
  return TRUE;
}

static RgStep conclude(RgSaslPhase *phase, RgCall *call) {
  g_autoptr(GError) error = NULL;
  if (!rg_call_check_login(call, &error))
    return refuse(call, error->message);
  send_message(call, RG_SASL_COMPLETE, rg_slice("", 0));
  *phase = RG_SASL_LOGGED_IN;
  return RG_STEP_ANSWERED;
}

static RgStep log_in_plain(RgSaslPhase *phase, RgCall *call, RgSlice payload) {
  RgSlice on_behalf_of, name;
  if (!take_field(&payload, &on_behalf_of) || !take_field(&payload, &name))
    return refuse(call, "The login is malformed: PLAIN takes a zero byte, the name, a zero byte and the password");
  if (on_behalf_of.len > 0 && !rg_slice_equal(on_behalf_of, name))
    return refuse(call, "A user cannot act for another: leave the authorization id empty");
  return rg_call_log_in(call, name, payload) ? conclude(phase, call) : RG_STEP_LATER;
}

static RgStep step_gssapi(RgSaslPhase *phase, RgCall *call, RgSlice token) {
  g_autoptr(GString) reply = g_string_new(NULL);
  g_autoptr(GError) error = NULL;
  if (!rg_login_step_gssapi(call->login, token, reply, &error))
    return refuse(call, error->message);
  rg_call_refresh_principal(call);
  if (rg_login_qop(call->login) != 0)
    return conclude(phase, call);
  send_message(call, RG_SASL_OK, rg_slice_of_string(reply));
  *phase = RG_SASL_IN_GSSAPI;
  return RG_STEP_ANSWERED;
}

static RgStep refuse_mechanism(RgCall *call, RgSlice mechanism) {
  g_autofree char *shown = rg_slice_show(mechanism);
  g_autofree char *reason =
      g_strdup_printf("Unsupported mechanism type %s: rowgate offers only PLAIN%s", shown,
                      rg_login_offers_kerberos(call->login) ? " and GSSAPI" : ", as it was started without --keytab");
  return refuse(call, reason);
}

RgStep rg_sasl_serve(RgSaslPhase *phase, RgCall *call, RgReceived *input) {
  RgSlice rest = rg_slice(input->data, input->len);
  RgSlice mechanism = *phase == RG_SASL_IN_GSSAPI ? rg_slice_of_text("GSSAPI") : take_message(&rest);
  if (!rg_slice_is_set(mechanism))
    return RG_STEP_NEED_INPUT;
  gboolean is_plain = rg_slice_is(mechanism, "PLAIN");
  if (!is_plain && !(rg_slice_is(mechanism, "GSSAPI") && rg_login_offers_kerberos(call->login)))
    return refuse_mechanism(call, mechanism);
  if (rest.len > 0 && rest.data[0] != RG_SASL_OK && rest.data[0] != RG_SASL_COMPLETE)
    return refuse(call, "The login is malformed: START must be followed by OK or COMPLETE");
  if (rest.len >= RG_SASL_HEAD_BYTES &&
      rg_sasl_payload_size(rest.data) > (is_plain ? (gsize)MAX_PAYLOAD_BYTES : RG_MAX_GSS_TOKEN_BYTES))
    return refuse(call, is_plain ? "The login is longer than the limit of 2 KiB" : RG_GSS_TOKEN_TOO_LONG);
  RgSlice payload = take_message(&rest);
  if (!rg_slice_is_set(payload))
    return RG_STEP_NEED_INPUT;
  RgStep step = is_plain ? log_in_plain(phase, call, payload) : step_gssapi(phase, call, payload);
  if (step == RG_STEP_ANSWERED) {
    input->used = input->len - rest.len;
    explicit_bzero(input->data, input->used);
  }
  return step;
}
