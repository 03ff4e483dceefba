/* connection := "HBas", u8 version, u8 authentication, [SASL login], u32 length, ConnectionHeader, frame...
 *             | "Regist", which asks for the cluster's id and nothing else
 *             | "Securi", which asks for the server's Kerberos principal; connection */
#include "server/hbase-rpc/rg-rpc-session.h"

#include "base/rg-varint.h"
#include "store/hbase-wire/rg-rpc-frame.h"

#define MAGIC "HBas"
#define REGISTRY_PREAMBLE "Regist"
#define SECURITY_PREAMBLE "Securi"
#define CONNECTION_CALL_ID G_MAXUINT32

enum { PREAMBLE_BYTES = 6, VERSION_AT = 4, AUTHENTICATION_AT = 5 };
enum { MAX_HEADER_BYTES = 64 * 1024, MAX_PARSED_HEADER_BYTES = 1024 * 1024 };

static RgMatch match_prefix(RgSlice first, const char *prefix) {
  if (rg_slice_has_prefix(first, rg_slice_of_text(prefix)))
    return RG_MATCH_YES;
  return rg_slice_has_prefix(rg_slice_of_text(prefix), first) ? RG_MATCH_NEED_MORE : RG_MATCH_NO;
}

RgMatch rg_rpc_session_recognise(RgProtocol *protocol G_GNUC_UNUSED, RgSlice first) {
  return match_prefix(first, first.data[0] == MAGIC[0]               ? MAGIC
                             : first.data[0] == SECURITY_PREAMBLE[0] ? SECURITY_PREAMBLE
                                                                     : REGISTRY_PREAMBLE);
}

/* On a fatal error, the functions below set @error and return RG_STEP_CLOSE. */

static RgStep fail_connection(GError **error, RgRpcErrorCode code, const char *reason) {
  g_set_error_literal(error, RG_RPC_ERROR, code, reason);
  return RG_STEP_CLOSE;
}

static void run(RgRpcCall *call, guint32 call_id, RgSlice method, RgSlice request) {
  g_autoptr(GError) failure = NULL;
  rg_rpc_methods_run(call, method, request, &failure);
  rg_call_end(call->net, !rg_rpc_call_reply(call, call_id, failure));
}

/* ---- The preamble and the connection header ---- */

/* After Kerberos, a header that names another user makes the client that user's proxy. If it may not be, each call is
 * refused: a Java client would retry a refused connection for minutes. */
static gboolean read_user(RgRpcCall *call, const Rpc__ConnectionHeader *header) {
  if (!header->has_user_info)
    return TRUE;
  const Rpc__UserInformation *user =
      rg_protobuf_unpack(&rpc__user_information__descriptor, rg_slice_of_field(header->user_info), "", &call->arena,
                         MAX_PARSED_HEADER_BYTES, NULL);
  if (user != NULL)
    rg_login_claim_name(call->net->login, user->effective_user);
  return user != NULL;
}

static RgStep read_connection_header(RgRpcSession *self, RgRpcCall *call, RgSlice *input, GError **error) {
  RgSlice bytes;
  if (input->len >= sizeof(guint32) && rg_rpc_load_u32(input->data) > MAX_HEADER_BYTES)
    return fail_connection(error, RG_RPC_ERROR_BAD_CONNECTION,
                           "The connection header is longer than the limit of 64 KiB");
  if (!rg_rpc_take_sized(input, &bytes))
    return RG_STEP_NEED_INPUT;
  const Rpc__ConnectionHeader *header =
      rg_protobuf_unpack(&rpc__connection_header__descriptor, bytes, "", &call->arena, MAX_PARSED_HEADER_BYTES, NULL);
  if (header == NULL || (self->uses_kerberos && !read_user(call, header)))
    return fail_connection(error, RG_RPC_ERROR_BAD_CONNECTION, "The connection header is malformed");
  if (!rg_rpc_client_init(&self->client, header, error))
    return RG_STEP_CLOSE;
  /* This client offers to switch to a cipher of HBase's own, and waits. An empty answer keeps that of Kerberos. */
  if (self->uses_kerberos && header->has_rpc_crypto_cipher_transformation &&
      rg_login_qop(call->net->login) == RG_QOP_PRIVACY)
    rg_buffer_append(call->net->out, &(guint32){0}, sizeof(guint32));
  self->is_established = TRUE;
  return RG_STEP_ANSWERED;
}

/* Every principal in the keytab will do. After this error, the client picks one of those in its settings. */
static RgStep decline_security_preamble(RgRpcCall *call) {
  g_autoptr(GError) failure = g_error_new(RG_ERROR, RG_ERROR_UNSUPPORTED, "This server has no single principal");
  rg_rpc_call_reply(call, CONNECTION_CALL_ID, failure);
  return RG_STEP_ANSWERED;
}

