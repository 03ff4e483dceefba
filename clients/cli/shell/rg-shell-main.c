#include "clients/cli/shell/rg-shell-main.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "clients/c/rg-endpoint.h"
#include "clients/cli/shell/rg-shell-private.h"
#include "store/leveldb/rg-local-store.h"

enum { EXIT_USAGE = 2 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

typedef struct {
  RgEndpoint endpoint;
  char *data;
  char **commands;
  char **words; /* FILE and its arguments */
  gboolean stops_on_error;
  gboolean json;
} Flags;

static void flags_clear(Flags *self) {
  rg_endpoint_clear(&self->endpoint);
  g_free(self->data);
  g_strfreev(self->commands);
  g_strfreev(self->words);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

/* Options are declared as file names, so that GLib does not convert their bytes from the locale. */
static gboolean parse_flags(Flags *self, int argc, char **argv, GError **error) {
  const GOptionEntry entries[] = {
      {"data", 0, 0, G_OPTION_ARG_FILENAME, &self->data, "Open a data directory that no server holds", "DIR"},
      {"noninteractive", 'n', 0, G_OPTION_ARG_NONE, &self->stops_on_error, "Stop at the first error, with status 1",
       NULL},
      {"command", 'c', 0, G_OPTION_ARG_FILENAME_ARRAY, &self->commands,
       "Run this as with -n, and exit; may be repeated", "COMMAND"},
      {"json", 0, 0, G_OPTION_ARG_NONE, &self->json, "Print one JSON object for each command", NULL},
      {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->words, NULL, "[FILE [ARGUMENT...]]"},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_set_summary(context,
                               "Runs HBase shell commands: those of FILE, then those of -c or of standard input.");
  rg_endpoint_add_flags(&self->endpoint, context);
  g_option_context_add_main_entries(context, entries, NULL);
  if (!g_option_context_parse(context, &argc, &argv, error))
    return FALSE;
  if (self->data && rg_endpoint_is_given(&self->endpoint))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--data cannot go with --server, --cluster or their flags");
  self->stops_on_error |= self->commands != NULL;
  return self->data || rg_endpoint_check(&self->endpoint, error);
}

/* ---- Ctrl-C ---- */

static RgShell *running_shell;
static RgStore *running_store;

static void interrupt(G_GNUC_UNUSED int signal_number) {
  int saved = errno;
  rg_shell_interrupt(running_shell);
  rg_remote_store_interrupt(running_store);
  errno = saved;
}

/* In an interactive session, Ctrl-C stops only the running command. Elsewhere it ends the process. */
static gboolean run_typed(RgShell *shell, RgLineSource *terminal, const Flags *flags, RgStore *store) {
  running_shell = shell;
  running_store = store;
  struct sigaction previous;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART}, &previous);
  if (!flags->stops_on_error)
    fprintf(stderr, "rowgate shell " RG_VERSION " on %s. Type help for the commands, and exit to leave.\n",
            flags->data ? flags->data : rg_endpoint_address(&flags->endpoint));
  gboolean goes_on = rg_shell_run(shell, terminal);
  sigaction(SIGINT, &previous, NULL);
  return goes_on;
}

/* ---- Running ---- */

static gboolean run_script(RgShell *shell, FILE *file, const char *name) {
  g_autoptr(RgLineSource) script = rg_line_source_new_for_file(file, name, RG_SOURCE_SCRIPT);
  return rg_shell_run(shell, script);
}

static void run_commands(RgShell *shell, char **commands) {
  g_autofree char *joined = g_strjoinv("\n", commands);
  g_autoptr(FILE) file = fmemopen(joined, strlen(joined), "r");
  if (file != NULL)
    run_script(shell, file, NULL);
}

static int run(const Flags *flags, RgStore *store, FILE *script) {
  gboolean is_typed = isatty(STDIN_FILENO), is_terminal_output = isatty(STDOUT_FILENO);
  const char *address = flags->data ? NULL : rg_endpoint_address(&flags->endpoint);
  RgShellOptions options = {
      .style = flags->json          ? RG_OUTPUT_JSON
               : is_terminal_output ? RG_OUTPUT_TERMINAL
                                    : RG_OUTPUT_PIPE,
      .stops_on_error = flags->stops_on_error,
      .server = address && !g_str_has_prefix(address, RG_UNIX_PREFIX) ? address : "localhost:0",
      .user = flags->endpoint.credentials.user,
      .arguments = script ? (const char *const *)flags->words + 1 : NULL,
  };
  g_autoptr(RgShell) shell = rg_shell_new(store, &options);
  g_autoptr(RgLineSource) input = is_typed ? rg_terminal_new(shell, store, is_terminal_output ? stdout : stderr)
                                           : rg_line_source_new_for_file(stdin, NULL, RG_SOURCE_PIPED);
  rg_shell_set_answers(shell, input);
  if (script && !run_script(shell, script, flags->words[0]))
    return rg_shell_exit_status(shell);
  if (flags->commands)
    run_commands(shell, flags->commands);
  else if (!is_typed)
    rg_shell_run(shell, input);
  else if (!script || !flags->stops_on_error)
    run_typed(shell, input, flags, store);
  return rg_shell_exit_status(shell);
}

int rg_shell_main(int argc, char **argv) {
  g_auto(Flags) flags = {0};
  g_autoptr(GError) error = NULL;
  if (!parse_flags(&flags, argc, argv, &error)) {
    fprintf(stderr, "rowgate shell: %s\n`rowgate shell --help` lists the options.\n", error->message);
    return EXIT_USAGE;
  }
  g_autoptr(FILE) script = flags.words ? fopen(flags.words[0], "rbe") : NULL;
  if (flags.words && script == NULL) {
    fprintf(stderr, "rowgate shell: cannot read %s: %s\n", flags.words[0], g_strerror(errno));
    return EXIT_FAILURE;
  }
  g_autoptr(RgStore) store = flags.data ? rg_local_store_open(flags.data, &(RgLocalOptions){0}, &error)
                                        : rg_endpoint_open(&flags.endpoint, &error);
  if (store == NULL) {
    fprintf(stderr, "rowgate shell: %s\n", error->message);
    return rg_error_is_argument(error) ? EXIT_USAGE : EXIT_FAILURE;
  }
  return run(&flags, store, script);
}

/* ---- `rowgate serve --init` ---- */

static volatile sig_atomic_t was_interrupted;

static void stop_init_script(G_GNUC_UNUSED int signal_number) {
  was_interrupted = TRUE;
  rg_shell_interrupt(running_shell);
}

/* Without SA_RESTART, a signal also ends the wait for a script that comes through a pipe. */
gboolean rg_init_script_run(RgStore *store, FILE *script, const char *name) {
  g_autoptr(RgShell) shell = rg_shell_new(store, &(RgShellOptions){.results = stderr, .stops_on_error = TRUE});
  running_shell = shell;
  struct sigaction action = {.sa_handler = stop_init_script}, on_int, on_term;
  sigaction(SIGINT, &action, &on_int);
  sigaction(SIGTERM, &action, &on_term);
  sigset_t stop_signals, blocked;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, &blocked);

  run_script(shell, script, name);

  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  sigaction(SIGINT, &on_int, NULL);
  sigaction(SIGTERM, &on_term, NULL);
  return !was_interrupted && rg_shell_exit_status(shell) == 0;
}
