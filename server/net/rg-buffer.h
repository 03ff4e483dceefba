/* rg-buffer.h: a growable buffer for requests and replies, counted against the server's memory budget. The server owns
 * every buffer. Appending never fails, so call rg_call_reserve() first if a client or the data decides the size.
 * Growing may move @data: keep offsets, not pointers. Lower @len to undo an append.
 * Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"
#include "server/net/rg-budget.h"

G_BEGIN_DECLS

enum {
  RG_BUFFER_FREE_BYTES = 64 * 1024,        /* this much is never refused, so small calls never wait */
  RG_BUFFER_LARGE_BYTES = 4 * 1024 * 1024, /* a larger buffer is not worth keeping for the next call */
};

/* A zeroed buffer is empty, and counts against no budget. */
typedef struct {
  guint8 *data;
  gsize len;
  gsize capacity;
  RgBudget *budget; /* nullable */
} RgBuffer;

/* Makes room for @size more bytes, whatever the budget says. */
void rg_buffer_grow(RgBuffer *self, gsize size);

/* Returns: (transfer none): room for @size bytes at the end. Add to @len what you write there. */
static inline guint8 *rg_buffer_room(RgBuffer *self, gsize size) {
  if (G_UNLIKELY(self->capacity - self->len < size))
    rg_buffer_grow(self, size);
  return self->data + self->len;
}

static inline void rg_buffer_append(RgBuffer *self, const void *bytes, gsize size) {
  if (size == 0)
    return;
  memcpy(rg_buffer_room(self, size), bytes, size);
  self->len += size;
}

static inline void rg_buffer_append_byte(RgBuffer *self, guint8 byte) {
  *rg_buffer_room(self, 1) = byte;
  self->len++;
}

static inline void rg_buffer_append_text(RgBuffer *self, const char *text) {
  rg_buffer_append(self, text, strlen(text));
}

void rg_buffer_append_printf(RgBuffer *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the capacity, which must be at least @len. */
void rg_buffer_resize(RgBuffer *self, gsize capacity);

/* Like rg_buffer_grow(), but only if the budget grants it to @reservation, which also holds @other_bytes elsewhere. */
gboolean rg_buffer_try_grow(RgBuffer *self, gsize size, RgReservation *reservation, gsize other_bytes);

/* Frees the bytes, and leaves the buffer empty and usable. */
void rg_buffer_clear(RgBuffer *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgBuffer, rg_buffer_clear)

void rg_buffer_swap(RgBuffer *a, RgBuffer *b);

/* A connection borrows its worker's @spare buffer for a turn, and keeps only unfinished input and output. */
void rg_buffer_borrow(RgBuffer *own, RgBuffer *spare);
void rg_buffer_give_back(RgBuffer *own, RgBuffer *spare);

G_END_DECLS
