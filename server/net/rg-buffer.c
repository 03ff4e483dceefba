#include "server/net/rg-buffer.h"

#include <errno.h>
#include <sys/mman.h>

enum {
  MIN_CAPACITY_BYTES = 16 * 1024,
  DOUBLING_LIMIT_BYTES = 2 * 1024 * 1024,
  LEFTOVER_BYTES = 8 * 1024, /* up to this much is copied, so that the worker keeps its buffer */
};

/* A large buffer is a mapping of its own: it grows without a copy, and the system gets it back at once. */
static gboolean is_mapped(gsize capacity) {
  return capacity > RG_BUFFER_LARGE_BYTES;
}

static guint8 *check_mapping(void *mapping, gsize capacity) {
  if (mapping == MAP_FAILED)
    g_error("Cannot get %zu bytes of memory: %s", capacity, g_strerror(errno));
  return mapping;
}

static guint8 *allocate(gsize capacity) {
  if (!is_mapped(capacity))
    return g_malloc(capacity);
  return check_mapping(mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), capacity);
}

static guint8 *reallocate(const RgBuffer *self, gsize capacity) {
  if (!is_mapped(self->capacity) && !is_mapped(capacity))
    return g_realloc(self->data, capacity);
#ifndef __SANITIZE_THREAD__ /* it does not follow mremap(), and would report a race on the old addresses */
  if (is_mapped(self->capacity) && is_mapped(capacity))
    return check_mapping(mremap(self->data, self->capacity, capacity, MREMAP_MAYMOVE), capacity);
#endif
  guint8 *data = allocate(capacity);
  if (self->len > 0)
    memcpy(data, self->data, self->len);
  if (is_mapped(self->capacity))
    munmap(self->data, self->capacity);
  else
    g_free(self->data);
  return data;
}

void rg_buffer_resize(RgBuffer *self, gsize capacity) {
  if (capacity == self->capacity)
    return;
  self->data = reallocate(self, capacity);
  if (self->budget != NULL) {
    rg_budget_take(self->budget, capacity);
    rg_budget_give(self->budget, self->capacity);
  }
  self->capacity = capacity;
}

static gsize next_capacity(const RgBuffer *self, gsize size) {
  gsize step = MIN(self->capacity, (gsize)DOUBLING_LIMIT_BYTES);
  gsize stepped = MAX(self->capacity + step, (gsize)MIN_CAPACITY_BYTES);
  return MAX(stepped, self->len + size);
}

void rg_buffer_grow(RgBuffer *self, gsize size) {
  rg_buffer_resize(self, next_capacity(self, size));
}

gboolean rg_buffer_try_grow(RgBuffer *self, gsize size, RgReservation *reservation, gsize other_bytes) {
  if (self->len + size <= RG_BUFFER_FREE_BYTES || self->budget == NULL) {
    rg_buffer_grow(self, size);
    return TRUE;
  }
  gsize capacity = next_capacity(self, size);
  gsize extra = capacity - self->capacity;
  if (!rg_budget_try_take(self->budget, reservation, self->capacity + other_bytes, extra))
    return FALSE;
  rg_buffer_resize(self, capacity);
  rg_budget_give(self->budget, extra); /* resizing has counted it again */
  return TRUE;
}

void rg_buffer_append_printf(RgBuffer *self, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  rg_buffer_append_text(self, text);
}

void rg_buffer_clear(RgBuffer *self) {
  self->len = 0;
  rg_buffer_resize(self, 0);
}

void rg_buffer_swap(RgBuffer *a, RgBuffer *b) {
  RgBuffer was_a = *a;
  *a = *b;
  *b = was_a;
}

void rg_buffer_borrow(RgBuffer *own, RgBuffer *spare) {
  if (own->capacity > LEFTOVER_BYTES || spare->capacity <= own->capacity)
    return;
  rg_buffer_swap(own, spare);
  rg_buffer_append(own, spare->data, spare->len);
  rg_buffer_clear(spare);
}

void rg_buffer_give_back(RgBuffer *own, RgBuffer *spare) {
  if (own->len > LEFTOVER_BYTES)
    return;
  if (own->capacity > spare->capacity && own->capacity <= RG_BUFFER_LARGE_BYTES) {
    rg_buffer_swap(own, spare);
    if (spare->len > 0) {
      rg_buffer_resize(own, spare->len);
      rg_buffer_append(own, spare->data, spare->len);
      spare->len = 0;
    }
  }
  rg_buffer_resize(own, own->len);
}
