/* The commands that create, change, list and describe tables. */
#include "clients/cli/shell/commands/rg-meta-table.h"
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-schema-settings.h"
#include "clients/cli/shell/commands/rg-shell-command.h"
#include "store/rg-alter.h"
#include "store/rg-table-policy.h"

static RgSchema *describe_argument(const RgInvocation *call, GError **error) {
  return rg_store_describe_table(rg_store_of(call), rg_argument(call, 0), error);
}

/* Returns: (transfer container): the arguments after the table, with arrays flattened. */
static GPtrArray *list_changes(const RgInvocation *call) {
  GPtrArray *changes = g_ptr_array_new();
  for (guint i = 1; i < call->n_args; i++) {
    if (call->args[i]->type == RG_VALUE_ARRAY)
      g_ptr_array_extend(changes, call->args[i]->items, NULL, NULL);
    else
      g_ptr_array_add(changes, call->args[i]);
  }
  return changes;
}

static gboolean is_family(const RgValue *change) {
  return change->type != RG_VALUE_HASH || rg_option(change, "NAME");
}

/* ---- Creating ---- */

static gboolean create_table(const RgInvocation *call, const RgSchema *schema, const GArray *keys, GError **error) {
  return rg_store_create_table(rg_store_of(call), schema, &g_array_index(keys, RgSlice, 0), keys->len, error);
}

static RgValue *run_create(const RgInvocation *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_schema_new(rg_argument(call, 0), error);
  if (schema == NULL)
    return NULL;
  RgOutput *output = rg_output_of(call);
  g_autoptr(GPtrArray) parts = list_changes(call);
  g_autoptr(GArray) keys = g_array_sized_new(FALSE, FALSE, sizeof(RgSlice), 1);
  g_auto(RgArena) arena = {0};
  for (guint i = 0; i < parts->len; i++) {
    const RgValue *part = parts->pdata[i];
    if (!(is_family(part) ? rg_schema_read_family(schema, part, output, error)
                          : rg_schema_read_options(schema, part, rg_split_options, output, error) &&
                                rg_split_keys_read(part, &arena, keys, error)))
      return NULL;
  }
  if (schema->families->len == 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "Table must have at least one column family");
  if (!create_table(call, schema, keys, error))
    return NULL;
  rg_output_line(output, "Created table %s", rg_argument_text(call, 0));
  return rg_table_reference_new(schema->name);
}

static RgValue *run_clone_table_schema(const RgInvocation *call, GError **error) {
  gboolean keeps_splits = call->n_args < 3 || rg_value_is_true(call->args[2]);
  g_autoptr(RgSchema) schema = describe_argument(call, error);
  g_autoptr(GPtrArray) regions = schema ? rg_store_list_regions(rg_store_of(call), rg_argument(call, 0), error) : NULL;
  char *name = regions ? rg_table_name_parse(rg_argument(call, 1), error) : NULL;
  if (name == NULL)
    return NULL;
  g_free(schema->name);
  schema->name = name;
  g_autoptr(GArray) keys = g_array_sized_new(FALSE, FALSE, sizeof(RgSlice), 1);
  for (guint i = 1; keeps_splits && i < regions->len; i++) {
    RgSlice key = rg_slice_of_bytes(((const RgRegionInfo *)regions->pdata[i])->start);
    g_array_append_val(keys, key);
  }
  return rg_nil_if(create_table(call, schema, keys, error));
}

/* ---- Altering ---- */

/* @names is a string or an array of them. */
static gboolean remove_named(RgSchema *schema, const RgValue *names, gboolean are_families, GError **error) {
  if (names == NULL)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "This METHOD needs a NAME");
  g_auto(RgArena) arena = {0};
  gboolean is_list = names->type == RG_VALUE_ARRAY;
  for (guint i = 0; i < (is_list ? names->items->len : 1); i++) {
    RgSlice name;
    if (!rg_value_get_bytes(is_list ? rg_value_at(names, i) : names, "NAME", &arena, &name, error))
      return FALSE;
    if (are_families ? rg_schema_remove_family(schema, name) : rg_settings_remove(schema->attributes, name))
      continue;
    g_autofree char *shown = rg_slice_show(name);
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "Table %s has no %s '%s'", schema->name,
                     are_families ? "column family" : "attribute", shown);
  }
  return TRUE;
}

