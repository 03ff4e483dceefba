#include "store/cluster/call/rg-rpc-handshake.h"

#include <netdb.h>
#include <poll.h>

#include "store/hbase-wire/rg-cell-block.h"
#include "store/hbase-wire/rg-rpc-frame.h"

/* The version of HBase's client whose protocol we speak. A server decides by it which forms of reply it may use. */
#define CLIENT_VERSION "2.6.1"
#define SWITCH_TO_SIMPLE ((guint32)-88) /* in place of a token's length */

enum { TIMEOUT_US = 10 * G_USEC_PER_SEC };

typedef struct {
  RgRpcChannel channel;
  const RgClusterSecurity *security;
  RgRetry retry;
} Handshake;

/* ---- Bytes, before the connection is shared ---- */

static gboolean check_time(const Handshake *self, GError **error) {
  return rg_retry_left_us(&self->retry, 0) > 0 ||
         rg_retryable_fail(error, RG_RETRYABLE_UNREACHABLE, "%s did not finish the handshake in time",
                           self->channel.address);
}

static gboolean send_all(Handshake *self, RgSlice bytes, GError **error) {
  while (check_time(self, error)) {
    gssize count = rg_rpc_channel_send(&self->channel, bytes, error);
    if (count < 0 || (gsize)count == bytes.len)
      return count >= 0;
    bytes = rg_slice(bytes.data + count, bytes.len - (gsize)count);
    gboolean awaits_peer = self->channel.tls != NULL && !rg_tls_stream_waits_to_send(self->channel.tls);
    rg_retry_poll(self->channel.fd, awaits_peer ? POLLIN : POLLOUT, rg_retry_left_us(&self->retry, 0));
  }
  return FALSE;
}

static gboolean receive_all(Handshake *self, void *data, gsize size, GError **error) {
  for (gsize received = 0; received < size;) {
    if (!check_time(self, error))
      return FALSE;
    gssize count = rg_rpc_channel_receive(&self->channel, (guint8 *)data + received, size - received,
                                          rg_retry_left_us(&self->retry, 0), error);
    if (count < 0)
      return FALSE;
    received += (gsize)count;
  }
  return TRUE;
}

static GString *prepend_size(GString *bytes) {
  return g_string_prepend_len(bytes, (const char *)&(guint32){GUINT32_TO_BE(bytes->len)}, sizeof(guint32));
}

static gboolean receive_sized(Handshake *self, GString *bytes, GError **error) {
  guint8 head[sizeof(guint32)];
  if (!receive_all(self, head, sizeof head, error))
    return FALSE;
  guint32 size = rg_rpc_load_u32(head);
  if (size == SWITCH_TO_SIMPLE)
    return rg_fail(error, RG_ERROR_ACCESS_DENIED, "The server does not use Kerberos");
  if (size > RG_MAX_GSS_TOKEN_BYTES)
    return rg_fail(error, RG_ERROR_ACCESS_DENIED, "The answer is not HBase's, or is longer than the limit of 64 KiB");
  return receive_all(self, g_string_set_size(bytes, size)->str, size, error);
}

/* ---- Kerberos ---- */

static gboolean receive_token(Handshake *self, GString *token, GError **error) {
  guint8 status[sizeof(guint32)];
  if (!receive_all(self, status, sizeof status, error) || !receive_sized(self, token, error))
    return FALSE;
  if (rg_rpc_load_u32(status) == RG_RPC_SASL_SUCCESS)
    return TRUE;
  g_autoptr(GString) message = g_string_new(NULL);
  if (receive_sized(self, message, error))
    g_propagate_error(error, rg_java_exception_error_new(RG_ERROR, RG_ERROR_ACCESS_DENIED, rg_slice_of_string(token),
                                                         rg_slice_of_string(message)));
  return FALSE;
}

static gboolean exchange_tokens(Handshake *self, const char *principal, GError **error) {
  g_autoptr(RgGss) gss = rg_gss_new_for_client(self->security->kerberos, self->security->qops, principal, error);
  g_autoptr(GString) theirs = g_string_new(NULL), ours = g_string_new(NULL);
  while (gss != NULL && rg_gss_step(gss, rg_slice_of_string(theirs), ours, error) &&
         send_all(self, rg_slice_of_string(prepend_size(ours)), error)) {
    if (rg_gss_is_complete(gss)) {
      self->channel.gss = rg_gss_qop(gss) > RG_QOP_AUTHENTICATION ? g_steal_pointer(&gss) : NULL;
      return TRUE;
    }
    if (!receive_token(self, theirs, error))
      break;
  }
  return FALSE;
}

/* As in HBase's client, _HOST is the name that the server's address resolves to, if it has one. */
static char *principal_of_server(const Handshake *self, const char *pattern) {
  struct sockaddr_storage address;
  socklen_t size = sizeof address;
  char host[NI_MAXHOST];
  gboolean is_resolved = !self->security->skips_reverse_dns && strstr(pattern, "_HOST") != NULL &&
                         getpeername(self->channel.fd, (struct sockaddr *)&address, &size) == 0 &&
                         getnameinfo((struct sockaddr *)&address, size, host, sizeof host, NULL, 0, NI_NAMEREQD) == 0;
  return rg_principal_name_for_host(pattern, is_resolved ? host : self->channel.host);
}

