/* rg-shell-main.h: the `rowgate shell` command. */
#pragma once

/* Returns the exit status. */
int rg_shell_main(int argc, char **argv);
