#include "clients/cli/transfer/rg-transfer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print_log(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                      G_GNUC_UNUSED gpointer data) {
  if (!(level & G_LOG_LEVEL_DEBUG))
    rg_transfer_warn("%s", message);
}

gboolean rg_transfer_parse_args(const RgTransferUsage *usage, const GOptionEntry *entries, char **argv,
                                GError **error) {
  g_log_set_default_handler(print_log, NULL);
  g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
  g_option_context_set_summary(context, usage->summary);
  for (gsize i = 0; i < G_N_ELEMENTS(usage->endpoints) && usage->endpoints[i] != NULL; i++)
    rg_endpoint_add_flags(usage->endpoints[i], context);
  g_option_context_add_main_entries(context, entries, NULL);
  int argc = (int)g_strv_length(argv);
  if (!g_option_context_parse(context, &argc, &argv, error))
    return FALSE;
  int count = 0;
  gboolean dashes = FALSE; /* GLib leaves "--" in argv if an operand after it starts with a dash */
  for (int i = 1; i < argc; i++) {
    if (!dashes && g_str_equal(argv[i], "--"))
      dashes = TRUE;
    else
      argv[++count] = argv[i];
  }
  argv[count + 1] = NULL;
  if (count < usage->min_operands || count > usage->max_operands)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it takes %s, but got %d argument%s", usage->operands, count,
                   count == 1 ? "" : "s");
  return (usage->endpoints[0] == NULL || rg_endpoint_check(usage->endpoints[0], error)) &&
         (usage->endpoints[1] == NULL || rg_endpoint_check(usage->endpoints[1], error));
}

gboolean rg_transfer_check_jobs(int jobs, GError **error) {
  return (jobs >= 1 && jobs <= RG_MAX_JOBS) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--jobs is from 1 to %d, not %d", RG_MAX_JOBS, jobs);
}

void rg_transfer_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  const char *erase_progress = isatty(STDERR_FILENO) ? "\r\033[K" : "";
  fprintf(stderr, "%s%s: %s\n", erase_progress, g_get_prgname(), text);
}

int rg_transfer_fail(const GError *error) {
  rg_transfer_warn("%s", error->message);
  return EXIT_FAILURE;
}

int rg_transfer_fail_usage(const GError *error) {
  rg_transfer_warn("%s\n`%s --help` lists the options.", error->message, g_get_prgname());
  return RG_EXIT_USAGE;
}
