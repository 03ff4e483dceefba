/* rg-transfer.h: `rowgate import`, `export`, `copy`, `backup`, `restore` and `changes`, and what they share.
 * Threads: the main one, except that any thread may print. */
#pragma once

#include "clients/c/rg-endpoint.h"

G_BEGIN_DECLS

/* Each returns the exit status. Call one of them, once: they keep their options in static variables. */
int rg_import_main(int argc, char **argv);
int rg_export_main(int argc, char **argv);
int rg_copy_main(int argc, char **argv);
int rg_backup_main(int argc, char **argv);
int rg_restore_main(int argc, char **argv);
int rg_changes_main(int argc, char **argv);

enum { RG_EXIT_USAGE = 2, RG_DEFAULT_JOBS = 4, RG_MAX_JOBS = 64 };

/* Option values are taken as raw bytes. G_OPTION_ARG_STRING would convert them, which fails in the C locale. */
#define RG_OPTION_TEXT G_OPTION_ARG_FILENAME
#define RG_OPTION_TEXTS G_OPTION_ARG_FILENAME_ARRAY

typedef struct {
  const char *operands; /* as --help shows them */
  const char *summary;
  int min_operands, max_operands;
  RgEndpoint *endpoints[2]; /* nullable */
} RgTransferUsage;

/* Parses the options in @argv and validates the endpoints. Leaves the operands in argv[1] onwards, followed by NULL.
 * From then on, g_warning() and g_message() print as rg_transfer_warn() does. */
gboolean rg_transfer_parse_args(const RgTransferUsage *usage, const GOptionEntry *entries, char **argv, GError **error);

gboolean rg_transfer_check_jobs(int jobs, GError **error);

/* Prints a line to standard error, prefixed with the command's name. */
void rg_transfer_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Print @error, and return the exit status for it. */
int rg_transfer_fail(const GError *error);
int rg_transfer_fail_usage(const GError *error);

G_END_DECLS
