/* Every frame, string and buffer starts with its length, and every number is big-endian.
 *
 *   connect := i32 0, i64 transaction, i32 timeout, i64 session, buffer password, [u8 read-only]
 *   request := i32 id, i32 operation, [string path, u8 watch]
 *   reply   := i32 id, i64 transaction, i32 error, result
 */
#include "server/hbase-rpc/rg-zookeeper.h"

enum { MIN_CONNECT_BYTES = 28, MAX_CONNECT_BYTES = 45, MAX_FRAME_BYTES = 64 * 1024 };
enum { TIMEOUT_AT = 12, PASSWORD_BYTES = 16, MIN_TIMEOUT_MS = 4000, SESSION_ID = 1 };
enum { STAT_BYTES_BEFORE_SIZES = 52, REGION_OPEN = 3 };

typedef enum {
  OP_CLOSE = -11,
  OP_EXISTS = 3,
  OP_GET_DATA = 4,
  OP_GET_CHILDREN = 8,
  OP_PING = 11,
  OP_GET_CHILDREN_WITH_STAT = 12,
  OP_AUTHENTICATE = 100,
  OP_SET_WATCHES = 101,
} Operation;

typedef enum { OK = 0, SYSTEM_ERROR = -1, MALFORMED = -5, UNIMPLEMENTED = -6, NO_NODE = -101 } Status;

/* The first three are the children of PARENT. */
typedef enum { CLUSTER_ID, MASTER, META_SERVER, PARENT, ROOT, ABSENT } Node;
static const char *const names[] = {"hbaseid", "master", "meta-region-server", "hbase"};

typedef struct {
  const RgRpcCluster *cluster;
  gboolean connected;
} Session;

RgMatch rg_zookeeper_recognise(RgSlice first) {
  enum { SIZE_AT = 3, KNOWN_BYTES = 8 };
  for (gsize i = 0; i < MIN(first.len, KNOWN_BYTES); i++) {
    if (i == SIZE_AT ? first.data[i] < MIN_CONNECT_BYTES || first.data[i] > MAX_CONNECT_BYTES : first.data[i] != 0)
      return RG_MATCH_NO;
  }
  return first.len < KNOWN_BYTES ? RG_MATCH_NEED_MORE : RG_MATCH_YES;
}

gpointer rg_zookeeper_session_new(const RgRpcCluster *cluster) {
  Session *self = g_new0(Session, 1);
  self->cluster = cluster;
  return self;
}

/* ---- Writing ---- */

static void put_i32(RgBuffer *out, gint32 number) {
  rg_rpc_store_u32(rg_buffer_room(out, sizeof number), (guint32)number);
  out->len += sizeof number;
}

static void put_zeros(RgBuffer *out, gsize count) {
  memset(rg_buffer_room(out, count), 0, count);
  out->len += count;
}

