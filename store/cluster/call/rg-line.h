/* rg-line.h: one connection to one service of a server, which many calls share. Replies come in any order.
 *
 * A line has no thread. One of the callers that wait reads the socket for all, and hands that job on when its own
 * reply has come. So a lone call costs one send and one recv, and wakes nobody. Likewise, a caller that is sending
 * takes along the small requests that come meanwhile.
 * Threads: share a line freely. A ticket serves one at a time. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/cluster/call/rg-retry.h"

G_BEGIN_DECLS

enum { RG_MAX_CLUSTER_REPLY_BYTES = 256 * 1024 * 1024 };

typedef struct RgLine RgLine;

/* A call's claim on its reply. Zero it, give it an id, and do not move it while it is on a line. */
typedef struct {
  guint32 id;

  /* Set once rg_line_wait() has returned TRUE: */
  guint8 *frame; /* the caller's to free. NULL if the line has broken, or the frame is too large. */
  gsize size;    /* of the frame after its length; 0 if the line has broken */

  GList place;
  atomic_int is_asleep; /* a futex */
  gboolean is_settled;
} RgTicket;

/* Takes @fd. @address must outlive the line. Returns: (transfer full) */
RgLine *rg_line_new(int fd, const char *address);
RgLine *rg_line_ref(RgLine *self);
void rg_line_unref(RgLine *self);

/* Returns: (transfer none) (nullable): why the line is broken, which it then stays. */
const GError *rg_line_fault(RgLine *self);

/* Reads what has already come, which shows whether the server has hung up since the last call. */
void rg_line_probe(RgLine *self);

/* After a failure the server has no complete request. @ticket is NULL if no reply is due. */
gboolean rg_line_send(RgLine *self, RgTicket *ticket, RgSlice bytes, const RgRetry *retry, GError **error);

/* Returns whether the ticket is settled, after at most @patience_us or RG_RETRY_GLANCE_US. */
gboolean rg_line_wait(RgLine *self, RgTicket *ticket, gint64 patience_us);

/* Gives up on the ticket's reply, if that is still to come. */
void rg_line_withdraw(RgLine *self, RgTicket *ticket);

/* Breaks the line if the server has owed a reply for @silence_us, and sent nothing in that time. */
void rg_line_break_if_silent(RgLine *self, gint64 silence_us);

G_END_DECLS
