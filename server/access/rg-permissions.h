/* rg-permissions.h: read, write and admin permissions, granted on a table, a namespace or everything. Users see them
 * called "rights".
 * Threads: any number may read while none writes. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* Each implies those before it. So a write that reveals data, such as an increment or a check-and-put, reveals it only
 * to a client that could have read it. */
typedef enum { RG_PERMISSION_READ, RG_PERMISSION_WRITE, RG_PERMISSION_ADMIN, RG_N_PERMISSIONS } RgPermission;

/* Returns: (transfer none): "read", "write" or "admin". */
const char *rg_permission_name(RgPermission permission);

/* A table; with an unset @qualifier, a namespace; with both unset, everything. It borrows its bytes. */
typedef struct {
  RgSlice space;
  RgSlice qualifier;
} RgScope;

#define RG_GLOBAL_SCOPE ((RgScope){{NULL, 0}, {NULL, 0}})

/* Accepts a name with or without its namespace, and even an illegal one. */
RgScope rg_scope_of_table(RgSlice table);
RgScope rg_scope_of_namespace(const char *name);

/* Returns: (transfer full): `*`, `NAMESPACE:*` or a table's name, safe to put in a message. */
char *rg_scope_show(RgScope self);

typedef GArray RgPermissions;

/* Returns: (transfer full): an empty set; free it with g_array_unref(). */
RgPermissions *rg_permissions_new(void);

/* Grants @permission on each scope in @list, which is separated by semicolons, commas or spaces. */
gboolean rg_permissions_add(RgPermissions *self, RgPermission permission, const char *list, GError **error);

/* Whether there is @permission on @scope or, with @or_inside, on anything inside it. */
gboolean rg_permissions_allow(const RgPermissions *self, RgPermission permission, RgScope scope, gboolean or_inside);

/* Returns: (transfer full) (nullable): the list of the scopes that were given exactly @permission, if there are any. */
char *rg_permissions_list(const RgPermissions *self, RgPermission permission);

G_END_DECLS
