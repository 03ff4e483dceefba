#include "store/cluster/call/rg-attempt.h"

#include "store/hbase-wire/rg-cell-block.h"
#include "store/hbase-wire/rg-rpc-frame.h"

enum {
  MAX_REQUEST_BYTES = 256 * 1024 * 1024, /* HBase's own default */
  SMALL_REQUEST_BYTES = 2048,
  PROMPT_SEND_TIMEOUT_US = 10 * 1000,
};

/* ---- The request ---- */

static gboolean send_call(RgRpcConnection *connection, RgPendingCall *pending, const RgClusterCall *call,
                          gint64 timeout_us, const RgRetry *retry, GError **error) {
  gsize block_size = 0;
  for (guint i = 0; i < call->n_rows; i++)
    block_size += rg_cell_block_size(&call->rows[i]);
  Rpc__CellBlockMeta block = RPC__CELL_BLOCK_META__INIT;
  RG_RPC_SET(&block, length, (guint32)block_size);
  Rpc__RequestHeader header = RPC__REQUEST_HEADER__INIT;
  RG_RPC_SET(&header, call_id, retry->context->n_calls++ & G_MAXINT32);
  RG_RPC_SET(&header, method_name, rg_slice_to_field(rg_slice_of_text(call->method)));
  RG_RPC_SET(&header, request_param, TRUE);
  RG_RPC_SET(&header, timeout, (guint32)CLAMP(timeout_us / 1000, 1, G_MAXINT32));
  header.cell_block_meta = block_size > 0 ? &block : NULL;

  gsize head_size = rg_rpc_frame_head_size(&header, call->request), size = head_size + block_size;
  if (size > MAX_REQUEST_BYTES)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A request to the cluster can have at most %d MiB, not %zu",
                   MAX_REQUEST_BYTES >> 20, size >> 20);
  guint8 small[SMALL_REQUEST_BYTES];
  g_autofree guint8 *large = size > sizeof small ? g_malloc(size) : NULL;
  guint8 *frame = large ? large : small, *cells = frame + head_size;
  rg_rpc_frame_write_head(frame, &header, call->request, block_size);
  for (guint i = 0; i < call->n_rows; i++)
    cells = rg_cell_block_write(cells, &call->rows[i]);
  pending->id = header.call_id;
  pending->memory = call->memory;
  return rg_rpc_connection_send(connection, pending, rg_slice(frame, size), retry, error);
}

gboolean rg_attempt_send(RgAttempt *self, RgClusterNode *node, RgRpcService service, const RgClusterCall *call,
                         gint64 timeout_us, RgRetry *retry, GError **error) {
  *self = (RgAttempt){.node = node, .reply_type = call->reply_type};
  retry->node = node;
  if (!rg_cluster_node_admit(node, error))
    return FALSE;
  RG_WAIT_FOR(node);
  self->connection = rg_cluster_node_connect(node, service, retry, error);
  if (self->connection == NULL)
    return FALSE;
  if (rg_retry_left_us(retry, 0) < RG_RETRY_MIN_SEND_US) {
    rg_attempt_clear(self);
    return rg_retryable_fail(error, RG_RETRYABLE_BUSY, "No time was left to send the call to %s", node->address);
  }
  /* Detect a connection that died while idle before sending on it. Otherwise the call would fail with an unknown
   * outcome although the server never saw it. */
  if (call->not_idempotent)
    rg_rpc_connection_probe(self->connection);
  gint64 now_us = g_get_monotonic_time();
  self->deadline_us = timeout_us > 0 ? MIN(now_us + timeout_us, retry->deadline_us) : retry->deadline_us;
  if (send_call(self->connection, &self->pending, call, self->deadline_us - now_us, retry, error))
    return TRUE;
  rg_attempt_clear(self);
  return FALSE;
}

void rg_attempt_send_if_connected(RgAttempt *self, RgClusterNode *node, const RgClusterCall *call) {
  RgRetry retry = rg_retry_begin(node->context);
  *self = (RgAttempt){node, rg_cluster_node_get_connection(node, RG_CLIENT_SERVICE), .reply_type = call->reply_type,
                      .deadline_us = retry.deadline_us};
  rg_retry_shorten_deadline(&retry, PROMPT_SEND_TIMEOUT_US);
  if (self->connection != NULL &&
      !send_call(self->connection, &self->pending, call, node->context->timeout_us, &retry, NULL))
    rg_attempt_clear(self);
}

/* ---- The reply ---- */

/* A reply that has arrived is accepted even after the deadline, which waiting for the other attempts of a batch may
 * have used up. */
