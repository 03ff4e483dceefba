#include <grp.h>
#include <unistd.h>

#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-shell-command.h"
#include "store/filter/rg-filter.h"

/* ---- help ---- */

static RgValue *group_to_value(const RgCommandGroup *group) {
  RgValue *value = rg_value_new_hash(), *commands = rg_value_new_hash();
  const char *help = "";
  for (const RgCommand *command = group->commands; command->name; command++) {
    help = command->help ? command->help : help;
    rg_value_add_field(commands, command->name, rg_value_new_text(help));
  }
  rg_value_add_field(value, "name", rg_value_new_text(group->name));
  rg_value_add_field(value, "commands", commands);
  return value;
}

static RgValue *print_text(const RgInvocation *call, const char *text) {
  g_autoptr(RgValue) result = rg_value_new_text(text);
  rg_output_line(rg_output_of(call), "%s", text);
  rg_output_result(rg_output_of(call), result);
  return rg_value_new_nil();
}

static RgValue *run_help(const RgInvocation *call, GError **error) {
  g_autoptr(RgValue) facts = rg_value_new_hash();
  RgValue *groups = rg_value_new_array();
  for (const RgCommandGroup *group = rg_command_groups; group->name; group++)
    rg_value_add(groups, group_to_value(group));
  rg_value_add_field(facts, "groups", groups);
  if (call->n_args > 0) {
    g_autofree char *shown = rg_slice_show(rg_argument(call, 0));
    rg_value_add_field(facts, "topic", rg_value_ref(call->args[0]));
    rg_value_add_field(facts, "shown", rg_value_new_text(shown));
  }
  g_autofree char *text = rg_interpreter_lay_out(rg_session_of(call)->interpreter, "Help", facts, error);
  return text ? print_text(call, text) : NULL;
}

/* ---- status ---- */

/* Returns: (transfer full): the figures of the store as a hash. Adds a line for each table to @tables. */
static RgValue *gather_figures(const RgInvocation *call, const RgStoreStatus *status, GString *tables, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(rg_store_of(call), error);
  if (schemas == NULL)
    return NULL;
  guint64 n_regions = 0, total_bytes = 0;
  for (guint i = 0; i < schemas->len; i++) {
    const RgSchema *schema = schemas->pdata[i];
    g_autoptr(GPtrArray) regions = rg_store_list_regions(rg_store_of(call), rg_slice_of_text(schema->name), error);
    if (regions == NULL)
      return NULL;
    guint64 bytes = 0;
    for (guint j = 0; j < regions->len; j++)
      bytes += ((const RgRegionInfo *)regions->pdata[j])->size_bytes;
    g_string_append_printf(tables, "\n        \"%s\" %s, regions=%u, bytes=%" G_GUINT64_FORMAT, schema->name,
                           schema->enabled ? "ENABLED" : "DISABLED", regions->len, bytes);
    n_regions += regions->len;
    total_bytes += bytes;
  }
  const struct {
    const char *name;
    guint64 value;
  } counts[] = {{"tables", schemas->len},
                {"regions", n_regions},
                {"faulty_regions", status->faulty_regions},
                {"bytes", total_bytes},
                {"memory_budget_bytes", status->memory_budget_bytes},
                {"memtable_bytes", status->memtable_bytes},
                {"cache_bytes", status->cache_bytes},
                {"splits", status->splits},
                {"merges", status->merges},
                {"sweeps", status->major_compactions},
                {"write_stalls", status->write_stalls}};
  RgValue *figures = rg_value_new_hash();
  for (gsize i = 0; i < G_N_ELEMENTS(counts); i++)
    rg_value_add_field(figures, counts[i].name, rg_value_new_integer((gint64)counts[i].value));
  if (status->fault)
    rg_output_warn(rg_output_of(call), "Fault: %s", status->fault);
  return figures;
}

static RgValue *run_status(const RgInvocation *call, GError **error) {
  const char *level = call->n_args ? rg_argument_text(call, 0) : "summary";
  if (!g_strv_contains((const char *const[]){"summary", "simple", "detailed", NULL}, level))
    return rg_nil_if(rg_value_refuse(call->args[0], "The argument", "'summary', 'simple' or 'detailed'", error));
  g_autoptr(GString) tables = g_string_new(NULL);
  g_autoptr(RgStoreStatus) status = rg_store_get_status(rg_store_of(call), error);
  g_autoptr(RgValue) figures = status ? gather_figures(call, status, tables, error) : NULL;
  if (figures == NULL)
    return NULL;
  rg_output_result(rg_output_of(call), figures);
  g_autoptr(RgValue) facts = rg_value_new_hash();
  rg_value_add_field(facts, "level", rg_value_new_text(level));
  rg_value_add_field(facts, "server", rg_value_new_text(rg_session_of(call)->server));
  rg_value_add_field(facts, "is_cluster", rg_value_new_boolean(status->is_cluster));
  rg_value_add_field(facts, "figures", rg_value_ref(figures));
  rg_value_add_field(facts, "tables", rg_value_new_text(tables->str));
  g_autofree char *text = rg_interpreter_lay_out(rg_session_of(call)->interpreter, "Status", facts, error);
  if (text != NULL)
    rg_output_line(rg_output_of(call), "%s", text);
  return rg_nil_if(text != NULL);
}

/* ---- The rest ---- */

static RgValue *run_version(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return print_text(call, RG_VERSION ", rowgate");
}

static RgValue *run_whoami(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (rg_session_of(call)->user != NULL) {
    g_string_printf(text, "%s (auth:PLAIN)\n    groups:", rg_session_of(call)->user);
    return print_text(call, text->str);
  }
  g_string_printf(text, "%s (auth:SIMPLE)\n    groups:", g_get_user_name());
  int room = MAX(getgroups(0, NULL), 0);
  g_autofree gid_t *ids = g_new(gid_t, (gsize)room + 1);
  ids[0] = getgid();
  int n_others = room ? getgroups(room, ids + 1) : 0;
  for (int i = 0; i <= n_others; i++) {
    const struct group *group = i == 0 || ids[i] != ids[0] ? getgrgid(ids[i]) : NULL;
    if (group != NULL)
      g_string_append_printf(text, "%s %s", i ? "," : "", group->gr_name);
  }
  return print_text(call, text->str);
}

static RgValue *run_show_filters(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgValue *names = rg_value_new_array();
  for (const char *const *name = rg_filter_text_names(); *name; name++) {
    rg_output_line(rg_output_of(call), "%s", *name);
    rg_value_add(names, rg_value_new_text(*name));
  }
  return names;
}

const RgCommand rg_general_commands[] = {
    {"help", "|s", run_help, 0, "Explains the commands, a group of them, or one.\nhelp\nhelp 'create'"},
    {"status", "|s", run_status, 0, "Prints the state of the server.\nstatus\nstatus 'simple'\nstatus 'detailed'"},
    {"version", "", run_version, 0, "Prints the version of this shell.\nversion"},
    {"whoami", "", run_whoami, 0, "Prints the user who runs this shell.\nwhoami"},
    {"show_filters", "", run_show_filters, 0, "Lists the filters that a FILTER string can name.\nshow_filters"},
    {0},
};
