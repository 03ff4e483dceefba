#include "server/hbase-rpc/rg-rpc-server.h"

#include "base/rg-clock.h"
#include "server/hbase-rpc/rg-rpc-session.h"

typedef struct {
  RgProtocol protocol;
  const RgRpcCluster *cluster;
} Protocol;

struct RgRpcServer {
  RgRpcCluster cluster;
  Protocol rpc;
  Protocol zookeeper;
};

static gpointer open_session(RgProtocol *protocol, RgSlice first G_GNUC_UNUSED) {
  return g_memdup2(&(RgRpcSession){.cluster = ((Protocol *)protocol)->cluster}, sizeof(RgRpcSession));
}

RgRpcServer *rg_rpc_server_new(RgLeases *leases, const RgRpcOptions *options) {
  RgRpcServer *self = g_new(RgRpcServer, 1);
  self->cluster = (RgRpcCluster){
      .leases = leases,
      .nonces = rg_nonces_new(options->nonce_bytes),
      .merges = rg_merge_history_new(),
      .advertised_host = g_strdup(options->advertised_host),
      .advertised_port = options->advertised_port,
      .started_ms = rg_clock_now_ms(),
      .run_id = g_random_int() & G_MAXINT32,
  };
  RgProtocol rpc = {.recognise = rg_rpc_session_recognise,
                    .open = open_session,
                    .serve = rg_rpc_session_serve,
                    .close = g_free,
                    .measure_request = rg_rpc_session_measure_request};
  RgProtocol zookeeper = {
      .recognise = rg_zookeeper_recognise, .open = open_session, .serve = rg_zookeeper_serve, .close = g_free};
  self->rpc = (Protocol){rpc, &self->cluster};
  self->zookeeper = (Protocol){zookeeper, &self->cluster};
  return self;
}

void rg_rpc_server_free(RgRpcServer *self) {
  rg_nonces_free(self->cluster.nonces);
  rg_merge_history_free(self->cluster.merges);
  g_free(self->cluster.advertised_host);
  g_free(self);
}

RgProtocol *rg_rpc_server_protocol(RgRpcServer *self) {
  return &self->rpc.protocol;
}

RgProtocol *rg_rpc_server_zookeeper(RgRpcServer *self) {
  return &self->zookeeper.protocol;
}

void rg_rpc_server_expire_nonces(RgRpcServer *self) {
  rg_nonces_expire(self->cluster.nonces);
}
