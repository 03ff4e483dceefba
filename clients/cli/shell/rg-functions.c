/* Ruby's global functions. */
#include <stdlib.h>

#include "clients/cli/shell/rg-shell-private.h"

enum { SLEEP_STEP_US = 20 * 1000 };

static gboolean put_lines(const RgInvocation *call, RgValue *const *values, guint n_values, GError **error) {
  for (guint i = 0; i < n_values; i++) {
    const RgValue *value = values[i];
    if (value->type == RG_VALUE_ARRAY) {
      if (!rg_host_check(call->host, error) ||
          !put_lines(call, (RgValue **)value->items->pdata, value->items->len, error))
        return FALSE;
      continue;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    rg_value_append_text(value, line);
    if (line->len == 0 || line->str[line->len - 1] != '\n')
      g_string_append_c(line, '\n');
    rg_output_print(rg_output_of(call), rg_slice_of_string(line));
  }
  return TRUE;
}

static RgValue *run_puts(const RgInvocation *call, GError **error) {
  if (call->n_args == 0)
    rg_output_print(rg_output_of(call), rg_slice_of_text("\n"));
  return rg_nil_if(put_lines(call, call->args, call->n_args, error));
}

static RgValue *run_print(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  for (guint i = 0; i < call->n_args; i++) {
    g_autoptr(GString) text = g_string_new(NULL);
    rg_value_append_text(call->args[i], text);
    rg_output_print(rg_output_of(call), rg_slice_of_string(text));
  }
  return rg_value_new_nil();
}

static RgValue *run_sprintf(const RgInvocation *call, GError **error) {
  return rg_value_format(rg_argument(call, 0), call->args + 1, call->n_args - 1, error);
}

static RgValue *run_printf(const RgInvocation *call, GError **error) {
  g_autoptr(RgValue) text = run_sprintf(call, error);
  if (text != NULL)
    rg_output_print(rg_output_of(call), rg_value_bytes(text));
  return rg_nil_if(text != NULL);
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

static RgValue *run_rand(const RgInvocation *call, GError **error) {
  if (call->n_args == 0)
    return rg_value_new_float(g_random_double());
  const RgValue *arg = call->args[0];
  gboolean is_range = arg->type == RG_VALUE_RANGE && arg->range.first->type == RG_VALUE_INTEGER;
  if (!is_range && !rg_invocation_check_type(call, 0, RG_VALUE_INTEGER, error))
    return NULL;
  gint64 low = is_range ? arg->range.first->integer : 0, high = is_range ? arg->range.last->integer : arg->integer;
  guint64 span = (guint64)high - (guint64)low + (is_range && !arg->range.exclusive);
  if (high < low || span == 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "`rand' has no numbers to pick from");
  guint64 bits = (guint64)g_random_int() << 32 | g_random_int();
  return rg_value_new_integer((gint64)((guint64)low + bits % span));
}

static RgValue *run_exit(const RgInvocation *call, GError **error) {
  const RgValue *status = call->n_args ? call->args[0] : NULL;
  if (status && status->type == RG_VALUE_BOOLEAN)
    rg_session_of(call)->exit_status = status->boolean ? EXIT_SUCCESS : EXIT_FAILURE;
  else if (status && rg_invocation_check_type(call, 0, RG_VALUE_INTEGER, error))
    rg_session_of(call)->exit_status = (guint8)status->integer;
  else if (status)
    return NULL;
  return rg_raise(error, RG_SCRIPT_EXIT, "exit");
}

/* A no-op: supported classes need no import, and an unsupported one fails where it is used. */
static RgValue *run_import(G_GNUC_UNUSED const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_nil();
}

const RgScriptMethod rg_shell_functions[] = {
    {"puts", "*", run_puts},           {"print", "*", run_print},
    {"printf", "s*", run_printf},      {"sprintf", "s*", run_sprintf},
    {"format", "s*", run_sprintf},     {"sleep", "n", run_sleep},
    {"rand", "|v", run_rand},          {"exit", "|v", run_exit},
    {"quit", "|v", run_exit},          {"import", "v*", run_import},
    {"java_import", "v*", run_import}, {"include", "v", run_import},
    {"require", "s", run_import},      {0},
};

RgValue *rg_environment_new(void) {
  g_auto(GStrv) names = g_listenv();
  RgValue *environment = rg_value_new_hash();
  for (char **name = names; *name; name++)
    rg_value_add_field(environment, *name, rg_value_new_text(g_getenv(*name)));
  return environment;
}
