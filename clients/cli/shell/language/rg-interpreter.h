/* rg-interpreter.h: runs statements in mruby. The files of prelude/ add the parts of Ruby and Java that it lacks, and
 * the host supplies the commands. Threads: only the one that created it. */
#pragma once

#include "clients/cli/shell/language/rg-invocation.h"
#include "clients/cli/shell/language/rg-statement.h"

G_BEGIN_DECLS

typedef struct RgInterpreter RgInterpreter;

/* How a statement ended. */
typedef struct {
  char *class_name; /* of the exception; NULL if there was none */
  char *text;       /* its message; or else the value as inspected, NULL for nil */
  RgScriptPosition place;
  gboolean is_of_command;
  gboolean ends_script; /* HBase's shell may have run it, so later statements may rely on it */
  gboolean exits;
  int exit_status;
} RgStatementResult;

void rg_statement_result_clear(RgStatementResult *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgStatementResult, rg_statement_result_clear)

/* Borrows @host. Returns: (transfer full) */
RgInterpreter *rg_interpreter_new(RgHost *host);
void rg_interpreter_free(RgInterpreter *self);

/* Variables stay for later statements. @result must be zeroed. */
void rg_interpreter_run(RgInterpreter *self, RgStatement *statement, gboolean wants_value, RgStatementResult *result);

/* Returns: (transfer none) (nullable): the host's object in a variable or constant of the top level. */
const RgValue *rg_interpreter_lookup(const RgInterpreter *self, const char *name);

/* For a running command. Returns: (transfer full): the text that this class of prelude/layout.rb makes of the hash
 * @facts. No Ruby exception gets out. */
char *rg_interpreter_lay_out(RgInterpreter *self, const char *layout, RgValue *facts, GError **error);

G_END_DECLS
