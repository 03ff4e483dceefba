/* Reads one of HBase's nodes from ZooKeeper, in a session of its own. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/cluster/call/rg-registry.h"
#include "store/hbase-wire/rg-zookeeper-codec.h"

enum { SESSION_MS = 10000, MAX_FRAME_BYTES = 1024 * 1024 };

typedef struct {
  int fd;
  const char *address;
  const RgRetry *retry;
  RgArena *arena;
} Session;

static gboolean fail_lost(const Session *self, const char *cause, GError **error) {
  return rg_retryable_fail(error, RG_RETRYABLE_NO_REPLY, "%s did not answer as ZooKeeper does: %s", self->address,
                           cause);
}

/* Frames are so small that the socket always has room. Empties @body. */
static gboolean send_frame(const Session *self, GString *body, GError **error) {
  g_autoptr(GString) frame = g_string_new(NULL);
  rg_zk_put_buffer(frame, rg_slice_of_string(body));
  g_string_truncate(body, 0);
  return send(self->fd, frame->str, frame->len, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)frame->len ||
         fail_lost(self, "it closed the connection", error);
}

static gboolean receive(const Session *self, gsize size, RgSlice *bytes, GError **error) {
  guint8 *space = rg_arena_alloc(self->arena, size);
  *bytes = rg_slice(space, size);
  for (gsize received = 0; received < size;) {
    if (rg_retry_left_us(self->retry, 0) <= 0)
      return fail_lost(self, "it took too long", error);
    ssize_t count = recv(self->fd, space + received, size - received, 0);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
      return fail_lost(self, "it closed the connection", error);
    received += (gsize)MAX(count, 0);
  }
  return TRUE;
}

static gboolean exchange(const Session *self, GString *request, RgSlice *reply, GError **error) {
  if (!send_frame(self, request, error) || !receive(self, sizeof(guint32), reply, error))
    return FALSE;
  gsize size = rg_rpc_load_u32(reply->data);
  if (size < RG_ZK_REPLY_HEAD_BYTES || size > MAX_FRAME_BYTES)
    return fail_lost(self, "its answer is in another protocol", error);
  return receive(self, size, reply, error);
}

static gboolean get_data(const Session *self, const char *path, RgSlice *reply, GError **error) {
  g_autoptr(GString) request = g_string_new(NULL);
  rg_zk_put_zeros(request, sizeof(gint32) + sizeof(gint64));
  rg_zk_put_session(request, SESSION_MS, 0);
  if (!exchange(self, request, reply, error))
    return FALSE;

  rg_zk_put_i32(request, 1);
  rg_zk_put_i32(request, RG_ZK_GET_DATA);
  rg_zk_put_buffer(request, rg_slice_of_text(path));
  rg_zk_put_zeros(request, 1); /* no watch */
  if (!exchange(self, request, reply, error))
    return FALSE;

  rg_zk_put_i32(request, 2);
  rg_zk_put_i32(request, RG_ZK_CLOSE);
  RgSlice ignored;
  exchange(self, request, &ignored, NULL);
  return TRUE;
}

static gboolean check_status(const Session *self, const char *path, gint32 status, GError **error) {
  if (status == RG_ZK_NO_AUTH || status == RG_ZK_AUTH_FAILED || status == RG_ZK_SASL_REQUIRED)
    return rg_fail(error, RG_ERROR_ACCESS_DENIED,
                   "ZooKeeper at %s shows %s only after a login. rowgate does not log in to ZooKeeper: "
                   "name the cluster by its masters, and use --hbase-site if it requires Kerberos",
                   self->address, path);
  if (status == RG_ZK_NO_NODE)
    return rg_retryable_fail(error, RG_RETRYABLE_MOVED,
                             "ZooKeeper at %s has no node %s: is HBase running, and under that path?", self->address,
                             path);
  return status == RG_ZK_OK ||
         rg_retryable_fail(error, RG_RETRYABLE_FAILED, "ZooKeeper at %s cannot read %s: its error is %d", self->address,
                           path, status);
}

void *rg_znode_read(RgClusterNode *server, const char *path, const ProtobufCMessageDescriptor *type,
                    const RgRetry *retry, RgArena *arena, GError **error) {
  if (!rg_cluster_node_admit(server, error))
    return NULL;
  RG_WAIT_FOR(server);
  Session self = {rg_cluster_node_open_socket(server, retry, error), server->address, retry, arena};
  if (self.fd < 0)
    return NULL;
  RgSlice reply;
  gboolean answered = get_data(&self, path, &reply, error);
  close(self.fd);
  if (!answered || !check_status(&self, path, (gint32)rg_rpc_load_u32(reply.data + RG_ZK_STATUS_AT), error))
    return NULL;
  RgSlice result = rg_slice(reply.data + RG_ZK_REPLY_HEAD_BYTES, reply.len - RG_ZK_REPLY_HEAD_BYTES), data;
  void *message = rg_rpc_take_sized(&result, &data) ? rg_zk_unpack_znode(type, data, arena) : NULL;
  if (message == NULL)
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_FAILED, "The node %s of ZooKeeper at %s is not HBase's", path,
                self.address);
  return message;
}
