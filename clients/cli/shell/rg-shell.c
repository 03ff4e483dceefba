#include "clients/cli/shell/rg-shell.h"

#include <errno.h>
#include <stdlib.h>

#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-selection.h"
#include "clients/cli/shell/language/rg-utf8-text.h"
#include "clients/cli/shell/rg-shell-private.h"

enum { MAX_QUOTED_LINE_BYTES = 400 };

struct RgShell {
  RgSession session;
  RgStatement *statement;
  const char *const *arguments; /* nullable */
  RgLineSource *input;          /* the one being run */
  RgLineSource *answers;        /* nullable */
  gint interrupted;
};

/* ---- The interpreter's host ---- */

static RgValue *run_arguments(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgValue *arguments = rg_value_new_array();
  for (const char *const *argument = ((RgShell *)call->host)->arguments; argument && *argument; argument++)
    rg_value_add(arguments, rg_value_new_text(*argument));
  return arguments;
}

static RgValue *run_script_name(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  const RgLineSource *input = ((RgShell *)call->host)->input;
  return rg_value_new_text(input->name ? input->name : "(hbase)");
}

static RgValue *run_gets(const RgInvocation *call, GError **error) {
  RgShell *self = (RgShell *)call->host;
  RgSlice line;
  fflush(self->session.output.results);
  if (self->answers && rg_line_source_read(self->answers, "", &line, error) == RG_LINE_READ)
    return rg_value_new_string(line);
  return rg_nil_if(*error == NULL && rg_host_check(call->host, error));
}

static void list_names(G_GNUC_UNUSED RgHost *host, GPtrArray *names) {
  rg_command_list_names(names);
  rg_shell_list_functions(names);
  rg_options_list_names(names);
  rg_java_list_names(names);
}

static RgValue *run_is_known(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  list_names(call->host, names);
  return rg_value_new_boolean(g_ptr_array_find_with_equal_func(names, rg_argument_text(call, 0), g_str_equal, NULL));
}

static RgValue *invoke(const RgInvocation *call, GError **error) {
  static const RgScriptMethod functions[] = {{"__arguments", "", run_arguments},
                                             {"__script_name", "", run_script_name},
                                             {"__gets", "", run_gets},
                                             {"__known?", "s", run_is_known},
                                             {0}};
  const RgCommand *command = rg_command_find(call->name);
  if (call->receiver && rg_value_is_a(call->receiver, &rg_cursor_class))
    return rg_cursor_invoke(call, error);
  if (call->receiver && !rg_value_is_a(call->receiver, &rg_table_class))
    return rg_java_invoke(call, error);
  if (command && (call->receiver == NULL || (command->flags & RG_COMMAND_OF_TABLE)))
    return rg_command_run(command, call, error);
  RgValue *value = rg_methods_invoke(rg_shell_functions, call, error);
  return value || *error ? value : rg_methods_invoke(functions, call, error);
}

static gboolean may_go_on(RgHost *host, GError **error) {
  RgShell *self = (RgShell *)host;
  if (g_atomic_int_get(&self->interrupted))
    return rg_refuse(error, RG_SCRIPT_INTERRUPT, "Interrupted");
  if (ferror(self->session.output.results))
    return rg_refuse(error, RG_SCRIPT_INTERRUPT, "The output cannot be written");
  return TRUE;
}

/* ---- Questions ---- */

/* If the next line of a script is not yes or no, it is put back, to be run as a statement. */
static RgAnswer read_answer(RgLineSource *input) {
  RgSlice line;
  if (rg_line_source_read(input, "", &line, NULL) != RG_LINE_READ)
    return RG_ANSWER_NONE;
  g_autofree char *word = g_strstrip(g_ascii_strdown((const char *)line.data, (gssize)line.len));
  if (g_str_equal(word, "y") || g_str_equal(word, "yes"))
    return RG_ANSWER_YES;
  if (g_str_equal(word, "n") || g_str_equal(word, "no") || input->kind == RG_SOURCE_TYPED)
    return RG_ANSWER_NO;
  rg_line_source_unread(input);
  return RG_ANSWER_NONE;
}

static RgAnswer ask(RgSession *session, const char *question) {
  RgShell *self = (RgShell *)session;
  rg_output_warn(&session->output, "%s", question);
  fflush(session->output.results);
  RgAnswer answer = read_answer(self->input);
  return answer == RG_ANSWER_NONE && self->answers && self->answers != self->input ? read_answer(self->answers)
                                                                                   : answer;
}

/* ---- Creating and freeing ---- */

RgShell *rg_shell_new(RgStore *store, const RgShellOptions *options) {
  RgShell *self = g_new0(RgShell, 1);
  self->session = (RgSession){
      .host = {invoke, list_names, may_go_on},
      .store = store,
      .output = {.results = options->results ? options->results : stdout,
                 .notes = options->notes ? options->notes : stderr,
                 .style = options->style},
      .server = options->server ? options->server : "localhost",
      .user = options->user,
      .stops_on_error = options->stops_on_error,
      .ask = ask,
  };
  self->arguments = options->arguments;
  self->statement = rg_statement_new();
  self->session.interpreter = rg_interpreter_new(&self->session.host);
  return self;
}

void rg_shell_free(RgShell *self) {
  rg_statement_free(self->statement);
  rg_interpreter_free(self->session.interpreter);
  g_free(self);
}