static RgStep read_preamble(RgRpcSession *self, RgRpcCall *call, RgSlice *input, GError **error) {
  RgSlice preamble;
  if (!rg_rpc_take(input, PREAMBLE_BYTES, &preamble))
    return RG_STEP_NEED_INPUT;
  if (rg_slice_is(preamble, REGISTRY_PREAMBLE)) {
    run(call, CONNECTION_CALL_ID, rg_slice_of_text("GetConnectionRegistry"), rg_slice("", 0));
    return RG_STEP_CLOSE;
  }
  if (rg_slice_is(preamble, SECURITY_PREAMBLE))
    return decline_security_preamble(call);
  if (!rg_slice_has_prefix(preamble, rg_slice_of_text(MAGIC)) || preamble.data[VERSION_AT] != 0)
    return fail_connection(error, RG_RPC_ERROR_WRONG_VERSION, "Only version 0 of HBase's RPC is supported");
  self->has_preamble = TRUE;
  self->uses_kerberos = preamble.data[AUTHENTICATION_AT] == RG_RPC_KERBEROS;
  if (self->uses_kerberos && !rg_login_offers_kerberos(call->net->login))
    return rg_rpc_sasl_refuse(call->net,
                              "This server does not use Kerberos, as it was started without --keytab: set "
                              "hbase.security.authentication to simple");
  if (!self->uses_kerberos && preamble.data[AUTHENTICATION_AT] != RG_RPC_SIMPLE_AUTHENTICATION)
    return rg_rpc_sasl_refuse(call->net,
                              "Delegation tokens are not supported: log in with Kerberos, or set "
                              "hbase.security.authentication to simple");
  return RG_STEP_ANSWERED;
}

static RgStep establish(RgRpcSession *self, RgRpcCall *call, RgSlice *input, GError **error) {
  if (!self->has_preamble)
    return read_preamble(self, call, input, error);
  if (self->uses_kerberos && rg_login_qop(call->net->login) == 0)
    return rg_rpc_sasl_serve(call->net, input);
  return read_connection_header(self, call, input, error);
}

/* ---- Calls ---- */

/* Takes the header off @frame, which is the whole frame or at least as much of it as a header may take. */
static const Rpc__RequestHeader *read_header(RgRpcCall *call, RgSlice *frame) {
  RgSlice bytes;
  if (!rg_varint_take_bytes(frame, &bytes) || bytes.len > MAX_HEADER_BYTES)
    return NULL;
  return rg_protobuf_unpack(&rpc__request_header__descriptor, bytes, "", &call->arena, MAX_PARSED_HEADER_BYTES, NULL);
}

/* Refuses an oversized frame. It waits only for the frame's header, whose call id the error needs. */
static RgStep refuse_large(RgRpcCall *call, RgSlice frame, guint32 size, GError **error) {
  RgSlice rest = frame;
  guint64 header_size;
  if (rg_varint_take(&rest, &header_size) ? header_size > rest.len && header_size <= MAX_HEADER_BYTES
                                          : frame.len < RG_MAX_VARINT_BYTES)
    return RG_STEP_NEED_INPUT_SOON;
  const Rpc__RequestHeader *header = read_header(call, &frame);
  g_autoptr(GError) failure = g_error_new(RG_RPC_ERROR, RG_RPC_ERROR_REQUEST_TOO_BIG,
                                          "The call has %u bytes, and the limit is %d MiB: send smaller batches", size,
                                          RG_MAX_REQUEST_BYTES >> 20);
  if (header == NULL)
    return fail_connection(error, RG_RPC_ERROR_BAD_CONNECTION, failure->message);
  rg_rpc_call_reply(call, header->call_id, failure);
  return RG_STEP_CLOSE;
}

static RgStep serve_call(RgRpcCall *call, RgSlice *input, GError **error) {
  RgSlice size, frame, request = rg_slice("", 0);
  if (!rg_rpc_take(input, sizeof(guint32), &size))
    return RG_STEP_NEED_INPUT;
  if (rg_rpc_load_u32(size.data) > RG_MAX_REQUEST_BYTES)
    return refuse_large(call, *input, rg_rpc_load_u32(size.data), error);
  if (!rg_rpc_take(input, rg_rpc_load_u32(size.data), &frame))
    return RG_STEP_NEED_INPUT;

  const Rpc__RequestHeader *header = read_header(call, &frame);
  if (header == NULL)
    return fail_connection(error, RG_RPC_ERROR_BAD_CONNECTION, "A call's header is malformed, or longer than 64 KiB");
  if ((header->request_param && !rg_varint_take_bytes(&frame, &request)) ||
      !rg_rpc_take(&frame, header->cell_block_meta ? header->cell_block_meta->length : 0, &call->block))
    return fail_connection(error, RG_RPC_ERROR_BAD_CONNECTION,
                           "A call is shorter than the parts that its header announces");
  call->timeout_ms = header->timeout;
  call->client.has_attributes |= header->n_attribute > 0;
  run(call, header->call_id, rg_slice_of_field(header->method_name), request);
  return RG_STEP_ANSWERED;
}

gsize rg_rpc_session_measure_request(gpointer session, RgSlice input) {
  RgSlice frame;
  if (!((const RgRpcSession *)session)->is_established || !rg_rpc_take_sized(&input, &frame))
    return 0;
  return sizeof(guint32) + frame.len;
}

RgStep rg_rpc_session_serve(gpointer session, RgCall *net, RgReceived *input) {
  RgRpcSession *self = session;
  RgRpcCall call = {self->cluster, net, net->store, .client = self->client, .reply_start = net->out->len};
  RgSlice rest = rg_slice(input->data, input->len);
  g_autoptr(GError) fatal = NULL;
  RgStep step = self->is_established ? serve_call(&call, &rest, &fatal) : establish(self, &call, &rest, &fatal);
  if (fatal != NULL)
    rg_rpc_call_reply(&call, CONNECTION_CALL_ID, fatal);
  if (step == RG_STEP_ANSWERED)
    input->used = input->len - rest.len;
  g_clear_pointer(&call.full_names, g_hash_table_unref);
  rg_arena_clear(&call.arena);
  return step;
}
