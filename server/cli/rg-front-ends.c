#include "server/cli/rg-front-ends.h"

#include "server/hbase-rpc/rg-rpc-server.h"
#include "server/http/rg-http-protocol.h"
#include "server/monitoring/status/rg-status.h"
#include "server/net/rg-authenticator.h"
#include "server/rest/rg-rest.h"
#include "server/scanners/rg-leases.h"
#include "server/thrift/admin/rg-admin-service.h"
#include "server/thrift/rg-thrift-server.h"
#include "server/thrift/v1/rg-thrift1.h"
#include "server/thrift/v2/rg-thrift2.h"

struct RgFrontEnds {
  RgLeases *leases;
  RgThriftServer *thrift;
  RgHttpHandler *status;
  RgHttpHandler *rest;
  RgProtocol *http;
  RgRpcServer *rpc;
  GPtrArray *authenticators;
};

static void add_protocol(RgFrontEnds *self, RgServer *server, RgAccess *access, RgProtocol *protocol) {
  if (access != NULL)
    g_ptr_array_add(self->authenticators, protocol = rg_authenticator_new(protocol, access));
  rg_server_add_protocol(server, protocol);
}

RgFrontEnds *rg_front_ends_new(RgServer *server, RgAccess *access, const RgServeOptions *options) {
  static const RgService *const services[] = {&rg_thrift1_service, &rg_thrift2_service, &rg_admin_service};
  RgFrontEnds *self = g_new0(RgFrontEnds, 1);
  self->leases = rg_leases_new(&(RgLeaseOptions){
      .timeout_us = (gint64)options->scanner_timeout_ms * 1000,
      .max_count = (guint)options->max_scanners,
      .max_held_bytes = options->store.memory_bytes / 4,
  });
  self->thrift = rg_thrift_server_new(self->leases, services);
  self->status = rg_status_new(server, self->leases);
  self->rest = rg_rest_new(self->leases);
  RgRpcOptions rpc = {options->advertised_host, options->advertised_port, options->store.memory_bytes / 16};
  self->rpc = rg_rpc_server_new(self->leases, &rpc);

  self->http = rg_http_protocol_new((RgHttpGuard){options->allowed_hosts, options->allowed_origins});
  rg_http_protocol_add_handler(self->http, self->status);
  rg_http_protocol_add_handler(self->http, rg_thrift_server_http_handler(self->thrift));
  rg_http_protocol_add_handler(self->http, self->rest);

  self->authenticators = g_ptr_array_new_with_free_func(g_free);
  add_protocol(self, server, access, self->http);
  add_protocol(self, server, access, rg_rpc_server_protocol(self->rpc));
  add_protocol(self, server, access, rg_thrift_server_protocol(self->thrift));
  add_protocol(self, server, access, rg_rpc_server_zookeeper(self->rpc));
  return self;
}

void rg_front_ends_expire(RgFrontEnds *self) {
  rg_leases_expire(self->leases);
  rg_rpc_server_expire_nonces(self->rpc);
}

void rg_front_ends_free(RgFrontEnds *self) {
  g_ptr_array_unref(self->authenticators);
  rg_http_protocol_free(self->http);
  rg_rpc_server_free(self->rpc);
  rg_rest_free(self->rest);
  g_free(self->status);
  rg_thrift_server_free(self->thrift);
  rg_leases_free(self->leases);
  g_free(self);
}
