/* rg-table.h: an immutable version of a table: its schema and its regions. A change commits a new RgTable.
 * Threads: share both types freely. */
#pragma once

#include "store/leveldb/region/rg-region.h"
#include "store/leveldb/rows/rg-read-plan.h"

/* A schema, and what the store derives from it. */
typedef struct {
  _Atomic int references;
  RgSchema *schema;
  RgStoredFamily *families; /* in the schema's order */
  guint n_families;
  RgReadPlan all_families; /* has no query; for compactions and checks */
  guint32 last_family_id;
  gint64 max_cell_bytes; /* not positive: the table sets no limit */
  gboolean read_only;
  gboolean sync;
  gboolean compress;
} RgCompiledSchema;

/* Copies @schema, which has been checked. Families keep the ids that they have in the nullable @earlier.
 * Returns: (transfer full) */
RgCompiledSchema *rg_compiled_schema_new(const RgSchema *schema, gboolean enabled, const RgCompiledSchema *earlier);
RgCompiledSchema *rg_compiled_schema_ref(RgCompiledSchema *self);
void rg_compiled_schema_unref(RgCompiledSchema *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgCompiledSchema, rg_compiled_schema_unref)

/* Returns: (transfer none) (nullable): NULL for a family that was deleted. */
const RgStoredFamily *rg_compiled_schema_family_with_id(const RgCompiledSchema *self, guint32 id);

/* Shared by the versions of a table, so that its counts outlive the regions that a rewrite replaces. */
typedef struct {
  RgLock lock;
  RgRowCounts rows;
} RgTableTotals;

typedef struct {
  _Atomic int references;
  RgCompiledSchema *compiled;
  GPtrArray *regions; /* of RgRegion, tiling the key space in order */
  gint64 created_ms;
  guint64 incarnation; /* changes when all rows are replaced, as by a truncate or a restore */
  RgTableTotals *totals;
  gint superseded; /* atomic: set while and after a commit replaces it, to keep its writes before that in the WAL */
  _Atomic gboolean is_being_taken; /* of a pending snapshot */
} RgTable;

/* These add references to @compiled and @regions. Returns: (transfer full) */
RgTable *rg_table_new(RgCompiledSchema *compiled, GPtrArray *regions, gint64 created_ms);
RgTable *rg_table_derive(const RgTable *self, RgCompiledSchema *compiled, GPtrArray *regions);
RgTable *rg_table_replace_regions(const RgTable *self, guint first, guint count, GPtrArray *regions);

RgTable *rg_table_ref(RgTable *self);
void rg_table_unref(RgTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgTable, rg_table_unref)

static inline const char *rg_table_name(const RgTable *self) {
  return self->compiled->schema->name;
}

/* Returns: (transfer none) */
static inline RgRegion *rg_table_region(const RgTable *self, guint index) {
  return (RgRegion *)self->regions->pdata[index];
}

/* The index of the region that holds @row. */
static inline guint rg_table_locate(const RgTable *self, RgSlice row) {
  return rg_regions_locate(self->regions, row);
}

/* Whether @region is one of the table's; if so, the nullable @index is set. */
gboolean rg_table_find_region(const RgTable *self, const RgRegion *region, guint *index);

/* The rows that this incarnation has read and written since the store was opened. */
RgRowCounts rg_table_count_rows(const RgTable *self);
