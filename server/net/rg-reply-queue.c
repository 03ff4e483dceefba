#include "server/net/rg-reply-queue.h"

static gsize size_of(const RgReply *reply) {
  return sizeof *reply + reply->bytes.capacity;
}

static void drop(RgReplyQueue *self, RgReply *reply) {
  rg_buffer_clear(&reply->bytes);
  rg_budget_release_overflow(reply->bytes.budget, &reply->reservation, FALSE);
  self->n_in_flight--;
}

/* A small reply is copied, so that the worker keeps its buffer. */
static RgReply take(RgReply *reply) {
  RgReply taken = *reply;
  RgBuffer empty = {.budget = reply->bytes.budget};
  if (reply->bytes.len > RG_BUFFER_FREE_BYTES) {
    reply->bytes = empty;
    return taken;
  }
  taken.bytes = empty;
  rg_buffer_resize(&taken.bytes, reply->bytes.len);
  rg_buffer_append(&taken.bytes, reply->bytes.data, reply->bytes.len);
  reply->bytes.len = 0;
  return taken;
}

RgPushResult rg_reply_queue_push(RgReplyQueue *self, RgReply *reply) {
  RgReply taken = take(reply);
  RG_HOLD(&self->lock);
  if (self->is_closed) {
    drop(self, &taken);
    return self->n_in_flight == 0 ? RG_PUSH_DROPPED_LAST : RG_PUSH_DROPPED;
  }
  g_queue_push_tail(&self->replies, g_memdup2(&taken, sizeof taken));
  self->held_bytes += size_of(&taken);
  return RG_PUSH_QUEUED;
}

gboolean rg_reply_queue_pop(RgReplyQueue *self, gsize max_bytes, RgReply *reply) {
  if (rg_reply_queue_is_empty(self))
    return FALSE;
  RG_HOLD(&self->lock);
  *reply = *(RgReply *)g_queue_peek_head(&self->replies);
  if (reply->bytes.len > max_bytes)
    return FALSE;
  g_free(g_queue_pop_head(&self->replies));
  self->held_bytes -= size_of(reply);
  self->n_in_flight--;
  return TRUE;
}

gboolean rg_reply_queue_has_overflow(RgReplyQueue *self) {
  RG_HOLD(&self->lock);
  for (const GList *link = self->replies.head; link != NULL; link = link->next) {
    if (((const RgReply *)link->data)->reservation.has_overflow)
      return TRUE;
  }
  return FALSE;
}

gboolean rg_reply_queue_close(RgReplyQueue *self) {
  RG_HOLD(&self->lock);
  for (RgReply *reply; (reply = g_queue_pop_head(&self->replies)) != NULL; g_free(reply))
    drop(self, reply);
  self->held_bytes = 0;
  self->is_closed = TRUE;
  return self->n_in_flight == 0;
}
