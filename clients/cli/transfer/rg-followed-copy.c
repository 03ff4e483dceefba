/* A page may come twice, and the destination may be ahead of it, so each kind of change is applied idempotently:
 * - Rows are reconciled with the source.
 * - An alter is repeated, unless it changes which cells a family keeps. Each store would then show other old versions.
 * - After any other change to a table, the table is dropped and copied again. */
#include "clients/cli/transfer/rg-followed-copy.h"

#include "clients/cli/transfer/rg-reconcile.h"
#include "clients/cli/transfer/rg-target.h"
#include "store/rg-alter.h"
#include "store/rg-retention.h"

/* A table at the destination. */
typedef struct {
  char *name;
  RgSchema *schema;     /* NULL if it does not exist */
  RgPosition copied_at; /* unset unless it is complete */
  GPtrArray *rows;      /* of RgChange: those of the current page that are not yet applied */
} Table;

struct RgFollowedCopy {
  RgCopy copy;
  RgFeedSource *source;
  RgChangeRequest request;
  char *id;
  GHashTable *tables; /* of Table, by name; NULL before the first step and after a failure */
};

static void table_free(gpointer data) {
  Table *table = data;
  g_free(table->name);
  g_clear_pointer(&table->schema, rg_schema_free);
  g_ptr_array_unref(table->rows);
  g_free(table);
}

/* Takes @failure. Whether it is NULL, or has the harmless @code. */
static gboolean tolerate(GError *failure, RgErrorCode code, GError **error) {
  if (g_error_matches(failure, RG_ERROR, code))
    g_clear_error(&failure);
  return failure == NULL || rg_fail_with(error, failure);
}

/* Sets @schema to NULL if there is no such table. */
static gboolean describe(RgStore *store, const char *name, RgSchema **schema, GError **error) {
  GError *failure = NULL;
  *schema = rg_store_describe_table(store, rg_slice_of_text(name), &failure);
  return tolerate(failure, RG_ERROR_TABLE_NOT_FOUND, error);
}

/* Returns: (transfer none) */
static Table *find_table(RgFollowedCopy *self, const char *name, GError **error) {
  Table *table = g_hash_table_lookup(self->tables, name);
  g_autoptr(RgSchema) schema = NULL;
  if (table != NULL || !describe(self->copy.to, name, &schema, error))
    return table;
  RgSlice mark = rg_slice_of_text(schema ? rg_settings_get_text(schema->attributes, RG_COPY_ATTRIBUTE) : NULL);
  if (schema != NULL && !rg_slice_is(rg_slice_cut(&mark, ' '), self->id)) {
    g_set_error(error, RG_ERROR, RG_ERROR_TABLE_EXISTS,
                "%s: the destination has this table, and not from this copy. Drop it there, or leave it out", name);
    return NULL;
  }
  table = g_new(Table, 1);
  *table = (Table){g_strdup(name), g_steal_pointer(&schema), .rows = g_ptr_array_new()};
  if (mark.len > 0)
    rg_position_parse(mark, &table->copied_at, NULL);
  g_hash_table_insert(self->tables, table->name, table);
  return table;
}

/* ---- Schemas ---- */

static gboolean change_table(RgFollowedCopy *self, const Table *table, RgTableAction action, GError **error) {
  return rg_store_change_table(self->copy.to, rg_slice_of_text(table->name), &(RgTableChange){.action = action}, error);
}

static void set_mark(const RgFollowedCopy *self, RgSchema *schema, RgPosition copied_at) {
  g_autofree char *mark =
      g_strjoin(" ", self->id, rg_position_is_set(copied_at) ? rg_position_show(copied_at).text : NULL, NULL);
  rg_settings_set_text(schema->attributes, RG_COPY_ATTRIBUTE, mark);
}

/* The mark comes last, as it may declare the table complete. HBase sets a tracker by itself, and that stays. */
static gboolean set_schema(RgFollowedCopy *self, Table *table, const RgSchema *model, GError **error) {
  g_autoptr(RgSchema) schema = rg_schema_copy(model);
  set_mark(self, schema, table->copied_at);
  if (rg_settings_get_text(schema->attributes, RG_TRACKER_KEY) == NULL)
    rg_settings_remove(table->schema->attributes, rg_slice_of_text(RG_TRACKER_KEY));
  if ((schema->enabled != table->schema->enabled &&
       !change_table(self, table, schema->enabled ? RG_TABLE_ENABLE : RG_TABLE_DISABLE, error)) ||
      !rg_alter_table(self->copy.to, table->name, table->schema, schema, error))
    return FALSE;
  rg_schema_free(table->schema);
  table->schema = g_steal_pointer(&schema);
  return TRUE;
}

