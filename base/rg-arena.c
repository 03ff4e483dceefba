#include "base/rg-arena.h"

enum { FIRST_BLOCK_BYTES = 512, LARGEST_BLOCK_BYTES = 64 * 1024 };

struct RgArenaBlock {
  RgArenaBlock *older;
  gsize size;
  guint8 bytes[];
};

/* Blocks start small, as an idle scanner holds an arena, and grow with use. */
static void add_block(RgArena *self, gsize min_size) {
  gsize next_size = self->blocks ? MIN(self->blocks->size * 4, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
  gsize size = MAX(min_size, next_size);
  RgArenaBlock *block = g_malloc(sizeof *block + size);
  block->older = self->blocks;
  block->size = size;
  self->blocks = block;
  self->next = block->bytes;
  self->room = size;
}

void *rg_arena_alloc(RgArena *self, gsize size) {
  size = (size + 7) & ~(gsize)7;
  if (size > self->room || self->blocks == NULL)
    add_block(self, size);
  void *piece = self->next;
  self->next += size;
  self->room -= size;
  self->bytes_taken += size;
  return piece;
}

RgSlice rg_arena_copy(RgArena *self, RgSlice bytes) {
  if (!rg_slice_is_set(bytes))
    return bytes;
  return rg_slice(memcpy(rg_arena_alloc(self, bytes.len), bytes.data, bytes.len), bytes.len);
}

static void free_blocks(RgArenaBlock *block) {
  while (block != NULL) {
    RgArenaBlock *older = block->older;
    g_free(block);
    block = older;
  }
}

const char *rg_arena_text(RgArena *self, RgSlice bytes) {
  char *text = rg_arena_alloc(self, bytes.len + 1);
  if (bytes.len > 0)
    memcpy(text, bytes.data, bytes.len);
  text[bytes.len] = '\0';
  return text;
}

RgSlice rg_arena_unescape(RgArena *self, RgSlice text) {
  g_autoptr(GString) bytes = g_string_new(NULL);
  rg_slice_append_unescaped(text, bytes);
  return rg_arena_copy(self, rg_slice_of_string(bytes));
}

void rg_arena_reset(RgArena *self) {
  RgArenaBlock *newest = self->blocks;
  if (newest == NULL || newest->size > LARGEST_BLOCK_BYTES) {
    rg_arena_clear(self);
    return;
  }
  free_blocks(g_steal_pointer(&newest->older));
  *self = (RgArena){.blocks = newest, .next = newest->bytes, .room = newest->size};
}

void rg_arena_clear(RgArena *self) {
  free_blocks(self->blocks);
  *self = (RgArena){0};
}
