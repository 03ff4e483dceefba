/* rg-target.h: the destination table of an import or a copy. Creates the table, and checks or alters its schema so
 * that it can hold the incoming rows.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct {
  RgStore *store;
  char *name;
  RgSchema *schema;        /* NULL while the table does not exist */
  gboolean dry_run;        /* change only @schema, not the store */
  gboolean infers_schema;  /* create the table, add families and raise VERSIONS as rows require */
  gboolean takes_markers;  /* the rows are as stored, with delete markers in no order of time */
  const GPtrArray *splits; /* nullable, borrowed: for a table created by @infers_schema */
  guint64 dropped_versions;

  RgSchema *model; /* nullable: rg_target_finish() applies the settings of it that hinder a load */
  const RgFamily *last_family;
  gint64 last_family_versions;
  GString *last_cell; /* the key, family and qualifier that ended the last row */
  gint64 last_versions;
} RgTarget;

/* Borrows @store. It is no error if the table does not exist. Returns: (transfer full) */
RgTarget *rg_target_open(RgStore *store, const char *table, GError **error);

/* Creates the table with the settings of @model, and its namespace if missing. @splits are GBytes. */
gboolean rg_target_create(RgTarget *self, const RgSchema *model, const GPtrArray *splits, GError **error);

/* Checks the existing table against @model, enables it, and suspends the settings of @model that hinder a load. */
gboolean rg_target_reuse(RgTarget *self, const RgSchema *model, GError **error);

/* Call it before writing @row. With @infers_schema, it alters the table to fit the row. Otherwise it fails if a
 * family is missing, and counts the versions beyond the family's limit in @dropped_versions. */
gboolean rg_target_prepare_row(RgTarget *self, const RgRow *row, GError **error);

/* The same for a column of @family that is about to get its version number @count. */
gboolean rg_target_keep_versions(RgTarget *self, RgSlice family, gint64 count, GError **error);

/* Call it when all rows are stored. */
gboolean rg_target_finish(RgTarget *self, GError **error);

void rg_target_free(RgTarget *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgTarget, rg_target_free)

/* Fails if @destination lacks a family of @source, or if its settings would drop cells that the source keeps. */
gboolean rg_check_destination(const RgSchema *source, const RgSchema *destination, GError **error);

/* Creates @space, unless a namespace of that name exists. */
gboolean rg_ensure_namespace(RgStore *store, const RgNamespace *space, GError **error);

G_END_DECLS
