#include "server/hbase-rpc/call/rg-merge-history.h"

#include "base/rg-lock.h"

enum { MAX_BYTES = 1024 * 1024, OVERHEAD_BYTES = 64 };

struct RgMergeHistory {
  RgLock lock;
  GHashTable *parents; /* by the merged region's name */
  GQueue names;        /* its keys, the oldest first */
  gsize held_bytes;
};

RgMergeHistory *rg_merge_history_new(void) {
  RgMergeHistory *self = g_new0(RgMergeHistory, 1);
  self->parents = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        (GDestroyNotify)g_ptr_array_unref);
  return self;
}

void rg_merge_history_free(RgMergeHistory *self) {
  g_queue_clear(&self->names);
  g_hash_table_unref(self->parents);
  g_free(self);
}

static gsize size_of(GBytes *name, const GPtrArray *parents) {
  gsize size = OVERHEAD_BYTES + g_bytes_get_size(name);
  for (guint i = 0; i < parents->len; i++)
    size += OVERHEAD_BYTES + g_bytes_get_size(parents->pdata[i]);
  return size;
}

void rg_merge_history_add(RgMergeHistory *self, GBytes *name, GPtrArray *parents) {
  RG_HOLD(&self->lock);
  if (g_hash_table_contains(self->parents, name))
    return;
  g_hash_table_insert(self->parents, g_bytes_ref(name), g_ptr_array_ref(parents));
  g_queue_push_tail(&self->names, name);
  self->held_bytes += size_of(name, parents);
  while (self->held_bytes > MAX_BYTES) {
    GBytes *oldest = g_queue_pop_head(&self->names);
    self->held_bytes -= size_of(oldest, g_hash_table_lookup(self->parents, oldest));
    g_hash_table_remove(self->parents, oldest);
  }
}

GPtrArray *rg_merge_history_find(RgMergeHistory *self, GBytes *name) {
  RG_HOLD(&self->lock);
  GPtrArray *parents = g_hash_table_lookup(self->parents, name);
  return parents ? g_ptr_array_ref(parents) : NULL;
}
