#include "server/cli/rg-process.h"

#include <gio/gio.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/rg-clock.h"
#include "server/net/rg-buffer.h"

static const char *level_name(GLogLevelFlags level) {
  if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
    return "error";
  return level & G_LOG_LEVEL_WARNING ? "warning" : "info";
}

static void write_line(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                       G_GNUC_UNUSED gpointer data) {
  if (level & G_LOG_LEVEL_DEBUG)
    return;
  g_autofree char *now = rg_clock_show(rg_clock_now_ms());
  g_autofree char *one_line = g_strdelimit(g_strdup(message), "\r\n\033", ' ');
  fprintf(stderr, "%s %s %s\n", now, level_name(level), one_line);
}

void rg_process_start_log(void) {
  g_log_set_default_handler(write_line, NULL);
}

sigset_t rg_process_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  return signals;
}

void rg_process_prepare(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN); /* the write fails instead, as on a full disk */
  sigset_t signals = rg_process_signals();
  pthread_sigmask(SIG_BLOCK, &signals, NULL);

  struct rlimit descriptors;
  if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});

  /* By default, freeing a large block raises glibc's mmap threshold, and each thread's arena then keeps such blocks. */
  mallopt(M_MMAP_THRESHOLD, RG_BUFFER_LARGE_BYTES);
  mallopt(M_TRIM_THRESHOLD, RG_BUFFER_LARGE_BYTES);
}

void rg_process_notify_systemd(const char *state) {
  const char *name = g_getenv("NOTIFY_SOCKET");
  if (name == NULL || *name == '\0')
    return;
  g_autoptr(GSocketAddress) address =
      *name == '@' ? g_unix_socket_address_new_with_type(name + 1, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT)
                   : g_unix_socket_address_new(name);
  g_autoptr(GError) error = NULL;
  g_autoptr(GSocket) socket =
      g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_DEFAULT, &error);
  if (socket == NULL || g_socket_send_to(socket, address, state, strlen(state), NULL, &error) < 0)
    g_warning("Cannot send %s to NOTIFY_SOCKET %s: %s", state, name, error->message);
}
