/* rg-terminal.h: lines typed at the terminal, with editing, history and completion.
 * Threads: that of the shell. */
#pragma once

#include "clients/cli/shell/rg-shell.h"

G_BEGIN_DECLS

/* Reads standard input, and draws on @screen. Borrows @shell and @store, to complete names.
 * It leaves the terminal alone until the first read, so a script can run in the background.
 * Returns: (transfer full) */
RgLineSource *rg_terminal_new(const RgShell *shell, RgStore *store, FILE *screen);

G_END_DECLS
