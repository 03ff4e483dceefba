#include "store/cluster/call/rg-node.h"

#include "store/cluster/call/rg-cluster-private.h"
#include "store/cluster/call/rg-dial.h"

/* The version of HBase's client whose protocol we speak. A server decides by it which forms of reply it may use. */
#define CLIENT_VERSION "2.6.1"

enum { QUEUE_PATIENCE_US = G_USEC_PER_SEC, QUEUE_GLANCE_US = 10 * 1000, DIAL_TIME_PER_REST = 5 };

RgNode *rg_node_new(RgCluster *cluster, const char *address) {
  RgNode *self = g_new0(RgNode, 1);
  self->cluster = cluster;
  self->address = g_strdup(address);
  return self;
}

void rg_node_free(RgNode *self) {
  for (guint i = 0; i < RG_NODE_N_SERVICES; i++)
    g_clear_pointer(&self->lines[i], rg_line_unref);
  g_clear_error(&self->dial_failure);
  g_free(self->address);
  g_free(self);
}

/* ---- Lines ---- */

static GString *write_greeting(RgNodeService service) {
  static const char *const names[] = {"ClientService", "AdminService", "MasterService", "ClientMetaService"};
  Rpc__Text user = RPC__TEXT__INIT;
  user.text = (char *)g_get_user_name();
  Rpc__ClientVersion version = RPC__CLIENT_VERSION__INIT;
  version.version = CLIENT_VERSION;
  g_autoptr(GBytes) user_bytes = rg_protobuf_pack(&user);
  g_autoptr(GBytes) version_bytes = rg_protobuf_pack(&version);

  Rpc__ConnectionHeader header = RPC__CONNECTION_HEADER__INIT;
  RG_RPC_SET(&header, user, rg_slice_to_field(rg_slice_of_bytes(user_bytes)));
  RG_RPC_SET(&header, service, rg_slice_to_field(rg_slice_of_text(names[service])));
  RG_RPC_SET(&header, codec, rg_slice_to_field(rg_slice_of_text(RG_HBASE_PACKAGE "codec.KeyValueCodec")));
  RG_RPC_SET(&header, client_version, rg_slice_to_field(rg_slice_of_bytes(version_bytes)));
  g_autoptr(GBytes) header_bytes = rg_protobuf_pack(&header);

  guint8 preamble[] = {'H', 'B', 'a', 's', 0, 0x50 /* simple authentication */, 0, 0, 0, 0};
  rg_rpc_store_u32(preamble + sizeof preamble - sizeof(guint32), (guint32)g_bytes_get_size(header_bytes));
  GString *greeting = g_string_new_len((const char *)preamble, sizeof preamble);
  rg_string_append(greeting, rg_slice_of_bytes(header_bytes));
  return greeting;
}

static RgLine *dial(const RgNode *self, RgNodeService service, const RgRetry *retry, GError **error) {
  int fd = rg_dial(self->address, retry, error);
  if (fd < 0)
    return NULL;
  RgLine *line = rg_line_new(fd, self->address);
  g_autoptr(GString) greeting = write_greeting(service);
  if (!rg_line_send(line, NULL, rg_slice_of_string(greeting), retry, error))
    g_clear_pointer(&line, rg_line_unref);
  return line;
}

/* Call it with the lock held. */
static RgLine *ref_sound_line(RgNode *self, RgNodeService service) {
  RgLine **line = &self->lines[service];
  if (*line != NULL && rg_line_fault(*line) != NULL)
    g_clear_pointer(line, rg_line_unref);
  return *line ? rg_line_ref(*line) : NULL;
}

RgLine *rg_node_open_line(RgNode *self, RgNodeService service) {
  RG_HOLD(&self->lock);
  return ref_sound_line(self, service);
}

/* Call it with the lock held. A failure that was slow to come stands for a while, so that the requests of a batch do
 * not each wait for their own. */
static void dial_for_all(RgNode *self, RgNodeService service, const RgRetry *retry) {
  gint64 started_us = g_get_monotonic_time();
  if (started_us < self->next_dial_us)
    return;
  self->is_dialling = TRUE;
  rg_unlock(&self->lock);
  GError *failure = NULL;
  RgLine *line = dial(self, service, retry, &failure);
  gint64 ended_us = g_get_monotonic_time();
  rg_lock(&self->lock);
  self->is_dialling = FALSE;
  g_clear_error(&self->dial_failure);
  self->dial_failure = failure;
  self->next_dial_us = failure ? ended_us + (ended_us - started_us) / DIAL_TIME_PER_REST : 0;
  self->lines[service] = line;
  rg_cond_broadcast(&self->dialled);
}

/* One caller dials, and those who come meanwhile share its luck. */
RgLine *rg_node_line(RgNode *self, RgNodeService service, const RgRetry *retry, GError **error) {
  if (self->address == NULL) {
    g_set_error(error, RG_SETBACK, RG_SETBACK_MOVED, "The region is not assigned to a server");
    return NULL;
  }
  RG_HOLD(&self->lock);
  RgLine *line;
  while ((line = ref_sound_line(self, service)) == NULL) {
    if (!self->is_dialling) {
      dial_for_all(self, service, retry);
    } else if (!rg_retry_wait(retry, &self->dialled, &self->lock)) {
      g_set_error(error, RG_SETBACK, RG_SETBACK_UNREACHABLE, "Cannot connect to %s in time", self->address);
      return NULL;
    }
    if (!self->is_dialling && self->dial_failure != NULL) {
      g_propagate_error(error, g_error_copy(self->dial_failure));
      return NULL;
    }
  }
  return line;
}

/* ---- Waiting callers ---- */

RgNode *rg_node_enter(RgNode *self) {
  if (self != NULL) {
    self->n_waiting++;
    self->cluster->n_waiting++;
  }
  return self;
}

void rg_node_leave(RgNode **self) {
  if (*self != NULL) {
    (*self)->n_waiting--;
    (*self)->cluster->n_waiting--;
  }
}

static gboolean has_room(const RgNode *self, guint weight) {
  return weight * self->n_waiting + self->cluster->n_waiting < self->cluster->max_callers;
}

/* A server that is only busy soon has room again, so a caller queues for a moment. Once that has been in vain, callers
 * are turned away at once, until the crowd has thinned. */
gboolean rg_node_admit(RgNode *self, GError **error) {
  if (G_UNLIKELY(self->is_swamped) && has_room(self, 3))
    self->is_swamped = FALSE;
  for (gint64 queued_us = 0; !has_room(self, 1); queued_us += QUEUE_GLANCE_US) {
    if (self->is_swamped || queued_us >= QUEUE_PATIENCE_US) {
      self->is_swamped = TRUE;
      return rg_fail(error, RG_ERROR_BUSY, "%u calls are already waiting for %s, so this one was not sent",
                     self->n_waiting, self->address ? self->address : "regions that have no server");
    }
    g_usleep(QUEUE_GLANCE_US);
  }
  return TRUE;
}
