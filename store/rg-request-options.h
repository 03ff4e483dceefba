/* rg-request-options.h: what a read or a write says besides its cells: attributes, labels, durability and hints. A
 * cluster is given all of it. rowgate's own store has no coprocessors, and obeys only what is noted here.
 * Zeroed options are the defaults. They borrow all that they point to. Threads: any. */
#pragma once

#include "base/rg-arena.h"

G_BEGIN_DECLS

typedef struct {
  RgSlice name;
  RgSlice value;
} RgAttribute;

/* Of two with the same name, the later counts. Labels and a cell's ACL are attributes too. */
typedef struct {
  RgAttribute *items;
  guint count;
} RgAttributeList;

/* Both have the numbers of HBase's RPC. */
typedef enum { RG_READ_TYPE_DEFAULT, RG_READ_TYPE_STREAM, RG_READ_TYPE_PREAD } RgReadType;
typedef enum { RG_DEFAULT_DURABILITY, RG_SKIP_WAL, RG_ASYNC_WAL, RG_SYNC_WAL, RG_FSYNC_WAL } RgDurability;

typedef struct {
  RgAttributeList attributes;
  gboolean skips_block_cache;
  gboolean is_timeline; /* the answer may be stale */
  gint32 replica_id;    /* above 0: the secondary replica that must answer a timeline read */
  RgReadType read_type;
  gboolean has_families_on_demand, loads_families_on_demand;
  gboolean refuses_protected_cells; /* fail a scan rather than return a cell without its label or ACL */
} RgQueryOptions;

/* A mutation has one for each run of its cells that came from one Put, Delete, Increment or Append. */
typedef struct RgMutationOptions RgMutationOptions;
struct RgMutationOptions {
  RgAttributeList attributes;
  RgDurability durability;        /* for RG_FSYNC_WAL, also set RgBatch.sync */
  RgDurability delete_durability; /* replaces @durability for markers, unless it is the default */
  gboolean is_replicated;         /* it may come twice or out of order, so rowgate's own store keeps markers longer */
  guint first_cell;               /* of the run, counted within the mutation */
  const RgMutationOptions *previous; /* nullable: those of the cells before it */
};

/* Whether the attribute has a field of its own in the store's structs, and so stays out of a list. */
gboolean rg_attribute_has_field(RgSlice name);

/* Adds the attribute that holds a read's authorizations, or a write's one visibility expression. */
void rg_attribute_list_add_labels(RgAttributeList *self, const RgSlice *labels, guint n_labels, RgArena *arena);

/* Returns: (transfer none) (nullable): a copy of @self in @arena that shares its attributes, or NULL for the defaults.
 */
const RgQueryOptions *rg_query_options_keep(const RgQueryOptions *self, RgArena *arena);

/* Returns: (transfer none) (nullable): a copy of the nullable @self and all its bytes, in @arena. */
const RgQueryOptions *rg_query_options_copy(const RgQueryOptions *self, RgArena *arena);

G_END_DECLS