static gboolean apply_change(RgSchema *schema, const RgValue *change, RgOutput *output, GError **error) {
  static const char *const handled[] = {"METHOD", "delete", NULL};
  const RgValue *method = change->type == RG_VALUE_HASH ? rg_option(change, "METHOD") : NULL;
  if (method == NULL && is_family(change))
    return rg_schema_read_family(schema, change, output, error);
  const char *name = method == NULL ? "table_att" : method->type == RG_VALUE_STRING ? method->string->str : "";
  if (g_str_equal(name, "table_att")) {
    const RgValue *deleted = rg_option(change, "delete");
    return (deleted == NULL || remove_named(schema, deleted, TRUE, error)) &&
           rg_schema_read_options(schema, change, handled, output, error);
  }
  if (!g_strv_contains((const char *const[]){"delete", "table_att_unset", "table_conf_unset", NULL}, name))
    return rg_value_refuse(method, "METHOD", "'delete', 'table_att', 'table_att_unset' or 'table_conf_unset'", error);
  return rg_options_check(change, "METHOD NAME", error) &&
         remove_named(schema, rg_option(change, "NAME"), g_str_equal(name, "delete"), error);
}

/* A change of schema is complete when the store returns. */
static RgValue *run_alter_status(const RgInvocation *call, GError **error) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(rg_store_of(call), rg_argument(call, 0), error);
  if (regions != NULL)
    rg_output_line(rg_output_of(call), "%u/%u regions updated.\nDone.", regions->len, regions->len);
  return rg_nil_if(regions != NULL);
}

static RgValue *run_alter(const RgInvocation *call, GError **error) {
  g_autoptr(RgSchema) schema = describe_argument(call, error);
  if (g_error_matches(*error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND)) {
    g_clear_error(error);
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "Can't find a table: %s", rg_argument_text(call, 0));
  }
  if (schema == NULL)
    return NULL;
  RgOutput *output = rg_output_of(call);
  g_autoptr(RgSchema) before = rg_schema_copy(schema);
  g_autoptr(GPtrArray) changes = list_changes(call);
  for (guint i = 0; i < changes->len; i++) {
    if (!apply_change(schema, changes->pdata[i], output, error))
      return NULL;
  }
  if (!rg_schema_check(schema, error) || !rg_alter_table(rg_store_of(call), schema->name, before, schema, error))
    return NULL;
  if (g_str_equal(call->name, "alter_async"))
    return rg_value_new_nil();
  rg_output_line(output, "Updating all regions with the new schema...");
  return run_alter_status(call, error);
}

/* ---- Enabling, disabling and dropping ---- */

/* To enable or disable a table twice is no error. */
static gboolean act_on(RgStore *store, RgSlice table, RgTableAction action, GError **error) {
  if (rg_store_change_table(store, table, &(RgTableChange){.action = action}, error))
    return TRUE;
  if ((action == RG_TABLE_ENABLE && g_error_matches(*error, RG_ERROR, RG_ERROR_TABLE_NOT_DISABLED)) ||
      (action == RG_TABLE_DISABLE && g_error_matches(*error, RG_ERROR, RG_ERROR_TABLE_NOT_ENABLED)))
    g_clear_error(error);
  return *error == NULL;
}

typedef struct {
  const char *command, *verb, *done;
  RgTableAction action;
} StateChange;

static const StateChange *state_change_of(const RgInvocation *call) {
  static const StateChange changes[] = {{"enable", "Enable", "enabled", RG_TABLE_ENABLE},
                                        {"disable", "Disable", "disabled", RG_TABLE_DISABLE},
                                        {"drop", "Drop", "dropped", RG_TABLE_DELETE}};
  const StateChange *change = changes;
  while (!g_str_has_prefix(call->name, change->command))
    change++;
  return change;
}

static RgValue *run_state_change(const RgInvocation *call, GError **error) {
  return rg_nil_if(act_on(rg_store_of(call), rg_argument(call, 0), state_change_of(call)->action, error));
}

static RgValue *select_tables(const RgInvocation *call, GError **error) {
  g_auto(RgNamePattern) pattern = {0};
  g_autoptr(GPtrArray) tables =
      rg_name_pattern_read(&pattern, call, 0, error) ? rg_store_list_tables_in_brief(rg_store_of(call), error) : NULL;
  g_autoptr(RgValue) names = rg_value_new_array();
  gboolean has_namespace = call->n_args > 0 && g_str_has_prefix(rg_argument_text(call, 0), RG_DEFAULT_NAMESPACE ":");
  for (guint i = 0; *error == NULL && i < tables->len; i++) {
    const char *name = ((const RgSchema *)tables->pdata[i])->name;
    g_autofree char *spelt =
        g_strconcat(has_namespace && !strchr(name, ':') ? RG_DEFAULT_NAMESPACE ":" : "", name, NULL);
    if (rg_name_pattern_match(&pattern, spelt, error))
      rg_value_add(names, rg_value_new_text(name));
  }
  return *error ? NULL : g_steal_pointer(&names);
}

