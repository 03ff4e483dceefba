#include "server/cli/rg-server-commands.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "server/cli/rg-front-ends.h"
#include "server/cli/rg-listeners.h"
#include "server/cli/rg-systemd.h"
#include "server/cli/rg-temporary-dir.h"
#include "server/monitoring/rg-log.h"
#include "server/net/rg-workers.h"
#include "store/cluster/rg-cluster-store.h"

enum {
  EXIT_USAGE = 2,
  MIN_WORKERS = 2, /* one may be in a blocking read on a busy connection */
  /* Group commit needs many writers waiting at once, and a sync is too short for the watchdog to add workers. */
  WORKERS_FOR_SYNC = 16,
  WORKERS_FOR_CLUSTER = 32,       /* likewise: workers mostly wait, but too briefly for the watchdog */
  CLUSTER_STOP_TIMEOUT_MS = 3000, /* below the server's timeout, so that clients still get the error */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static void raise_descriptor_limit(void) {
  struct rlimit descriptors;
  if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0)
    return;
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

/* By default, freeing one large block raises glibc's mmap threshold, and every thread's arena then keeps such
 * blocks. */
static void return_large_blocks_at_once(void) {
  mallopt(M_MMAP_THRESHOLD, RG_BUFFER_LARGE_BYTES);
  mallopt(M_TRIM_THRESHOLD, RG_BUFFER_LARGE_BYTES);
}

/* Blocks the signals that it returns. Call it before any thread starts, so that only serve_until_signalled() gets
 * them. */
static sigset_t take_over_signals(void) {
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN); /* the write fails instead, as on a full disk */
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  return signals;
}

static guint count_workers(const RgServeOptions *options) {
  if (options->cluster != NULL)
    return MAX(4 * g_get_num_processors(), WORKERS_FOR_CLUSTER);
  return MAX(g_get_num_processors(), options->store.sync_always ? WORKERS_FOR_SYNC : MIN_WORKERS);
}

static RgServer *new_server(RgStore *store, const RgServeOptions *options, RgListeners *listeners) {
  RgServer *server = rg_server_new(&(RgServerOptions){
      .store = store,
      .buffer_bytes = options->store.memory_bytes / 4,
      .n_workers = count_workers(options),
      .slow_call_ms = (gint64)options->slow_call_ms,
      .process_bytes = options->store.memory_bytes,
  });
  rg_listeners_attach(listeners, server);
  return server;
}

static void log_ready(const RgServeOptions *options, const RgListeners *listeners) {
  if (options->cluster != NULL) {
    g_message("rowgate " RG_VERSION " serves the HBase cluster at %s", options->cluster);
  } else {
    g_autofree char *directory = g_canonicalize_filename(options->data_dir, NULL);
    g_message("rowgate " RG_VERSION " serves %s with %u MiB of memory, syncing %s", directory,
              (guint)(options->store.memory_bytes >> 20), options->store.sync_always ? "always" : "every second");
  }
  rg_listeners_log_ready(listeners);
}

/* For whoever started the server and waits for it. Nothing else is written to standard output. */
static void announce_ready(const RgServeOptions *options) {
  for (guint i = 0; i < options->ports->len; i++) {
    RgPort port = g_array_index(options->ports, RgPort, i);
    if (port.is_picked)
      printf("%u\n", port.number);
  }
  fflush(stdout);
  rg_systemd_notify("READY=1");
}

/* Whatever cannot be read again stays as it was, and says why in the log. */
static void reload(RgListeners *listeners, RgAccess *access) {
  g_message("Got SIGHUP: reading the users and the certificates again");
  rg_listeners_reload(listeners);
  if (access != NULL)
    rg_access_reload(access);
}

static void serve_until_signalled(RgServer *server, RgFrontEnds *front_ends, RgListeners *listeners, RgAccess *access,
                                  const sigset_t *signals) {
  const struct timespec second = {.tv_sec = 1};
  int got;
  while ((got = sigtimedwait(signals, NULL, &second)) < 0 || got == SIGHUP) {
    if (got == SIGHUP)
      reload(listeners, access);
    rg_front_ends_expire(front_ends);
    rg_server_trim_memory(server);
  }
  g_message("Got %s: finishing the calls in flight", got == SIGINT ? "SIGINT" : "SIGTERM");
  rg_systemd_notify("STOPPING=1");
}

