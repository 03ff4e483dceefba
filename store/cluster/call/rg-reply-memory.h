/* rg-reply-memory.h: bounds the memory that the cluster's replies to gets take in the whole process. Nothing in a get
 * limits the size of its reply, so the reader asks here once it knows that size, and before it allocates.
 * Threads: any. */
#pragma once

#include <glib.h>
#include <stdatomic.h>

G_BEGIN_DECLS

/* The large replies that one call holds. */
typedef struct {
  gsize limit_bytes; /* for all calls together; 0: none */
  atomic_size_t held_bytes;
} RgReplyMemory;

gboolean rg_reply_memory_take(RgReplyMemory *self, gsize bytes);

/* Gives back all that it holds beyond @kept_bytes. No reply may be due. */
void rg_reply_memory_lower(RgReplyMemory *self, gsize kept_bytes);

G_END_DECLS
