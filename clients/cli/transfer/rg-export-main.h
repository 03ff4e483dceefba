/* rg-export-main.h: `rowgate export`. */
#pragma once

/* Returns: the exit status. */
int rg_export_main(int argc, char **argv);
