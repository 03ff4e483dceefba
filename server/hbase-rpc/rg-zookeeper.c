/* As much of a ZooKeeper server as HBase's clients need to find their servers. It keeps no state: its few znodes are
 * read-only and never change, so no watch ever fires. */
#include "server/hbase-rpc/rg-rpc-session.h"
#include "store/hbase-wire/rg-zookeeper-codec.h"

enum { MIN_CONNECT_BYTES = 28, MAX_CONNECT_BYTES = 45, MAX_FRAME_BYTES = 64 * 1024 };
enum { TIMEOUT_AT = 12, MIN_TIMEOUT_MS = 4000, SESSION_ID = 1 };
enum { STAT_BYTES_BEFORE_SIZES = 52, REGION_OPEN = 3 };

/* The first three are the children of PARENT. */
typedef enum { CLUSTER_ID, MASTER, META_SERVER, PARENT, ROOT, ABSENT } Node;
static const char *const names[] = {RG_ZNODE_CLUSTER_ID, RG_ZNODE_MASTER, RG_ZNODE_META_SERVER, "hbase"};

RgMatch rg_zookeeper_recognise(RgProtocol *protocol G_GNUC_UNUSED, RgSlice first) {
  enum { SIZE_AT = 3, KNOWN_BYTES = 8 };
  for (gsize i = 0; i < MIN(first.len, KNOWN_BYTES); i++) {
    if (i == SIZE_AT ? first.data[i] < MIN_CONNECT_BYTES || first.data[i] > MAX_CONNECT_BYTES : first.data[i] != 0)
      return RG_MATCH_NO;
  }
  return first.len < KNOWN_BYTES ? RG_MATCH_NEED_MORE : RG_MATCH_YES;
}

/* ---- Nodes ---- */

/* The parent may have any name and depth, so that zookeeper.znode.parent can stay as it is. */
static Node node_at(RgSlice path) {
  const guint8 *slash = memrchr(path.data, '/', path.len);
  if (slash == NULL)
    return ABSENT;
  RgSlice name = rg_slice(slash + 1, (gsize)(path.data + path.len - slash - 1));
  if (slash == path.data)
    return name.len == 0 ? ROOT : PARENT;
  for (Node node = 0; node < PARENT; node++) {
    if (rg_slice_equal(name, rg_slice_of_text(names[node])))
      return node;
  }
  return rg_slice_has_prefix(name, rg_slice_of_text(names[PARENT])) ? PARENT : ABSENT;
}

static gboolean read_node(const RgRpcSession *self, RgCall *net, Node node, GString *data) {
  if (node >= PARENT)
    return TRUE;
  g_auto(RgArena) arena = {0};
  Rpc__ClusterId id = RPC__CLUSTER_ID__INIT;
  if (node == CLUSTER_ID && !(id.cluster_id = rg_rpc_cluster_id(net->store, &arena, NULL)))
    return FALSE;
  Rpc__GetActiveMasterResponse master = RPC__GET_ACTIVE_MASTER_RESPONSE__INIT;
  Rpc__MetaRegionServer meta = RPC__META_REGION_SERVER__INIT;
  master.server_name = meta.server = rg_rpc_cluster_server(self->cluster, net, &arena);
  meta.state = REGION_OPEN;
  const void *messages[] = {[CLUSTER_ID] = &id, [MASTER] = &master, [META_SERVER] = &meta};
  rg_zk_put_znode(data, messages[node]);
  return TRUE;
}

