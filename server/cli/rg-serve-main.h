/* rg-serve-main.h: `rowgate serve`. */
#pragma once

#include <stdio.h>

#include "store/rg-store.h"

/* Runs the shell commands of --init, and reports their faults. It is passed in, as the shell is in another layer. */
typedef gboolean RgInitRunner(RgStore *store, FILE *script, const char *name);

int rg_serve_main(int argc, char **argv, RgInitRunner *run_init);
