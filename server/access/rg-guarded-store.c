/* An RgStore that checks one principal's permissions, and then forwards to the real store. The check comes first, so a
 * refusal does not reveal whether a table exists. */
#include "server/access/rg-principal-private.h"

static RgPrincipal *principal_of(RgStore *self) {
  return (RgPrincipal *)self;
}

static RgStore *real(RgStore *self) {
  const RgPrincipal *principal = principal_of(self);
  return principal->store ? principal->store : principal->realm->store;
}

static RgScope scope_of(const char *table) {
  return rg_scope_of_table(rg_slice_of_text(table));
}

static gboolean may_read(RgStore *self, RgScope scope, GError **error) {
  return rg_principal_check(principal_of(self), RG_INTENT_READ, RG_PERMISSION_READ, scope, error);
}

static gboolean may_administer(RgStore *self, RgScope scope, GError **error) {
  return rg_principal_check(principal_of(self), RG_INTENT_MODIFY, RG_PERMISSION_ADMIN, scope, error);
}

static gboolean may_administer_something(RgStore *self, GError **error) {
  return rg_principal_check_within(principal_of(self), RG_INTENT_MODIFY, RG_PERMISSION_ADMIN, RG_GLOBAL_SCOPE, error);
}

/* Removes from the nullable @list the items that the principal may not see, and returns it. */
static GPtrArray *filter_visible(RgStore *self, GPtrArray *list,
                                 gboolean (*is_visible)(RgStore *self, gconstpointer item)) {
  if (list == NULL)
    return NULL;
  guint n_visible = 0;
  for (guint i = 0; i < list->len; i++) {
    gpointer item = list->pdata[i];
    if (is_visible(self, item)) {
      list->pdata[i] = list->pdata[n_visible];
      list->pdata[n_visible++] = item;
    }
  }
  g_ptr_array_set_size(list, (gint)n_visible);
  return list;
}

/* ---- Rows ---- */

static gboolean get(RgStore *self, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error) {
  return may_read(self, rg_scope_of_table(table), error) &&
         real(self)->methods->get(real(self), table, gets, n_gets, sink, error);
}

/* On a cluster, the system tables hold the catalog and the ACLs, so writing to them needs admin. */
static gboolean write_rows(RgStore *self, RgSlice table, RgBatch *batch, GError **error) {
  RgScope scope = rg_scope_of_table(table);
  RgPermission permission =
      rg_slice_equal(scope.space, rg_slice_of_text(RG_SYSTEM_NAMESPACE)) ? RG_PERMISSION_ADMIN : RG_PERMISSION_WRITE;
  return rg_principal_check(principal_of(self), RG_INTENT_MODIFY, permission, scope, error) &&
         real(self)->methods->write(real(self), table, batch, error);
}

typedef struct {
  RgScanner base;
  RgStore *store;
  RgScanner *real;
  RgScope scope; /* in @table */
  guint8 table[];
} Scanner;

static gboolean fetch_rows(RgScanner *base, RgFetch *fetch, RgSink *sink, GError **error) {
  Scanner *self = (Scanner *)base;
  return may_read(self->store, self->scope, error) && rg_scanner_fetch(self->real, fetch, sink, error);
}

static gsize held_bytes(const RgScanner *base) {
  return sizeof(Scanner) + rg_scanner_held_bytes(((const Scanner *)base)->real);
}

static void scanner_free(RgScanner *base) {
  rg_scanner_free(((Scanner *)base)->real);
  g_free(base);
}

static RgScanner *open_scanner(RgStore *self, RgSlice table, const RgScan *scan, GError **error) {
  static const RgScannerMethods methods = {fetch_rows, held_bytes, scanner_free};
  RgScanner *opened =
      may_read(self, rg_scope_of_table(table), error) ? rg_store_scan(real(self), table, scan, error) : NULL;
  if (opened == NULL)
    return NULL;
  Scanner *scanner = g_malloc(sizeof *scanner + table.len);
  *scanner = (Scanner){.base = {&methods}, .store = self, .real = opened};
  scanner->scope = rg_scope_of_table(rg_slice(memcpy(scanner->table, table.data, table.len), table.len));
  return &scanner->base;
}

/* ---- Tables ---- */

static gboolean table_is_visible(RgStore *self, gconstpointer schema) {
  return may_read(self, scope_of(((const RgSchema *)schema)->name), NULL);
}

static GPtrArray *list_tables(RgStore *self, GError **error) {
  return rg_principal_check_login(principal_of(self), error)
             ? filter_visible(self, rg_store_list_tables(real(self), error), table_is_visible)
             : NULL;
}

