/* rg-completion.h: tab completion of commands, options, and the names of tables, families and the like.
 * Threads: that of the shell. */
#pragma once

#include "clients/cli/shell/rg-shell.h"

G_BEGIN_DECLS

/* @line ends at the cursor. Sets @word to the part of it that is being completed.
 * Returns: (transfer full): sorted strings that start with @word; each is complete, with what should follow it. */
GPtrArray *rg_complete(const RgShell *shell, RgStore *store, const char *line, const char **word);

G_END_DECLS
