/* rg-transfer-args.h: what import, export, copy and backup share on the command line.
 * Threads: any. */
#pragma once

#include "clients/c/rg-endpoint.h"

G_BEGIN_DECLS

enum { RG_EXIT_USAGE = 2, RG_DEFAULT_JOBS = 4, RG_MAX_JOBS = 64 };

/* Options' values are bytes: G_OPTION_ARG_STRING would convert them, and fail in the C locale. */
#define RG_OPTION_TEXT G_OPTION_ARG_FILENAME
#define RG_OPTION_TEXTS G_OPTION_ARG_FILENAME_ARRAY

typedef struct {
  const char *operands; /* as --help shows them */
  const char *summary;
  int min_operands, max_operands;
  RgEndpoint *endpoints[2]; /* the second is nullable */
} RgTransferUsage;

/* Takes the options out of @argv, checks those of the endpoints, and
 * leaves the operands from argv[1] on, followed by NULL. */
gboolean rg_transfer_parse_args(const RgTransferUsage *usage, const GOptionEntry *entries, char **argv, GError **error);

gboolean rg_transfer_check_jobs(int jobs, GError **error);

/* Prints a line on standard error, after the command's name. */
void rg_transfer_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Print @error, and return the exit status for it. */
int rg_transfer_fail(const GError *error);
int rg_transfer_fail_usage(const GError *error);

G_END_DECLS
