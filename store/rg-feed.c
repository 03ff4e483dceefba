#include "store/rg-feed.h"

#include "base/rg-error.h"

const char *rg_change_kind_name(RgChangeKind kind) {
  static const char *const names[RG_N_CHANGE_KINDS] = {
      "row",
      "create-table",
      "alter-table",
      "enable-table",
      "disable-table",
      "truncate-table",
      "drop-table",
      "truncate-region",
      "take-snapshot",
      "clone-snapshot",
      "restore-snapshot",
      "delete-snapshot",
      "create-namespace",
      "alter-namespace",
      "drop-namespace",
  };
  return names[kind];
}

RgChangePage *rg_change_page_new(void) {
  RgChangePage *self = g_atomic_rc_box_new0(RgChangePage);
  self->changes = g_array_new(FALSE, TRUE, sizeof(RgChange));
  self->schemas = g_ptr_array_new_with_free_func((GDestroyNotify)rg_schema_free);
  self->spaces = g_ptr_array_new_with_free_func((GDestroyNotify)rg_namespace_free);
  return self;
}

RgChangePage *rg_change_page_ref(RgChangePage *self) {
  return g_atomic_rc_box_acquire(self);
}

static void clear_page(gpointer page) {
  RgChangePage *self = page;
  g_array_unref(self->changes);
  g_ptr_array_unref(self->schemas);
  g_ptr_array_unref(self->spaces);
  rg_arena_clear(&self->arena);
}

void rg_change_page_unref(RgChangePage *self) {
  g_atomic_rc_box_release_full(self, clear_page);
}

RgChange *rg_change_page_add(RgChangePage *self) {
  g_array_set_size(self->changes, self->changes->len + 1);
  return rg_change_page_at(self, self->changes->len - 1);
}

const RgSchema *rg_change_page_keep_schema(RgChangePage *self, RgSchema *schema) {
  if (schema != NULL)
    g_ptr_array_add(self->schemas, schema);
  return schema;
}

const RgNamespace *rg_change_page_keep_namespace(RgChangePage *self, RgNamespace *space) {
  if (space != NULL)
    g_ptr_array_add(self->spaces, space);
  return space;
}

gboolean rg_change_request_wants(const RgChangeRequest *self, const char *name, gboolean is_namespace) {
  return (self->tables == NULL || (!is_namespace && g_strv_contains(self->tables, name))) &&
         (self->may_read == NULL || self->may_read(self->reader, name, is_namespace));
}

gboolean rg_follower_name_check(const char *name, GError **error) {
  gsize len = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.");
  if (len > 0 && len <= RG_MAX_FOLLOWER_NAME_BYTES && name[len] == '\0')
    return TRUE;
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(name));
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "A follower's name has 1 to %d ASCII letters, digits, '_', '-' and '.', which '%s' does not",
                 RG_MAX_FOLLOWER_NAME_BYTES, shown);
}