static RgValue *change_each(const RgInvocation *call, const RgValue *names, GError **error) {
  const StateChange *change = state_change_of(call);
  g_autoptr(RgValue) done = rg_value_new_array();
  g_autoptr(GString) failures = g_string_new(NULL);
  for (guint i = 0; i < names->items->len && rg_host_check(call->host, error); i++) {
    RgValue *name = rg_value_at(names, i);
    g_autoptr(GError) failure = NULL;
    if (act_on(rg_store_of(call), rg_value_bytes(name), change->action, &failure))
      rg_value_add(done, rg_value_ref(name));
    else
      g_string_append_printf(failures, "\n  %s: %s", name->string->str, failure->message);
  }
  rg_output_line(rg_output_of(call), "%u tables successfully %s", done->items->len, change->done);
  rg_output_result(rg_output_of(call), done);
  if (*error == NULL && failures->len > 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "%u tables not %s:%s", names->items->len - done->items->len,
                    change->done, failures->str);
  return rg_nil_if(*error == NULL);
}

static RgValue *run_state_change_all(const RgInvocation *call, GError **error) {
  g_autoptr(RgValue) names = select_tables(call, error);
  if (names == NULL)
    return NULL;
  RgSession *session = rg_session_of(call);
  if (names->items->len == 0) {
    rg_output_line(&session->output, "No tables matched the regex %s", rg_argument_text(call, 0));
    return rg_value_new_nil();
  }
  for (guint i = 0; i < names->items->len; i++)
    rg_output_warn(&session->output, "%s", rg_value_at(names, i)->string->str);
  const StateChange *change = state_change_of(call);
  g_autofree char *question = g_strdup_printf("\n%s the above %u tables (y/n)?", change->verb, names->items->len);
  RgAnswer answer = session->ask(session, question);
  if (answer == RG_ANSWER_NONE)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "Nothing was %s: the answer, y or n, must follow on a line of its own",
                    change->done);
  return answer == RG_ANSWER_YES ? change_each(call, names, error) : rg_value_new_nil();
}

static RgValue *run_truncate(const RgInvocation *call, GError **error) {
  RgOutput *output = rg_output_of(call);
  g_autoptr(RgSchema) schema = describe_argument(call, error);
  if (schema == NULL)
    return NULL;
  rg_output_line(output, "Truncating '%s' table (it may take a while):", rg_argument_text(call, 0));
  if (schema->enabled)
    rg_output_line(output, "Disabling table...");
  if (schema->enabled && !act_on(rg_store_of(call), rg_argument(call, 0), RG_TABLE_DISABLE, error))
    return NULL;
  rg_output_line(output, "Truncating table...");
  RgTableAction action = g_str_equal(call->name, "truncate") ? RG_TABLE_TRUNCATE : RG_TABLE_TRUNCATE_KEEP_REGIONS;
  return rg_nil_if(act_on(rg_store_of(call), rg_argument(call, 0), action, error));
}

/* ---- Listing and describing ---- */

static RgValue *run_list(const RgInvocation *call, GError **error) {
  RgValue *names = select_tables(call, error);
  if (names != NULL)
    rg_output_names(rg_output_of(call), "TABLE", names);
  return names;
}

/* HBase itself obeys what rowgate's own store only keeps. */
static void warn_of_ignored_settings(const RgInvocation *call, const RgSchema *schema) {
  g_autofree char *warning = rg_table_policy_warning(schema);
  g_autoptr(RgStoreStatus) status = warning ? rg_store_get_status(rg_store_of(call), NULL) : NULL;
  if (status != NULL && !status->is_cluster)
    rg_output_warn(rg_output_of(call), "%s", warning);
}

static RgValue *run_describe(const RgInvocation *call, GError **error) {
  g_autoptr(RgSchema) schema = describe_argument(call, error);
  if (schema == NULL)
    return NULL;
  rg_settings_remove(schema->attributes, rg_slice_of_text("IS_META")); /* HBase's shell hides it too */
  if (!rg_schema_print(schema, rg_session_of(call), error))
    return NULL;
  rg_output_line(rg_output_of(call), "Quota is disabled");
  warn_of_ignored_settings(call, schema);
  return rg_value_new_nil();
}

