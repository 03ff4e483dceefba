/* rg-init-script.h: runs the script of `rowgate serve --init`.
 * Threads: the main one, while all others block SIGINT and SIGTERM. */
#pragma once

#include <stdio.h>

#include "store/rg-store.h"

/* Runs @script, called @name, until it ends, fails, or gets SIGINT or SIGTERM. All that it prints, the place of a
 * failure included, goes to standard error. Returns whether it succeeded. */
gboolean rg_init_script_run(RgStore *store, FILE *script, const char *name);
