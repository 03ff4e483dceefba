#include "clients/cli/transfer/rg-target.h"

#include "store/rg-alter.h"
#include "store/rg-retention.h"

enum { MAX_EXACT_VERSIONS = 10 };

RgTarget *rg_target_open(RgStore *store, const char *table, GError **error) {
  g_autoptr(RgTarget) self = g_new(RgTarget, 1);
  *self = (RgTarget){
      .store = store, .name = rg_table_name_parse(rg_slice_of_text(table), error), .last_cell = g_string_new(NULL)};
  if (self->name == NULL)
    return NULL;
  g_autoptr(GError) failure = NULL;
  self->schema = rg_store_describe_table(store, rg_slice_of_text(self->name), &failure);
  if (self->schema != NULL || g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
    return g_steal_pointer(&self);
  g_propagate_error(error, g_steal_pointer(&failure));
  return NULL;
}

void rg_target_free(RgTarget *self) {
  g_free(self->name);
  g_clear_pointer(&self->schema, rg_schema_free);
  g_clear_pointer(&self->model, rg_schema_free);
  g_string_free(self->last_cell, TRUE);
  g_free(self);
}

gboolean rg_ensure_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  g_autoptr(RgNamespace) existing = rg_store_describe_namespace(store, rg_slice_of_text(space->name), NULL);
  g_autoptr(GError) failure = NULL;
  return existing != NULL || rg_store_create_namespace(store, space, &failure) ||
         failure->code == RG_ERROR_NAMESPACE_EXISTS || rg_fail_with(error, g_steal_pointer(&failure));
}

static void turn_off(RgSettings *settings, const char *flag) {
  if (rg_settings_get_flag(settings, flag, FALSE))
    rg_settings_set_flag(settings, flag, FALSE);
}

/* Returns: (transfer full): the model without the settings that hinder a load. Under NEW_VERSION_BEHAVIOR a marker
 * would spare the cells that it hides at the source, because they are written after it. */
static RgSchema *schema_for_loading(const RgTarget *self) {
  RgSchema *schema = rg_schema_copy(self->model);
  turn_off(schema->attributes, "READONLY");
  for (guint i = 0; self->takes_markers && i < schema->families->len; i++)
    turn_off(((RgFamily *)schema->families->pdata[i])->attributes, "NEW_VERSION_BEHAVIOR");
  /* The limit may have been lowered since the cells were written. */
  const char *cell_limit = "hbase.server.keyvalue.maxsize";
  if (self->takes_markers && rg_settings_get_text(schema->attributes, cell_limit) != NULL)
    rg_settings_set_number(schema->attributes, cell_limit, 0);
  return schema;
}

/* A table is created with a limited number of split keys, and then split at the others. */
static gboolean create_with_splits(RgStore *store, const RgSchema *schema, const GPtrArray *splits, GError **error) {
  guint n_splits = splits ? splits->len : 0, n_first = MIN(n_splits, RG_MAX_SPLIT_KEYS);
  g_autofree RgSlice *keys = g_new(RgSlice, n_splits);
  for (guint i = 0; i < n_splits; i++)
    keys[i] = rg_slice_of_bytes(splits->pdata[i]);
  gboolean ok = rg_store_create_table(store, schema, keys, n_first, error);
  for (guint i = n_first; ok && i < n_splits; i++) {
    RgRegionChange split = {RG_REGION_SPLIT, rg_slice_of_text(schema->name), .key = keys[i]};
    ok = rg_store_change_regions(store, &split, error);
  }
  return ok;
}

gboolean rg_target_create(RgTarget *self, const RgSchema *model, const GPtrArray *splits, GError **error) {
  self->model = rg_schema_copy(model);
  g_autoptr(RgSchema) schema = schema_for_loading(self);
  g_free(schema->name);
  schema->name = g_strdup(self->name);
  schema->enabled = TRUE;
  g_autoptr(RgNamespace) space = rg_namespace_new(rg_table_name_namespace(self->name), error);
  if (space == NULL || !rg_schema_check(schema, error) ||
      (!self->dry_run &&
       !(rg_ensure_namespace(self->store, space, error) && create_with_splits(self->store, schema, splits, error)))) {
    g_prefix_error(error, "creating table %s: ", self->name);
    return FALSE;
  }
  self->schema = g_steal_pointer(&schema);
  return TRUE;
}

