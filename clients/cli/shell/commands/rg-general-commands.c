#include <grp.h>
#include <unistd.h>

#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-shell-command.h"
#include "store/filter/rg-filter.h"

enum { HELP_INDENT = 14, HELP_WIDTH = 80 };

/* ---- help ---- */

static void append_overview(GString *text) {
  g_string_append(text, "Commands, by group. `help 'scan'` explains a command, and `help 'ddl'` a group.\n");
  for (const RgCommandGroup *group = rg_command_groups; group->name; group++) {
    gboolean goes_on = group > rg_command_groups && g_str_equal(group->name, group[-1].name);
    g_string_append_printf(text, "\n  %-*s", HELP_INDENT - 3, goes_on ? "" : group->name);
    gsize column = HELP_INDENT;
    for (const RgCommand *command = group->commands; command->name; command++) {
      if (column + strlen(command->name) >= HELP_WIDTH) {
        g_string_append_printf(text, "\n%*s", HELP_INDENT - 1, "");
        column = HELP_INDENT;
      }
      g_string_append_printf(text, " %s", command->name);
      column += strlen(command->name) + 1;
    }
  }
  g_string_append(text,
                  "\n\nQuote names, and put commas between arguments:  get 'table', 'row', {VERSIONS => 3}\n"
                  "Double quotes allow \"\\x00\" and \"#{1 + 1}\". `exit` leaves the shell.");
}

/* Appends the summary, and with @in_full the examples too. */
static void append_help(const RgCommand *command, gboolean in_full, GString *text) {
  const RgCommand *described = command;
  while (described->help == NULL)
    described--;
  g_auto(GStrv) lines = g_strsplit(described->help, "\n", -1);
  g_string_append(text, lines[0]);
  for (char **example = lines + 1; in_full && *example; example++)
    g_string_append_printf(text, "%s\n  %s", example == lines + 1 ? "\n" : "", *example);
}

static gboolean append_topic(const char *topic, GString *text, GError **error) {
  const RgCommand *named = rg_command_find(topic);
  if (named != NULL) {
    append_help(named, TRUE, text);
    return TRUE;
  }
  g_autoptr(GPtrArray) topics = g_ptr_array_new();
  for (const RgCommandGroup *group = rg_command_groups; group->name; group++) {
    g_ptr_array_add(topics, (gpointer)group->name);
    for (const RgCommand *command = group->commands; g_str_equal(topic, group->name) && command->name; command++) {
      g_string_append_printf(text, "%s%-22s ", text->len ? "\n" : "", command->name);
      append_help(command, FALSE, text);
    }
  }
  if (text->len > 0)
    return TRUE;
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(topic));
  g_set_error(error, RG_SCRIPT_ERROR, RG_SCRIPT_ARGUMENT, "There is no command or group '%s'", shown);
  rg_command_list_names(topics);
  rg_script_error_suggest(error, topic, topics);
  return FALSE;
}

static RgValue *print_text(const RgInvocation *call, const char *text) {
  g_autoptr(RgValue) result = rg_value_new_text(text);
  rg_output_line(rg_output_of(call), "%s", text);
  rg_output_result(rg_output_of(call), result);
  return rg_value_new_nil();
}

static RgValue *run_help(const RgInvocation *call, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (call->n_args == 0)
    append_overview(text);
  else if (!append_topic(rg_argument_text(call, 0), text, error))
    return NULL;
  return print_text(call, text->str);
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
  RgOutput *output = rg_output_of(call);
  rg_output_result(output, figures);
  if (status->is_cluster) {
    rg_output_line(output,
                   "An HBase cluster with %" G_GINT64_FORMAT " tables in %" G_GINT64_FORMAT
                   " regions; HBase's own shell lists its servers%s",
                   rg_value_field(figures, "tables")->integer, rg_value_field(figures, "regions")->integer,
                   g_str_equal(level, "detailed") ? tables->str : "");
    return rg_value_new_nil();
  }
  if (g_str_equal(level, "summary")) {
    rg_output_line(output, "1 active master, 0 backup masters, 1 servers, 0 dead, %.4f average load",
                   rg_value_real(rg_value_field(figures, "regions")));
    return rg_value_new_nil();
  }
  g_autoptr(GString) line = g_string_new(NULL);
  for (guint i = 0; i < figures->items->len; i += 2)
    g_string_append_printf(line, "%s%s=%" G_GINT64_FORMAT, i ? ", " : "", rg_value_at(figures, i)->string->str,
                           rg_value_at(figures, i + 1)->integer);
  const char *server = rg_session_of(call)->server;
  rg_output_line(output, "active master:  %s\n0 backup masters\n1 live servers\n    %s\n        %s%s\n0 dead servers",
                 server, server, line->str, g_str_equal(level, "detailed") ? tables->str : "");
  return rg_value_new_nil();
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
