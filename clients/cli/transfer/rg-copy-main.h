/* rg-copy-main.h: `rowgate copy`. */
#pragma once

/* Returns: the exit status. */
int rg_copy_main(int argc, char **argv);
