/* rg-remote-store.h: an RgStore that forwards every call over Thrift 2, to rowgate or to HBase's gateway.
 *
 * HBase has no `Admin` service. Against it, changing regions, snapshots and status fail with RG_ERROR_UNSUPPORTED,
 * regions come without sizes, counts or their true ids and hashes, and cells without their TTLs.
 * A write is sent once. If its connection is lost it fails with RG_ERROR_IO, and may or may not have been applied.
 * Threads: share the store freely; each running call has a connection of its own. */
#pragma once

#include "clients/c/rg-route.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

#define RG_DEFAULT_SERVER "127.0.0.1:9090"

/* A call fails with RG_ERROR_IO once the server has been silent for this long. */
enum { RG_REMOTE_DEFAULT_TIMEOUT_S = 300 };

/* @address and @credentials are as for rg_route_init(). Connects at once, and detects the server's kind.
 * Returns: (transfer full): the store, or NULL with RG_ERROR_ILLEGAL_ARGUMENT for a malformed address,
 * RG_ERROR_ACCESS_DENIED for a refused client, else RG_ERROR_IO. */
RgStore *rg_remote_store_connect(const char *address, const RgCredentials *credentials, GError **error);

/* Makes the calls that are now waiting for the server fail with RG_ERROR_IO; later calls work as usual.
 * It does nothing to another kind of store, and may be called from a signal handler. */
void rg_remote_store_interrupt(RgStore *self);

/* Call it while no other thread uses the store. It does nothing to another kind of store. */
void rg_remote_store_set_timeout(RgStore *self, guint timeout_s);

G_END_DECLS
