#include "clients/cli/shell/commands/rg-shell-command.h"

#include "clients/cli/shell/commands/rg-selection.h"

/* The names are HBase's. */
const RgCommandGroup rg_command_groups[] = {
    {"general", rg_general_commands},     {"ddl", rg_table_commands},
    {"namespace", rg_namespace_commands}, {"dml", rg_read_commands},
    {"dml", rg_write_commands},           {"snapshots", rg_snapshot_commands},
    {"tools", rg_region_commands},        {"tools", rg_cluster_commands},
    {"tools", rg_slow_log_commands},      {0},
};

const RgCommand *rg_command_find(const char *name) {
  for (const RgCommandGroup *group = rg_command_groups; group->name; group++) {
    for (const RgCommand *command = group->commands; command->name; command++) {
      if (g_str_equal(command->name, name))
        return command;
    }
  }
  return NULL;
}

void rg_command_list_names(GPtrArray *names) {
  for (const RgCommandGroup *group = rg_command_groups; group->name; group++) {
    for (const RgCommand *command = group->commands; command->name; command++)
      g_ptr_array_add(names, (gpointer)command->name);
  }
}

char rg_command_letter(const RgCommand *self, guint index) {
  for (const char *letter = self->signature; *letter != '\0'; letter++) {
    if (g_ascii_isalpha(*letter) && index-- == 0)
      return *letter;
  }
  return 'v';
}

const RgClass rg_table_class = {"a table", g_free};

RgValue *rg_table_reference_new(const char *table) {
  g_autofree char *label = g_strconcat("Hbase::Table - ", table, NULL);
  return rg_value_new_object(&rg_table_class, label, g_strdup(table));
}

/* ---- Arguments ---- */

static RgValue *convert_argument(const RgCommand *self, const RgInvocation *call, guint index, GError **error) {
  RgValue *arg = call->args[index];
  char letter = rg_command_letter(self, index);
  if (rg_value_is_a(arg, &rg_table_class))
    return rg_value_new_text(arg->object.data);
  if (arg->type == RG_VALUE_STRING || strchr("tNSkx", letter) == NULL)
    return rg_value_ref(arg);
  gboolean has_text = letter == 'x' || (letter == 'k' && arg->type < RG_VALUE_ARRAY);
  if (!has_text && !rg_invocation_check_type(call, index, RG_VALUE_STRING, error))
    return NULL;
  GString *text = g_string_new(NULL);
  rg_value_append_text(arg, text);
  return rg_value_take_string(text, error);
}

static gboolean convert_arguments(const RgCommand *self, const RgInvocation *call, GError **error) {
  for (guint i = 0; i < call->n_args; i++) {
    RgValue *converted = convert_argument(self, call, i, error);
    if (converted == NULL)
      return FALSE;
    rg_value_unref(call->args[i]);
    ((RgValue **)call->args)[i] = converted;
  }
  return rg_signature_check(self->signature, call, error);
}

gboolean rg_name_pattern_read(RgNamePattern *self, const RgInvocation *call, guint index, GError **error) {
  if (index < call->n_args)
    *self = (RgNamePattern){rg_regex_new(rg_argument(call, index), 0, RG_REGEX_WHOLE, error), rg_regex_work_new()};
  return index >= call->n_args || self->regex != NULL;
}

void rg_name_pattern_clear(RgNamePattern *self) {
  g_clear_pointer(&self->regex, rg_regex_free);
  g_clear_pointer(&self->work, rg_regex_work_free);
}

gboolean rg_name_pattern_match(RgNamePattern *self, const char *name, GError **error) {
  gboolean matched = FALSE;
  return self->regex == NULL ||
         (rg_regex_match(self->regex, rg_slice_of_text(name), self->work, &matched, error) && matched);
}

/* ---- Failures ---- */

/* Returns: (transfer none) (nullable): the first or the last argument with this letter. */
static const char *find_argument(const RgCommand *self, const RgInvocation *call, char letter, gboolean last) {
  const char *found = NULL;
  for (guint i = 0; i < call->n_args && (last || found == NULL); i++) {
    if (rg_command_letter(self, i) == letter)
      found = rg_argument_text(call, i);
  }
  return found;
}

