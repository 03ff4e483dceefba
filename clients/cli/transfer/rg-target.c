#include "clients/cli/transfer/rg-target.h"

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
  g_string_free(self->last_cell, TRUE);
  g_free(self);
}

gboolean rg_ensure_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  g_autoptr(RgNamespace) existing = rg_store_describe_namespace(store, rg_slice_of_text(space->name), NULL);
  return existing != NULL || rg_store_create_namespace(store, space, error);
}

GPtrArray *rg_list_splits(RgStore *store, const char *table, GError **error) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(store, rg_slice_of_text(table), error);
  if (regions == NULL)
    return NULL;
  GPtrArray *splits = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (guint i = 1; i < regions->len; i++)
    g_ptr_array_add(splits, g_bytes_ref(((RgRegionInfo *)regions->pdata[i])->start));
  return splits;
}

static gboolean remove_read_only(RgSchema *schema) {
  return rg_settings_get_flag(schema->attributes, "READONLY", FALSE) &&
         rg_settings_remove(schema->attributes, rg_slice_of_text("READONLY"));
}

gboolean rg_target_create(RgTarget *self, const RgSchema *model, const GPtrArray *splits, GError **error) {
  g_autoptr(RgSchema) schema = rg_schema_copy(model);
  g_free(schema->name);
  schema->name = g_strdup(self->name);
  schema->enabled = TRUE;
  self->read_only = remove_read_only(schema);

  guint n_keys = splits ? MIN(splits->len, RG_MAX_SPLIT_KEYS) : 0;
  g_autofree RgSlice *keys = g_new(RgSlice, n_keys);
  for (guint i = 0; i < n_keys; i++)
    keys[i] = rg_slice_of_bytes(splits->pdata[(guint64)i * splits->len / n_keys]);
  g_autoptr(RgNamespace) space = rg_namespace_new(rg_table_name_namespace(self->name), error);
  if (space == NULL || !rg_schema_check(schema, error) ||
      (!self->dry_run && !(rg_ensure_namespace(self->store, space, error) &&
                           rg_store_create_table(self->store, schema, keys, n_keys, error)))) {
    g_prefix_error(error, "creating table %s: ", self->name);
    return FALSE;
  }
  self->schema = g_steal_pointer(&schema);
  return TRUE;
}

static gboolean change(RgTarget *self, RgTableAction action, GError **error) {
  return self->dry_run || rg_store_change_table(self->store, rg_slice_of_text(self->name),
                                                &(RgTableChange){.action = action, .schema = self->schema}, error);
}

gboolean rg_target_make_writable(RgTarget *self, GError **error) {
  return (!remove_read_only(self->schema) || change(self, RG_TABLE_REPLACE_SCHEMA, error)) &&
         (self->schema->enabled || change(self, RG_TABLE_ENABLE, error));
}

gboolean rg_target_finish(RgTarget *self, GError **error) {
  if (!self->read_only)
    return TRUE;
  rg_settings_set_flag(self->schema->attributes, "READONLY", TRUE);
  return change(self, RG_TABLE_REPLACE_SCHEMA, error);
}

static gboolean add_family(RgTarget *self, RgSlice name, GError **error) {
  if (!self->infers_schema) {
    g_autofree char *shown = rg_slice_show(name);
    return rg_fail(error, RG_ERROR_NO_SUCH_FAMILY, "table %s has no family '%s'", self->name, shown);
  }
  g_autoptr(RgSchema) first = self->schema ? NULL : rg_schema_new(rg_slice_of_text(self->name), NULL);
  RgFamily *family = rg_family_new(name, error);
  if (family == NULL || !rg_schema_add_family(first ? first : self->schema, family, error))
    return FALSE;
  return first ? rg_target_create(self, first, self->splits, error) : change(self, RG_TABLE_REPLACE_SCHEMA, error);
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
static gboolean keep_one_more_version(RgTarget *self, GError **error) {
  if (!self->infers_schema) {
    self->dropped_versions++;
    return TRUE;
  }
  gint64 kept = self->last_family_versions;
  self->last_family_versions = kept < MAX_EXACT_VERSIONS ? kept + 1 : MIN(kept * 10, G_MAXINT32);
  rg_settings_set_number(self->last_family->attributes, "VERSIONS", self->last_family_versions);
  return change(self, RG_TABLE_REPLACE_SCHEMA, error);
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
    if (!select_family(self, cell->family, error) ||
        (cell->type == RG_CELL_PUT && self->last_versions > self->last_family_versions &&
         !keep_one_more_version(self, error)))
      return FALSE;
  }
  return TRUE;
}
