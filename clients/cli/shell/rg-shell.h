/* rg-shell.h: runs HBase shell scripts on any store.
 *
 *   g_autoptr(RgShell) shell = rg_shell_new(store, &(RgShellOptions){.stops_on_error = TRUE});
 *   g_autoptr(RgLineSource) script = rg_line_source_new_for_file(file, "init.hbase", RG_SOURCE_SCRIPT);
 *   rg_shell_run(shell, script);
 *   return rg_shell_exit_status(shell);
 *
 * It installs no signal handler and never exits. Threads: only its creator, except for rg_shell_interrupt(). */
#pragma once

#include "clients/cli/shell/commands/rg-output.h"
#include "clients/cli/shell/rg-line-source.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct RgShell RgShell;

/* A zero field selects its default. */
typedef struct {
  FILE *results; /* default: standard output */
  FILE *notes;   /* default: standard error */
  RgOutputStyle style;
  gboolean stops_on_error;
  const char *server;           /* its name in listings; default: "localhost" */
  const char *user;             /* nullable: who has logged in with a password */
  const char *const *arguments; /* the script's ARGV, ending in NULL */
} RgShellOptions;

/* Borrows @store, and all that @options points to. Returns: (transfer full) */
RgShell *rg_shell_new(RgStore *store, const RgShellOptions *options);
void rg_shell_free(RgShell *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgShell, rg_shell_free)

/* Borrows @input, from which to read the answer to a question if the script itself has none. */
void rg_shell_set_answers(RgShell *self, RgLineSource *input);

/* Runs each statement as soon as it is complete. Variables are kept for the next input.
 * Returns FALSE if the shell must stop: after `exit`, or after a fatal error. */
gboolean rg_shell_run(RgShell *self, RgLineSource *input);

int rg_shell_exit_status(const RgShell *self);

/* Stops the running statement. It may be called from a signal handler or another thread. */
void rg_shell_interrupt(RgShell *self);

/* Returns: (transfer none) (nullable): the table that this variable refers to. */
const char *rg_shell_table_of(const RgShell *self, const char *variable);

G_END_DECLS
