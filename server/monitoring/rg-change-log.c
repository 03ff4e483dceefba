#include "server/monitoring/rg-change-log.h"

#include "store/rg-backend.h"

typedef struct {
  RgStoreMethods methods; /* those of @inner, with the ones below in their place */
  const RgStoreMethods *inner;
  RgShowClient *show_client;
} ChangeLog;

static const ChangeLog *log_of(const RgStore *store) {
  return (const ChangeLog *)store->methods;
}

/* Logs a change unless it was refused, and returns whether it was made. Takes the nullable @failure. */
G_GNUC_PRINTF(4, 5)
static gboolean record(RgStore *store, GError *failure, GError **error, const char *format, ...) {
  if (failure == NULL || g_error_matches(failure, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN)) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *change = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *client = log_of(store)->show_client();
    g_message("Change%s: %s; asked by the %s", failure ? " with an unknown outcome" : "", change,
              client ? client : "--init script");
  }
  if (failure == NULL)
    return TRUE;
  g_propagate_error(error, failure);
  return FALSE;
}

/* ---- Tables ---- */

/* Returns: (transfer full): their names. Settings stay out of the log, as some hold keys. */
static char *show_families(const RgSchema *schema) {
  GString *names = g_string_new(NULL);
  for (guint i = 0; i < schema->families->len; i++) {
    g_string_append(names, i > 0 ? ", '" : "'");
    rg_slice_append_escaped(rg_slice_of_text(((const RgFamily *)schema->families->pdata[i])->name), names);
    g_string_append_c(names, '\'');
  }
  return g_string_free(names, FALSE);
}

static gboolean create_table(RgStore *store, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                             GError **error) {
  GError *failure = NULL;
  log_of(store)->inner->create_table(store, schema, split_keys, n_split_keys, &failure);
  g_autofree char *families = show_families(schema);
  return record(store, failure, error, "created table '%s' with the families %s", schema->name, families);
}

static gboolean change_table(RgStore *store, const char *table, const RgTableChange *change, GError **error) {
  GError *failure = NULL;
  log_of(store)->inner->change_table(store, table, change, &failure);
  g_autofree char *family =
      rg_slice_show(change->family ? rg_slice_of_text(change->family->name) : change->family_name);
  g_autofree char *families = change->action == RG_TABLE_REPLACE_SCHEMA ? show_families(change->schema) : NULL;
  switch (change->action) {
    case RG_TABLE_ENABLE:
      return record(store, failure, error, "enabled table '%s'", table);
    case RG_TABLE_DISABLE:
      return record(store, failure, error, "disabled table '%s'", table);
    case RG_TABLE_DELETE:
      return record(store, failure, error, "dropped table '%s'", table);
    case RG_TABLE_TRUNCATE:
    case RG_TABLE_TRUNCATE_KEEP_REGIONS:
      return record(store, failure, error, "truncated table '%s'", table);
    case RG_TABLE_REPLACE_SCHEMA:
      return record(store, failure, error, "altered table '%s', which now has the families %s", table, families);
    case RG_TABLE_ADD_FAMILY:
      return record(store, failure, error, "added family '%s' to table '%s'", family, table);
    case RG_TABLE_REPLACE_FAMILY:
      return record(store, failure, error, "altered family '%s' of table '%s'", family, table);
    case RG_TABLE_DELETE_FAMILY:
      return record(store, failure, error, "dropped family '%s' of table '%s'", family, table);
    case RG_TABLE_SET_ATTRIBUTES:
    case RG_TABLE_SET_TRACKER:
      break;
  }
  return record(store, failure, error, "altered the settings of table '%s'", table);
}

/* The other changes to regions keep every row. */
static gboolean change_regions(RgStore *store, const RgRegionChange *change, GError **error) {
  if (change->action != RG_REGION_TRUNCATE)
    return log_of(store)->inner->change_regions(store, change, error);
  GError *failure = NULL;
  log_of(store)->inner->change_regions(store, change, &failure);
  g_autofree char *region = rg_slice_show(change->region);
  return record(store, failure, error, "truncated region '%s'", region);
}

/* ---- Namespaces ---- */

static gboolean create_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  GError *failure = NULL;
  log_of(store)->inner->create_namespace(store, space, &failure);
  return record(store, failure, error, "created namespace '%s'", space->name);
}

static gboolean replace_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  GError *failure = NULL;
  log_of(store)->inner->replace_namespace(store, space, &failure);
  return record(store, failure, error, "altered namespace '%s'", space->name);
}

static gboolean delete_namespace(RgStore *store, const char *name, GError **error) {
  GError *failure = NULL;
  log_of(store)->inner->delete_namespace(store, name, &failure);
  return record(store, failure, error, "dropped namespace '%s'", name);
}

/* ---- Snapshots ---- */

/* A request to restore does not name the table that it overwrites. */
static gboolean record_restore(RgStore *store, const char *snapshot, GError *failure, GError **error) {
  g_autoptr(RgSnapshotInfo) info = failure ? NULL : rg_store_describe_snapshot(store, rg_slice_of_text(snapshot), NULL);
  return info ? record(store, failure, error, "restored snapshot '%s' over table '%s'", snapshot, info->table)
              : record(store, failure, error, "restored snapshot '%s'", snapshot);
}

static gboolean change_snapshot(RgStore *store, RgSnapshotAction action, const char *snapshot, const char *table,
                                const RgSnapshotOptions *options, GError **error) {
  GError *failure = NULL;
  log_of(store)->inner->change_snapshot(store, action, snapshot, table, options, &failure);
  switch (action) {
    case RG_SNAPSHOT_TAKE:
      return record(store, failure, error, "took snapshot '%s' of table '%s'", snapshot, table);
    case RG_SNAPSHOT_CLONE:
      return record(store, failure, error, "cloned snapshot '%s' into table '%s'", snapshot, table);
    case RG_SNAPSHOT_RESTORE:
      return record_restore(store, snapshot, failure, error);
    case RG_SNAPSHOT_DELETE:
      break;
  }
  return record(store, failure, error, "deleted snapshot '%s'", snapshot);
}

/* ---- Attaching ---- */

static void free_store(RgStore *store) {
  g_autofree ChangeLog *self = (ChangeLog *)store->methods;
  self->inner->free(store);
}

void rg_change_log_attach(RgStore *store, RgShowClient *show_client) {
  ChangeLog *self = g_new(ChangeLog, 1);
  *self = (ChangeLog){*store->methods, store->methods, show_client};
  self->methods.create_table = create_table;
  self->methods.change_table = change_table;
  self->methods.change_regions = change_regions;
  self->methods.create_namespace = create_namespace;
  self->methods.replace_namespace = replace_namespace;
  self->methods.delete_namespace = delete_namespace;
  self->methods.change_snapshot = change_snapshot;
  self->methods.free = free_store;
  store->methods = &self->methods;
}
