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

RgFamily *rg_rpc_read_family(const Rpc__ColumnFamilySchema *family, GError **error) {
  g_autoptr(RgFamily) self = rg_family_new(rg_slice_of_field(family->name), error);
  if (self == NULL || !read_settings(self->attributes, family->attributes, family->n_attributes, error) ||
      !read_settings(self->configuration, family->configuration, family->n_configuration, error))
    return NULL;
  if (g_strcmp0(rg_settings_get_text(self->attributes, INDEX_ENCODING), DEFAULT_INDEX_ENCODING) == 0)
    rg_settings_remove(self->attributes, rg_slice_of_text(INDEX_ENCODING));
  return g_steal_pointer(&self);
}

static gboolean read_families(RgSchema *self, const Rpc__TableSchema *schema, GError **error) {
  if (schema->n_column_families > RG_MAX_FAMILIES)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A table can have at most %d families, not %zu", RG_MAX_FAMILIES,
                   schema->n_column_families);
  for (gsize i = 0; i < schema->n_column_families; i++) {
    RgFamily *family = rg_rpc_read_family(schema->column_families[i], error);
    if (family == NULL || !rg_schema_add_family(self, family, error))
      return FALSE;
  }
  return TRUE;
}

/* As in HBase 2, a table's configuration and its attributes are one map. */
RgSchema *rg_rpc_read_schema(const Rpc__TableSchema *schema, GError **error) {
  g_autofree char *name = rg_rpc_read_table_name(schema->table_name, error);
  g_autoptr(RgSchema) self = name ? rg_schema_new(rg_slice_of_text(name), error) : NULL;
  if (self == NULL || !read_settings(self->attributes, schema->attributes, schema->n_attributes, error) ||
      !read_settings(self->attributes, schema->configuration, schema->n_configuration, error) ||
      !read_families(self, schema, error))
    return NULL;
  return g_steal_pointer(&self);
}

RgNamespace *rg_rpc_read_namespace(const Rpc__NamespaceDescriptor *space, GError **error) {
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

static Rpc__ColumnFamilySchema *write_family(RgArena *arena, const RgFamily *family) {
  Rpc__ColumnFamilySchema *self = rg_rpc_new(arena, &rpc__column_family_schema__descriptor);
  self->name = rg_rpc_copy(arena, rg_slice_of_text(family->name));
  g_autoptr(RgSettings) attributes = rg_settings_copy(family->attributes);
  if (rg_settings_get_text(attributes, INDEX_ENCODING) == NULL)
    rg_settings_set_text(attributes, INDEX_ENCODING, DEFAULT_INDEX_ENCODING);
  self->attributes = write_settings(arena, attributes, &self->n_attributes);
  self->configuration = write_settings(arena, family->configuration, &self->n_configuration);
  return self;
}

Rpc__TableSchema *rg_rpc_write_schema(RgArena *arena, const RgSchema *schema) {
  Rpc__TableSchema *self = rg_rpc_new(arena, &rpc__table_schema__descriptor);
  self->table_name = rg_rpc_write_table_name(arena, schema->name);
  self->attributes = write_settings(arena, schema->attributes, &self->n_attributes);
  self->n_column_families = schema->families->len;
  self->column_families = rg_arena_new(arena, Rpc__ColumnFamilySchema *, self->n_column_families);
  for (gsize i = 0; i < self->n_column_families; i++)
    self->column_families[i] = write_family(arena, schema->families->pdata[i]);
  return self;
}

Rpc__NamespaceDescriptor *rg_rpc_write_namespace(RgArena *arena, const RgNamespace *space) {
  Rpc__NamespaceDescriptor *self = rg_rpc_new(arena, &rpc__namespace_descriptor__descriptor);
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

/* ---- Snapshots ---- */

enum { WIRE_DISABLED = 0, WIRE_FLUSH = 1, WIRE_SKIP_FLUSH = 2 };

RgSnapshotOptions rg_rpc_read_snapshot_options(const Rpc__SnapshotDescription *snapshot) {
  RgSnapshotType flushed = snapshot->type == WIRE_SKIP_FLUSH ? RG_SNAPSHOT_SKIP_FLUSH : RG_SNAPSHOT_FLUSH;
  return (RgSnapshotOptions){.ttl_s = snapshot->ttl,
                             .created_ms = snapshot->creation_time,
                             .type = snapshot->type == WIRE_DISABLED ? RG_SNAPSHOT_OF_DISABLED : flushed,
                             .owner = rg_slice_of_field(snapshot->owner),
                             .max_file_bytes = snapshot->max_file_size};
}

Rpc__SnapshotDescription *rg_rpc_write_snapshot(RgArena *arena, const char *name, const char *table,
                                                const RgSnapshotOptions *options) {
  Rpc__SnapshotDescription *self = rg_rpc_new(arena, &rpc__snapshot_description__descriptor);
  self->name = rg_rpc_copy(arena, rg_slice_of_text(name));
  RG_RPC_SET(self, table, rg_rpc_copy(arena, rg_slice_of_text(table)));
  RG_RPC_SET(self, creation_time, options->created_ms);
  gint32 flushed = options->type == RG_SNAPSHOT_SKIP_FLUSH ? WIRE_SKIP_FLUSH : WIRE_FLUSH;
  RG_RPC_SET(self, type, options->type == RG_SNAPSHOT_OF_DISABLED ? WIRE_DISABLED : flushed);
  RG_RPC_SET(self, ttl, options->ttl_s);
  RG_RPC_SET(self, max_file_size, options->max_file_bytes);
  if (options->owner.len > 0)
    RG_RPC_SET(self, owner, rg_rpc_copy(arena, options->owner));
  return self;
}
