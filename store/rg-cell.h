/* rg-cell.h: cells, rows and their limits. Cells and rows borrow all their bytes.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

#define RG_NOW G_MAXINT64 /* as the timestamp of a write: the store picks the time */

enum {
  RG_MAX_ROW_KEY_BYTES = 32767,
  RG_MAX_CELL_BYTES = 10 * 1024 * 1024, /* as rg_cell_size() counts; a table may set another limit */
  RG_MAX_CELL_BYTES_OF_ANY_TABLE = 64 * 1024 * 1024,
};

/* The stored types have HBase's numbers. */
typedef enum {
  RG_CELL_PUT = 4,
  RG_CELL_DELETE_VERSION = 8, /* at RG_NOW: the newest visible version; named k times, the newest k */
  RG_CELL_DELETE_FAMILY_VERSION = 10,
  RG_CELL_DELETE_COLUMN = 12,
  RG_CELL_DELETE_FAMILY = 14,
  /* Only in writes: */
  RG_CELL_DELETE_ROW = 16, /* a family marker in every family; only the timestamp is read */
  RG_CELL_INCREMENT = 17,  /* the value is the amount, 8 bytes big-endian */
  RG_CELL_APPEND = 18,     /* for both, the timestamp counts only if there is no version to add to */
} RgCellType;

typedef struct {
  RgSlice family;
  RgSlice qualifier;
  RgSlice value;
  gint64 timestamp;
  gint64 ttl_ms; /* counted from the timestamp; applies only with @has_ttl */
  gboolean has_ttl;
  RgCellType type;
} RgCell;

/* Cells are in storage order: family, qualifier, newest first. */
typedef struct {
  RgSlice key;
  const RgCell *cells;
  guint n_cells;
  gboolean partial; /* a piece of a row, and another piece follows */
} RgRow;

/* How two byte strings must compare, with HBase's numbers. */
typedef enum {
  RG_COMPARE_LESS,
  RG_COMPARE_LESS_OR_EQUAL,
  RG_COMPARE_EQUAL,
  RG_COMPARE_NOT_EQUAL,
  RG_COMPARE_GREATER_OR_EQUAL,
  RG_COMPARE_GREATER,
  RG_COMPARE_NO_OP,
} RgCompareOp;

/* Whether `a op b` holds, where @order is negative, zero or positive as from comparing a with b. */
static inline gboolean rg_compare_op_holds(RgCompareOp op, int order) {
  switch (op) {
    case RG_COMPARE_LESS:
      return order < 0;
    case RG_COMPARE_LESS_OR_EQUAL:
      return order <= 0;
    case RG_COMPARE_EQUAL:
      return order == 0;
    case RG_COMPARE_NOT_EQUAL:
      return order != 0;
    case RG_COMPARE_GREATER_OR_EQUAL:
      return order >= 0;
    case RG_COMPARE_GREATER:
      return order > 0;
    case RG_COMPARE_NO_OP:
      break;
  }
  return FALSE;
}

static inline gboolean rg_cell_is_marker(const RgCell *self) {
  return self->type >= RG_CELL_DELETE_VERSION && self->type <= RG_CELL_DELETE_ROW;
}

static inline gboolean rg_cell_is_family_marker(const RgCell *self) {
  return self->type == RG_CELL_DELETE_FAMILY || self->type == RG_CELL_DELETE_FAMILY_VERSION;
}

/* The size of the cell as HBase serialises it, to which its size limit applies. */
static inline gsize rg_cell_size(const RgCell *self, RgSlice row) {
  return 24 + row.len + self->family.len + self->qualifier.len + self->value.len;
}

/* Storage order within one family: by qualifier, then newest first, then markers before the put they hide. */
static inline int rg_cell_compare(const RgCell *a, const RgCell *b) {
  int order = rg_slice_compare(a->qualifier, b->qualifier);
  if (order != 0)
    return order;
  if (a->timestamp != b->timestamp)
    return a->timestamp > b->timestamp ? -1 : 1;
  return (int)b->type - (int)a->type;
}

/* A counter's stored form: 8 bytes, big-endian. */
static inline gint64 rg_counter_decode(const guint8 *bytes) {
  gint64 big_endian;
  memcpy(&big_endian, bytes, sizeof big_endian);
  return GINT64_FROM_BE(big_endian);
}

static inline void rg_counter_encode(gint64 number, guint8 *bytes) {
  gint64 big_endian = GINT64_TO_BE(number);
  memcpy(bytes, &big_endian, sizeof big_endian);
}

/* Fails with RG_ERROR_ILLEGAL_ARGUMENT for an empty or overlong key. */
gboolean rg_row_key_check(RgSlice key, GError **error);

/* Returns: (transfer full): a copy of @self and all its bytes in one block; free it with g_free(). */
RgRow *rg_row_copy(const RgRow *self);

G_END_DECLS
