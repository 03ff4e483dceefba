/* rg-reply-queue.h: the finished replies of one multiplexed connection, waiting for its owner to send them. It also
 * counts the connection's calls in flight, so that after a close the last of them can free the connection.
 * Threads: any may push. All else is for the connection's owner, and ends with closing the queue. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "server/net/rg-buffer.h"

typedef struct {
  RgBuffer bytes;
  RgReservation reservation; /* under which @bytes grew */
  gboolean is_fatal;         /* the connection must close after it */
} RgReply;

/* A zeroed queue is empty and open. */
typedef struct {
  guint n_in_flight;        /* calls that run, or whose reply is queued. The owner's; once closed, under @lock. */
  atomic_size_t held_bytes; /* 0 only if the queue is empty */

  RgLock lock; /* guards the rest */
  GQueue replies;
  gboolean is_closed;
} RgReplyQueue;

typedef enum {
  RG_PUSH_QUEUED,
  RG_PUSH_DROPPED,      /* the queue is closed */
  RG_PUSH_DROPPED_LAST, /* and no call is left: the caller must free the connection */
} RgPushResult;

/* Takes the contents and the reservation of @reply, and leaves its buffer empty and usable. */
RgPushResult rg_reply_queue_push(RgReplyQueue *self, RgReply *reply);

/* Moves the oldest reply to @reply, which the caller then owns, unless it is longer than @max_bytes. */
gboolean rg_reply_queue_pop(RgReplyQueue *self, gsize max_bytes, RgReply *reply);

static inline gboolean rg_reply_queue_is_empty(const RgReplyQueue *self) {
  return self->held_bytes == 0;
}

/* Whether a queued reply holds the budget's overflow slot. */
gboolean rg_reply_queue_has_overflow(RgReplyQueue *self);

/* Drops the queued replies, and all later ones. Returns whether no call is still running. */
gboolean rg_reply_queue_close(RgReplyQueue *self);
