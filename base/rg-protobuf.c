#include "base/rg-protobuf.h"

enum { UNCHARGED_BYTES = 64 * 1024 };

typedef struct {
  RgArena *arena;
  gsize max_bytes;
  gboolean exhausted;

  RgProtobufCharge *charge; /* nullable */
  gpointer charge_data;
  gsize allowed_bytes;
  GError *refusal;
} Pool;

static gboolean is_allowed(Pool *pool, gsize total_bytes) {
  if (pool->refusal != NULL)
    return FALSE;
  if (pool->charge == NULL || total_bytes <= pool->allowed_bytes)
    return TRUE;
  pool->allowed_bytes = total_bytes + total_bytes / 4;
  return pool->charge(pool->charge_data, pool->allowed_bytes, &pool->refusal);
}

static void *pool_alloc(void *data, size_t size) {
  Pool *pool = data;
  pool->exhausted |= size > pool->max_bytes || pool->arena->bytes_taken > pool->max_bytes - size;
  return pool->exhausted || !is_allowed(pool, pool->arena->bytes_taken + size) ? NULL
                                                                               : rg_arena_alloc(pool->arena, size);
}

static void pool_free(void *data G_GNUC_UNUSED, void *piece G_GNUC_UNUSED) {}

void *rg_protobuf_unpack(const ProtobufCMessageDescriptor *type, RgSlice bytes, const char *what, RgArena *arena,
                         gsize max_arena_bytes, GError **error) {
  return rg_protobuf_unpack_charged(type, bytes, what, arena, max_arena_bytes, NULL, NULL, error);
}

void *rg_protobuf_unpack_charged(const ProtobufCMessageDescriptor *type, RgSlice bytes, const char *what,
                                 RgArena *arena, gsize max_arena_bytes, RgProtobufCharge *charge, gpointer data,
                                 GError **error) {
  Pool pool = {arena, max_arena_bytes, FALSE, charge, data, UNCHARGED_BYTES, NULL};
  ProtobufCAllocator allocator = {pool_alloc, pool_free, &pool};
  void *message = protobuf_c_message_unpack(type, &allocator, bytes.len, rg_slice_to_field(bytes).data);
  if (message != NULL)
    return message;
  if (pool.refusal != NULL)
    g_propagate_error(error, pool.refusal);
  else if (pool.exhausted)
    g_set_error(error, RG_ERROR, RG_ERROR_DO_NOT_RETRY, "Reading %s takes more than the limit of %zu MiB of memory",
                what, max_arena_bytes >> 20);
  else
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT,
                "The protobuf message of %s is malformed, or lacks a required field", what);
  return NULL;
}

GBytes *rg_protobuf_pack(const void *message) {
  guint8 *bytes = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
  return g_bytes_new_take(bytes, protobuf_c_message_pack(message, bytes));
}
