/* Feeds a script to the shell's lexer, parser and evaluator, with its Java classes but without a store. */
#include "clients/cli/shell/java/rg-java.h"

enum { MAX_STEPS = 300, MAX_VALUES_BYTES = 1024 * 1024 };

typedef struct {
  RgHost host;
  guint steps;
} Host;

/* A function named like a command gives its first argument, so that evaluation goes on. */
static RgValue *invoke(const RgInvocation *call, GError **error) {
  if (call->receiver)
    return rg_java_invoke(call, error);
  return call->n_args > 0 ? rg_value_ref(call->args[0]) : rg_java_find(call->name);
}

static RgValue *get_constant(G_GNUC_UNUSED RgHost *host, const char *name) {
  return g_ascii_isupper(name[1]) ? rg_value_new_text(name) : rg_java_find(name);
}

static void list_names(G_GNUC_UNUSED RgHost *host, GPtrArray *names) {
  rg_java_list_names(names);
}

static gboolean may_go_on(RgHost *host, GError **error) {
  return (++((Host *)host)->steps < MAX_STEPS && rg_values_bytes() < MAX_VALUES_BYTES) ||
         rg_refuse(error, RG_SCRIPT_INTERRUPT, "Interrupted");
}

static void run_statements(RgLexer *lexer, RgEvaluator *evaluator) {
  g_autoptr(GError) error = NULL;
  RgScriptPosition place = {0};
  const RgToken *tokens = rg_lexer_finish(lexer, &place, &error);
  g_autoptr(RgValue) value = tokens ? rg_evaluator_run(evaluator, tokens, &place, &error) : NULL;
  g_assert((value == NULL) != (error == NULL));
  if (value != NULL) {
    g_free(rg_value_show(value));
  } else { /* every fault points into the script */
    RgSlice line = rg_lexer_line(lexer, place.line);
    g_assert(rg_slice_is_set(line) && place.column >= 1 && place.column <= line.len + 1);
  }
  rg_lexer_reset(lexer);
}

static void run_script(const guint8 *at, const guint8 *end) {
  Host host = {{invoke, get_constant, list_names, may_go_on}, 0};
  g_autoptr(RgLexer) lexer = rg_lexer_new();
  g_autoptr(RgEvaluator) evaluator = rg_evaluator_new(&host.host);
  for (guint number = 1; at < end; number++) {
    const guint8 *newline = memchr(at, '\n', (gsize)(end - at));
    if (rg_lexer_add_line(lexer, rg_slice(at, (gsize)((newline ? newline : end) - at)), number))
      run_statements(lexer, evaluator);
    at = newline ? newline + 1 : end;
  }
  run_statements(lexer, evaluator);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  if (size > 0)
    run_script(data, data + size);
  g_assert(rg_values_bytes() == 0);
  return 0;
}