static gboolean stats_are_visible(RgStore *self, gconstpointer stats) {
  return may_read(self, scope_of(((const RgTableStats *)stats)->name), NULL);
}

static GPtrArray *list_table_stats(RgStore *self, GError **error) {
  return rg_principal_check_login(principal_of(self), error)
             ? filter_visible(self, rg_store_list_table_stats(real(self), error), stats_are_visible)
             : NULL;
}

static RgSchema *describe_table(RgStore *self, const char *table, GError **error) {
  return may_read(self, scope_of(table), error) ? real(self)->methods->describe_table(real(self), table, error) : NULL;
}

static GPtrArray *list_tables_in_brief(RgStore *self, GError **error) {
  return rg_principal_check_login(principal_of(self), error)
             ? filter_visible(self, rg_store_list_tables_in_brief(real(self), error), table_is_visible)
             : NULL;
}

static RgSchema *describe_table_in_brief(RgStore *self, const char *table, GError **error) {
  return may_read(self, scope_of(table), error)
             ? rg_store_describe_table_in_brief(real(self), rg_slice_of_text(table), error)
             : NULL;
}

static gboolean create_table(RgStore *self, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                             GError **error) {
  return may_administer(self, scope_of(schema->name), error) &&
         real(self)->methods->create_table(real(self), schema, split_keys, n_split_keys, error);
}

static gboolean change_table(RgStore *self, const char *table, const RgTableChange *change, GError **error) {
  return may_administer(self, scope_of(table), error) &&
         real(self)->methods->change_table(real(self), table, change, error);
}

/* ---- Namespaces ---- */

static gboolean namespace_is_visible(RgStore *self, gconstpointer space) {
  RgScope scope = rg_scope_of_namespace(((const RgNamespace *)space)->name);
  return rg_principal_check_within(principal_of(self), RG_INTENT_READ, RG_PERMISSION_READ, scope, NULL);
}

static GPtrArray *list_namespaces(RgStore *self, GError **error) {
  return rg_principal_check_login(principal_of(self), error)
             ? filter_visible(self, rg_store_list_namespaces(real(self), error), namespace_is_visible)
             : NULL;
}

static GPtrArray *list_namespaces_in_brief(RgStore *self, GError **error) {
  return rg_principal_check_login(principal_of(self), error)
             ? filter_visible(self, rg_store_list_namespaces_in_brief(real(self), error), namespace_is_visible)
             : NULL;
}

static gboolean create_namespace(RgStore *self, const RgNamespace *space, GError **error) {
  return may_administer(self, rg_scope_of_namespace(space->name), error) &&
         rg_store_create_namespace(real(self), space, error);
}

static gboolean replace_namespace(RgStore *self, const RgNamespace *space, GError **error) {
  return may_administer(self, rg_scope_of_namespace(space->name), error) &&
         rg_store_replace_namespace(real(self), space, error);
}

static gboolean delete_namespace(RgStore *self, const char *name, GError **error) {
  return may_administer(self, rg_scope_of_namespace(name), error) &&
         real(self)->methods->delete_namespace(real(self), name, error);
}

/* ---- Regions ---- */

static GPtrArray *list_regions(RgStore *self, const char *table, GError **error) {
  return may_read(self, scope_of(table), error) ? real(self)->methods->list_regions(real(self), table, error) : NULL;
}

static gboolean find_region(RgStore *self, RgSlice table, RgSlice row, RgArena *arena, RgRegionRange *span,
                            GError **error) {
  return may_read(self, rg_scope_of_table(table), error) &&
         rg_store_find_region(real(self), table, row, arena, span, error);
}

/* An empty name means that no region was given, and always matches. */
static gboolean is_among(const GPtrArray *regions, RgSlice wanted) {
  for (guint i = 0; i < regions->len && wanted.len > 0; i++) {
    RgSlice name = rg_slice_of_bytes(((const RgRegionInfo *)regions->pdata[i])->name);
    if (rg_slice_equal(wanted, name) || rg_slice_equal(wanted, rg_region_name_hash(name)))
      return TRUE;
  }
  return wanted.len == 0;
}

static gboolean holds_named_regions(RgStore *self, RgSlice table, const RgRegionChange *change) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(real(self), table, NULL);
  return regions != NULL && is_among(regions, change->region) && is_among(regions, change->other);
}

/* The table in a region name comes from the client and cannot be trusted, and an encoded name has none. So the regions
 * are looked for in the tables that the principal administers. */
