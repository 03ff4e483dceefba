/* rg-shell-main.h: the `rowgate shell` command, and the script of `rowgate serve --init`.
 * Threads: the main one. While an init script runs, all others must block SIGINT and SIGTERM. */
#pragma once

#include <stdio.h>

#include "store/rg-store.h"

/* Returns the exit status. */
int rg_shell_main(int argc, char **argv);

/* Runs @script, called @name, until it ends, fails, or gets SIGINT or SIGTERM. All that it prints, the place of a
 * failure included, goes to standard error. Returns whether it succeeded. */
gboolean rg_init_script_run(RgStore *store, FILE *script, const char *name);
