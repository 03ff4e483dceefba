#include "clients/cli/shell/rg-init-script.h"

#include <signal.h>

#include "clients/cli/shell/rg-shell.h"

static RgShell *running_shell;
static volatile sig_atomic_t was_interrupted;

static void interrupt(G_GNUC_UNUSED int signal_number) {
  was_interrupted = TRUE;
  rg_shell_interrupt(running_shell);
}

/* Without SA_RESTART, a signal also ends the wait for a script that comes through a pipe. */
static void run_until_signalled(RgShell *shell, RgLineSource *input) {
  running_shell = shell;
  struct sigaction action = {.sa_handler = interrupt}, on_int, on_term;
  sigaction(SIGINT, &action, &on_int);
  sigaction(SIGTERM, &action, &on_term);
  sigset_t stop_signals, blocked;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, &blocked);

  rg_shell_run(shell, input);

  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  sigaction(SIGINT, &on_int, NULL);
  sigaction(SIGTERM, &on_term, NULL);
}

gboolean rg_init_script_run(RgStore *store, FILE *script, const char *name) {
  RgShellOptions options = {.results = stderr, .stops_on_error = TRUE};
  g_autoptr(RgShell) shell = rg_shell_new(store, &options);
  g_autoptr(RgLineSource) input = rg_line_source_new_for_file(script, name, RG_SOURCE_SCRIPT);
  run_until_signalled(shell, input);
  return !was_interrupted && rg_shell_exit_status(shell) == 0;
}
