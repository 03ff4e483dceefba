#include "store/cluster/call/rg-reply-memory.h"

static atomic_size_t total_bytes;

gboolean rg_reply_memory_take(RgReplyMemory *self, gsize bytes) {
  gsize total = total_bytes;
  do {
    if (self->limit_bytes > 0 && total + bytes > self->limit_bytes)
      return FALSE;
  } while (!atomic_compare_exchange_weak(&total_bytes, &total, total + bytes));
  self->held_bytes += bytes;
  return TRUE;
}

void rg_reply_memory_lower(RgReplyMemory *self, gsize kept_bytes) {
  if (self->held_bytes > kept_bytes)
    total_bytes -= atomic_exchange(&self->held_bytes, kept_bytes) - kept_bytes;
}