/* Scripts search for these sentences, so they are HBase's word for word. */
static char *fixed_wording(const RgCommand *self, const RgInvocation *call, RgErrorCode code) {
  const char *table = find_argument(self, call, 't', FALSE), *target = find_argument(self, call, 't', TRUE);
  const char *space = find_argument(self, call, 'N', FALSE), *snapshot = find_argument(self, call, 'S', FALSE);
  if (code == RG_ERROR_TABLE_NOT_FOUND && table && (self->flags & RG_COMMAND_DOES_NOT_EXIST))
    return g_strdup_printf("Table %s does not exist.", table);
  if (code == RG_ERROR_TABLE_NOT_FOUND && table)
    return g_strdup_printf("Unknown table %s!", table);
  if (code == RG_ERROR_TABLE_EXISTS && target)
    return g_strdup_printf("Table already exists: %s!", target);
  if (code == RG_ERROR_TABLE_NOT_ENABLED && table)
    return g_strdup_printf("Table %s is disabled!", table);
  if (code == RG_ERROR_TABLE_NOT_DISABLED && table)
    return g_strdup_printf("Table %s is enabled. Disable it first.", table);
  if (code == RG_ERROR_NAMESPACE_NOT_FOUND && (space || target))
    return g_strdup_printf("Unknown namespace %.*s!", (int)strcspn(space ? space : target, ":"),
                           space ? space : target);
  if (code == RG_ERROR_SNAPSHOT_NOT_FOUND && snapshot)
    return g_strdup_printf("Unknown snapshot %s!", snapshot);
  return NULL;
}

static char *describe_failure(const RgCommand *self, const RgInvocation *call, const GError *failure) {
  if (failure->domain != RG_ERROR || rg_error_is_argument(failure) || failure->code == RG_ERROR_IO ||
      failure->code == RG_ERROR_UNSUPPORTED)
    return g_strdup(failure->message);
  char *fixed = fixed_wording(self, call, (RgErrorCode)failure->code);
  return fixed ? fixed : g_strdup_printf("%s: %s", rg_error_class_name(failure), failure->message);
}

static void report(const RgCommand *self, const RgInvocation *call, GError **failure) {
  RgSession *session = rg_session_of(call);
  GError *stop = NULL;
  if (!call->host->may_go_on(call->host, &stop)) { /* an interrupt is the real cause of the failure */
    g_error_free(*failure);
    *failure = stop;
  }
  g_autofree char *message = describe_failure(self, call, *failure);
  if (stop != NULL && !session->stops_on_error)
    rg_output_line(&session->output, "\n%s", message);
  else if (!session->stops_on_error)
    rg_output_line(&session->output, "\nERROR: %s\n\nFor usage try 'help \"%s\"'\n", message, self->name);
  rg_output_end(&session->output, NULL, message);
  g_free((*failure)->message);
  (*failure)->message = g_steal_pointer(&message);
}

RgValue *rg_command_run(const RgCommand *self, const RgInvocation *call, GError **error) {
  g_autoptr(GPtrArray) args = g_ptr_array_new_with_free_func((GDestroyNotify)rg_value_unref);
  if (call->receiver)
    g_ptr_array_add(args, rg_value_ref(call->receiver));
  for (guint i = 0; i < call->n_args; i++)
    g_ptr_array_add(args, rg_value_ref(call->args[i]));
  RgInvocation plain = {call->host, self->name, NULL, (RgValue **)args->pdata, args->len, call->has_block};

  rg_output_begin(rg_output_of(call), self->name);
  GError *failure = NULL;
  RgValue *value = convert_arguments(self, &plain, &failure) ? self->run(&plain, &failure) : NULL;
  if (value && rg_value_is_a(value, &rg_cursor_class))
    rg_output_of(call)->started_us = 0;
  if (value != NULL) {
    rg_output_end(rg_output_of(call), value, NULL);
  } else {
    report(self, &plain, &failure);
    g_propagate_error(error, failure);
  }
  return value;
}