static gboolean alter(const RgTarget *self, const RgSchema *before, const RgSchema *after, GError **error) {
  return self->dry_run || rg_alter_table(self->store, self->name, before, after, error);
}

gboolean rg_check_destination(const RgSchema *source, const RgSchema *destination, GError **error) {
  static const char *const keys[] = {"VERSIONS", "MIN_VERSIONS", "TTL"};
  for (guint i = 0; i < source->families->len; i++) {
    const RgFamily *family = source->families->pdata[i];
    const RgFamily *other = rg_schema_find_family(destination, rg_slice_of_text(family->name));
    g_autofree char *name = rg_slice_show(rg_slice_of_text(family->name));
    if (other == NULL)
      return rg_fail(error, RG_ERROR_NO_SUCH_FAMILY, "the destination has this table without the family '%s'", name);
    RgKeepDeleted kept = rg_retention_of(family).keep_deleted, kept_there = rg_retention_of(other).keep_deleted;
    if (kept != RG_KEEP_DELETED_NO && kept_there != kept && kept_there != RG_KEEP_DELETED_YES)
      return rg_fail(error, RG_ERROR_CONSTRAINT,
                     "the destination would lose cells: KEEP_DELETED_CELLS of its family '%s' is not the source's",
                     name);
    for (gsize k = 0; k < G_N_ELEMENTS(keys); k++) {
      gint64 wanted = rg_settings_get_number(family->attributes, keys[k], 0);
      gint64 found = rg_settings_get_number(other->attributes, keys[k], 0);
      if (found < wanted)
        return rg_fail(error, RG_ERROR_CONSTRAINT,
                       "the destination would lose cells: %s of its family '%s' is %" G_GINT64_FORMAT
                       ", and the source's is %" G_GINT64_FORMAT,
                       keys[k], name, found, wanted);
    }
  }
  return TRUE;
}

/* The setting is suspended only if the model has it, so that running a failed load again turns it back on. */
static gboolean check_takes_markers(const RgTarget *self, const RgSchema *model, GError **error) {
  for (guint i = 0; self->takes_markers && i < model->families->len; i++) {
    const RgFamily *family = model->families->pdata[i];
    const RgFamily *ours = rg_schema_find_family(self->schema, rg_slice_of_text(family->name));
    if (rg_settings_get_flag(ours->attributes, "NEW_VERSION_BEHAVIOR", FALSE) &&
        !rg_settings_get_flag(family->attributes, "NEW_VERSION_BEHAVIOR", FALSE))
      return rg_fail(error, RG_ERROR_CONSTRAINT,
                     "deleted cells would come back: the destination has NEW_VERSION_BEHAVIOR, and the source has not");
  }
  return TRUE;
}

gboolean rg_target_reuse(RgTarget *self, const RgSchema *model, GError **error) {
  if (!rg_check_destination(model, self->schema, error) || !check_takes_markers(self, model, error))
    return FALSE;
  self->model = rg_schema_copy(model);
  g_autoptr(RgSchema) loading = schema_for_loading(self);
  return alter(self, model, loading, error) &&
         (self->schema->enabled || rg_store_change_table(self->store, rg_slice_of_text(self->name),
                                                         &(RgTableChange){.action = RG_TABLE_ENABLE}, error));
}

gboolean rg_target_finish(RgTarget *self, GError **error) {
  g_autoptr(RgSchema) loading = self->model ? schema_for_loading(self) : NULL;
  return loading == NULL || alter(self, loading, self->model, error);
}

/* Other clients may have altered the table since it was last described. */
static gboolean refresh_schema(RgTarget *self, GError **error) {
  if (self->dry_run || self->schema == NULL)
    return TRUE;
  RgSchema *current = rg_store_describe_table(self->store, rg_slice_of_text(self->name), error);
  if (current == NULL)
    return FALSE;
  rg_schema_free(self->schema);
  self->schema = current;
  self->last_family = NULL;
  return TRUE;
}

