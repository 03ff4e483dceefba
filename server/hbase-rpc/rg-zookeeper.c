/* As much of a ZooKeeper server as HBase's clients need to find their servers. It keeps no state: its few znodes are
 * read-only, and no watch ever fires. */
#include "server/hbase-rpc/rg-rpc-session.h"
#include "store/hbase-wire/rg-meta-view.h"
#include "store/hbase-wire/rg-zookeeper-codec.h"

enum { MIN_CONNECT_BYTES = 28, MAX_CONNECT_BYTES = 45, MAX_FRAME_BYTES = 64 * 1024 };
enum { TIMEOUT_AT = 12, MIN_TIMEOUT_MS = 4000, SESSION_ID = 1 };
enum { STAT_BYTES_BEFORE_SIZES = 52, REGION_OPEN = 3, WORD_BYTES = 4 };

/* The first five are the children of PARENT. */
typedef enum { CLUSTER_ID, MASTER, META_SERVER, SERVERS, TABLES, PARENT, ROOT, SERVER, TABLE, ABSENT } Node;
static const char *const names[] = {RG_ZNODE_CLUSTER_ID, RG_ZNODE_MASTER, RG_ZNODE_META_SERVER, "rs", "table", "hbase"};

/* The commands with which start-up scripts poll a ZooKeeper, in place of a session. */
static const struct {
  const char *word, *answer;
} words[] = {
    {"ruok", "imok"},
    {"isro", "rw"},
    {"srvr", "Zookeeper version: 3.8.4-rowgate-" RG_VERSION "\nMode: standalone\n"},
    {"stat", "Zookeeper version: 3.8.4-rowgate-" RG_VERSION "\nMode: standalone\n"},
};

/* Returns: (nullable): the answer to the command that @first starts with, or may yet become. */
static const char *answer_to_word(RgSlice first) {
  for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
    if (first.len > 0 && memcmp(first.data, words[i].word, MIN(first.len, WORD_BYTES)) == 0)
      return words[i].answer;
  }
  return NULL;
}

RgMatch rg_zookeeper_recognise(RgProtocol *protocol G_GNUC_UNUSED, RgSlice first) {
  enum { SIZE_AT = 3, KNOWN_BYTES = 8 };
  if (answer_to_word(first) != NULL)
    return first.len < WORD_BYTES ? RG_MATCH_NEED_MORE : RG_MATCH_YES;
  for (gsize i = 0; i < MIN(first.len, KNOWN_BYTES); i++) {
    if (i == SIZE_AT ? first.data[i] < MIN_CONNECT_BYTES || first.data[i] > MAX_CONNECT_BYTES : first.data[i] != 0)
      return RG_MATCH_NO;
  }
  return first.len < KNOWN_BYTES ? RG_MATCH_NEED_MORE : RG_MATCH_YES;
}

/* ---- Nodes ---- */

/* Takes the last component off @path. */
static RgSlice take_name(RgSlice *path) {
  const guint8 *slash = memrchr(path->data, '/', path->len);
  RgSlice name = slash ? rg_slice(slash + 1, (gsize)(path->data + path->len - slash - 1)) : *path;
  path->len = slash ? (gsize)(slash - path->data) : 0;
  return name;
}

static Node child_of_parent(RgSlice name) {
  Node node = 0;
  while (node < PARENT && !rg_slice_equal(name, rg_slice_of_text(names[node])))
    node++;
  return node;
}

/* So that zookeeper.znode.parent can stay as it is, a path is read from its end, and any other path is the parent. */
static Node node_at(RgSlice path, RgSlice *name) {
  if (path.len == 0 || path.data[0] != '/')
    return ABSENT;
  *name = take_name(&path);
  if (path.len == 0)
    return name->len == 0 ? ROOT : PARENT;
  Node above = child_of_parent(take_name(&path));
  if (path.len > 0 && (above == TABLES || above == SERVERS))
    return above == TABLES ? TABLE : SERVER;
  static const char *const lists[] = {"backup-masters", "draining", "namespace", "replication", "splitWAL"};
  for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
    if (rg_slice_equal(*name, rg_slice_of_text(lists[i])))
      return ABSENT;
  }
  return child_of_parent(*name);
}

/* HBase 1's clients read a table's state here. As in hbase:meta, a table that the client may not see looks enabled,
 * whether it exists or not, and the client's next call is refused. */
