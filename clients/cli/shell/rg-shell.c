#include "clients/cli/shell/rg-shell.h"

#include <errno.h>
#include <stdlib.h>

#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/java/rg-java.h"
#include "clients/cli/shell/language/rg-utf8-text.h"
#include "clients/cli/shell/rg-shell-private.h"

enum { MAX_QUOTED_LINE_BYTES = 400 };

struct RgShell {
  RgSession session;
  RgLexer *lexer;
  RgEvaluator *evaluator;
  GPtrArray *option_names;
  RgLineSource *input;   /* the one being run */
  RgLineSource *answers; /* nullable */
  gint interrupted;
};

/* ---- The evaluator's host ---- */

static RgValue *invoke(const RgInvocation *call, GError **error) {
  const RgCommand *command = rg_command_find(call->name);
  if (call->receiver && !rg_value_is_a(call->receiver, &rg_table_class))
    return rg_java_invoke(call, error);
  if (command && (call->receiver == NULL || (command->flags & RG_COMMAND_OF_TABLE)))
    return rg_command_run(command, call, error);
  if (call->receiver)
    return NULL;
  RgValue *value = rg_methods_invoke(rg_shell_functions, call, error);
  return value || *error || call->n_args > 0 ? value : rg_java_find(call->name);
}

static RgValue *get_constant(RgHost *host, const char *name) {
  if (g_ptr_array_find_with_equal_func(((RgShell *)host)->option_names, name, g_str_equal, NULL))
    return rg_value_new_text(name);
  return g_str_equal(name, "ENV") ? rg_environment_new() : rg_java_find(name);
}

static void list_names(RgHost *host, GPtrArray *names) {
  rg_command_list_names(names);
  rg_methods_list(rg_shell_functions, names);
  g_ptr_array_extend(names, ((RgShell *)host)->option_names, NULL, NULL);
  rg_java_list_names(names);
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
      .host = {invoke, get_constant, list_names, may_go_on},
      .store = store,
      .output = {.results = options->results ? options->results : stdout,
                 .notes = options->notes ? options->notes : stderr,
                 .style = options->style},
      .server = options->server ? options->server : "localhost",
      .user = options->user,
      .stops_on_error = options->stops_on_error,
      .ask = ask,
  };
  self->lexer = rg_lexer_new();
  self->evaluator = rg_evaluator_new(&self->session.host);
  self->option_names = g_ptr_array_new();
  rg_options_list_names(self->option_names);

  g_autoptr(RgValue) arguments = rg_value_new_array();
  for (const char *const *argument = options->arguments; argument && *argument; argument++)
    rg_value_add(arguments, rg_value_new_text(*argument));
  rg_evaluator_define(self->evaluator, "ARGV", arguments);
  return self;
}

void rg_shell_free(RgShell *self) {
  rg_lexer_free(self->lexer);
  rg_evaluator_free(self->evaluator);
  g_ptr_array_unref(self->option_names);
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
  const RgValue *value = rg_evaluator_lookup(self->evaluator, variable);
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
    rg_text_append_repeated(' ', width, g_string_append(text, "\n  "));
    g_string_append_c(text, '^');
  }
  return g_string_free(text, FALSE);
}

static void report_fault(RgShell *self, const GError *fault, RgScriptPosition place) {
  RgOutput *output = &self->session.output;
  RgSlice line = rg_lexer_line(self->lexer, place.line), before = rg_slice(line.data, MIN(place.column - 1, line.len));
  place.column = (guint)rg_text_length(before) + 1;
  const char *name = self->input->name;
  g_autofree char *where =
      g_strdup_printf("%s%sline %u, column %u", name ? name : "", name ? ", " : "", place.line, place.column);
  g_autofree char *pointer = point_at(before, line);
  const char *class_name = fault->domain == RG_SCRIPT_ERROR ? rg_script_error_class_name(fault) : "ArgumentError";

  if (self->session.has_reported) {
    if (self->session.stops_on_error)
      rg_output_note(output, "Stopped at %s%s", where, pointer);
    return;
  }
  rg_output_fault(output, fault->message, place);
  if (self->session.stops_on_error)
    rg_output_note(output, "%s (%s: %s)%s", class_name, where, fault->message, pointer);
  else if (g_error_matches(fault, RG_SCRIPT_ERROR, RG_SCRIPT_INTERRUPT))
    rg_output_line(output, "\n%s", fault->message);
  else if (output->style == RG_OUTPUT_TERMINAL)
    rg_output_line(output, "%s (%s: %s)%s", class_name, where, fault->message, pointer);
  else
    rg_output_line(output, "Traceback (most recent call last):\n%s (%s: %s)", class_name, where, fault->message);
}

static gboolean stop(RgShell *self) {
  self->session.exit_status = EXIT_FAILURE;
  return FALSE;
}

/* ---- Running ---- */

static void print_value(RgShell *self, const RgValue *value) {
  if (value->type == RG_VALUE_NIL || self->input->kind == RG_SOURCE_SCRIPT)
    return;
  g_autoptr(GString) text = g_string_new(NULL);
  rg_value_append_inspected(value, text);
  rg_output_line(&self->session.output, "=> %s", text->str);
}

/* Runs the statements buffered in the lexer. Returns whether the shell should continue. */
static gboolean run_statements(RgShell *self) {
  g_autoptr(GError) fault = NULL;
  RgScriptPosition place = {0};
  self->session.has_reported = FALSE;
  if (self->input->kind == RG_SOURCE_TYPED) /* a Ctrl-C at the prompt was meant for the line being typed */
    g_atomic_int_set(&self->interrupted, FALSE);
  const RgToken *tokens = rg_lexer_finish(self->lexer, &place, &fault);
  g_autoptr(RgValue) value = tokens ? rg_evaluator_run(self->evaluator, tokens, &place, &fault) : NULL;
  gboolean exits = g_error_matches(fault, RG_SCRIPT_ERROR, RG_SCRIPT_EXIT);
  if (value != NULL)
    print_value(self, value);
  else if (!exits)
    report_fault(self, fault, place);
  rg_lexer_reset(self->lexer);

  RgOutput *output = &self->session.output;
  if (fflush(output->results) != 0 || ferror(output->results)) {
    rg_output_note(output, "%s: cannot write the output: %s", g_get_prgname(), g_strerror(errno));
    return stop(self);
  }
  if (value != NULL || exits)
    return !exits;
  gboolean ends_script = self->input->kind != RG_SOURCE_TYPED && g_atomic_int_get(&self->interrupted);
  return self->session.stops_on_error || ends_script ? stop(self) : TRUE;
}

gboolean rg_shell_run(RgShell *self, RgLineSource *input) {
  self->input = input;
  for (;;) {
    g_autofree char *prompt = g_strdup_printf("hbase:%03u:%u%c ", input->n_lines + 1, rg_lexer_depth(self->lexer),
                                              rg_lexer_state(self->lexer));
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
      rg_lexer_reset(self->lexer);
      continue;
    }
    if (input->kind == RG_SOURCE_PIPED)
      rg_output_line(&self->session.output, "%s%.*s", prompt, (int)line.len, (const char *)line.data);
    if (rg_lexer_add_line(self->lexer, line, input->n_lines) && !run_statements(self))
      return FALSE;
  }
}
