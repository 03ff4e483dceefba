#include "store/leveldb/engine/rg-db-batch.h"

#include "base/rg-varint.h"

enum { DELETION = 0, VALUE = 1, MAX_KEPT_BYTES = 1024 * 1024 };

struct RgDbBatch {
  GString *bytes;
};

static _Thread_local gsize thread_bytes;

gsize rg_db_batch_count_thread_bytes(void) {
  return thread_bytes;
}

RgDbBatch *rg_db_batch_new(void) {
  RgDbBatch *self = g_new(RgDbBatch, 1);
  self->bytes = g_string_new(NULL);
  return self;
}

void rg_db_batch_free(RgDbBatch *self) {
  g_string_free(self->bytes, TRUE);
  g_free(self);
}

void rg_db_batch_put(RgDbBatch *self, RgSlice key, RgSlice value) {
  thread_bytes += value.len;
  g_string_append_c(self->bytes, VALUE);
  rg_varint_append_bytes(self->bytes, key);
  rg_varint_append_bytes(self->bytes, value);
}

void rg_db_batch_delete(RgDbBatch *self, RgSlice key) {
  g_string_append_c(self->bytes, DELETION);
  rg_varint_append_bytes(self->bytes, key);
}

void rg_db_batch_empty(RgDbBatch *self) {
  if (self->bytes->allocated_len > MAX_KEPT_BYTES) {
    g_string_free(self->bytes, TRUE);
    self->bytes = g_string_new(NULL);
  }
  g_string_truncate(self->bytes, 0);
}

RgSlice rg_db_batch_bytes(const RgDbBatch *self) {
  return rg_slice_of_string(self->bytes);
}

gboolean rg_db_batch_take(RgSlice *input, RgSlice *key, RgSlice *value) {
  guint64 kind;
  *value = rg_slice(NULL, 0);
  return rg_varint_take(input, &kind) && rg_varint_take_bytes(input, key) &&
         (kind == DELETION || rg_varint_take_bytes(input, value));
}