static RgValue *run_exists(const RgInvocation *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_meta_table_is_named(call)
                                   ? NULL
                                   : rg_store_describe_table_in_brief(rg_store_of(call), rg_argument(call, 0), error);
  if (*error && !g_error_matches(*error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
    return NULL;
  g_clear_error(error);
  gboolean exists = schema || rg_meta_table_is_named(call);
  rg_output_line(rg_output_of(call), "Table %s does %s", rg_argument_text(call, 0), exists ? "exist" : "not exist");
  return rg_value_new_boolean(exists);
}

static RgValue *run_is_in_state(const RgInvocation *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_meta_table_is_named(call)
                                   ? NULL
                                   : rg_store_describe_table_in_brief(rg_store_of(call), rg_argument(call, 0), error);
  if (*error != NULL)
    return NULL;
  gboolean holds = (schema && !schema->enabled) == g_str_equal(call->name, "is_disabled");
  rg_output_line(rg_output_of(call), holds ? "true" : "false");
  return rg_value_new_boolean(holds);
}

static RgValue *run_get_table(const RgInvocation *call, GError **error) {
  g_autofree char *name = rg_table_name_parse(rg_argument(call, 0), error);
  return name ? rg_table_reference_new(name) : NULL;
}

#define STATE_FLAGS (RG_COMMAND_OF_TABLE | RG_COMMAND_DOES_NOT_EXIST)

const RgCommand rg_table_commands[] = {
    {"create", "t*", run_create, 0,
     "Creates a table. A family is a name or a hash with NAME; any other hash holds options of the table.\n"
     "create 't', 'f', 'g'\n"
     "create 'ns:t', {NAME => 'f', VERSIONS => 3, TTL => 86400, COMPRESSION => 'SNAPPY'}\n"
     "create 't', 'f', {SPLITS => ['10|', '20|']}\n"
     "create 't', 'f', {SPLITS_FILE => 'keys.txt', MAX_FILESIZE => '1GB'}\n"
     "create 't', 'f', {NUMREGIONS => 15, SPLITALGO => 'HexStringSplit'}  # or DecimalStringSplit, UniformSplit"},
    {"alter", "tv*", run_alter, 0,
     "Adds, changes or deletes families, and sets options of the table. Other settings stay.\n"
     "alter 't', {NAME => 'f', VERSIONS => 5}, 'new_family'\n"
     "alter 't', 'delete' => 'f'\n"
     "alter 't', READONLY => true, METADATA => {'team' => 'billing'}\n"
     "alter 't', METHOD => 'table_att_unset', NAME => 'READONLY'"},
    {"alter_async", "tv*", run_alter, 0, NULL},
    {"alter_status", "t", run_alter_status, 0,
     "Prints how many regions have the table's schema: all.\nalter_status 't'"},
    {"list", "|s", run_list, 0,
     "Lists the tables, or those that a regular expression matches in full, and gives their names.\n"
     "list\n"
     "list 'ns:.*'"},
    {"describe", "t", run_describe, STATE_FLAGS, "Prints a table's settings and families.\ndescribe 't'"},
    {"desc", "t", run_describe, STATE_FLAGS, NULL},
    {"exists", "t", run_exists, 0, "Tells whether a table exists.\ncreate 't', 'f' unless exists 't'"},
    {"is_enabled", "t", run_is_in_state, 0, "Tells whether a table is enabled.\nis_enabled 't'"},
    {"is_disabled", "t", run_is_in_state, 0, "Tells whether a table is disabled.\nis_disabled 't'"},
    {"enable", "t", run_state_change, STATE_FLAGS, "Lets a table be read and written again.\nenable 't'"},
    {"disable", "t", run_state_change, STATE_FLAGS, "Stops reads and writes of a table.\ndisable 't'"},
    {"drop", "t", run_state_change, STATE_FLAGS, "Deletes a disabled table.\ndisable 't'; drop 't'"},
    {"enable_all", "s", run_state_change_all, 0, "Enables the tables that match, after asking.\nenable_all 'ns:.*'"},
    {"disable_all", "s", run_state_change_all, 0, "Disables the tables that match, after asking.\ndisable_all 'ns:.*'"},
    {"drop_all", "s", run_state_change_all, 0, "Drops the disabled tables that match, after asking.\ndrop_all 'ns:.*'"},
    {"truncate", "t", run_truncate, 0, "Deletes all rows of a table, and forgets its split keys.\ntruncate 't'"},
    {"truncate_preserve", "t", run_truncate, 0,
     "Deletes all rows of a table, and keeps its split keys.\ntruncate_preserve 't'"},
    {"clone_table_schema", "tt|v", run_clone_table_schema, 0,
     "Creates an empty table like another; with false, without its split keys.\nclone_table_schema 't', 't2'"},
    {"get_table", "t", run_get_table, 0,
     "Gives a reference to a table, which has the commands of that table as methods.\n"
     "t = get_table 't'; t.put 'r', 'f:q', 'v'; t.scan"},
    {0},
};