static gboolean log_in(Handshake *self, const char *pattern, GError **error) {
  g_autofree char *principal = principal_of_server(self, pattern);
  if (exchange_tokens(self, principal, error))
    return TRUE;
  g_prefix_error(error, "The Kerberos login to %s at %s failed: ", principal, self->channel.address);
  return FALSE;
}

/* ---- The connection ---- */

/* After Kerberos, the server knows the real user, and takes any other that the header names as a proxy user. */
static GString *write_header(const RgCallContext *context, RgRpcService service) {
  static const char *const names[] = {"ClientService", "AdminService", "MasterService", "ClientMetaService"};
  char *own_name = context->security->kerberos ? NULL : (char *)g_get_user_name();
  Rpc__UserInformation user = RPC__USER_INFORMATION__INIT;
  user.effective_user = context->user ? context->user : own_name;
  user.real_user = context->user ? own_name : NULL;
  g_autoptr(GBytes) user_bytes = user.effective_user ? rg_protobuf_pack(&user) : NULL;
  Rpc__VersionInfo version = RPC__VERSION_INFO__INIT;
  version.version = CLIENT_VERSION;

  Rpc__ConnectionHeader header = RPC__CONNECTION_HEADER__INIT;
  if (user_bytes != NULL)
    RG_RPC_SET(&header, user_info, rg_slice_to_field(rg_slice_of_bytes(user_bytes)));
  RG_RPC_SET(&header, service_name, rg_slice_to_field(rg_slice_of_text(names[service])));
  RG_RPC_SET(&header, cell_block_codec_class, rg_slice_to_field(rg_slice_of_text(RG_CODEC_WITH_TAGS)));
  header.version_info = &version;
  g_autoptr(GBytes) packed = rg_protobuf_pack(&header);
  GString *bytes = g_string_new(NULL);
  rg_string_append(bytes, rg_slice_of_bytes(packed));
  return prepend_size(bytes);
}

/* @principal is NULL without Kerberos. */
static RgRpcConnection *open_as(const RgClusterNode *node, RgRpcService service, const char *principal,
                                const RgRetry *retry, GError **error) {
  int fd = rg_cluster_node_open_socket(node, retry, error);
  if (fd < 0)
    return NULL;
  const RgClusterSecurity *security = node->context->security;
  Handshake self = {{fd, node->address, node->host, .flag_prefix = security->flag_prefix}, security, *retry};
  rg_retry_shorten_deadline(&self.retry, TIMEOUT_US);
  self.channel.tls = security->tls ? rg_tls_stream_new_for_client(security->tls, fd, node->host) : NULL;
  guint8 preamble[] = {'H', 'B', 'a', 's', 0, principal ? RG_RPC_KERBEROS : RG_RPC_SIMPLE_AUTHENTICATION};
  GError *failure = NULL;
  if (!send_all(&self, rg_slice(preamble, sizeof preamble), &failure) ||
      (principal != NULL && !log_in(&self, principal, &failure))) {
    rg_rpc_channel_clear(&self.channel);
    if (failure->domain == RG_RETRYABLE || failure->code == RG_ERROR_IO) { /* no request has been sent */
      failure->domain = RG_RETRYABLE;
      failure->code = RG_RETRYABLE_UNREACHABLE;
    }
    g_propagate_error(error, failure);
    return NULL;
  }
  RgRpcConnection *connection = rg_rpc_connection_new(&self.channel);
  g_autoptr(GString) header = write_header(node->context, service);
  if (!rg_rpc_connection_send(connection, NULL, rg_slice_of_string(header), retry, error))
    g_clear_pointer(&connection, rg_rpc_connection_unref);
  return connection;
}

/* A seed may be a master or a region server, so the registry's service tries the principals of both. */
RgRpcConnection *rg_rpc_handshake(const RgClusterNode *node, RgRpcService service, const RgRetry *retry,
                                  GError **error) {
  const RgClusterSecurity *security = node->context->security;
  if (security->kerberos == NULL)
    return open_as(node, service, NULL, retry, error);
  const char *master = security->master_principal, *region_server = security->region_server_principal;
  gboolean may_be_master = service == RG_MASTER_SERVICE || service == RG_REGISTRY_SERVICE;
  g_autoptr(GError) failure = NULL;
  RgRpcConnection *connection = open_as(node, service, may_be_master ? master : region_server, retry, &failure);
  if (service == RG_REGISTRY_SERVICE && !g_str_equal(master, region_server) &&
      g_error_matches(failure, RG_ERROR, RG_ERROR_ACCESS_DENIED))
    connection = open_as(node, service, region_server, retry, NULL);
  if (connection == NULL)
    g_propagate_error(error, g_steal_pointer(&failure));
  return connection;
}