/* Of the families that both have. */
static gboolean has_same_retention(const RgSchema *a, const RgSchema *b) {
  for (guint i = 0; i < a->families->len; i++) {
    const RgFamily *family = a->families->pdata[i], *other = rg_schema_find_family(b, rg_slice_of_text(family->name));
    RgRetention x = rg_retention_of(family), y = other ? rg_retention_of(other) : x;
    if (x.versions != y.versions || x.min_versions != y.min_versions || x.ttl_ms != y.ttl_ms ||
        x.keep_deleted != y.keep_deleted || x.deletes_spare_later_writes != y.deletes_spare_later_writes)
      return FALSE;
  }
  return TRUE;
}

static gboolean apply_namespace(RgFollowedCopy *self, const RgChange *change, GError **error) {
  if (change->kind != RG_CHANGE_DROP_NAMESPACE)
    return rg_ensure_namespace(self->copy.to, change->space, error) &&
           (g_str_equal(change->name, RG_SYSTEM_NAMESPACE) ||
            rg_store_replace_namespace(self->copy.to, change->space, error));
  g_autoptr(GError) failure = NULL;
  return rg_store_delete_namespace(self->copy.to, rg_slice_of_text(change->name), &failure) ||
         failure->code == RG_ERROR_CONSTRAINT || /* it has tables, which are later ones or not ours */
         tolerate(g_steal_pointer(&failure), RG_ERROR_NAMESPACE_NOT_FOUND, error);
}

/* ---- Whole tables ---- */

/* Takes @failure, and makes it one to retry if the source's table has changed meanwhile. */
static gboolean fail_reading(const RgSource *source, GError *failure, GError **error) {
  RgSourceChange change = RG_SOURCE_UNCHANGED;
  if (!rg_error_can_retry(failure) && (!rg_source_check(source, &change, NULL) || change != RG_SOURCE_UNCHANGED))
    failure->code = RG_ERROR_BUSY;
  return rg_fail_with(error, failure);
}

/* Sets @source to NULL if there is no such table. */
static gboolean open_source(RgFollowedCopy *self, const Table *table, RgSource **source, GError **error) {
  GError *failure = NULL;
  *source = rg_source_open(self->copy.from, table->name, &failure);
  return tolerate(failure, RG_ERROR_TABLE_NOT_FOUND, error);
}

static gboolean load_table(RgFollowedCopy *self, const RgSource *source, GError **error) {
  g_autoptr(GPtrArray) schemas = g_ptr_array_new();
  g_ptr_array_add(schemas, source->schema);
  RgProgress progress;
  rg_progress_start(&progress, source->schema->name);
  GError *failure = NULL;
  gboolean ok =
      rg_copy_namespaces(&self->copy, schemas, &failure) && rg_copy_source(&self->copy, source, &progress, &failure);
  g_autofree char *totals = rg_progress_finish(&progress);
  if (ok)
    g_message("%s: copied %s", source->schema->name, totals);
  return ok || fail_reading(source, failure, error);
}

/* Drops the table, and copies it if the source has it. */
static gboolean copy_table(RgFollowedCopy *self, Table *table, GError **error) {
  RgPosition position;
  g_autoptr(RgSource) source = NULL;
  if (!rg_source_sync(self->copy.from, &position, error) || !open_source(self, table, &source, error) ||
      !rg_source_confirm_reads(self->copy.from, position, error))
    return FALSE;
  if (table->schema != NULL && ((table->schema->enabled && !change_table(self, table, RG_TABLE_DISABLE, error)) ||
                                !change_table(self, table, RG_TABLE_DELETE, error)))
    return FALSE;
  g_clear_pointer(&table->schema, rg_schema_free);
  table->copied_at = position;
  if (source == NULL)
    return TRUE;
  set_mark(self, source->schema, (RgPosition){0});
  table->schema = rg_schema_copy(source->schema);
  table->schema->enabled = TRUE;
  return load_table(self, source, error) && rg_source_confirm_reads(self->copy.from, position, error) &&
         set_schema(self, table, source->schema, error);
}