static RgZkStatus read_table_state(RgCall *net, RgSlice table, GString *data) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(RgSchema) schema = NULL;
  if (!rg_slice_equal(table, rg_slice_of_text(RG_META_TABLE)))
    schema = rg_store_describe_table_in_brief(net->store, table, &failure);
  if (failure != NULL && !g_error_matches(failure, RG_ERROR, RG_ERROR_ACCESS_DENIED))
    return rg_error_can_retry(failure) ? RG_ZK_SYSTEM_ERROR : RG_ZK_NO_NODE;
  Rpc__TableState state = RPC__TABLE_STATE__INIT;
  state.state = schema != NULL && !schema->enabled;
  rg_zk_put_znode(data, &state);
  return RG_ZK_OK;
}

static RgZkStatus read_node(const RgRpcSession *self, RgCall *net, Node node, GString *data) {
  if (node > META_SERVER)
    return RG_ZK_OK;
  g_auto(RgArena) arena = {0};
  Rpc__ClusterId id = RPC__CLUSTER_ID__INIT;
  if (node == CLUSTER_ID && !(id.cluster_id = rg_rpc_cluster_id(net->store, &arena, NULL)))
    return RG_ZK_SYSTEM_ERROR;
  Rpc__GetActiveMasterResponse master = RPC__GET_ACTIVE_MASTER_RESPONSE__INIT;
  Rpc__MetaRegionServer meta = RPC__META_REGION_SERVER__INIT;
  master.server_name = meta.server = rg_rpc_cluster_server(self->cluster, net, &arena);
  meta.state = REGION_OPEN;
  const void *messages[] = {[CLUSTER_ID] = &id, [MASTER] = &master, [META_SERVER] = &meta};
  rg_zk_put_znode(data, messages[node]);
  return RG_ZK_OK;
}

/* Returns: (transfer full): their names. */
static GPtrArray *list_children(const RgRpcSession *self, RgCall *net, Node node) {
  GPtrArray *children = g_ptr_array_new_with_free_func(g_free);
  if (node == ROOT)
    g_ptr_array_add(children, g_strdup(names[PARENT]));
  for (Node child = 0; node == PARENT && child < PARENT; child++)
    g_ptr_array_add(children, g_strdup(names[child]));
  if (node == SERVERS) {
    g_auto(RgArena) arena = {0};
    const Rpc__ServerName *server = rg_rpc_cluster_server(self->cluster, net, &arena);
    g_ptr_array_add(children,
                    g_strdup_printf("%s,%u,%" G_GUINT64_FORMAT, server->host_name, server->port, server->start_code));
  }
  g_autoptr(GPtrArray) schemas = node == TABLES ? rg_store_list_tables_in_brief(net->store, NULL) : NULL;
  for (guint i = 0; schemas != NULL && i < schemas->len; i++)
    g_ptr_array_add(children, g_strdup(((const RgSchema *)schemas->pdata[i])->name));
  return children;
}

static RgZkStatus answer_read(const RgRpcSession *self, RgCall *net, RgZkOperation operation, RgSlice arguments,
                              GString *out) {
  RgSlice path, name;
  if (!rg_rpc_take_sized(&arguments, &path))
    return RG_ZK_MALFORMED;
  Node node = node_at(path, &name);
  /* Clients list the parent, but never read it. What they read is a node of HBase's that is not here. */
  if (node == ABSENT || (node == PARENT && operation == RG_ZK_GET_DATA && name.len + 1 < path.len))
    return RG_ZK_NO_NODE;
  g_autoptr(GString) data = g_string_new(NULL);
  RgZkStatus status = node == TABLE ? read_table_state(net, name, data) : read_node(self, net, node, data);
  if (status != RG_ZK_OK)
    return status;

  g_autoptr(GPtrArray) children = list_children(self, net, node);
  if (operation == RG_ZK_GET_DATA)
    rg_zk_put_buffer(out, rg_slice_of_string(data));
  if (operation == RG_ZK_GET_CHILDREN || operation == RG_ZK_GET_CHILDREN_WITH_STAT) {
    rg_zk_put_i32(out, (gint32)children->len);
    for (guint i = 0; i < children->len; i++)
      rg_zk_put_buffer(out, rg_slice_of_text(children->pdata[i]));
  }
  if (operation != RG_ZK_GET_CHILDREN) {
    rg_zk_put_zeros(out, STAT_BYTES_BEFORE_SIZES);
    rg_zk_put_i32(out, (gint32)data->len);
    rg_zk_put_i32(out, (gint32)children->len);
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
  const char *answer = self->is_established ? NULL : answer_to_word(rest);
  if (answer != NULL) {
    rg_buffer_append(net->out, answer, strlen(answer));
    return RG_STEP_CLOSE;
  }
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