static gboolean may_change_named_regions(RgStore *self, const RgRegionChange *change, GError **error) {
  g_autoptr(GPtrArray) tables = may_administer_something(self, error) ? list_tables(self, error) : NULL;
  if (tables == NULL)
    return FALSE;
  for (guint i = 0; i < tables->len; i++) {
    const char *table = ((const RgSchema *)tables->pdata[i])->name;
    if (may_administer(self, scope_of(table), NULL) && holds_named_regions(self, rg_slice_of_text(table), change))
      return TRUE;
  }
  return rg_fail(error, RG_ERROR_ACCESS_DENIED,
                 "Insufficient permissions: no table on which the %s has the right 'admin' has such a region",
                 principal_of(self)->title);
}

static gboolean may_change_regions(RgStore *self, const RgRegionChange *change, GError **error) {
  if (change->table.len > 0 && !may_administer(self, rg_scope_of_table(change->table), error))
    return FALSE;
  return change->region.len == 0 || may_administer(self, RG_GLOBAL_SCOPE, NULL) ||
         (change->table.len > 0 && holds_named_regions(self, change->table, change)) ||
         may_change_named_regions(self, change, error);
}

static gboolean change_regions(RgStore *self, const RgRegionChange *change, GError **error) {
  return may_change_regions(self, change, error) && rg_store_change_regions(real(self), change, error);
}

/* ---- Snapshots. Each belongs to the table that it was taken from. ---- */

static gboolean snapshot_is_visible(RgStore *self, gconstpointer snapshot) {
  return may_read(self, scope_of(((const RgSnapshotInfo *)snapshot)->table), NULL);
}

static GPtrArray *list_snapshots(RgStore *self, GError **error) {
  return rg_principal_check_login(principal_of(self), error)
             ? filter_visible(self, rg_store_list_snapshots(real(self), error), snapshot_is_visible)
             : NULL;
}

static RgSchema *get_snapshot_layout(RgStore *self, const char *snapshot, const char *table, GPtrArray **regions,
                                     GError **error) {
  if (!may_read(self, scope_of(table), error))
    return NULL;
  return rg_store_get_snapshot_layout(real(self), rg_slice_of_text(snapshot), rg_slice_of_text(table), regions, error);
}

/* Read permission on a snapshot's table is enough to see the snapshot, and to clone it. */
static gboolean may_use_snapshot(RgStore *self, RgSnapshotAction action, const char *name, GError **error) {
  if (action == RG_SNAPSHOT_TAKE || may_administer(self, RG_GLOBAL_SCOPE, NULL))
    return TRUE;
  g_autoptr(GPtrArray) visible = list_snapshots(self, error);
  if (visible == NULL)
    return FALSE;
  for (guint i = 0; i < visible->len; i++) {
    const RgSnapshotInfo *snapshot = visible->pdata[i];
    if (g_str_equal(snapshot->name, name))
      return action == RG_SNAPSHOT_CLONE || may_administer(self, scope_of(snapshot->table), error);
  }
  return rg_fail(error, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' doesn't exist, or the %s may not read its table",
                 name, principal_of(self)->title);
}

static void claim_snapshot(RgRealm *realm, const char *name) {
  RG_HOLD(&realm->lock);
  while (g_slist_find_custom(realm->claimed_snapshots, name, (GCompareFunc)g_strcmp0) != NULL)
    rg_cond_wait(&realm->snapshot_released, &realm->lock);
  realm->claimed_snapshots = g_slist_prepend(realm->claimed_snapshots, (gpointer)name);
}

static void release_snapshot(RgRealm *realm, const char *name) {
  RG_HOLD(&realm->lock);
  realm->claimed_snapshots = g_slist_remove(realm->claimed_snapshots, name);
  rg_cond_broadcast(&realm->snapshot_released);
}

static gboolean change_snapshot(RgStore *self, RgSnapshotAction action, const char *snapshot, const char *table,
                                const RgSnapshotOptions *options, GError **error) {
  if (table != NULL ? !may_administer(self, scope_of(table), error) : !may_administer_something(self, error))
    return FALSE;
  RgSnapshotAction checked = action == RG_SNAPSHOT_CLONE && options->restores_acl ? RG_SNAPSHOT_RESTORE : action;
  claim_snapshot(principal_of(self)->realm, snapshot);
  gboolean done = may_use_snapshot(self, checked, snapshot, error) &&
                  real(self)->methods->change_snapshot(real(self), action, snapshot, table, options, error);
  release_snapshot(principal_of(self)->realm, snapshot);
  return done;
}

