/* The SASL login of HBase's RPC, which follows a preamble that asks for Kerberos.
 *
 *   client: u32 length, token
 *   server: u32 0, u32 length, token; or u32 1, u32 length, exception class, u32 length, message
 *
 * The client's last token gets no answer. */
#include "server/hbase-rpc/rg-rpc-session.h"
#include "store/hbase-wire/rg-rpc-frame.h"

static void append_u32(RgBuffer *out, gsize number) {
  guint8 bytes[sizeof(guint32)];
  rg_rpc_store_u32(bytes, (guint32)number);
  rg_buffer_append(out, bytes, sizeof bytes);
}

static void append_sized(RgBuffer *out, RgSlice bytes) {
  append_u32(out, bytes.len);
  rg_buffer_append(out, bytes.data, bytes.len);
}

RgStep rg_rpc_sasl_refuse(RgCall *net, const char *reason) {
  append_u32(net->out, RG_RPC_SASL_ERROR);
  append_sized(net->out, rg_slice_of_text(RG_HBASE_PACKAGE "security.AccessDeniedException"));
  append_sized(net->out, rg_slice_of_text(reason));
  return RG_STEP_CLOSE;
}

RgStep rg_rpc_sasl_serve(RgCall *net, RgSlice *input) {
  RgSlice token;
  if (input->len >= sizeof(guint32) && rg_rpc_load_u32(input->data) > RG_MAX_GSS_TOKEN_BYTES)
    return rg_rpc_sasl_refuse(net, RG_GSS_TOKEN_TOO_LONG);
  if (!rg_rpc_take_sized(input, &token))
    return RG_STEP_NEED_INPUT;
  g_autoptr(GString) reply = g_string_new(NULL);
  g_autoptr(GError) error = NULL;
  if (!rg_login_step_gssapi(net->login, token, reply, &error))
    return rg_rpc_sasl_refuse(net, error->message);
  if (rg_login_qop(net->login) == 0) {
    append_u32(net->out, RG_RPC_SASL_SUCCESS);
    append_sized(net->out, rg_slice_of_string(reply));
  }
  return RG_STEP_ANSWERED;
}
