/* rg-rights.h: what somebody may do, and where.
 * Threads: any number may read while none writes. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* Each includes those before it. So a write that reveals data, as an increment or a condition does, reveals it only to
 * somebody who could have read it. */
typedef enum { RG_RIGHT_READ, RG_RIGHT_WRITE, RG_RIGHT_ADMIN, RG_N_RIGHTS } RgRight;

/* Returns: (transfer none): "read", "write" or "admin". */
const char *rg_right_name(RgRight right);

/* A table; with an unset @qualifier, a namespace; with both unset, everything. It borrows its bytes. */
typedef struct {
  RgSlice space;
  RgSlice qualifier;
} RgScope;

#define RG_EVERYTHING ((RgScope){{NULL, 0}, {NULL, 0}})

/* Takes any spelling of the name, and even an illegal one. */
RgScope rg_scope_of_table(RgSlice table);
RgScope rg_scope_of_namespace(const char *name);

/* Returns: (transfer full): `*`, `NAMESPACE:*` or a table's name, safe to put in a message. */
char *rg_scope_show(RgScope self);

typedef struct RgRights RgRights;

RgRights *rg_rights_new(void);
void rg_rights_free(RgRights *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRights, rg_rights_free)

/* Gives @right on each scope of @list, where semicolons, commas or spaces part them. */
gboolean rg_rights_add(RgRights *self, RgRight right, const char *list, GError **error);

gboolean rg_rights_allow(const RgRights *self, RgRight right, RgScope scope);

/* Whether there is @right on @scope or on anything inside it. */
gboolean rg_rights_reach_into(const RgRights *self, RgRight right, RgScope scope);

/* Returns: (transfer full) (nullable): the list of the scopes that were given exactly @right, if there are any. */
char *rg_rights_list(const RgRights *self, RgRight right);

G_END_DECLS
