/* rg-feed.h: the change feed: a store's committed changes, in order, a page at a time. A base is the same kind of
 * pages, with the changes that would build the store as it was at one position.
 * Threads: any number may read a page while none writes. */
#pragma once

#include "base/rg-arena.h"
#include "store/rg-admin.h"
#include "store/rg-cell.h"
#include "store/rg-position.h"

G_BEGIN_DECLS

/* The numbers are stored, and are those of admin.thrift. */
typedef enum {
  RG_CHANGE_ROW,
  RG_CHANGE_CREATE_TABLE,
  RG_CHANGE_ALTER_TABLE,
  RG_CHANGE_ENABLE_TABLE,
  RG_CHANGE_DISABLE_TABLE,
  RG_CHANGE_TRUNCATE_TABLE,
  RG_CHANGE_DROP_TABLE,
  RG_CHANGE_TRUNCATE_REGION,
  RG_CHANGE_TAKE_SNAPSHOT, /* at the moment that it holds. If taking it then fails, its deletion follows. */
  RG_CHANGE_CLONE_SNAPSHOT,
  RG_CHANGE_RESTORE_SNAPSHOT,
  RG_CHANGE_DELETE_SNAPSHOT,
  RG_CHANGE_CREATE_NAMESPACE,
  RG_CHANGE_ALTER_NAMESPACE,
  RG_CHANGE_DROP_NAMESPACE,
  RG_N_CHANGE_KINDS
} RgChangeKind;

/* Returns: (transfer none): such as "drop-table". */
const char *rg_change_kind_name(RgChangeKind kind);

static inline gboolean rg_change_is_of_namespace(RgChangeKind kind) {
  return kind >= RG_CHANGE_CREATE_NAMESPACE;
}

static inline gboolean rg_change_is_of_snapshot(RgChangeKind kind) {
  return kind >= RG_CHANGE_TAKE_SNAPSHOT && kind <= RG_CHANGE_DELETE_SNAPSHOT;
}

/* Whether a change of this kind has the table's new schema. */
static inline gboolean rg_change_has_schema(RgChangeKind kind) {
  return (kind >= RG_CHANGE_CREATE_TABLE && kind <= RG_CHANGE_TRUNCATE_TABLE) || kind == RG_CHANGE_CLONE_SNAPSHOT ||
         kind == RG_CHANGE_RESTORE_SNAPSHOT;
}

/* A bit in the type of a changed cell, which says that the cell itself does not count from now on:
 * - A put was hidden at once by a delete marker.
 * - A marker only erased what it hid, as under NEW_VERSION_BEHAVIOR, and hides no later put. */
enum { RG_CELL_TRANSIENT = 0x80 };

static inline RgCellType rg_changed_cell_type(const RgCell *cell) {
  return (RgCellType)(cell->type & ~RG_CELL_TRANSIENT);
}

typedef struct {
  RgSlice name;
  const RgCell *cells; /* in the order written. Increments and appends are puts; a marker's value is opaque. */
  guint n_cells;

  /* These let a standby answer as its source does: */
  gint64 stamp; /* the last timestamp that the server has assigned */
  gboolean deleted_at_stamp;
  gboolean marks_hidden_puts; /* so no marker hides the others */
} RgChangedFamily;

typedef struct {
  RgSlice key;
  RgBoundary boundary;
} RgSplitKey;

/* It borrows all that it points to. */
typedef struct {
  RgChangeKind kind;
  RgPosition position; /* just after it; unset in a base */
  gint64 time_ms;      /* of its commit */
  const char *name;    /* of the table or the namespace */

  RgSlice row; /* for TRUNCATE_REGION, the first of the range */
  RgSlice end; /* of that range: exclusive, or empty */
  const RgChangedFamily *families;
  guint n_families;

  const RgSchema *schema;
  const RgSplitKey *splits; /* with the schema of CREATE_TABLE and TRUNCATE_TABLE */
  guint n_splits;
  const RgNamespace *space; /* for CREATE_NAMESPACE and ALTER_NAMESPACE */
  const char *snapshot;
  const RgSnapshotOptions *options; /* for TAKE_SNAPSHOT */
} RgChange;

typedef struct {
  GArray *changes;     /* of RgChange; it may be empty although more follow */
  RgPosition position; /* to go on from. In a base, that of the base. */
  gint64 time_ms;      /* every change that was committed earlier is before @position; 0 if that is not known */
  gint64 now_ms;       /* by the store's clock; in a standby, the time that it has reached in its source */
  guint64 lag_bytes;   /* of the log that could be read next; 0 once the reader has caught up */
  const char *base;    /* nullable: asks for the next page of a base that has not ended */
  const char *cluster_id;
  gboolean is_partial;      /* the reader may not read every table */
  gboolean is_new_follower; /* the store did not know its name */
  RgSlice encoded;          /* of a page that came over Thrift: its ChangePage, in the binary protocol */

  /* These own what the rest points to: */
  RgArena arena;
  GPtrArray *schemas;
  GPtrArray *spaces;
} RgChangePage;

/* Returns: (transfer full): an empty page. */
RgChangePage *rg_change_page_new(void);
RgChangePage *rg_change_page_ref(RgChangePage *self);
void rg_change_page_unref(RgChangePage *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgChangePage, rg_change_page_unref)

static inline RgChange *rg_change_page_at(const RgChangePage *self, guint index) {
  return &g_array_index(self->changes, RgChange, index);
}

/* Returns: (transfer none): a zeroed change at the page's end, valid until the next is added. */
RgChange *rg_change_page_add(RgChangePage *self);

/* These take their nullable argument, and return it. */
const RgSchema *rg_change_page_keep_schema(RgChangePage *self, RgSchema *schema);
const RgNamespace *rg_change_page_keep_namespace(RgChangePage *self, RgNamespace *space);

enum { RG_MAX_FOLLOWERS = 100, RG_MAX_FOLLOWER_NAME_BYTES = 128, RG_MAX_FEED_TABLES = 10000 };

/* Zero is the default of each. It borrows all that it points to. */
typedef struct {
  RgPosition since;  /* default: the follower's position, or else the oldest that the store still has */
  gboolean from_now; /* instead of @since */
  /* The store keeps the changes after this follower's position. The call sets that to where it starts reading, or to
   * the position of a new base. */
  const char *follower;
  const char *const *tables; /* ends in NULL; default: all tables and namespaces */
  gboolean sync;             /* the changes that are not yet on the disk are synced, and so can be read */
  const char *base;          /* asks for a page of a base: "" begins one, and each page names the next */

  /* Set by a store that checks permissions: */
  const char *owner; /* only the owner of a follower's name may use it */
  gboolean (*may_read)(gpointer reader, const char *name, gboolean is_namespace);
  gpointer reader;
} RgChangeRequest;

/* Whether the request is for the changes of this table or namespace. */
gboolean rg_change_request_wants(const RgChangeRequest *self, const char *name, gboolean is_namespace);

gboolean rg_follower_name_check(const char *name, GError **error);

G_END_DECLS
