/* The `rowgate` command: picks a subcommand, and hands it the rest of the arguments. */
#include <glib.h>
#include <locale.h>
#include <stdio.h>

#include "clients/cli/bench/rg-bench-main.h"
#include "clients/cli/shell/rg-shell-main.h"
#include "clients/cli/transfer/feed/rg-standby.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "server/cli/rg-server-commands.h"

static gpointer start_standby(RgStore *store, const RgPrimaryOptions *options, gboolean (*should_stop)(void),
                              GError **error) {
  const RgTlsFiles *files = &options->tls_files;
  RgEndpoint primary = {
      .side = "follow",
      .server = g_strdup(options->address),
      .tls = options->tls,
      .files = {.ca = g_strdup(files->ca), .cert = g_strdup(files->cert), .key = g_strdup(files->key)},
      .password_file = g_strdup(options->password_file),
      .credentials.user = g_strdup(options->user)};
  return rg_standby_start(store, &primary, should_stop, error);
}

static int serve_main(int argc, char **argv) {
  static const RgServeClients clients = {rg_init_script_run, start_standby, (GDestroyNotify)rg_standby_stop,
                                         (GDestroyNotify)rg_standby_stop_for_good};
  return rg_serve_main(argc, argv, &clients);
}

static const struct {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *summary;
} commands[] = {
    {"serve", serve_main, "Serve a data directory to HBase's clients"},
    {"shell", rg_shell_main, "Run HBase shell commands"},
    {"import", rg_import_main, "Load a CSV, TSV, JSON Lines or HBase Export file into a table"},
    {"export", rg_export_main, "Write a table to standard output"},
    {"copy", rg_copy_main, "Copy tables from one server to another"},
    {"backup", rg_backup_main, "Copy a running server's tables into a new data directory, or add to an archive"},
    {"restore", rg_restore_main, "Make a data directory from an archive, as of any time in it"},
    {"changes", rg_changes_main, "Print a server's changes as JSON Lines"},
    {"user", rg_user_main, "Add, remove or list the users of --auth"},
    {"check", rg_check_main, "Verify a data directory that no server holds"},
    {"repair", rg_repair_main, "Salvage a damaged data directory"},
    {"bench", rg_bench_main, "Measure the speed of an HBase Thrift server"},
};

static void print_usage(FILE *out) {
  fputs("rowgate: HBase's gateway and its store in one program.\n\nUsage: rowgate COMMAND [OPTION...]\n\n", out);
  for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
    fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
  fputs("\n`rowgate COMMAND --help` lists a command's options; `rowgate --version` prints the version.\n", out);
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "");
  const char *word = argc > 1 ? argv[1] : "";
  for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
    if (g_str_equal(word, commands[i].name)) {
      g_autofree char *program = g_strconcat("rowgate ", word, NULL);
      g_set_prgname(program);
      return commands[i].run(argc - 1, argv + 1);
    }
  }
  if (g_str_equal(word, "--version") || g_str_equal(word, "version")) {
    puts("rowgate " RG_VERSION);
    return 0;
  }
  if (g_str_equal(word, "--help") || g_str_equal(word, "-h") || g_str_equal(word, "help")) {
    print_usage(stdout);
    return 0;
  }
  if (*word != '\0')
    fprintf(stderr, "rowgate: there is no command '%s'.\n\n", word);
  print_usage(stderr);
  return EXIT_USAGE;
}