static gboolean copy_again(RgFollowedCopy *self, Table *table, const char *reason, GError **error) {
  g_message("%s: copying it again, as %s", table->name, reason);
  return copy_table(self, table, error);
}

/* ---- Changes ---- */

/* If the table is locked, the destination is ahead of these rows, and the change that locked it will come again. */
static gboolean unlock(RgFollowedCopy *self, Table *table, GError **error) {
  gboolean is_read_only = rg_settings_get_flag(table->schema->attributes, "READONLY", FALSE);
  if (table->schema->enabled && !is_read_only)
    return TRUE;
  g_autoptr(RgSchema) schema = rg_schema_copy(table->schema);
  schema->enabled = TRUE;
  if (is_read_only)
    rg_settings_set_flag(schema->attributes, "READONLY", FALSE);
  return set_schema(self, table, schema, error);
}

static gboolean apply_rows(RgFollowedCopy *self, Table *table, GError **error) {
  if (table->rows->len == 0)
    return TRUE;
  g_autoptr(GPtrArray) rows = g_steal_pointer(&table->rows);
  table->rows = g_ptr_array_new();
  g_autoptr(RgSource) source = NULL;
  if (!open_source(self, table, &source, error))
    return FALSE;
  if (source == NULL || table->schema == NULL)
    return copy_table(self, table, error);
  if (!has_same_retention(source->schema, table->schema))
    return copy_again(self, table, "a family now keeps other cells", error);
  g_autoptr(RgSchema) shared = rg_schema_copy(source->schema);
  for (guint i = 0; i < source->schema->families->len; i++) {
    RgSlice family = rg_slice_of_text(((RgFamily *)source->schema->families->pdata[i])->name);
    if (rg_schema_find_family(table->schema, family) == NULL)
      rg_schema_remove_family(shared, family);
  }
  g_autoptr(GError) failure = NULL;
  if (unlock(self, table, &failure) && rg_reconcile(&self->copy, shared, rows, &failure))
    return TRUE;
  if (failure->code == RG_ERROR_CONSTRAINT || failure->code == RG_ERROR_CELL_TOO_LARGE)
    return copy_again(self, table, failure->message, error);
  return fail_reading(source, g_steal_pointer(&failure), error);
}

static gboolean apply_schema_change(RgFollowedCopy *self, Table *table, const RgChange *change, GError **error) {
  switch (change->kind) {
    case RG_CHANGE_ALTER_TABLE:
    case RG_CHANGE_ENABLE_TABLE:
    case RG_CHANGE_DISABLE_TABLE:
      if (table->schema == NULL)
        return copy_table(self, table, error);
      return has_same_retention(change->schema, table->schema)
                 ? set_schema(self, table, change->schema, error)
                 : copy_again(self, table, "a family now keeps other cells", error);
    default:
      g_message("%s: %s at the source", table->name, rg_change_kind_name(change->kind));
      return copy_table(self, table, error);
  }
}

static gboolean has_change(const Table *table, const RgChange *change) {
  return !rg_position_is_before(table->copied_at, change->position);
}

static gboolean name_table(const Table *table, GError **error) {
  g_prefix_error(error, "%s: ", table->name);
  return FALSE;
}

static gboolean apply_change(RgFollowedCopy *self, const RgChange *change, GError **error) {
  if (rg_change_is_of_namespace(change->kind))
    return apply_namespace(self, change, error);
  if (change->kind == RG_CHANGE_TAKE_SNAPSHOT || change->kind == RG_CHANGE_DELETE_SNAPSHOT)
    return TRUE;
  Table *table = find_table(self, change->name, error);
  if (table == NULL || has_change(table, change))
    return table != NULL;
  if (change->kind == RG_CHANGE_ROW) {
    g_ptr_array_add(table->rows, (gpointer)change);
    return TRUE;
  }
  return (apply_rows(self, table, error) &&
          (has_change(table, change) || apply_schema_change(self, table, change, error))) ||
         name_table(table, error);
}

static gboolean apply_page(RgFollowedCopy *self, const RgChangePage *page, GError **error) {
  for (guint i = 0; i < page->changes->len; i++) {
    if (!apply_change(self, rg_change_page_at(page, i), error))
      return FALSE;
  }
  GHashTableIter each;
  g_hash_table_iter_init(&each, self->tables);
  for (gpointer table; g_hash_table_iter_next(&each, NULL, &table);) {
    if (!apply_rows(self, table, error))
      return name_table(table, error);
  }
  return TRUE;
}

