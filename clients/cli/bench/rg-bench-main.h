/* rg-bench-main.h: the command `rowgate bench`. */
#pragma once

int rg_bench_main(int argc, char **argv);
