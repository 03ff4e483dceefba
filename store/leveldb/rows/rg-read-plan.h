/* rg-read-plan.h: a table's families as stored, and a query resolved against them. Threads: share freely once made. */
#pragma once

#include "store/leveldb/engine/rg-db.h"
#include "store/rg-retention.h"

G_BEGIN_DECLS

typedef struct {
  guint32 id; /* never reused within a table */
  RgSlice name;
  RgRetention rules;
} RgStoredFamily;

typedef struct {
  const RgStoredFamily *family;
  RgTimeRange time;
  RgSlice *qualifiers; /* sorted and distinct; none: all */
  guint n_qualifiers;
} RgFamilyPlan;

typedef struct {
  const RgQuery *query;
  RgFamilyPlan *families; /* those to read, in storage order */
  guint n_families;
} RgReadPlan;

/* Finds a family among a table's, which are sorted by name. Fails with RG_ERROR_NO_SUCH_FAMILY. */
const RgStoredFamily *rg_stored_family_find(const RgStoredFamily *families, guint n_families, RgSlice name,
                                            GError **error);

/* The plan lives in @arena, and borrows @query and @families. */
gboolean rg_read_plan_init(RgReadPlan *self, const RgQuery *query, const RgStoredFamily *families, guint n_families,
                           RgArena *arena, GError **error);

G_END_DECLS
