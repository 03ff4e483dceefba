/* rg-transfer.h: the entry points of `rowgate import`, `export`, `copy` and `backup`. Each returns the exit status.
 * Threads: call one of them, once, from the main thread. They keep their options in static variables. */
#pragma once

int rg_import_main(int argc, char **argv);
int rg_export_main(int argc, char **argv);
int rg_copy_main(int argc, char **argv);
int rg_backup_main(int argc, char **argv);
