#include "store/leveldb/rows/rg-hot-keys.h"

#include "base/rg-search.h"

enum { MAX_KEYS = 256, MAX_KEY_BYTES = 1024 };

static guint count_before(const RgHotKeys *self, RgSlice key) {
  guint n_keys = self->keys ? self->keys->len : 0;
  return RG_LOWER_BOUND(i, n_keys, rg_slice_compare(rg_slice_of_bytes(self->keys->pdata[i]), key) < 0);
}

void rg_hot_keys_add(RgHotKeys *self, RgSlice key) {
  if (key.len > MAX_KEY_BYTES)
    return;
  RG_HOLD(&self->lock);
  if (self->keys == NULL)
    self->keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  guint index = count_before(self, key);
  if (index < self->keys->len && rg_slice_equal(rg_slice_of_bytes(self->keys->pdata[index]), key))
    return;
  g_ptr_array_insert(self->keys, (gint)index, rg_slice_to_bytes(key));
  if (self->keys->len > MAX_KEYS)
    g_ptr_array_remove_index(self->keys, (index + MAX_KEYS / 2) % self->keys->len);
}

GBytes *rg_hot_keys_find_before(RgHotKeys *self, RgSlice key) {
  RG_HOLD(&self->lock);
  guint count = count_before(self, key);
  return count > 0 ? g_bytes_ref(self->keys->pdata[count - 1]) : NULL;
}

void rg_hot_keys_clear(RgHotKeys *self) {
  g_clear_pointer(&self->keys, g_ptr_array_unref);
}
