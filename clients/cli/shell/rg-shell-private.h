/* rg-shell-private.h: the parts of the shell that only this directory uses. Threads: that of the shell. */
#pragma once

#include "clients/cli/shell/commands/rg-shell-command.h"
#include "clients/cli/shell/rg-shell.h"

/* For the prelude. Their host is an RgSession. */
extern const RgScriptMethod rg_shell_functions[];

/* Adds the names of Ruby's common global functions, as static strings. */
void rg_shell_list_functions(GPtrArray *names);

/* Tab completion. @line ends at the cursor. Sets @word to the part of it that is being completed.
 * Returns: (transfer full): sorted strings that start with @word; each is complete, with what should follow it. */
GPtrArray *rg_complete(const RgShell *shell, RgStore *store, const char *line, const char **word);

/* A line editor with history. It reads standard input, and draws on @screen.
 * Borrows @shell and @store, to complete names.
 * It leaves the terminal alone until the first read, so a script can run in the background.
 * Returns: (transfer full) */
RgLineSource *rg_terminal_new(const RgShell *shell, RgStore *store, FILE *screen);
