/* rg-backup-main.h: `rowgate backup`. */
#pragma once

/* Returns: the exit status. */
int rg_backup_main(int argc, char **argv);
