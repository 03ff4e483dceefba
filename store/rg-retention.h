/* rg-retention.h: HBase's rules for versions, delete markers (tombstones) and TTLs. RgVisibility decides which cells a
 * read returns, and RgPruner which cells a write or a compaction must keep. Pass each the cells of one family of one
 * row, in storage order.
 * Threads: an RgRetention may be shared; the other types are used by one thread at a time. */
#pragma once

#include "store/rg-query.h"
#include "store/rg-schema.h"

G_BEGIN_DECLS

typedef enum { RG_KEEP_DELETED_NO, RG_KEEP_DELETED_YES, RG_KEEP_DELETED_UNTIL_TTL } RgKeepDeleted;

/* A family's settings, as these rules use them. */
typedef struct {
  gint32 versions;
  gint32 min_versions;
  gint64 ttl_ms; /* G_MAXINT64: for ever */
  RgKeepDeleted keep_deleted;
  gboolean deletes_spare_later_writes; /* NEW_VERSION_BEHAVIOR */
} RgRetention;

RgRetention rg_retention_of(const RgFamily *family);

/* When the cell's own time to live or its family's runs out, whichever is first; G_MAXINT64 for never. */
gint64 rg_retention_expiry(const RgRetention *self, const RgCell *cell);

/* ---- Reading ---- */

typedef enum {
  RG_STATE_VISIBLE,
  RG_STATE_MARKER,
  RG_STATE_DELETED,
  RG_STATE_EXPIRED,
  RG_STATE_OUT_OF_RANGE,
  RG_STATE_EXCESS_VERSION, /* beyond VERSIONS, as are all older cells of the column */
} RgCellState;

typedef struct {
  const RgRetention *rules;
  RgTimeRange time;
  gint64 now;
  gint64 oldest_live;
  gint64 family_deleted_to;
  gboolean passed_family_marker; /* a newer one does not count, as it lies beyond @time */
  const RgCell *version_markers; /* the family's markers, if any is for one version */
  guint n_version_markers;
  gint64 deleted_to;
  gint64 deleted_version;
  gint64 versions_seen;
} RgVisibility;

/* Borrows @rules and the family's @markers, which are in storage order. */
void rg_visibility_begin_family(RgVisibility *self, const RgRetention *rules, RgTimeRange time, gint64 now,
                                const RgCell *markers, guint n_markers);

static inline void rg_visibility_begin_column(RgVisibility *self) {
  self->deleted_to = self->family_deleted_to;
  self->deleted_version = -1;
  self->versions_seen = 0;
}

/* Under KEEP_DELETED_CELLS, a read of the past does not see the deletes that came after it. */
static inline gboolean rg_visibility_marker_counts(const RgVisibility *self, const RgCell *marker) {
  return self->rules->keep_deleted == RG_KEEP_DELETED_NO || marker->timestamp < self->time.max;
}

gboolean rg_visibility_has_version_marker(const RgVisibility *self, gint64 timestamp);

static inline gboolean rg_cell_outlived_own_ttl(const RgCell *cell, gint64 now) {
  return cell->has_ttl && now - cell->timestamp > cell->ttl_ms;
}

/* Whether the markers so far hide a put of this @timestamp in the current column. */
static inline gboolean rg_visibility_is_deleted(const RgVisibility *self, gint64 timestamp) {
  return timestamp <= self->deleted_to || timestamp == self->deleted_version ||
         (self->n_version_markers > 0 && rg_visibility_has_version_marker(self, timestamp));
}

static inline RgCellState rg_visibility_evaluate(RgVisibility *self, const RgCell *cell) {
  gint64 timestamp = cell->timestamp;
  if (G_UNLIKELY(cell->type != RG_CELL_PUT)) {
    if (rg_visibility_marker_counts(self, cell) && cell->type == RG_CELL_DELETE_COLUMN)
      self->deleted_to = MAX(self->deleted_to, timestamp);
    else if (rg_visibility_marker_counts(self, cell))
      self->deleted_version = timestamp;
    return RG_STATE_MARKER;
  }
  if (rg_cell_outlived_own_ttl(cell, self->now))
    return RG_STATE_EXPIRED;
  if (rg_visibility_is_deleted(self, timestamp))
    return RG_STATE_DELETED;
  if (timestamp < self->time.min || timestamp >= self->time.max)
    return RG_STATE_OUT_OF_RANGE;
  if (timestamp < self->oldest_live && self->versions_seen >= self->rules->min_versions)
    return RG_STATE_EXPIRED;
  return ++self->versions_seen > self->rules->versions ? RG_STATE_EXCESS_VERSION : RG_STATE_VISIBLE;
}

/* Whether no cell of the column is visible from @timestamp down. */
static inline gboolean rg_visibility_hides_from(const RgVisibility *self, gint64 timestamp) {
  return timestamp <= self->deleted_to || timestamp < self->time.min ||
         self->versions_seen >= (timestamp < self->oldest_live ? self->rules->min_versions : self->rules->versions);
}

/* A raw scan ignores deletes, VERSIONS and the family's TTL: a cell is visible, a marker, expired or out of range. */
RgCellState rg_visibility_evaluate_raw(const RgVisibility *self, const RgCell *cell);

/* ---- Keeping ---- */

/* It may be given only some of the family's cells. It then keeps more than is needed, never less. */
typedef struct {
  RgVisibility visibility;
  gint64 puts_seen;
  guint redundant_markers;
  gint64 oldest_put; /* of those kept in the family */
  gsize raw_bytes;   /* how many more bytes of deleted cells may be kept for raw scans */
} RgPruner;

void rg_pruner_begin_family(RgPruner *self, const RgRetention *rules, gint64 now, const RgCell *markers,
                            guint n_markers);

/* Until a flush, HBase returns deleted cells to a raw scan, and its tutorials rely on that. So a write, unlike a major
 * compaction, calls this to keep a few small ones. */
void rg_pruner_keep_small_deleted_cells(RgPruner *self);

static inline void rg_pruner_begin_column(RgPruner *self) {
  rg_visibility_begin_column(&self->visibility);
  self->puts_seen = 0;
  self->redundant_markers = 0;
}

/* @purgeable says that a marker may be dropped together with the cells that it hides. Only a caller that prunes the
 * whole family may set it. */
gboolean rg_pruner_keeps(RgPruner *self, const RgCell *cell, gboolean purgeable);

/* The same for the family's markers, in order. Ask after all other cells, and after rg_pruner_begin_column(). */
gboolean rg_pruner_keeps_family_marker(RgPruner *self, const RgCell *marker, gboolean purgeable);

G_END_DECLS