/* ---- Starting ---- */

/* A copy of other tables, or from another server, has missed changes to this one's tables. */
static void identify(RgFollowedCopy *self, const char *cluster_id) {
  g_autoptr(GString) text = g_string_new(cluster_id);
  for (const char *const *table = self->request.tables; table != NULL && *table != NULL; table++)
    g_string_append_printf(text, " %s", *table);
  g_free(self->id);
  self->id = g_strdup_printf("%s/%08x", self->request.follower, (guint32)rg_slice_fnv1a(rg_slice_of_string(text)));
}

/* Returns: (transfer container): the Table for each of the source's that is to be copied. */
static GPtrArray *find_tables(RgFollowedCopy *self, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables_in_brief(self->copy.from, error);
  g_autoptr(GPtrArray) tables = g_ptr_array_new();
  for (guint i = 0; schemas != NULL && i < schemas->len; i++) {
    const char *name = ((RgSchema *)schemas->pdata[i])->name;
    if (!rg_change_request_wants(&self->request, name, FALSE))
      continue;
    Table *table = find_table(self, name, error);
    if (table == NULL)
      return NULL;
    g_ptr_array_add(tables, table);
  }
  return schemas ? g_steal_pointer(&tables) : NULL;
}

/* The source has kept no changes for the tables of a forgotten follower, and clients may be using them by now. */
static gboolean check_unused(RgFollowedCopy *self, const GPtrArray *tables, GError **error) {
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    if (table->schema != NULL)
      return rg_store_remove_follower(self->copy.from, self->request.follower, NULL, error) &&
             rg_fail(error, RG_ERROR_TABLE_EXISTS,
                     "%s: the source has forgotten the follower %s, so this copy cannot go on. To begin again, drop "
                     "its tables at the destination",
                     table->name, self->request.follower);
  }
  return TRUE;
}

/* The tables are checked before the follower is registered, so that a refused copy leaves none behind. They are listed
 * again after it, so that the feed has the creation of any that is not in the list. */
static gboolean start(RgFollowedCopy *self, GError **error) {
  self->tables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, table_free);
  g_autoptr(RgChangePage) probe =
      rg_feed_source_read(self->source, &(RgChangeRequest){.from_now = TRUE, .sync = TRUE}, error);
  if (probe == NULL || (self->request.tables == NULL && !rg_feed_check_whole(probe, error)))
    return FALSE;
  identify(self, probe->cluster_id);
  g_autoptr(GPtrArray) checked = find_tables(self, error);
  g_autoptr(RgChangePage) first = checked ? rg_feed_source_read(self->source, &self->request, error) : NULL;
  if (first == NULL)
    return FALSE;
  if (first->is_new_follower && !rg_position_is_set(self->request.since)) {
    if (!check_unused(self, checked, error))
      return FALSE;
    self->request.since = probe->position;
  }
  g_autoptr(GPtrArray) tables = find_tables(self, error);
  if (tables == NULL || (self->request.tables == NULL && !rg_copy_namespaces(&self->copy, NULL, error)))
    return FALSE;
  for (guint i = 0; i < tables->len; i++) {
    Table *table = tables->pdata[i];
    if (!rg_position_is_set(table->copied_at) && !copy_table(self, table, error))
      return name_table(table, error);
  }
  return TRUE;
}

RgFollowedCopy *rg_followed_copy_new(const RgCopy *copy, RgFeedSource *source, const char *follower,
                                     const char *const *tables) {
  RgFollowedCopy *self = g_new(RgFollowedCopy, 1);
  *self = (RgFollowedCopy){*copy, source, .request = {.follower = follower, .tables = tables, .sync = TRUE}};
  return self;
}

RgChangePage *rg_followed_copy_step(RgFollowedCopy *self, GError **error) {
  g_autoptr(RgChangePage) page =
      self->tables != NULL || start(self, error) ? rg_feed_source_read(self->source, &self->request, error) : NULL;
  if (page == NULL || !apply_page(self, page, error)) {
    g_clear_pointer(&self->tables, g_hash_table_unref);
    return NULL;
  }
  self->request.since = page->position;
  return g_steal_pointer(&page);
}

void rg_followed_copy_free(RgFollowedCopy *self) {
  g_clear_pointer(&self->tables, g_hash_table_unref);
  g_free(self->id);
  g_free(self);
}
