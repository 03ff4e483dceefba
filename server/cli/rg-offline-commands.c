#include "server/cli/rg-server-commands.h"

#include "store/leveldb/offline/rg-offline.h"

enum { EXIT_SOUND = 0, EXIT_DAMAGED = 1 };

/* Returns: (transfer none) (nullable): the one argument, after printing what is wrong if there is none. */
static const char *parse_directory(int argc, char **argv, const char *summary) {
  g_autoptr(GOptionContext) context = g_option_context_new("DIR");
  g_option_context_set_summary(context, summary);
  g_autoptr(GError) error = NULL;
  if (g_option_context_parse(context, &argc, &argv, &error) && argc == 2)
    return argv[1];
  g_printerr("%s: %s. See --help.\n", g_get_prgname(), error ? error->message : "name one data folder");
  return NULL;
}

static int report_error(const GError *error) {
  fflush(stdout);
  g_printerr("%s: %s\n", g_get_prgname(), error->message);
  return EXIT_DAMAGED;
}

int rg_check_main(int argc, char **argv) {
  const char *dir = parse_directory(argc, argv,
                                    "Reads every file of a data directory that no server holds, and changes nothing.\n"
                                    "Exits with 0 if all is sound, and else with 1.");
  if (dir == NULL)
    return EXIT_USAGE;
  g_autoptr(GError) error = NULL;
  gboolean sound;
  if (!rg_offline_check(dir, stdout, &sound, &error))
    return report_error(error);
  puts(sound ? "The folder is sound." : "The folder is damaged. Restore a backup, or run `rowgate repair`.");
  return sound ? EXIT_SOUND : EXIT_DAMAGED;
}

int rg_repair_main(int argc, char **argv) {
  const char *dir =
      parse_directory(argc, argv,
                      "Replaces each damaged part of a data directory that no server holds by what can be read\n"
                      "of it, and says which rows are affected. The original files stay in DIR/damaged.");
  if (dir == NULL)
    return EXIT_USAGE;
  g_autoptr(GError) error = NULL;
  return rg_offline_repair(dir, stdout, &error) ? EXIT_SOUND : report_error(error);
}
