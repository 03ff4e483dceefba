/* rg-offline-commands.h: `rowgate check` and `rowgate repair`. Each returns the exit status. Threads: the main one. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

int rg_check_main(int argc, char **argv);
int rg_repair_main(int argc, char **argv);

G_END_DECLS
