#include "clients/c/rg-thrift-connection.h"

#include <errno.h>

#include "base/rg-error.h"
#include "clients/c/rg-remote-error.h"

enum {
  MAX_IDLE_CONNECTIONS = 8,
  MAX_IDLE_BYTES = 8 * 1024 * 1024,
  RECEIVE_BYTES = 256 * 1024,
  FRAME_HEADER_BYTES = 4,
  UNKNOWN_METHOD = 1, /* as the type of a TApplicationException */
};

gboolean rg_thrift_pool_init(RgThriftPool *self, const char *address, const RgCredentials *credentials,
                             GError **error) {
  *self = (RgThriftPool){0};
  return rg_route_init(&self->route, address, credentials, error);
}

static void connection_free(void *conn) {
  RgThriftConnection *self = conn;
  rg_socket_close(&self->socket);
  rg_wire_writer_clear(&self->out);
  rg_arena_clear(&self->arena);
  g_string_free(self->reply, TRUE);
  g_free(self);
}

void rg_thrift_pool_clear(RgThriftPool *self) {
  g_queue_clear_full(&self->idle, connection_free);
  rg_route_clear(&self->route);
}

RgThriftConnection *rg_thrift_pool_acquire(RgThriftPool *pool, const char *method, RgSlice table) {
  rg_lock(&pool->lock);
  RgThriftConnection *self = g_queue_pop_head(&pool->idle);
  rg_unlock(&pool->lock);
  if (self == NULL) {
    self = g_new0(RgThriftConnection, 1);
    self->pool = pool;
    self->socket = (RgSocket){.route = &pool->route, .fd = -1, .interrupts = &pool->interrupts};
    self->reply = g_string_new(NULL);
  }
  if (!rg_socket_is_quiet(&self->socket))
    rg_socket_close(&self->socket);
  rg_thrift_connection_begin(self, method, table);
  return self;
}

void rg_thrift_connection_release(RgThriftConnection *self) {
  RgThriftPool *pool = self->pool;
  RG_HOLD(&pool->lock);
  if (self->socket.fd < 0 || pool->idle.length >= MAX_IDLE_CONNECTIONS ||
      self->out.capacity + self->reply->allocated_len > MAX_IDLE_BYTES)
    connection_free(self);
  else
    g_queue_push_head(&pool->idle, self);
}

void rg_thrift_connection_begin(RgThriftConnection *self, const char *method, RgSlice table) {
  self->method = method;
  self->table = table;
  self->socket.seen_interrupts = g_atomic_int_get(&self->pool->interrupts);
  self->not_idempotent = self->unknown_method = self->closed_by_server = FALSE;
  self->sequence = self->sequence % G_MAXINT32 + 1;
  rg_arena_reset(&self->arena);
  self->out.len = 0;
  self->out.compact = self->pool->compact;
  if (self->pool->framed)
    rg_wire_writer_commit(&self->out, rg_wire_writer_reserve(&self->out, FRAME_HEADER_BYTES) + FRAME_HEADER_BYTES);
  rg_wire_write_header(&self->out, &(RgWireHeader){rg_slice(method, strlen(method)), T_CALL, self->sequence});
}

/* The code of a failure that leaves it open whether the call has run. */
static RgErrorCode unanswered(const RgThriftConnection *self) {
  return self->not_idempotent ? RG_ERROR_OUTCOME_UNKNOWN : RG_ERROR_IO;
}

static gboolean explain_failure(RgThriftConnection *self, int failure, GError **error) {
  const char *address = self->pool->route.address, *caveat = "The call may or may not have taken effect";
  self->closed_by_server = self->reply->len == 0 && (failure == ECONNRESET || failure == EPIPE);
  if (failure == EPROTO && self->socket.tls != NULL && !self->not_idempotent)
    return rg_socket_explain_tls(&self->socket, error);
  if (failure == ECANCELED)
    return rg_fail(error, unanswered(self), "Interrupted during %s. %s", self->method, caveat);
  if (failure == ETIME)
    return rg_fail(error, unanswered(self), "%s did not answer %s within %u s. %s", address, self->method,
                   self->pool->timeout_s, caveat);
  return rg_fail(error, unanswered(self), "Lost the connection to %s during %s. %s", address, self->method, caveat);
}

