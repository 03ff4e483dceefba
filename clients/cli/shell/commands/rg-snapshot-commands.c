#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-shell-command.h"

static RgValue *change_snapshot(const RgInvocation *call, RgSnapshotAction action, RgSlice snapshot, RgSlice table,
                                GError **error) {
  return rg_nil_if(rg_store_change_snapshot(rg_store_of(call), action, snapshot, table, error));
}

/* SKIP_FLUSH changes nothing: a snapshot always holds every acknowledged write. */
static RgValue *run_snapshot(const RgInvocation *call, GError **error) {
  const RgValue *given = call->n_args > 2 ? call->args[2] : NULL;
  RgSnapshotOptions options = {0};
  return rg_nil_if(rg_options_check(given, "SKIP_FLUSH TTL MAX_FILESIZE", error) &&
                   rg_option_integer(given, "TTL", -1, G_MAXINT64, &options.ttl_s, error) &&
                   rg_option_integer(given, "MAX_FILESIZE", 0, G_MAXINT64, &options.max_file_bytes, error) &&
                   rg_store_change_snapshot_with(rg_store_of(call), RG_SNAPSHOT_TAKE, rg_argument(call, 1),
                                                 rg_argument(call, 0), &options, error));
}

static RgValue *run_clone(const RgInvocation *call, GError **error) {
  return change_snapshot(call, RG_SNAPSHOT_CLONE, rg_argument(call, 0), rg_argument(call, 1), error);
}

static RgValue *run_delete(const RgInvocation *call, GError **error) {
  return change_snapshot(call, RG_SNAPSHOT_DELETE, rg_argument(call, 0), rg_slice(NULL, 0), error);
}

static RgValue *run_restore(const RgInvocation *call, GError **error) {
  RgValue *done = change_snapshot(call, RG_SNAPSHOT_RESTORE, rg_argument(call, 0), rg_slice(NULL, 0), error);
  if (!g_error_matches(*error, RG_ERROR, RG_ERROR_TABLE_NOT_DISABLED))
    return done;
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(rg_store_of(call), NULL);
  for (guint i = 0; snapshots && i < snapshots->len; i++) {
    const RgSnapshotInfo *snapshot = snapshots->pdata[i];
    if (g_str_equal(snapshot->name, rg_argument_text(call, 0))) {
      g_clear_error(error);
      return rg_raise(error, RG_SCRIPT_ARGUMENT, "Table %s should be disabled!", snapshot->table);
    }
  }
  return NULL;
}

static void print_snapshot(const RgSnapshotInfo *snapshot, RgOutput *output) {
  g_autoptr(GDateTime) created = g_date_time_new_from_unix_local(snapshot->created_ms / 1000);
  g_autofree char *time = created ? g_date_time_format(created, "%F %T %z") : g_strdup("");
  g_autofree char *details = g_strdup_printf("%s (%s)", snapshot->table, time);
  rg_output_pair(output, rg_slice_of_text(snapshot->name), rg_slice_of_text(details));

  g_autoptr(RgValue) item = rg_value_new_hash();
  rg_value_add_field(item, "name", rg_value_new_text(snapshot->name));
  rg_value_add_field(item, "table", rg_value_new_text(snapshot->table));
  rg_value_add_field(item, "created", rg_value_new_integer(snapshot->created_ms));
  rg_output_item(output, item);
}

static int compare_creation(const void *a, const void *b) {
  gint64 first = (*(RgSnapshotInfo *const *)a)->created_ms, second = (*(RgSnapshotInfo *const *)b)->created_ms;
  return (first > second) - (first < second);
}

static RgValue *run_list(const RgInvocation *call, GError **error) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(rg_store_of(call), error);
  if (snapshots == NULL)
    return NULL;
  g_ptr_array_sort(snapshots, compare_creation);
  RgOutput *output = rg_output_of(call);
  gboolean by_table = g_str_equal(call->name, "list_table_snapshots");
  g_autoptr(RgValue) names = rg_value_new_array();
  rg_output_heading(output, "SNAPSHOT", "TABLE + CREATION TIME");
  rg_output_begin_items(output);
  g_auto(RgNamePattern) of_table = {0};
  g_auto(RgNamePattern) of_name = {0};
  if ((by_table && !rg_name_pattern_read(&of_table, call, 0, error)) ||
      !rg_name_pattern_read(&of_name, call, by_table ? 1 : 0, error))
    return NULL;
  for (guint i = 0; *error == NULL && i < snapshots->len; i++) {
    const RgSnapshotInfo *snapshot = snapshots->pdata[i];
    if (rg_name_pattern_match(&of_table, snapshot->table, error) &&
        rg_name_pattern_match(&of_name, snapshot->name, error)) {
      print_snapshot(snapshot, output);
      rg_value_add(names, rg_value_new_text(snapshot->name));
    }
  }
  if (*error != NULL)
    return NULL;
  rg_output_count(output, names->items->len);
  return g_steal_pointer(&names);
}

const RgCommand rg_snapshot_commands[] = {
    {"snapshot", "tS|h", run_snapshot, RG_COMMAND_OF_TABLE,
     "Saves a table as it is now, while it stays in use.\nsnapshot 't', 'monday'\nsnapshot 't', 'for-a-day', {TTL => "
     "86400}"},
    {"list_snapshots", "|s", run_list, 0, "Lists the snapshots, or those that match.\nlist_snapshots 'mon.*'"},
    {"list_table_snapshots", "t|s", run_list, 0,
     "Lists the snapshots of the tables that match.\nlist_table_snapshots 't'\nlist_table_snapshots 'ns:.*', 'mon.*'"},
    {"clone_snapshot", "St", run_clone, 0, "Makes a new table from a snapshot.\nclone_snapshot 'monday', 't2'"},
    {"restore_snapshot", "S", run_restore, 0,
     "Puts a disabled table back as it was in a snapshot.\ndisable 't'; restore_snapshot 'monday'; enable 't'"},
    {"delete_snapshot", "S", run_delete, 0, "Deletes a snapshot.\ndelete_snapshot 'monday'"},
    {0},
};
