/* rg-dispatch.h: finds the service and method of a scanned message, runs its handler, and writes the reply. Plain
 * connections and HTTP both use it.
 * Threads: any; a dispatcher is immutable. */
#pragma once

#include "server/thrift/rg-service.h"

G_BEGIN_DECLS

enum {
  RG_N_SERVICES = 3,
  /* In all the lists and maps of one request. An element of one byte on the wire can take eighty in memory. */
  RG_MAX_REQUEST_ELEMENTS = 2000000,
};

typedef struct RgDispatcher RgDispatcher;

/* Borrows its arguments. Where two services fit a call equally well on a new connection, the earlier one gets it. */
RgDispatcher *rg_dispatcher_new(RgLeases *leases, const RgService *const services[RG_N_SERVICES]);
void rg_dispatcher_free(RgDispatcher *self);

/* Whether @request, which has been scanned as far as its header, names a method of any service. */
gboolean rg_dispatcher_knows(const RgDispatcher *self, const guint8 *request, const RgMessage *message);

/* Appends the reply to a whole message. @last_api holds the API that the connection used last. */
void rg_dispatcher_answer(const RgDispatcher *self, RgCall *net, const guint8 *request, const RgMessage *message,
                          RgApi *last_api);

/* Appends a protocol error that gives @reason, in answer to as much of @request as was scanned. */
void rg_dispatcher_refuse(RgCall *net, const guint8 *request, const RgMessage *message, const char *reason);

/* Returns: (transfer full): why the scan of @message ended in @state, which is not RG_MESSAGE_COMPLETE. */
char *rg_dispatcher_explain(const RgMessage *message, RgMessageState state);

G_END_DECLS
