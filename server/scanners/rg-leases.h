/* rg-leases.h: the open scanners of all front ends, each under a lease with an id, as in HBase. A scanner belongs to
 * the server, not to a connection, but only the principal that opened it can use its id.
 *
 * A lease expires after the scanner timeout. The least recently used ones also expire when there are too many, or they
 * hold too much memory. A front end must report an unknown id as an error, never as the end of the scan.
 * Threads: any. A lease is used only by the thread that has taken it. */
#pragma once

#include "server/net/rg-call.h"

G_BEGIN_DECLS

#define RG_DEFAULT_SCANNER_TIMEOUT_US ((gint64)600 * G_USEC_PER_SEC)
enum { RG_DEFAULT_MAX_SCANNERS = 100000, RG_DEFAULT_SCANNER_BYTES = 128 * 1024 * 1024 };

/* Zero picks the default everywhere. */
typedef struct {
  gint64 timeout_us;
  guint max_count;
  gsize max_held_bytes;
} RgLeaseOptions;

typedef struct RgLeases RgLeases;
typedef struct RgLease RgLease;

/* Each front end has one, static. Its address keeps a front end from using another's ids. */
typedef struct {
  gsize (*held_bytes)(const RgLease *self); /* nullable: what the front end's own fields hold */
  void (*clear)(RgLease *self);             /* nullable: frees that */
} RgLeaseKind;

/* Embed it first in a struct of your own, from g_new0(). */
struct RgLease {
  const RgLeaseKind *kind;
  RgScanner *scanner; /* owned; NULL once the scan has ended */
  GError *failure;    /* owned: why the scan cannot go on without a gap */

  /* Private: */
  RgLeases *owner;
  const RgStore *opener;
  GBytes *table; /* nullable: for the slow log; the opener must still be allowed to read it */
  GList link;
  gint32 id;
  gboolean taken;
  gboolean closed;
  gint64 used_us;
  gsize held_bytes;
};

/* For a lease that was never added. */
void rg_lease_free(RgLease *self);

RgLeases *rg_leases_new(const RgLeaseOptions *options);

/* No lease may be taken. */
void rg_leases_free(RgLeases *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLeases, rg_leases_free)

/* Takes ownership of @lease, whose @kind and @scanner are set. @table is unset for a scanner that checks permissions
 * itself. Returns: the id, which is not negative. Ids count up from a random start, so that an id from before a restart
 * names none of the new scanners, but for a chance of one in 2^31 for each that is open. */
gint32 rg_leases_add(RgLeases *self, const RgCall *call, RgSlice table, RgLease *lease);

/* Waits while another thread has the lease. If its opener has lost read permission, that sets @failure: check it before
 * sending prefetched rows. Sets @call's table.
 * Returns: (transfer none) (nullable): the lease, yours until rg_lease_release(). */
RgLease *rg_leases_take(RgLeases *self, RgCall *call, const RgLeaseKind *kind, gint32 id);
void rg_lease_release(RgLease *self);

/* @opener is the call's store. Sets the table of the nullable @call.
 * Returns: whether the id was known. A lease that is taken is freed on its release. */
gboolean rg_leases_close(RgLeases *self, const RgStore *opener, const RgLeaseKind *kind, gint32 id, RgCall *call);

/* Frees the leases whose time is up. Returns: the time until the next idle one expires, in ms, or -1 if none is idle.
 */
int rg_leases_expire(RgLeases *self);

guint rg_leases_count(RgLeases *self);
gint64 rg_leases_timeout_us(const RgLeases *self);

G_END_DECLS
