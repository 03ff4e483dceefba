#include "server/access/rg-permissions.h"

#include "base/rg-error.h"
#include "store/rg-name.h"

typedef struct {
  RgPermission permission;
  char *text;
  RgScope scope; /* in @text */
} Grant;

const char *rg_permission_name(RgPermission permission) {
  static const char *const names[] = {"read", "write", "admin"};
  return names[permission];
}

/* ---- Scopes ---- */

RgScope rg_scope_of_table(RgSlice table) {
  RgSlice first = rg_slice_cut(&table, ':');
  if (rg_slice_is_set(table))
    return (RgScope){first, table};
  return (RgScope){rg_slice_of_text(RG_DEFAULT_NAMESPACE), first.len > 0 ? first : rg_slice("", 0)};
}

RgScope rg_scope_of_namespace(const char *name) {
  return (RgScope){.space = rg_slice_of_text(name)};
}

char *rg_scope_show(RgScope self) {
  if (!rg_slice_is_set(self.space))
    return g_strdup("*");
  g_autofree char *space = rg_slice_show(self.space);
  if (!rg_slice_is_set(self.qualifier))
    return g_strconcat(space, ":*", NULL);
  g_autofree char *qualifier = rg_slice_show(self.qualifier);
  return g_str_equal(space, RG_DEFAULT_NAMESPACE) ? g_strdup(qualifier) : g_strconcat(space, ":", qualifier, NULL);
}

static gboolean part_covers(RgSlice wide, RgSlice narrow) {
  return !rg_slice_is_set(wide) || (rg_slice_is_set(narrow) && rg_slice_equal(wide, narrow));
}

static gboolean covers(RgScope wide, RgScope narrow) {
  return part_covers(wide.space, narrow.space) && part_covers(wide.qualifier, narrow.qualifier);
}

static gboolean parse_scope(const char *text, RgScope *scope, GError **error) {
  *scope = RG_GLOBAL_SCOPE;
  if (g_str_equal(text, "*"))
    return TRUE;
  *scope = rg_scope_of_table(rg_slice_of_text(text));
  if (!g_str_has_suffix(text, ":*") || scope->qualifier.len > 1)
    return rg_table_name_check(rg_slice_of_text(text), error);
  scope->qualifier = rg_slice(NULL, 0);
  return rg_namespace_name_check(scope->space, error);
}

/* ---- Permissions ---- */

static void clear_grant(gpointer grant) {
  g_free(((Grant *)grant)->text);
}

RgPermissions *rg_permissions_new(void) {
  RgPermissions *self = g_array_new(FALSE, FALSE, sizeof(Grant));
  g_array_set_clear_func(self, clear_grant);
  return self;
}

gboolean rg_permissions_add(RgPermissions *self, RgPermission permission, const char *list, GError **error) {
  g_auto(GStrv) words = g_strsplit_set(list, ";, \t", -1);
  for (char **word = words; *word != NULL; word++) {
    if (**word == '\0')
      continue;
    g_autofree char *text = g_strdup(*word);
    Grant grant = {.permission = permission};
    if (!parse_scope(text, &grant.scope, error)) {
      g_prefix_error(error, "A right is given on *, on NAMESPACE:* or on a table. ");
      return FALSE;
    }
    grant.text = g_steal_pointer(&text);
    g_array_append_val(self, grant);
  }
  return TRUE;
}

gboolean rg_permissions_allow(const RgPermissions *self, RgPermission permission, RgScope scope, gboolean or_inside) {
  for (guint i = 0; i < self->len; i++) {
    const Grant *grant = &g_array_index(self, Grant, i);
    if (grant->permission >= permission && (covers(grant->scope, scope) || (or_inside && covers(scope, grant->scope))))
      return TRUE;
  }
  return FALSE;
}

char *rg_permissions_list(const RgPermissions *self, RgPermission permission) {
  GString *list = g_string_new(NULL);
  for (guint i = 0; i < self->len; i++) {
    const Grant *grant = &g_array_index(self, Grant, i);
    if (grant->permission == permission)
      g_string_append_printf(list, "%s%s", list->len > 0 ? ";" : "", grant->text);
  }
  return g_string_free(list, list->len == 0);
}
