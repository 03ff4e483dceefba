#include "store/leveldb/rows/rg-read-plan.h"

#include <stdlib.h>

#include "base/rg-error.h"
#include "base/rg-search.h"

const RgStoredFamily *rg_stored_family_find(const RgStoredFamily *families, guint n_families, RgSlice name,
                                            GError **error) {
  guint at = RG_LOWER_BOUND(i, n_families, rg_slice_compare(families[i].name, name) < 0);
  if (at < n_families && rg_slice_equal(families[at].name, name))
    return &families[at];
  g_autofree char *shown = rg_slice_show(name);
  g_set_error(error, RG_ERROR, RG_ERROR_NO_SUCH_FAMILY, "Column family '%s' does not exist in this table", shown);
  return NULL;
}

static void sort_qualifiers(RgFamilyPlan *plan) {
  if (plan->n_qualifiers < 2)
    return;
  qsort(plan->qualifiers, plan->n_qualifiers, sizeof(RgSlice), rg_order_slices);
  guint distinct = 1;
  for (guint i = 1; i < plan->n_qualifiers; i++) {
    if (!rg_slice_equal(plan->qualifiers[i], plan->qualifiers[distinct - 1]))
      plan->qualifiers[distinct++] = plan->qualifiers[i];
  }
  plan->n_qualifiers = distinct;
}

/* Fills in the entries of @plans, one for each of the table's families, that the query names. */
static gboolean select_columns(RgFamilyPlan *plans, const RgQuery *query, const RgStoredFamily *families,
                               guint n_families, RgArena *arena, GError **error) {
  guint *places = rg_arena_new(arena, guint, query->n_columns);
  for (guint i = 0; i < query->n_columns; i++) {
    const RgStoredFamily *family = rg_stored_family_find(families, n_families, query->columns[i].family, error);
    if (family == NULL)
      return FALSE;
    places[i] = family - families;
    plans[places[i]].n_qualifiers++;
  }
  for (guint i = 0; i < query->n_columns; i++) {
    RgFamilyPlan *plan = &plans[places[i]];
    if (plan->family == NULL)
      *plan = (RgFamilyPlan){&families[places[i]], .qualifiers = rg_arena_new(arena, RgSlice, plan->n_qualifiers)};
    if (rg_slice_is_set(query->columns[i].qualifier))
      plan->qualifiers[plan->n_qualifiers++] = query->columns[i].qualifier;
    else
      plan->n_qualifiers = 0;
  }
  return TRUE;
}

static void select_times(RgFamilyPlan *plans, const RgQuery *query, const RgStoredFamily *families, guint n_families) {
  for (guint i = 0; i < n_families; i++)
    plans[i].time = query->time;
  for (guint i = 0; i < query->n_family_times; i++) {
    const RgStoredFamily *family = rg_stored_family_find(families, n_families, query->family_times[i].family, NULL);
    if (family != NULL)
      plans[family - families].time = query->family_times[i].time;
  }
}

gboolean rg_read_plan_init(RgReadPlan *self, const RgQuery *query, const RgStoredFamily *families, guint n_families,
                           RgArena *arena, GError **error) {
  RgFamilyPlan *plans = rg_arena_new(arena, RgFamilyPlan, n_families);
  for (guint i = 0; i < n_families; i++)
    plans[i] = (RgFamilyPlan){.family = query->n_columns == 0 ? &families[i] : NULL};
  if (!select_columns(plans, query, families, n_families, arena, error))
    return FALSE;
  select_times(plans, query, families, n_families);

  *self = (RgReadPlan){.query = query, .families = plans};
  for (guint i = 0; i < n_families; i++) {
    if (plans[i].family == NULL)
      continue;
    if (query->raw && plans[i].n_qualifiers > 0)
      return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Cannot specify any column for a raw scan: name only families");
    sort_qualifiers(&plans[i]);
    plans[self->n_families++] = plans[i];
  }
  return TRUE;
}