gboolean rg_attempt_wait(RgAttempt *self, RgRetry *retry, gint64 until_us) {
  RG_WAIT_FOR(self->node);
  gint64 end_us = until_us != 0 ? MIN(until_us, self->deadline_us) : self->deadline_us;
  gint64 left_us = rg_retry_left_us(retry, end_us);
  do {
    if (rg_rpc_connection_wait(self->connection, &self->pending, left_us))
      return TRUE;
  } while ((left_us = rg_retry_left_us(retry, end_us)) > 0);
  if (rg_retry_left_us(retry, self->deadline_us) > 0)
    return FALSE;
  rg_rpc_connection_probe(self->connection);
  return TRUE;
}

gboolean rg_attempt_fail_malformed(const RgAttempt *self, const char *fault, GError **error) {
  return rg_retryable_fail(error, RG_RETRYABLE_FAILED, "The reply from %s is malformed: %s", self->node->address,
                           fault);
}

static void *take_message(RgAttempt *self, const ProtobufCMessageDescriptor *type, RgArena *arena, GError **error) {
  g_autoptr(GError) failure = NULL;
  void *message = rg_rpc_frame_take(&self->block, type, "the reply", arena,
                                    arena->bytes_taken + RG_MAX_CLUSTER_REPLY_BYTES, &failure);
  if (message == NULL)
    rg_attempt_fail_malformed(self, failure->message, error);
  return message;
}

static void *read_reply(RgAttempt *self, RgArena *arena, GError **error) {
  self->block = rg_slice(self->pending.frame, self->pending.size);
  const Rpc__ResponseHeader *header = take_message(self, &rpc__response_header__descriptor, arena, error);
  if (header == NULL)
    return NULL;
  const Rpc__ExceptionResponse *failure = header->exception;
  if (failure == NULL)
    return take_message(self, self->reply_type, arena, error);
  g_propagate_error(error, rg_retryable_of_exception(rg_slice_of_text(failure->exception_class_name),
                                                     rg_slice_of_text(failure->stack_trace), failure->do_not_retry));
  return NULL;
}

static void fail_without_memory(const RgAttempt *self, const RgReplyMemory *memory, GError **error) {
  if (self->pending.size > memory->limit_bytes)
    g_set_error(
        error, RG_ERROR, RG_ERROR_RESULT_TOO_LARGE,
        "The reply from %s has %zu MiB, and --memory leaves %zu: ask for fewer rows, columns or versions at once",
        self->node->address, self->pending.size >> 20, memory->limit_bytes >> 20);
  else
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_BUSY,
                "Other replies hold the part of --memory that the one from %s needs", self->node->address);
}

void *rg_attempt_finish(RgAttempt *self, RgRetry *retry, RgArena *arena, GError **error) {
  rg_attempt_wait(self, retry, 0);
  rg_rpc_connection_cancel(self->connection, &self->pending);
  if (self->pending.frame != NULL)
    return read_reply(self, arena, error);

  const RgReplyMemory *memory = self->pending.memory;
  if (self->pending.size > 0 && self->pending.size <= RG_MAX_CLUSTER_REPLY_BYTES && memory != NULL) {
    fail_without_memory(self, memory, error);
  } else if (self->pending.size > 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_RESULT_TOO_LARGE,
                "The reply from %s has %zu MiB, and the limit is %d: ask for fewer rows, columns or versions at once",
                self->node->address, self->pending.size >> 20, RG_MAX_CLUSTER_REPLY_BYTES >> 20);
  } else if (rg_rpc_connection_error(self->connection) != NULL) {
    g_propagate_error(error, g_error_copy(rg_rpc_connection_error(self->connection)));
  } else {
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_NO_REPLY, "%s did not answer in time", self->node->address);
    rg_rpc_connection_break_if_silent(self->connection, retry->context->timeout_us);
  }
  return NULL;
}

void *rg_attempt_run(RgAttempt *self, RgClusterNode *node, RgRpcService service, const RgClusterCall *call,
                     gint64 timeout_us, RgRetry *retry, RgArena *arena, GError **error) {
  return rg_attempt_send(self, node, service, call, timeout_us, retry, error)
             ? rg_attempt_finish(self, retry, arena, error)
             : NULL;
}

void rg_attempt_clear(RgAttempt *self) {
  if (self->connection != NULL) {
    rg_rpc_connection_cancel(self->connection, &self->pending);
    g_clear_pointer(&self->connection, rg_rpc_connection_unref);
  }
  g_clear_pointer(&self->pending.frame, g_free);
  self->block = rg_slice(NULL, 0);
}
