#include "store/hbase-wire/rg-rpc-schema.h"

#include "store/rg-name.h"

/* Settings are inserted into a sorted array, which takes quadratic time. */
enum { MAX_SETTINGS = 10000 };

/* HBase 2.6 reports this default, which the store leaves out. The order in which clients print all the others depends
 * on how many there are. */
#define INDEX_ENCODING "INDEX_BLOCK_ENCODING"
#define DEFAULT_INDEX_ENCODING "NONE"

/* ---- Reading ---- */

static gboolean read_settings(RgSettings *settings, Rpc__NameBytesPair *const *pairs, gsize n_pairs, GError **error) {
  if (n_pairs > MAX_SETTINGS)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A table, family or namespace can have at most %d settings, not %zu",
                   MAX_SETTINGS, n_pairs);
  for (gsize i = 0; i < n_pairs; i++)
    rg_settings_set(settings, rg_slice_of_field(pairs[i]->name), rg_slice_of_field(pairs[i]->value));
  return TRUE;
}

char *rg_rpc_read_table_name(const Rpc__TableName *name, GError **error) {
  return rg_table_name_join(rg_slice_of_field(name->namespace_), rg_slice_of_field(name->qualifier), error);
}

RgFamily *rg_rpc_read_family(const Rpc__Family *family, GError **error) {
  g_autoptr(RgFamily) self = rg_family_new(rg_slice_of_field(family->name), error);
  if (self == NULL || !read_settings(self->attributes, family->attributes, family->n_attributes, error) ||
      !read_settings(self->configuration, family->configuration, family->n_configuration, error))
    return NULL;
  if (g_strcmp0(rg_settings_get_text(self->attributes, INDEX_ENCODING), DEFAULT_INDEX_ENCODING) == 0)
    rg_settings_remove(self->attributes, rg_slice_of_text(INDEX_ENCODING));
  return g_steal_pointer(&self);
}

static gboolean read_families(RgSchema *self, const Rpc__Schema *schema, GError **error) {
  if (schema->n_families > RG_MAX_FAMILIES)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A table can have at most %d families, not %zu", RG_MAX_FAMILIES,
                   schema->n_families);
  for (gsize i = 0; i < schema->n_families; i++) {
    RgFamily *family = rg_rpc_read_family(schema->families[i], error);
    if (family == NULL || !rg_schema_add_family(self, family, error))
      return FALSE;
  }
  return TRUE;
}

/* As in HBase 2, a table's configuration and its attributes are one map. */
RgSchema *rg_rpc_read_schema(const Rpc__Schema *schema, GError **error) {
  g_autofree char *name = rg_rpc_read_table_name(schema->table, error);
  g_autoptr(RgSchema) self = name ? rg_schema_new(rg_slice_of_text(name), error) : NULL;
  if (self == NULL || !read_settings(self->attributes, schema->attributes, schema->n_attributes, error) ||
      !read_settings(self->attributes, schema->configuration, schema->n_configuration, error) ||
      !read_families(self, schema, error))
    return NULL;
  return g_steal_pointer(&self);
}

RgNamespace *rg_rpc_read_namespace(const Rpc__Namespace *space, GError **error) {
  g_autoptr(RgNamespace) self = rg_namespace_new(rg_slice_of_field(space->name), error);
  if (self == NULL || !read_settings(self->configuration, space->configuration, space->n_configuration, error))
    return NULL;
  return g_steal_pointer(&self);
}

/* ---- Writing ---- */

static Rpc__NameBytesPair **write_settings(RgArena *arena, const RgSettings *settings, size_t *n_pairs) {
  *n_pairs = rg_settings_count(settings);
  Rpc__NameBytesPair **pairs = rg_arena_new(arena, Rpc__NameBytesPair *, *n_pairs);
  for (guint i = 0; i < *n_pairs; i++) {
    pairs[i] = rg_rpc_new(arena, &rpc__name_bytes_pair__descriptor);
    pairs[i]->name = rg_rpc_copy(arena, rg_settings_key_at(settings, i));
    RG_RPC_SET(pairs[i], value, rg_rpc_copy(arena, rg_settings_value_at(settings, i)));
  }
  return pairs;
}

Rpc__TableName *rg_rpc_write_table_name(RgArena *arena, const char *table) {
  Rpc__TableName *self = rg_rpc_new(arena, &rpc__table_name__descriptor);
  self->namespace_ = rg_rpc_copy(arena, rg_table_name_namespace(table));
  self->qualifier = rg_rpc_copy(arena, rg_table_name_qualifier(table));
  return self;
}

static Rpc__Family *write_family(RgArena *arena, const RgFamily *family) {
  Rpc__Family *self = rg_rpc_new(arena, &rpc__family__descriptor);
  self->name = rg_rpc_copy(arena, rg_slice_of_text(family->name));
  g_autoptr(RgSettings) attributes = rg_settings_copy(family->attributes);
  if (rg_settings_get_text(attributes, INDEX_ENCODING) == NULL)
    rg_settings_set_text(attributes, INDEX_ENCODING, DEFAULT_INDEX_ENCODING);
  self->attributes = write_settings(arena, attributes, &self->n_attributes);
  self->configuration = write_settings(arena, family->configuration, &self->n_configuration);
  return self;
}

Rpc__Schema *rg_rpc_write_schema(RgArena *arena, const RgSchema *schema) {
  Rpc__Schema *self = rg_rpc_new(arena, &rpc__schema__descriptor);
  self->table = rg_rpc_write_table_name(arena, schema->name);
  self->attributes = write_settings(arena, schema->attributes, &self->n_attributes);
  self->n_families = schema->families->len;
  self->families = rg_arena_new(arena, Rpc__Family *, self->n_families);
  for (gsize i = 0; i < self->n_families; i++)
    self->families[i] = write_family(arena, schema->families->pdata[i]);
  return self;
}

Rpc__Namespace *rg_rpc_write_namespace(RgArena *arena, const RgNamespace *space) {
  Rpc__Namespace *self = rg_rpc_new(arena, &rpc__namespace__descriptor);
  self->name = rg_rpc_copy(arena, rg_slice_of_text(space->name));
  self->configuration = write_settings(arena, space->configuration, &self->n_configuration);
  return self;
}

Rpc__RegionInfo *rg_rpc_write_region(RgArena *arena, const char *table, const RgRegionInfo *region) {
  Rpc__RegionInfo *self = rg_rpc_new(arena, &rpc__region_info__descriptor);
  self->region_id = (guint64)region->id;
  self->table_name = rg_rpc_write_table_name(arena, table);
  RG_RPC_SET(self, start_key, rg_rpc_copy(arena, rg_slice_of_bytes(region->start)));
  RG_RPC_SET(self, end_key, rg_rpc_copy(arena, rg_slice_of_bytes(region->end)));
  return self;
}
