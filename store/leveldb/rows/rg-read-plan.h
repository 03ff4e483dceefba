/* rg-read-plan.h: a query, resolved against a table's families. Threads: share freely once made. */
#pragma once

#include "store/leveldb/rows/rg-read-view.h"

G_BEGIN_DECLS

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

/* A plan that reads every family and has no query, for compactions and checks. It lives in @arena. */
RgReadPlan rg_read_plan_everything(const RgStoredFamily *families, guint n_families, RgArena *arena);

G_END_DECLS