/* Leaves the whole reply in @in. */
static gboolean exchange(RgThriftConnection *self, GError **error) {
  gsize start = self->pool->framed ? FRAME_HEADER_BYTES : 0;
  if (self->pool->framed)
    rg_wire_put_fixed(self->out.data, self->out.len - start, FRAME_HEADER_BYTES);
  g_string_truncate(self->reply, 0);
  rg_message_reset(&self->message);
  int failure = rg_socket_send(&self->socket, self->out.data, self->out.len, self->pool->timeout_s);
  RgMessageState state = RG_MESSAGE_PARTIAL;
  while (failure == 0 && state == RG_MESSAGE_PARTIAL) {
    failure = rg_socket_receive(&self->socket, self->reply, RECEIVE_BYTES, self->pool->timeout_s);
    if (self->reply->len > start)
      state = rg_message_scan(&self->message, (guint8 *)self->reply->str + start, self->reply->len - start,
                              RG_MAX_REPLY_BYTES);
  }
  if (failure != 0)
    return explain_failure(self, failure, error);
  if (state == RG_MESSAGE_TOO_LARGE)
    return rg_fail(error, RG_ERROR_RESULT_TOO_LARGE, "The reply to %s passes the limit of %d MiB", self->method,
                   RG_MAX_REPLY_BYTES >> 20);
  if (state == RG_MESSAGE_MALFORMED)
    return rg_fail(error, unanswered(self),
                   "%s answers in %s: give the port of rowgate, or of HBase's Thrift 2 gateway",
                   self->pool->route.address,
                   g_str_has_prefix(self->reply->str, "HTTP/") ? "HTTP" : "something other than Thrift");
  self->in = rg_wire_reader(self->reply->str + start, self->message.len, FALSE);
  return TRUE;
}

gboolean rg_thrift_connection_check_reply(const RgThriftConnection *self, GError **error) {
  return self->in.fault == NULL || rg_fail(error, unanswered(self), "The reply of %s to %s %s",
                                           self->pool->route.address, self->method, self->in.fault);
}

/* TIOError and AdminError have the same fields. TIllegalArgument, the second exception, is only for scanner ids. */
static gboolean read_declared_exception(RgThriftConnection *self, gint16 id, GError **error) {
  RgSlice message = rg_slice("", 0);
  gboolean can_retry = FALSE;
  for (RgWireField field = {0}; rg_wire_read_field(&self->in, &field);) {
    if (rg_wire_field_is(&field, HB2_TIOERROR_MESSAGE, T_STRING))
      message = rg_wire_read_bytes(&self->in);
    else if (rg_wire_field_is(&field, HB2_TIOERROR_CAN_RETRY, T_BOOL))
      can_retry = field.flag;
    else
      rg_wire_skip_field(&self->in, &field);
  }
  RgErrorCode fallback = id > HB2_GET_SCANNER_ROWS_THROWS_IO ? RG_ERROR_UNKNOWN_SCANNER
                         : can_retry                         ? RG_ERROR_IO
                                                             : RG_ERROR_DO_NOT_RETRY;
  GError *failure = rg_remote_error_new(message, self->table, fallback);
  /* HBase's gateway reports the timeouts of its own client as retryable, although the call may have run. */
  if (failure->code == RG_ERROR_IO && self->not_idempotent && !self->pool->knows_outcomes) {
    failure->code = RG_ERROR_OUTCOME_UNKNOWN;
    g_prefix_error(&failure, "The call may or may not have taken effect: ");
  }
  return rg_fail_with(error, failure);
}

static gboolean read_application_exception(RgThriftConnection *self, GError **error) {
  RgSlice message;
  self->unknown_method = rg_wire_read_exception(&self->in, &message) == UNKNOWN_METHOD;
  if (self->unknown_method)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "%s does not have the call %s", self->pool->route.address,
                   self->method);
  return rg_fail_with(error, rg_remote_error_new(message, self->table, RG_ERROR_ILLEGAL_ARGUMENT));
}

gboolean rg_thrift_connection_call(RgThriftConnection *self, ThriftType result, GError **error) {
  rg_wire_write_struct_end(&self->out);
  if ((self->socket.fd < 0 && !rg_socket_open(&self->socket, error)) || !exchange(self, error)) {
    rg_socket_close(&self->socket);
    return FALSE;
  }
  RgWireHeader header = rg_wire_read_header(&self->in);
  if (header.type == T_EXCEPTION)
    return read_application_exception(self, error);
  RgWireField field = {0};
  gboolean has_field = rg_wire_read_field(&self->in, &field);
  if (header.type != T_REPLY || header.sequence != self->sequence) {
    rg_socket_close(&self->socket);
    rg_wire_reader_fail(&self->in, "belongs to another call");
  } else if (has_field && field.id > RG_WIRE_RESULT && field.type == T_STRUCT) {
    return read_declared_exception(self, field.id, error);
  } else if (result != T_VOID && !(has_field && rg_wire_field_is(&field, RG_WIRE_RESULT, result))) {
    rg_wire_reader_fail(&self->in, "lacks its result");
  }
  self->flag = field.flag;
  return rg_thrift_connection_check_reply(self, error);
}
