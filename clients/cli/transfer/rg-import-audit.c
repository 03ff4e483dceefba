#include "clients/cli/transfer/rg-import-audit.h"

#include "base/rg-clock.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "store/rg-retention.h"

#define START_OF_1971_MS G_GINT64_CONSTANT(31536000000)
#define GOLDEN_RATIO G_GUINT64_CONSTANT(0x9E3779B97F4A7C15) /* spreads close timestamps over all bits */

enum { MAX_TRACKED_LINES = 512 * 1024 }; /* bounds the memory */

static gboolean is_full(const RgImportAudit *self) {
  return g_hash_table_size(self->line_hashes) >= MAX_TRACKED_LINES;
}

static void count_version(RgImportAudit *self, guint64 key_hash, const RgCell *cell, const RgSchema *schema) {
  self->n_times = key_hash == self->last_key_hash ? self->n_times + 1 : 1;
  self->last_key_hash = key_hash;
  const RgFamily *family = self->n_times > 1 ? rg_schema_find_family(schema, cell->family) : NULL;
  self->n_surplus += family != NULL && self->n_times > rg_retention_of(family).versions;
}

gboolean rg_import_audit_line(RgImportAudit *self, const RgRow *row, const RgSchema *schema) {
  gint64 timestamp = row->cells[0].timestamp;
  if (timestamp < START_OF_1971_MS)
    self->n_from_1970 += row->n_cells;
  if (self->line_hashes == NULL)
    self->line_hashes = g_hash_table_new(NULL, NULL);
  guint64 key_hash = rg_slice_fnv1a(row->key);
  void *hash = GSIZE_TO_POINTER(key_hash ^ ((guint64)timestamp * GOLDEN_RATIO));
  gboolean repeats = !is_full(self) && !g_hash_table_add(self->line_hashes, hash);
  self->n_overwrites += repeats;
  if (!repeats && timestamp != RG_NOW)
    count_version(self, key_hash, row->cells, schema);
  return repeats;
}

void rg_import_audit_expiry(RgImportAudit *self, const RgRow *row, const RgSchema *schema) {
  if (row->cells[0].timestamp == RG_NOW)
    return;
  gint64 now = rg_clock_now_ms();
  RgRetention rules = {0};
  for (const RgCell *cell = row->cells; cell < row->cells + row->n_cells; cell++) {
    if (cell == row->cells || !rg_slice_equal(cell->family, cell[-1].family)) {
      const RgFamily *family = rg_schema_find_family(schema, cell->family);
      if (family == NULL)
        return;
      rules = rg_retention_of(family);
    }
    gboolean outlived_family = rules.min_versions == 0 && now - cell->timestamp > rules.ttl_ms;
    self->n_expired += cell->type == RG_CELL_PUT && (outlived_family || rg_cell_outlived_own_ttl(cell, now));
  }
}

void rg_import_audit_report(const RgImportAudit *self) {
  if (self->n_overwrites > 0)
    rg_transfer_warn("%s%" G_GUINT64_FORMAT " line%s overwrote an earlier one with the same row key",
                     is_full(self) ? "at least " : "", self->n_overwrites, self->n_overwrites == 1 ? "" : "s");
  if (self->n_surplus > 0)
    rg_transfer_warn("rows have more timestamps than VERSIONS allows, by %" G_GUINT64_FORMAT
                     " in all. Where they are of one column, the oldest are not kept",
                     self->n_surplus);
  if (self->n_expired > 0)
    rg_transfer_warn("%" G_GUINT64_FORMAT " cell%s already expired by a TTL, and will not be read", self->n_expired,
                     self->n_expired == 1 ? " has" : "s have");
  if (self->n_from_1970 > 0)
    rg_transfer_warn("%" G_GUINT64_FORMAT " cell%s dated 1970: timestamps are in milliseconds, not seconds",
                     self->n_from_1970, self->n_from_1970 == 1 ? " is" : "s are");
}

void rg_import_audit_clear(RgImportAudit *self) {
  g_clear_pointer(&self->line_hashes, g_hash_table_unref);
}
