/* rg-server-commands.h: `rowgate serve`, `user`, `check` and `repair`. Each returns the exit status.
 * Threads: the main one. */
#pragma once

#include <stdio.h>

#include "server/cli/rg-serve-options.h"

enum { EXIT_USAGE = 2 };

/* What a server needs of the clients, which are another layer. */
typedef struct {
  /* Runs the shell commands of --init, and reports their errors. */
  gboolean (*run_init)(RgStore *store, FILE *script, const char *name);
  /* As rg_standby_start(), rg_standby_stop() and rg_standby_stop_for_good(). */
  gpointer (*start_standby)(RgStore *store, const RgPrimaryOptions *primary, gboolean (*should_stop)(void),
                            GError **error);
  GDestroyNotify stop_standby;
  GDestroyNotify stop_standby_for_good;
} RgServeClients;

int rg_serve_main(int argc, char **argv, const RgServeClients *clients);
int rg_user_main(int argc, char **argv);
int rg_check_main(int argc, char **argv);
int rg_repair_main(int argc, char **argv);