/* Waits for a cluster that is still starting. Nothing can be lost yet, so SIGINT and SIGTERM may end the process. */
static RgStore *open_cluster(const char *address, GError **error) {
  mallopt(M_ARENA_MAX, (int)g_get_num_processors()); /* or each of the many workers would keep a heap of its own */
  g_message("Asking the cluster for its servers");
  sigset_t hangup, blocked;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  pthread_sigmask(SIG_SETMASK, &hangup, &blocked);
  RgStore *store = rg_cluster_store_open(address, &(RgClusterOptions){.max_callers = RG_MAX_WORKERS}, error);
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  return store;
}

/* Returns: (transfer full) */
static RgStore *open_store(RgServeOptions *options, RgTemporaryDir **temporary, GError **error) {
  if (options->cluster != NULL)
    return open_cluster(options->cluster, error);
  if (options->temporary) {
    *temporary = rg_temporary_dir_new(error);
    if (*temporary == NULL)
      return NULL;
    options->data_dir = g_strdup(*temporary);
  }
  return rg_local_store_open(options->data_dir, &options->store, error);
}

static gboolean serve(RgServeOptions *options, RgInitRunner *run_init, GError **error) {
  sigset_t signals = take_over_signals();
  raise_descriptor_limit();
  return_large_blocks_at_once();

  g_autoptr(FILE) script = options->init_script ? fopen(options->init_script, "rbe") : NULL;
  if (options->init_script && script == NULL)
    return rg_fail(error, RG_ERROR_IO, "Cannot read the --init script %s: %s", options->init_script, g_strerror(errno));
  /* Without these options, calls skip access control entirely. */
  gboolean is_guarded = options->auth_file != NULL || options->read_only || options->require_tls;
  g_autoptr(RgAccess) access = is_guarded ? rg_access_new(options->auth_file, options->read_only, error) : NULL;
  if (is_guarded && access == NULL)
    return FALSE;
  /* Bind before touching the data directory, so that a busy port fails early; listen only once the store is open. */
  g_autoptr(RgListeners) listeners = rg_listeners_new(options, error);
  if (listeners == NULL)
    return FALSE;
  g_autoptr(RgTemporaryDir) temporary = NULL; /* declared before its store, so deleted after that has closed */
  g_autoptr(RgStore) store = open_store(options, &temporary, error);
  if (store == NULL)
    return FALSE;
  if (script && !run_init(store, script, options->init_script))
    return rg_fail(error, RG_ERROR_IO, "The --init script %s failed, so no port was opened", options->init_script);

  g_autoptr(RgServer) server = new_server(access ? rg_access_guard(access, store) : store, options, listeners);
  RgFrontEnds *front_ends = rg_front_ends_new(server, access, options);
  gboolean started = rg_server_start(server, error);
  if (started) {
    log_ready(options, listeners);
    announce_ready(options);
    serve_until_signalled(server, front_ends, listeners, access, &signals);
  }
  if (options->cluster != NULL)
    rg_cluster_store_begin_shutdown(store, CLUSTER_STOP_TIMEOUT_MS);
  rg_server_stop(server);
  rg_front_ends_free(front_ends);
  return started;
}

int rg_serve_main(int argc, char **argv, RgInitRunner *run_init) {
  rg_log_start();
  g_auto(RgServeOptions) options = {0};
  g_autoptr(GError) error = NULL;
  if (!rg_serve_options_parse(&options, argc, argv, &error) || !rg_listeners_check(&options, &error)) {
    fprintf(stderr, "rowgate serve: %s\n`rowgate serve --help` lists the options.\n", error->message);
    return EXIT_USAGE;
  }
  if (options.wants_version) {
    puts("rowgate " RG_VERSION);
    return EXIT_SUCCESS;
  }
  if (!serve(&options, run_init, &error)) {
    fprintf(stderr, "rowgate serve: %s\n", error->message);
    return EXIT_FAILURE;
  }
  g_message("Stopped");
  return EXIT_SUCCESS;
}
