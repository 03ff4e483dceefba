#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-schema-settings.h"
#include "clients/cli/shell/commands/rg-shell-command.h"

static RgNamespace *describe_argument(const RgInvocation *call, GError **error) {
  return rg_store_describe_namespace(rg_store_of(call), rg_argument(call, 0), error);
}

static RgValue *run_create(const RgInvocation *call, GError **error) {
  g_autoptr(RgNamespace) space = rg_namespace_new(rg_argument(call, 0), error);
  return rg_nil_if(
      space && (call->n_args == 1 || rg_settings_read_hash(space->configuration, call->args[1], "Options", error)) &&
      rg_store_create_namespace(rg_store_of(call), space, error));
}

static gboolean apply_change(RgNamespace *space, const RgValue *change, GError **error) {
  const RgValue *method = change->type == RG_VALUE_HASH ? rg_option(change, "METHOD") : NULL;
  const char *action = method && method->type == RG_VALUE_STRING ? method->string->str : "";
  if (g_str_equal(action, "set")) {
    if (!rg_settings_read_hash(space->configuration, change, "A change", error))
      return FALSE;
    rg_settings_remove(space->configuration, rg_slice_of_text("METHOD"));
    return TRUE;
  }
  const RgValue *key = g_str_equal(action, "unset") ? rg_option(change, "NAME") : NULL;
  if (key == NULL || key->type != RG_VALUE_STRING)
    return rg_value_refuse(change, "A change", "{METHOD => 'set', key => value} or {METHOD => 'unset', NAME => key}",
                           error);
  rg_settings_remove(space->configuration, rg_value_bytes(key));
  return TRUE;
}

static RgValue *run_alter(const RgInvocation *call, GError **error) {
  g_autoptr(RgNamespace) space = describe_argument(call, error);
  for (guint i = 1; space && i < call->n_args; i++) {
    if (!apply_change(space, call->args[i], error))
      return NULL;
  }
  return rg_nil_if(space && rg_store_replace_namespace(rg_store_of(call), space, error));
}

static RgValue *run_drop(const RgInvocation *call, GError **error) {
  return rg_nil_if(rg_store_delete_namespace(rg_store_of(call), rg_argument(call, 0), error));
}

static RgValue *run_describe(const RgInvocation *call, GError **error) {
  g_autoptr(RgNamespace) space = describe_argument(call, error);
  if (space == NULL)
    return NULL;
  RgOutput *output = rg_output_of(call);
  g_autoptr(GString) settings = g_string_new(NULL);
  for (guint i = 0; i < rg_settings_count(space->configuration); i++) {
    rg_output_append_bytes(output, rg_settings_key_at(space->configuration, i), g_string_append(settings, ", "));
    rg_output_append_bytes(output, rg_settings_value_at(space->configuration, i), g_string_append(settings, " => '"));
    g_string_append_c(settings, '\'');
  }
  rg_output_line(output, "DESCRIPTION\n{NAME => '%s'%s}\nQuota is disabled", space->name, settings->str);

  g_autoptr(RgValue) result = rg_value_new_hash();
  rg_value_add_field(result, "name", rg_value_new_text(space->name));
  rg_value_add_field(result, "configuration", rg_settings_to_value(space->configuration));
  rg_output_result(output, result);
  return rg_value_new_nil();
}

static RgValue *run_list(const RgInvocation *call, GError **error) {
  g_auto(RgNamePattern) pattern = {0};
  g_autoptr(GPtrArray) spaces = rg_name_pattern_read(&pattern, call, 0, error)
                                    ? rg_store_list_namespaces_in_brief(rg_store_of(call), error)
                                    : NULL;
  g_autoptr(RgValue) names = rg_value_new_array();
  for (guint i = 0; *error == NULL && i < spaces->len; i++) {
    const char *name = ((const RgNamespace *)spaces->pdata[i])->name;
    if (rg_name_pattern_match(&pattern, name, error))
      rg_value_add(names, rg_value_new_text(name));
  }
  if (*error != NULL)
    return NULL;
  rg_output_names(rg_output_of(call), "NAMESPACE", names);
  return g_steal_pointer(&names);
}

static RgValue *run_list_tables(const RgInvocation *call, GError **error) {
  g_autoptr(RgNamespace) space = rg_store_describe_namespace_in_brief(rg_store_of(call), rg_argument(call, 0), error);
  g_autoptr(GPtrArray) tables = space ? rg_store_list_tables_in_brief(rg_store_of(call), error) : NULL;
  if (tables == NULL)
    return NULL;
  RgValue *names = rg_value_new_array();
  for (guint i = 0; i < tables->len; i++) {
    const char *table = ((const RgSchema *)tables->pdata[i])->name;
    if (rg_slice_equal(rg_table_name_namespace(table), rg_argument(call, 0)))
      rg_value_add(names, rg_value_new_string(rg_table_name_qualifier(table)));
  }
  rg_output_names(rg_output_of(call), "TABLE", names);
  return names;
}

const RgCommand rg_namespace_commands[] = {
    {"create_namespace", "N|h", run_create, 0, "Creates a namespace.\ncreate_namespace 'ns', {'owner' => 'billing'}"},
    {"alter_namespace", "Nh*", run_alter, 0,
     "Sets or removes settings of a namespace.\n"
     "alter_namespace 'ns', {METHOD => 'set', 'owner' => 'sales'}\n"
     "alter_namespace 'ns', {METHOD => 'unset', NAME => 'owner'}"},
    {"describe_namespace", "N", run_describe, 0, "Prints the settings of a namespace.\ndescribe_namespace 'ns'"},
    {"drop_namespace", "N", run_drop, 0, "Deletes an empty namespace.\ndrop_namespace 'ns'"},
    {"list_namespace", "|s", run_list, 0, "Lists the namespaces, or those that match.\nlist_namespace 'n.*'"},
    {"list_namespace_tables", "N", run_list_tables, 0, "Lists the tables of a namespace.\nlist_namespace_tables 'ns'"},
    {0},
};
