/* rg-arena.h: a bump allocator: many small allocations that are freed together. A zeroed RgArena is ready for use.
 * Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct RgArenaBlock RgArenaBlock;

typedef struct {
  RgArenaBlock *blocks;
  guint8 *next;
  gsize room;
  gsize bytes_taken;
} RgArena;

/* Returns: (transfer none): @size uninitialised bytes, aligned to 8, valid until the arena is reset or cleared. */
void *rg_arena_alloc(RgArena *self, gsize size);
#define rg_arena_new(self, Type, count) ((Type *)rg_arena_alloc((self), sizeof(Type) * (count)))

/* An unset slice stays unset. */
RgSlice rg_arena_copy(RgArena *self, RgSlice bytes);

/* Copies @bytes, and adds a zero byte. */
const char *rg_arena_text(RgArena *self, RgSlice bytes);

/* Copies @text as rg_slice_append_unescaped() does. The result is never unset. */
RgSlice rg_arena_unescape(RgArena *self, RgSlice text);

/* Frees all allocations, but keeps one ordinary block for the next use. */
void rg_arena_reset(RgArena *self);

void rg_arena_clear(RgArena *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgArena, rg_arena_clear)

G_END_DECLS