void rg_shell_set_answers(RgShell *self, RgLineSource *input) {
  self->answers = input;
}

int rg_shell_exit_status(const RgShell *self) {
  return self->session.exit_status;
}

void rg_shell_interrupt(RgShell *self) {
  g_atomic_int_set(&self->interrupted, TRUE);
}

const char *rg_shell_table_of(const RgShell *self, const char *variable) {
  const RgValue *value = rg_interpreter_lookup(self->session.interpreter, variable);
  return value && rg_value_is_a(value, &rg_table_class) ? value->object.data : NULL;
}

/* ---- Errors ---- */

/* Returns: (transfer full): @line with a caret below the end of @before, or "" if the line is too long. */
static char *point_at(RgSlice before, RgSlice line) {
  GString *text = g_string_new(NULL);
  if (line.len > 0 && line.len <= MAX_QUOTED_LINE_BYTES) {
    rg_text_append_readable(before, text);
    gsize width = rg_text_width(rg_slice_of_string(text));
    rg_text_append_readable(line, g_string_assign(text, "\n  "));
    g_string_append_printf(text, "\n  %*s^", (int)width, "");
  }
  return g_string_free(text, FALSE);
}

static void report_fault(RgShell *self, const RgStatementResult *fault) {
  RgScriptPosition place = fault->place;
  RgOutput *output = &self->session.output;
  RgSlice line = rg_statement_line(self->statement, place.line),
          before = rg_slice(line.data, MIN(place.column - 1, line.len));
  place.column = (guint)rg_text_length(before) + 1;
  const char *name = self->input->name;
  g_autofree char *where =
      g_strdup_printf("%s%sline %u, column %u", name ? name : "", name ? ", " : "", place.line, place.column);
  g_autofree char *pointer = point_at(before, line);
  const char *class_name = fault->class_name;

  if (fault->is_of_command) { /* without stops_on_error, the command has printed it */
    if (self->session.stops_on_error)
      rg_output_note(output, "ERROR: %s\nStopped at %s%s", fault->text, where, pointer);
    return;
  }
  rg_output_fault(output, fault->text, place);
  if (self->session.stops_on_error)
    rg_output_note(output, "%s (%s: %s)%s", class_name, where, fault->text, pointer);
  else if (g_str_equal(class_name, "Interrupt"))
    rg_output_line(output, "\n%s", fault->text);
  else if (output->style == RG_OUTPUT_TERMINAL)
    rg_output_line(output, "%s (%s: %s)%s", class_name, where, fault->text, pointer);
  else
    rg_output_line(output, "Traceback (most recent call last):\n%s (%s: %s)", class_name, where, fault->text);
}

static gboolean stop(RgShell *self) {
  self->session.exit_status = EXIT_FAILURE;
  return FALSE;
}

/* ---- Running ---- */

/* Runs the statements that have been read. Returns whether the shell should continue. */
static gboolean run_statements(RgShell *self) {
  g_auto(RgStatementResult) result = {0};
  gboolean is_typed = self->input->kind == RG_SOURCE_TYPED;
  if (is_typed) /* a Ctrl-C at the prompt was meant for the line being typed */
    g_atomic_int_set(&self->interrupted, FALSE);
  rg_interpreter_run(self->session.interpreter, self->statement, self->input->kind != RG_SOURCE_SCRIPT, &result);
  if (result.exits)
    self->session.exit_status = result.exit_status;
  else if (result.class_name != NULL)
    report_fault(self, &result);
  else if (result.text != NULL)
    rg_output_line(&self->session.output, "=> %s", result.text);
  rg_statement_reset(self->statement);

  RgOutput *output = &self->session.output;
  if (fflush(output->results) != 0 || ferror(output->results)) {
    rg_output_note(output, "%s: cannot write the output: %s", g_get_prgname(), g_strerror(errno));
    return stop(self);
  }
  if (result.class_name == NULL || result.exits)
    return !result.exits;
  if (result.ends_script && !is_typed && !self->session.stops_on_error)
    rg_output_note(output, "Stopped at line %u, which HBase's shell may be able to run: %s", result.place.line,
                   result.text);
  gboolean ends_script = !is_typed && (result.ends_script || g_atomic_int_get(&self->interrupted));
  return self->session.stops_on_error || ends_script ? stop(self) : TRUE;
}

gboolean rg_shell_run(RgShell *self, RgLineSource *input) {
  self->input = input;
  for (;;) {
    g_autofree char *prompt = g_strdup_printf("hbase:%03u:%u%c ", input->n_lines + 1,
                                              rg_statement_depth(self->statement), rg_statement_state(self->statement));
    g_autoptr(GError) error = NULL;
    RgSlice line;
    RgLineEvent event = rg_line_source_read(input, prompt, &line, &error);
    if (error != NULL) {
      rg_output_note(&self->session.output, "%s: cannot read %s: %s", g_get_prgname(),
                     input->name ? input->name : "the input", error->message);
      return stop(self);
    }
    if (event == RG_LINE_NONE_LEFT)
      return run_statements(self);
    if (event == RG_LINE_CANCELLED) {
      rg_statement_reset(self->statement);
      continue;
    }
    if (input->kind == RG_SOURCE_PIPED)
      rg_output_line(&self->session.output, "%s%.*s", prompt, (int)line.len, (const char *)line.data);
    if (rg_statement_add_line(self->statement, line, input->n_lines) && !run_statements(self))
      return FALSE;
  }
}
