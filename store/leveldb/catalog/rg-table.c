#include "store/leveldb/catalog/rg-table.h"

RgCompiledSchema *rg_compiled_schema_new(const RgSchema *schema, gboolean enabled, const RgCompiledSchema *earlier) {
  RgCompiledSchema *self = g_new0(RgCompiledSchema, 1);
  self->references = 1;
  self->schema = rg_schema_copy(schema);
  self->schema->enabled = enabled;
  rg_schema_normalize(self->schema);
  self->max_cell_bytes = rg_settings_get_number(schema->attributes, "hbase.server.keyvalue.maxsize", RG_MAX_CELL_BYTES);
  self->read_only = rg_settings_get_flag(schema->attributes, "READONLY", FALSE);
  self->sync = g_strcmp0(rg_settings_get_text(schema->attributes, "DURABILITY"), "FSYNC_WAL") == 0;
  self->last_family_id = earlier ? earlier->last_family_id : 0;
  self->n_families = schema->families->len;
  self->families = g_new(RgStoredFamily, self->n_families);
  self->all_families = (RgReadPlan){NULL, g_new0(RgFamilyPlan, self->n_families), self->n_families};
  for (guint i = 0; i < self->n_families; i++) {
    const RgFamily *family = self->schema->families->pdata[i];
    RgSlice name = rg_slice_of_text(family->name);
    const RgStoredFamily *known =
        earlier ? rg_stored_family_find(earlier->families, earlier->n_families, name, NULL) : NULL;
    self->families[i] = (RgStoredFamily){known ? known->id : ++self->last_family_id, name, rg_retention_of(family)};
    self->all_families.families[i].family = &self->families[i];
    self->compress |= !g_str_equal(rg_settings_get_text(family->attributes, "COMPRESSION"), "NONE");
  }
  return self;
}

RgCompiledSchema *rg_compiled_schema_ref(RgCompiledSchema *self) {
  self->references++;
  return self;
}

void rg_compiled_schema_unref(RgCompiledSchema *self) {
  if (--self->references > 0)
    return;
  rg_schema_free(self->schema);
  g_free(self->families);
  g_free(self->all_families.families);
  g_free(self);
}

const RgStoredFamily *rg_compiled_schema_family_with_id(const RgCompiledSchema *self, guint32 id) {
  for (guint i = 0; i < self->n_families; i++) {
    if (self->families[i].id == id)
      return &self->families[i];
  }
  return NULL;
}

RgTable *rg_table_new(RgCompiledSchema *compiled, GPtrArray *regions, gint64 created_ms) {
  static _Atomic guint64 last_incarnation;
  RgTable *self = g_new0(RgTable, 1);
  self->references = 1;
  self->compiled = rg_compiled_schema_ref(compiled);
  self->regions = rg_regions_new();
  g_ptr_array_set_size(self->regions, (gint)regions->len);
  for (guint i = 0; i < regions->len; i++)
    self->regions->pdata[i] = rg_region_ref(regions->pdata[i]);
  self->created_ms = created_ms;
  self->incarnation = ++last_incarnation;
  self->totals = g_atomic_rc_box_new0(RgTableTotals);
  return self;
}

RgTable *rg_table_derive(const RgTable *self, RgCompiledSchema *compiled, GPtrArray *regions) {
  RgTable *derived = rg_table_new(compiled, regions, self->created_ms);
  derived->incarnation = self->incarnation;
  g_atomic_rc_box_release(derived->totals);
  derived->totals = g_atomic_rc_box_acquire(self->totals);
  return derived;
}

RgTable *rg_table_replace_regions(const RgTable *self, guint first, guint count, GPtrArray *regions) {
  rg_table_count_rows(self); /* while the replaced regions are still there */
  RgTable *derived = rg_table_derive(self, self->compiled, self->regions);
  g_ptr_array_remove_range(derived->regions, first, count);
  for (guint i = 0; i < regions->len; i++)
    g_ptr_array_insert(derived->regions, (gint)(first + i), rg_region_ref(regions->pdata[i]));
  return derived;
}

RgTable *rg_table_ref(RgTable *self) {
  self->references++;
  return self;
}

void rg_table_unref(RgTable *self) {
  if (--self->references > 0)
    return;
  rg_compiled_schema_unref(self->compiled);
  g_ptr_array_unref(self->regions);
  g_atomic_rc_box_release(self->totals);
  g_free(self);
}

gboolean rg_table_find_region(const RgTable *self, const RgRegion *region, guint *index) {
  guint place = rg_table_locate(self, region->spec.start);
  if (index != NULL)
    *index = place;
  return rg_table_region(self, place) == region;
}

RgRowCounts rg_table_count_rows(const RgTable *self) {
  RG_HOLD(&self->totals->lock);
  for (guint i = 0; i < self->regions->len; i++) {
    RgRegion *region = rg_table_region(self, i);
    RgRowCounts now = {region->rows_read, region->rows_written};
    self->totals->rows.read += now.read - region->counted.read;
    self->totals->rows.written += now.written - region->counted.written;
    region->counted = now;
  }
  return self->totals->rows;
}