static gboolean add_family(RgTarget *self, RgSlice name, GError **error) {
  if (!refresh_schema(self, error))
    return FALSE;
  if (self->schema != NULL && rg_schema_find_family(self->schema, name))
    return TRUE;
  if (!self->infers_schema) {
    g_autofree char *shown = rg_slice_show(name);
    return rg_fail(error, RG_ERROR_NO_SUCH_FAMILY, "table %s has no family '%s'", self->name, shown);
  }
  g_autoptr(RgSchema) other =
      self->schema ? rg_schema_copy(self->schema) : rg_schema_new(rg_slice_of_text(self->name), NULL);
  RgFamily *family = rg_family_new(name, error);
  if (family == NULL || !rg_schema_add_family(self->schema ? self->schema : other, family, error))
    return FALSE;
  return self->schema ? alter(self, other, self->schema, error) : rg_target_create(self, other, self->splits, error);
}

static gboolean select_family(RgTarget *self, RgSlice name, GError **error) {
  if (self->last_family != NULL && rg_slice_equal(name, rg_slice_of_text(self->last_family->name)))
    return TRUE;
  if ((self->schema == NULL || !rg_schema_find_family(self->schema, name)) && !add_family(self, name, error))
    return FALSE;
  self->last_family = rg_schema_find_family(self->schema, name);
  self->last_family_versions = rg_settings_get_number(self->last_family->attributes, "VERSIONS", 1);
  return TRUE;
}

/* VERSIONS grows by one up to 10, and tenfold after that, because each schema change can take seconds on HBase. */
gboolean rg_target_keep_versions(RgTarget *self, RgSlice family, gint64 count, GError **error) {
  if (!select_family(self, family, error))
    return FALSE;
  if (count <= self->last_family_versions)
    return TRUE;
  if (!self->infers_schema) {
    self->dropped_versions++;
    return TRUE;
  }
  if (!refresh_schema(self, error) || !select_family(self, family, error))
    return FALSE;
  gint64 kept = self->last_family_versions;
  if (count <= kept)
    return TRUE;
  g_autoptr(RgSchema) before = rg_schema_copy(self->schema);
  self->last_family_versions = MAX(count, kept < MAX_EXACT_VERSIONS ? kept + 1 : MIN(kept * 10, G_MAXINT32));
  rg_settings_set_number(self->last_family->attributes, "VERSIONS", self->last_family_versions);
  return alter(self, before, self->schema, error);
}

static void encode_column_key(RgSlice key, const RgCell *cell, GString *name) {
  rg_string_assign(name, rg_slice(&key.len, sizeof key.len));
  rg_string_append(name, key);
  rg_string_append(name, cell->family);
  rg_string_append(g_string_append_c(name, ':'), cell->qualifier);
}

/* The versions of a column may be spread over the pieces of a row. */
static gboolean continues_last_column(RgTarget *self, const RgRow *row) {
  g_autoptr(GString) name = g_string_new(NULL);
  encode_column_key(row->key, &row->cells[0], name);
  gboolean same = g_string_equal(name, self->last_cell);
  encode_column_key(row->key, &row->cells[row->n_cells - 1], self->last_cell);
  return same;
}

gboolean rg_target_prepare_row(RgTarget *self, const RgRow *row, GError **error) {
  for (guint i = 0; i < row->n_cells; i++) {
    const RgCell *cell = &row->cells[i];
    gboolean same_column =
        i == 0 ? continues_last_column(self, row)
               : rg_slice_equal(cell->qualifier, cell[-1].qualifier) && rg_slice_equal(cell->family, cell[-1].family);
    self->last_versions = (same_column ? self->last_versions : 0) + (cell->type == RG_CELL_PUT);
    /* A table made from the file's own schema keeps what its source did, even if hidden cells exceed VERSIONS. */
    gboolean counts = cell->type == RG_CELL_PUT && !self->takes_markers;
    if (!rg_target_keep_versions(self, cell->family, counts ? self->last_versions : 0, error))
      return FALSE;
  }
  return TRUE;
}