static void put_sized(RgBuffer *out, RgSlice bytes) {
  put_i32(out, (gint32)bytes.len);
  rg_buffer_append(out, bytes.data, bytes.len);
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

static gboolean read_node(const Session *self, RgCall *net, Node node, GString *data) {
  if (node >= PARENT)
    return TRUE;
  g_auto(RgArena) arena = {0};
  Rpc__Text id = RPC__TEXT__INIT;
  if (node == CLUSTER_ID && !(id.text = rg_rpc_cluster_id(net->store, &arena, NULL)))
    return FALSE;
  Rpc__Server master = RPC__SERVER__INIT;
  Rpc__MetaServer meta = RPC__META_SERVER__INIT;
  master.name = meta.name = rg_rpc_cluster_server(self->cluster, net, &arena);
  meta.state = REGION_OPEN;
  const void *messages[] = {[CLUSTER_ID] = &id, [MASTER] = &master, [META_SERVER] = &meta};
  g_autoptr(GBytes) message = rg_protobuf_pack(messages[node]);

  /* A mark, the writer's name, and the sign of protobuf. */
  static const char head[] = "\xFF\0\0\0\7rowgatePBUF";
  g_string_append_len(data, head, sizeof head - 1);
  rg_string_append(data, rg_slice_of_bytes(message));
  return TRUE;
}

static Status answer_read(const Session *self, RgCall *net, Operation operation, RgSlice arguments) {
  RgSlice path;
  if (!rg_rpc_take_sized(&arguments, &path))
    return MALFORMED;
  Node node = node_at(path);
  if (node == ABSENT)
    return NO_NODE;
  g_autoptr(GString) data = g_string_new(NULL);
  if (!read_node(self, net, node, data))
    return SYSTEM_ERROR;

  int n_children = node == PARENT ? PARENT : node == ROOT;
  if (operation == OP_GET_DATA)
    put_sized(net->out, rg_slice_of_string(data));
  if (operation == OP_GET_CHILDREN || operation == OP_GET_CHILDREN_WITH_STAT) {
    put_i32(net->out, n_children);
    for (int i = 0; i < n_children; i++)
      put_sized(net->out, rg_slice_of_text(names[node == ROOT ? PARENT : i]));
  }
  if (operation != OP_GET_CHILDREN) {
    put_zeros(net->out, STAT_BYTES_BEFORE_SIZES);
    put_i32(net->out, (gint32)data->len);
    put_i32(net->out, n_children);
    put_zeros(net->out, sizeof(gint64));
  }
  return OK;
}

/* ---- Frames ---- */

static void answer_connect(RgBuffer *out, RgSlice frame) {
  put_i32(out, 0);
  put_i32(out, MAX((gint32)rg_rpc_load_u32(frame.data + TIMEOUT_AT), MIN_TIMEOUT_MS));
  put_i32(out, 0);
  put_i32(out, SESSION_ID);
  put_i32(out, PASSWORD_BYTES);
  put_zeros(out, PASSWORD_BYTES + 1);
}

static Status answer_operation(const Session *self, RgCall *net, Operation operation, RgSlice arguments) {
  switch (operation) {
    case OP_EXISTS:
    case OP_GET_DATA:
    case OP_GET_CHILDREN:
    case OP_GET_CHILDREN_WITH_STAT:
      return answer_read(self, net, operation, arguments);
    case OP_CLOSE:
    case OP_PING:
    case OP_AUTHENTICATE:
    case OP_SET_WATCHES:
      return OK;
    default:
      return UNIMPLEMENTED;
  }
}

/* Returns whether the session goes on. */
static gboolean answer_request(const Session *self, RgCall *net, RgSlice frame) {
  RgSlice head;
  if (!rg_rpc_take(&frame, 2 * sizeof(gint32), &head))
    return FALSE;
  Operation operation = (gint32)rg_rpc_load_u32(head.data + sizeof(gint32));
  rg_buffer_append(net->out, head.data, sizeof(gint32));
  put_zeros(net->out, sizeof(gint64) + sizeof(gint32));
  gsize status_at = net->out->len - sizeof(gint32);
  Status status = answer_operation(self, net, operation, frame);
  rg_rpc_store_u32(net->out->data + status_at, (guint32)status);
  return operation != OP_CLOSE;
}

RgStep rg_zookeeper_serve(gpointer session, RgCall *net, RgReceived *input) {
  Session *self = session;
  RgSlice rest = rg_slice(input->data, input->len), frame;
  if (rest.len >= sizeof(guint32)) {
    guint32 size = rg_rpc_load_u32(rest.data);
    if (size > MAX_FRAME_BYTES || size < (self->connected ? 2 * sizeof(gint32) : MIN_CONNECT_BYTES))
      return RG_STEP_CLOSE;
  }
  if (!rg_rpc_take_sized(&rest, &frame))
    return RG_STEP_NEED_INPUT;
  input->used = input->len - rest.len;

  gsize start = net->out->len;
  put_i32(net->out, 0);
  gboolean goes_on = TRUE;
  if (self->connected)
    goes_on = answer_request(self, net, frame);
  else
    answer_connect(net->out, frame);
  self->connected = TRUE;
  rg_rpc_store_u32(net->out->data + start, (guint32)(net->out->len - start - sizeof(guint32)));
  return goes_on ? RG_STEP_ANSWERED : RG_STEP_CLOSE;
}
