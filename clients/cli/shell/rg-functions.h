/* rg-functions.h: Ruby's global functions that the shell supports: puts, sprintf, sleep, exit and the like.
 * Their host is an RgSession. Threads: that of the session. */
#pragma once

#include "clients/cli/shell/commands/rg-shell-command.h"

G_BEGIN_DECLS

extern const RgScriptMethod rg_shell_functions[];

/* Returns: (transfer full): Ruby's ENV, as a hash. */
RgValue *rg_environment_new(void);

G_END_DECLS
