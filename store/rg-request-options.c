#include "store/rg-request-options.h"

#include "base/rg-varint.h"

gboolean rg_attribute_has_field(RgSlice name) {
  return rg_slice_is(name, "_ttl") || rg_slice_is(name, "_raw_") || rg_slice_is(name, "_rr_") ||
         rg_slice_is(name, "_even_disabled_") || rg_slice_is(name, "_snapshot_");
}

/* HBase's messages Authorizations and CellVisibility both have their text in field 1. */
void rg_attribute_list_add_labels(RgAttributeList *self, const RgSlice *labels, guint n_labels, RgArena *arena) {
  enum { FIELD_TAG = 1 << 3 | 2 };
  g_autoptr(GString) message = g_string_new(NULL);
  for (guint i = 0; i < n_labels; i++)
    rg_varint_append_bytes(g_string_append_c(message, FIELD_TAG), labels[i]);
  RgAttribute *items = rg_arena_new(arena, RgAttribute, self->count + 1);
  for (guint i = 0; i < self->count; i++)
    items[i] = self->items[i];
  items[self->count++] =
      (RgAttribute){rg_slice_of_text("VISIBILITY"), rg_arena_copy(arena, rg_slice_of_string(message))};
  self->items = items;
}

const RgQueryOptions *rg_query_options_keep(const RgQueryOptions *self, RgArena *arena) {
  if (self->attributes.count == 0 && !self->skips_block_cache && !self->is_timeline &&
      self->read_type == RG_READ_TYPE_DEFAULT && !self->has_families_on_demand && !self->refuses_protected_cells)
    return NULL;
  return memcpy(rg_arena_new(arena, RgQueryOptions, 1), self, sizeof *self);
}

const RgQueryOptions *rg_query_options_copy(const RgQueryOptions *self, RgArena *arena) {
  if (self == NULL)
    return NULL;
  RgQueryOptions copy = *self;
  copy.attributes.items = rg_arena_new(arena, RgAttribute, copy.attributes.count);
  for (guint i = 0; i < copy.attributes.count; i++) {
    const RgAttribute *item = &self->attributes.items[i];
    copy.attributes.items[i] = (RgAttribute){rg_arena_copy(arena, item->name), rg_arena_copy(arena, item->value)};
  }
  return rg_query_options_keep(&copy, arena);
}
