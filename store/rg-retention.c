#include "store/rg-retention.h"

#include "base/rg-search.h"

/* A marker that a newer one covers has no effect, but raw scans return it. Only a few are kept, so that a row that is
 * deleted often does not grow without limit. */
enum { MAX_REDUNDANT_MARKERS = 8 };

enum { MAX_DELETED_BYTES = 1024, MAX_DELETED_CELL_BYTES = 96, CELL_OVERHEAD_BYTES = 16 };

RgRetention rg_retention_of(const RgFamily *family) {
  const RgSettings *settings = family->attributes;
  gint64 ttl_s = rg_settings_get_number(settings, "TTL", RG_TTL_FOREVER);
  const char *keep = rg_settings_get_text(settings, "KEEP_DELETED_CELLS");
  return (RgRetention){
      .versions = (gint32)rg_settings_get_number(settings, "VERSIONS", 1),
      .min_versions = (gint32)rg_settings_get_number(settings, "MIN_VERSIONS", 0),
      .ttl_ms = ttl_s == RG_TTL_FOREVER ? G_MAXINT64 : ttl_s * 1000,
      .keep_deleted = g_strcmp0(keep, "TRUE") == 0  ? RG_KEEP_DELETED_YES
                      : g_strcmp0(keep, "TTL") == 0 ? RG_KEEP_DELETED_UNTIL_TTL
                                                    : RG_KEEP_DELETED_NO,
      .deletes_spare_later_writes = rg_settings_get_flag(settings, "NEW_VERSION_BEHAVIOR", FALSE),
  };
}

gint64 rg_retention_expiry(const RgRetention *self, const RgCell *cell) {
  gint64 life_ms = cell->has_ttl ? MIN(cell->ttl_ms, self->ttl_ms) : self->ttl_ms;
  return life_ms > G_MAXINT64 - cell->timestamp ? G_MAXINT64 : cell->timestamp + life_ms;
}

void rg_visibility_begin_family(RgVisibility *self, const RgRetention *rules, RgTimeRange time, gint64 now,
                                const RgCell *markers, guint n_markers) {
  *self = (RgVisibility){
      .rules = rules, .time = time, .now = now, .oldest_live = now - rules->ttl_ms, .family_deleted_to = -1};
  for (guint i = 0; i < n_markers; i++) {
    if (markers[i].type == RG_CELL_DELETE_FAMILY_VERSION) {
      self->version_markers = markers;
      self->n_version_markers = n_markers;
    } else if (rg_visibility_marker_counts(self, &markers[i])) {
      self->family_deleted_to = MAX(self->family_deleted_to, markers[i].timestamp);
    } else {
      self->passed_family_marker = TRUE;
    }
  }
  rg_visibility_begin_column(self);
}

gboolean rg_visibility_has_version_marker(const RgVisibility *self, gint64 timestamp) {
  const RgCell *markers = self->version_markers;
  guint at = RG_LOWER_BOUND(i, self->n_version_markers, markers[i].timestamp > timestamp);
  return at < self->n_version_markers && markers[at].timestamp == timestamp &&
         rg_visibility_marker_counts(self, &markers[at]);
}

RgCellState rg_visibility_evaluate_raw(const RgVisibility *self, const RgCell *cell) {
  if (rg_cell_outlived_own_ttl(cell, self->now))
    return RG_STATE_EXPIRED;
  if (cell->timestamp < self->time.min || cell->timestamp >= self->time.max)
    return RG_STATE_OUT_OF_RANGE;
  return cell->type == RG_CELL_PUT ? RG_STATE_VISIBLE : RG_STATE_MARKER;
}

void rg_pruner_begin_family(RgPruner *self, const RgRetention *rules, gint64 now, const RgCell *markers,
                            guint n_markers) {
  rg_visibility_begin_family(&self->visibility, rules, RG_ALL_TIME, now, markers, n_markers);
  self->oldest_put = G_MAXINT64;
  self->raw_bytes = 0;
  rg_pruner_begin_column(self);
}

void rg_pruner_keep_small_deleted_cells(RgPruner *self) {
  self->raw_bytes = MAX_DELETED_BYTES;
}

static gboolean keeps_for_raw_scans(RgPruner *self, const RgCell *cell) {
  gsize bytes = CELL_OVERHEAD_BYTES + cell->qualifier.len + cell->value.len;
  if (bytes > MIN(self->raw_bytes, MAX_DELETED_CELL_BYTES))
    return FALSE;
  self->raw_bytes -= bytes;
  return TRUE;
}

/* @may_hide_kept: under KEEP_DELETED_CELLS, whether a cell that stays could lie under the marker. */
static gboolean keeps_marker(RgPruner *self, const RgCell *marker, gboolean purgeable, gboolean redundant,
                             gboolean may_hide_kept) {
  if (self->visibility.rules->keep_deleted != RG_KEEP_DELETED_NO)
    return !purgeable || (may_hide_kept && marker->timestamp >= self->visibility.oldest_live);
  return !purgeable && (!redundant || ++self->redundant_markers <= MAX_REDUNDANT_MARKERS);
}

gboolean rg_pruner_keeps(RgPruner *self, const RgCell *cell, gboolean purgeable) {
  const RgRetention *rules = self->visibility.rules;
  gboolean covered = cell->timestamp <= self->visibility.deleted_to;
  gboolean has_slot = self->puts_seen < rules->versions;
  RgCellState state = rg_visibility_evaluate(&self->visibility, cell);
  if (state == RG_STATE_MARKER)
    return keeps_marker(self, cell, purgeable, covered, has_slot);

  gboolean kept =
      state == RG_STATE_VISIBLE || (state == RG_STATE_DELETED && rules->keep_deleted != RG_KEEP_DELETED_NO &&
                                    has_slot && cell->timestamp >= self->visibility.oldest_live);
  if (kept) {
    self->puts_seen++;
    self->oldest_put = MIN(self->oldest_put, cell->timestamp);
  }
  return kept ||
         (state == RG_STATE_DELETED && rules->keep_deleted == RG_KEEP_DELETED_NO && keeps_for_raw_scans(self, cell));
}

gboolean rg_pruner_keeps_family_marker(RgPruner *self, const RgCell *marker, gboolean purgeable) {
  return keeps_marker(self, marker, purgeable, marker->timestamp < self->visibility.family_deleted_to,
                      marker->timestamp >= self->oldest_put);
}
