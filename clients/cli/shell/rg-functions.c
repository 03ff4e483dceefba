/* What the prelude needs of the session for Ruby's global functions and for its layouts. */
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/language/rg-utf8-text.h"
#include "clients/cli/shell/rg-shell-private.h"

enum { SLEEP_STEP_US = 20 * 1000 };

static RgValue *run_print(const RgInvocation *call, GError **error) {
  rg_output_print(rg_output_of(call), rg_argument(call, 0));
  return rg_nil_if(rg_host_check(call->host, error));
}

static RgValue *run_warn(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  fflush(rg_output_of(call)->results);
  fwrite(rg_argument(call, 0).data, 1, rg_argument(call, 0).len, rg_output_of(call)->notes);
  return rg_value_new_nil();
}

static RgValue *run_sleep(const RgInvocation *call, GError **error) {
  double seconds = rg_value_real(call->args[0]);
  if (!(seconds >= 0 && seconds <= G_MAXINT32))
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "`sleep' needs 0 to %d seconds", G_MAXINT32);
  fflush(rg_output_of(call)->results);
  gint64 deadline_us = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
  for (gint64 left_us; (left_us = deadline_us - g_get_monotonic_time()) > 0;) {
    if (!rg_host_check(call->host, error))
      return NULL;
    g_usleep((gulong)MIN(left_us, SLEEP_STEP_US));
  }
  return rg_value_new_integer((gint64)(seconds + 0.5));
}

static RgValue *run_environment(G_GNUC_UNUSED const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  g_auto(GStrv) names = g_listenv();
  RgValue *environment = rg_value_new_hash();
  for (char **name = names; *name; name++)
    rg_value_add_field(environment, *name, rg_value_new_text(g_getenv(*name)));
  return environment;
}

static RgValue *run_commands(G_GNUC_UNUSED const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  rg_command_list_names(names);
  RgValue *commands = rg_value_new_array();
  for (guint i = 0; i < names->len; i++)
    rg_value_add(commands, rg_value_new_text(names->pdata[i]));
  return commands;
}

static RgValue *run_show(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  g_autofree char *shown = rg_output_show(rg_output_of(call), rg_argument(call, 0));
  return rg_value_new_text(shown);
}

static RgValue *run_width(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_integer((gint64)rg_text_width(rg_argument(call, 0)));
}

static RgValue *run_refuse(const RgInvocation *call, GError **error) {
  return rg_nil_if(rg_value_refuse(call->args[0], rg_argument_text(call, 1), rg_argument_text(call, 2), error));
}

const RgScriptMethod rg_shell_functions[] = {
    {"__print", "s", run_print},
    {"__warn", "s", run_warn},
    {"__sleep", "n", run_sleep},
    {"__environment", "", run_environment},
    {"__commands", "", run_commands},
    {"__show", "s", run_show},
    {"__width", "s", run_width},
    {"__refuse", "vss", run_refuse},
    {0},
};

void rg_shell_list_functions(GPtrArray *names) {
  static const char *const functions[] = {"puts", "print", "printf", "sprintf",     "format",  "sleep",  "rand",
                                          "exit", "quit",  "import", "java_import", "include", "require"};
  for (gsize i = 0; i < G_N_ELEMENTS(functions); i++)
    g_ptr_array_add(names, (gpointer)functions[i]);
}
