/* rg-user-main.h: `rowgate user`, which manages the file of --auth. */
#pragma once

int rg_user_main(int argc, char **argv);