/* ---- Switches ---- */

static gboolean get_switch(RgStore *self, RgSwitch which, gboolean *is_on, GError **error) {
  return rg_principal_check_login(principal_of(self), error) && rg_store_get_switch(real(self), which, is_on, error);
}

static gboolean set_switch(RgStore *self, RgSwitch which, gboolean on, gboolean *was_on, GError **error) {
  return may_administer(self, RG_GLOBAL_SCOPE, error) && rg_store_set_switch(real(self), which, on, was_on, error);
}

/* ---- The change feed ---- */

static gboolean change_is_visible(gpointer self, const char *name, gboolean is_namespace) {
  return is_namespace ? namespace_is_visible(self, &(RgNamespace){.name = (char *)name})
                      : may_read(self, scope_of(name), NULL);
}

/* Returns: (nullable): whose followers the principal may use; NULL for everyone's. */
static const char *owner_of_followers(RgStore *self) {
  return rg_principal_check(principal_of(self), RG_INTENT_READ, RG_PERMISSION_ADMIN, RG_GLOBAL_SCOPE, NULL)
             ? NULL
             : principal_of(self)->title;
}

static gboolean may_read_something(RgStore *self, GError **error) {
  return rg_principal_check_within(principal_of(self), RG_INTENT_READ, RG_PERMISSION_READ, RG_GLOBAL_SCOPE, error);
}

static RgChangePage *read_changes(RgStore *self, const RgChangeRequest *request, GError **error) {
  gboolean allowed = may_read_something(self, error);
  for (const char *const *table = request->tables; allowed && table != NULL && *table != NULL; table++)
    allowed = may_read(self, scope_of(*table), error);
  RgChangeRequest guarded = *request;
  guarded.owner = owner_of_followers(self);
  guarded.may_read = may_read(self, RG_GLOBAL_SCOPE, NULL) ? NULL : change_is_visible;
  guarded.reader = self;
  return allowed ? rg_store_read_changes(real(self), &guarded, error) : NULL;
}

static gboolean remove_follower(RgStore *self, const char *name, G_GNUC_UNUSED const char *owner, GError **error) {
  return may_read_something(self, error) && rg_store_remove_follower(real(self), name, owner_of_followers(self), error);
}

/* ---- Health ---- */

static gboolean event_is_visible(RgStore *self, gconstpointer event) {
  return may_read(self, scope_of(((const RgRegionEvent *)event)->table), NULL);
}

/* An unauthenticated client gets only the cluster id, which a Java client needs before it can be told of its refusal,
 * and whether there is a fault, for load balancers. The fault's text may name any table or server, so it needs global
 * read permission. */
static RgStoreStatus *get_status(RgStore *self, GError **error) {
  static const char vague[] = "a user who may read everything is told why";
  if (may_read(self, RG_GLOBAL_SCOPE, NULL))
    return rg_store_get_status(real(self), error);
  g_autoptr(GError) failure = NULL;
  g_autoptr(RgStoreStatus) whole = rg_store_get_status(real(self), &failure);
  if (whole == NULL) {
    g_set_error(error, failure->domain, failure->code, "The store does not answer: %s", vague);
    return NULL;
  }
  gboolean has_fault = whole->fault != NULL;
  RgStoreStatus *status =
      rg_principal_check_login(principal_of(self), NULL) ? g_steal_pointer(&whole) : rg_store_status_new();
  if (whole != NULL)
    status->cluster_id = g_steal_pointer(&whole->cluster_id);
  filter_visible(self, status->events, event_is_visible);
  g_ptr_array_set_size(status->followers, 0);
  g_free(status->fault);
  status->fault = has_fault ? g_strdup(vague) : NULL;
  return status;
}

/* The store is part of its principal, and is freed with that. */
static void keep(G_GNUC_UNUSED RgStore *self) {}

static guint capabilities(RgStore *self) {
  return real(self)->methods->capabilities(real(self));
}

const RgStoreMethods rg_guarded_store_methods = {
    get,
    write_rows,
    open_scanner,
    list_tables,
    describe_table,
    create_table,
    change_table,
    list_namespaces,
    create_namespace,
    replace_namespace,
    delete_namespace,
    list_regions,
    find_region,
    change_regions,
    list_snapshots,
    change_snapshot,
    get_status,
    capabilities,
    keep,
    get_switch,
    set_switch,
    get_snapshot_layout,
    list_table_stats,
    list_tables_in_brief,
    describe_table_in_brief,
    list_namespaces_in_brief,
    read_changes,
    remove_follower,
};
