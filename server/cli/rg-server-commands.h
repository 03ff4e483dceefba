/* rg-server-commands.h: `rowgate serve`, `user`, `check` and `repair`. Each returns the exit status.
 * Threads: the main one. */
#pragma once

#include <stdio.h>

#include "store/rg-store.h"

enum { EXIT_USAGE = 2 };

/* Runs the shell commands of --init, and reports their errors. It is passed in, as the shell is in another layer. */
typedef gboolean RgInitRunner(RgStore *store, FILE *script, const char *name);

int rg_serve_main(int argc, char **argv, RgInitRunner *run_init);
int rg_user_main(int argc, char **argv);
int rg_check_main(int argc, char **argv);
int rg_repair_main(int argc, char **argv);
