/* rg-import-main.h: `rowgate import`. */
#pragma once

/* Returns: the exit status. */
int rg_import_main(int argc, char **argv);
