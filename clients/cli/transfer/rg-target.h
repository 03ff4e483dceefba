/* rg-target.h: the table that rows are brought into. It makes the table, and sees to it that the rows fit.
 * Threads: one at a time. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct {
  RgStore *store;
  char *name;
  RgSchema *schema;        /* NULL while the table does not exist */
  gboolean dry_run;        /* change only @schema, not the store */
  gboolean infers_schema;  /* make the table, add families and raise VERSIONS as rows need it */
  gboolean read_only;      /* READONLY is to be set once the rows are in */
  const GPtrArray *splits; /* nullable, borrowed: for the table that @infers_schema makes */
  guint64 dropped_versions;

  const RgFamily *last_family;
  gint64 last_family_versions;
  GString *last_cell; /* the key, family and qualifier that ended the last row */
  gint64 last_versions;
} RgTarget;

/* Borrows @store. It is no error if the table does not exist. Returns: (transfer full) */
RgTarget *rg_target_open(RgStore *store, const char *table, GError **error);

/* Makes the table after @model, and its namespace if need be. @splits are GBytes. */
gboolean rg_target_create(RgTarget *self, const RgSchema *model, const GPtrArray *splits, GError **error);

/* Lets a table that is disabled or READONLY take rows. */
gboolean rg_target_make_writable(RgTarget *self, GError **error);

/* Fails if the table lacks a family of @row. Counts the versions that it will not keep. */
gboolean rg_target_prepare_row(RgTarget *self, const RgRow *row, GError **error);

/* Call it when all rows are stored. */
gboolean rg_target_finish(RgTarget *self, GError **error);

void rg_target_free(RgTarget *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgTarget, rg_target_free)

/* Makes @space, unless there is a namespace of its name. */
gboolean rg_ensure_namespace(RgStore *store, const RgNamespace *space, GError **error);

/* Returns: (transfer full): the keys between the regions of @table, as GBytes. */
GPtrArray *rg_list_splits(RgStore *store, const char *table, GError **error);

G_END_DECLS
