#include "server/hbase-rpc/rg-rpc-server.h"

#include "base/rg-clock.h"
#include "server/hbase-rpc/rg-rpc-session.h"
#include "server/hbase-rpc/rg-zookeeper.h"

typedef struct {
  RgProtocol protocol;
  RgMatch (*recognise)(RgSlice first);
  gpointer (*new_session)(const RgRpcCluster *cluster);
  const RgRpcCluster *cluster;
} ProtocolAdapter;

struct RgRpcServer {
  RgRpcCluster cluster;
  ProtocolAdapter rpc;
  ProtocolAdapter zookeeper;
};

static RgMatch recognise(RgProtocol *protocol, RgSlice first) {
  return ((ProtocolAdapter *)protocol)->recognise(first);
}

static gpointer open_session(RgProtocol *protocol, RgSlice first G_GNUC_UNUSED) {
  const ProtocolAdapter *adapter = (ProtocolAdapter *)protocol;
  return adapter->new_session(adapter->cluster);
}

RgRpcServer *rg_rpc_server_new(RgLeases *leases, const RgRpcOptions *options) {
  RgRpcServer *self = g_new(RgRpcServer, 1);
  self->cluster = (RgRpcCluster){
      .leases = leases,
      .nonces = rg_nonces_new(options->nonce_bytes),
      .advertised_host = g_strdup(options->advertised_host),
      .advertised_port = options->advertised_port,
      .started_ms = rg_clock_now_ms(),
  };
  RgProtocol rpc = {.recognise = recognise, .open = open_session, .serve = rg_rpc_session_serve, .close = g_free};
  RgProtocol zookeeper = {.recognise = recognise, .open = open_session, .serve = rg_zookeeper_serve, .close = g_free};
  self->rpc = (ProtocolAdapter){rpc, rg_rpc_session_recognise, rg_rpc_session_new, &self->cluster};
  self->zookeeper = (ProtocolAdapter){zookeeper, rg_zookeeper_recognise, rg_zookeeper_session_new, &self->cluster};
  return self;
}

void rg_rpc_server_free(RgRpcServer *self) {
  rg_nonces_free(self->cluster.nonces);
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
