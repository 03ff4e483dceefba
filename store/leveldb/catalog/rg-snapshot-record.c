#include "store/leveldb/catalog/rg-snapshot-record.h"

#define TTL "rowgate.snapshot.ttl"
#define TYPE "rowgate.snapshot.type"
#define OWNER "rowgate.snapshot.owner"
#define MAX_FILE_SIZE "rowgate.snapshot.max_file_size"

void rg_snapshot_record_unmark(RgSchema *schema) {
  static const char *const keys[] = {TTL, TYPE, OWNER, MAX_FILE_SIZE};
  for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
    rg_settings_remove(schema->attributes, rg_slice_of_text(keys[i]));
}

void rg_snapshot_record_mark(RgSchema *schema, const RgSnapshotOptions *options) {
  rg_snapshot_record_unmark(schema);
  RgSnapshotType type = schema->enabled ? options->type : RG_SNAPSHOT_OF_DISABLED;
  if (type != RG_SNAPSHOT_FLUSH)
    rg_settings_set_number(schema->attributes, TYPE, type);
  if (options->ttl_s != 0 && options->ttl_s <= G_MAXINT64 / 1000)
    rg_settings_set_number(schema->attributes, TTL, options->ttl_s);
  if (options->owner.len > 0)
    rg_settings_set(schema->attributes, rg_slice_of_text(OWNER), options->owner);
  if (options->max_file_bytes > 0) {
    rg_settings_set_number(schema->attributes, MAX_FILE_SIZE, options->max_file_bytes);
    rg_settings_set_number(schema->attributes, "MAX_FILESIZE", options->max_file_bytes);
  }
}

RgSnapshotInfo *rg_snapshot_record_describe(const RgTable *snapshot, const char *name) {
  const RgSettings *attributes = snapshot->compiled->schema->attributes;
  RgSnapshotInfo *info = g_new(RgSnapshotInfo, 1);
  *info = (RgSnapshotInfo){
      .name = g_strdup(name),
      .table = g_strdup(rg_table_name(snapshot)),
      .created_ms = snapshot->created_ms,
      .ttl_s = rg_settings_get_number(attributes, TTL, 0),
      .type = (RgSnapshotType)rg_settings_get_number(attributes, TYPE, RG_SNAPSHOT_FLUSH),
      .owner = g_strdup(rg_settings_get_text(attributes, OWNER)),
      .max_file_bytes = rg_settings_get_number(attributes, MAX_FILE_SIZE, 0),
  };
  return info;
}

const RgSnapshotOptions *rg_snapshot_record_options(const RgTable *snapshot, RgArena *arena) {
  g_autoptr(RgSnapshotInfo) info = rg_snapshot_record_describe(snapshot, "");
  RgSnapshotOptions *options = rg_arena_new(arena, RgSnapshotOptions, 1);
  *options = (RgSnapshotOptions){.ttl_s = info->ttl_s,
                                 .created_ms = info->created_ms,
                                 .type = info->type,
                                 .owner = rg_arena_copy(arena, rg_slice_of_text(info->owner)),
                                 .max_file_bytes = info->max_file_bytes};
  return options;
}

guint rg_snapshot_records_settle(RgCatalog *catalog) {
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, RG_ENTRY_PENDING_SNAPSHOT);
  guint n_running = 0;
  for (guint i = 0; i < names->len; i++) {
    const char *name = names->pdata[i];
    g_autoptr(RgTable) pending = rg_catalog_find(catalog, RG_ENTRY_PENDING_SNAPSHOT, rg_slice_of_text(name));
    g_autoptr(RgTable) taken = rg_catalog_find(catalog, RG_ENTRY_SNAPSHOT, rg_slice_of_text(name));
    RgChange deletion = {RG_CHANGE_DELETE_SNAPSHOT, .name = rg_table_name(pending), .snapshot = name};
    if (pending->is_being_taken)
      n_running++;
    else
      rg_catalog_apply(catalog, RG_ENTRY_PENDING_SNAPSHOT, name, NULL, taken ? NULL : &deletion, NULL);
  }
  return n_running;
}

gint64 rg_snapshot_record_expiry_ms(const RgTable *snapshot) {
  gint64 ttl_s = rg_settings_get_number(snapshot->compiled->schema->attributes, TTL, 0);
  gboolean expires = ttl_s > 0 && snapshot->created_ms > 0 && ttl_s < (G_MAXINT64 - snapshot->created_ms) / 1000;
  return expires ? snapshot->created_ms + ttl_s * 1000 : G_MAXINT64;
}

/* Returns the snapshot's expiry, if it is still there. */
static gint64 expire(RgCatalog *catalog, const char *name, gint64 before_ms) {
  g_autoptr(RgTable) snapshot = NULL; /* outlives the lock, as its last reference may remove many files */
  RG_HOLD(rg_catalog_lock(catalog));
  snapshot = rg_catalog_find(catalog, RG_ENTRY_SNAPSHOT, rg_slice_of_text(name));
  gint64 expiry_ms = snapshot ? rg_snapshot_record_expiry_ms(snapshot) : G_MAXINT64;
  if (snapshot == NULL || expiry_ms >= before_ms)
    return expiry_ms;
  RgChange deletion = {RG_CHANGE_DELETE_SNAPSHOT, .name = rg_table_name(snapshot), .snapshot = name};
  if (!rg_catalog_commit(catalog, RG_ENTRY_SNAPSHOT, name, NULL, &deletion, NULL))
    return expiry_ms;
  g_message("Deleted the snapshot %s, as its TTL has expired", name);
  return G_MAXINT64;
}

gint64 rg_snapshot_records_expire(RgCatalog *catalog, gint64 before_ms) {
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, RG_ENTRY_SNAPSHOT);
  gint64 earliest_ms = G_MAXINT64;
  for (guint i = 0; i < names->len; i++) {
    gint64 expiry_ms = expire(catalog, names->pdata[i], before_ms);
    earliest_ms = MIN(earliest_ms, expiry_ms);
  }
  return earliest_ms;
}