static RgZkStatus answer_read(const RgRpcSession *self, RgCall *net, RgZkOperation operation, RgSlice arguments,
                              GString *out) {
  RgSlice path;
  if (!rg_rpc_take_sized(&arguments, &path))
    return RG_ZK_MALFORMED;
  Node node = node_at(path);
  if (node == ABSENT)
    return RG_ZK_NO_NODE;
  g_autoptr(GString) data = g_string_new(NULL);
  if (!read_node(self, net, node, data))
    return RG_ZK_SYSTEM_ERROR;

  int n_children = node == PARENT ? PARENT : node == ROOT;
  if (operation == RG_ZK_GET_DATA)
    rg_zk_put_buffer(out, rg_slice_of_string(data));
  if (operation == RG_ZK_GET_CHILDREN || operation == RG_ZK_GET_CHILDREN_WITH_STAT) {
    rg_zk_put_i32(out, n_children);
    for (int i = 0; i < n_children; i++)
      rg_zk_put_buffer(out, rg_slice_of_text(names[node == ROOT ? PARENT : i]));
  }
  if (operation != RG_ZK_GET_CHILDREN) {
    rg_zk_put_zeros(out, STAT_BYTES_BEFORE_SIZES);
    rg_zk_put_i32(out, (gint32)data->len);
    rg_zk_put_i32(out, n_children);
    rg_zk_put_zeros(out, sizeof(gint64));
  }
  return RG_ZK_OK;
}

/* ---- Frames ---- */

static void answer_connect(GString *out, RgSlice frame) {
  rg_zk_put_i32(out, 0);
  rg_zk_put_session(out, MAX((gint32)rg_rpc_load_u32(frame.data + TIMEOUT_AT), MIN_TIMEOUT_MS), SESSION_ID);
}

static RgZkStatus answer_operation(const RgRpcSession *self, RgCall *net, RgZkOperation operation, RgSlice arguments,
                                   GString *out) {
  switch (operation) {
    case RG_ZK_EXISTS:
    case RG_ZK_GET_DATA:
    case RG_ZK_GET_CHILDREN:
    case RG_ZK_GET_CHILDREN_WITH_STAT:
      return answer_read(self, net, operation, arguments, out);
    case RG_ZK_CLOSE:
    case RG_ZK_PING:
    case RG_ZK_AUTHENTICATE:
    case RG_ZK_SET_WATCHES:
      return RG_ZK_OK;
    default:
      return RG_ZK_UNIMPLEMENTED;
  }
}

/* Returns whether the session goes on. */
static gboolean answer_request(const RgRpcSession *self, RgCall *net, RgSlice frame, GString *out) {
  RgSlice head;
  if (!rg_rpc_take(&frame, 2 * sizeof(gint32), &head))
    return FALSE;
  RgZkOperation operation = (gint32)rg_rpc_load_u32(head.data + sizeof(gint32));
  rg_string_append(out, rg_slice(head.data, sizeof(gint32)));
  rg_zk_put_zeros(out, sizeof(gint64) + sizeof(gint32));
  RgZkStatus status = answer_operation(self, net, operation, frame, out);
  rg_rpc_store_u32((guint8 *)out->str + RG_ZK_STATUS_AT, (guint32)status);
  return operation != RG_ZK_CLOSE;
}

RgStep rg_zookeeper_serve(gpointer session, RgCall *net, RgReceived *input) {
  RgRpcSession *self = session;
  RgSlice rest = rg_slice(input->data, input->len), frame;
  if (rest.len >= sizeof(guint32)) {
    guint32 size = rg_rpc_load_u32(rest.data);
    if (size > MAX_FRAME_BYTES || size < (self->is_established ? 2 * sizeof(gint32) : MIN_CONNECT_BYTES))
      return RG_STEP_CLOSE;
  }
  if (!rg_rpc_take_sized(&rest, &frame))
    return RG_STEP_NEED_INPUT;
  input->used = input->len - rest.len;

  g_autoptr(GString) reply = g_string_new(NULL), framed = g_string_new(NULL);
  gboolean continues = TRUE;
  if (self->is_established)
    continues = answer_request(self, net, frame, reply);
  else
    answer_connect(reply, frame);
  self->is_established = TRUE;
  rg_zk_put_buffer(framed, rg_slice_of_string(reply));
  rg_buffer_append(net->out, framed->str, framed->len);
  return continues ? RG_STEP_ANSWERED : RG_STEP_CLOSE;
}
