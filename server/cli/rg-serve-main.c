#include "server/cli/rg-server-commands.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/rg-cores.h"
#include "base/rg-log-limiter.h"
#include "server/cli/rg-listeners.h"
#include "server/cli/rg-process.h"
#include "server/cli/rg-temporary-dir.h"
#include "server/hbase-rpc/rg-rpc-server.h"
#include "server/monitoring/rg-change-log.h"
#include "server/monitoring/status/rg-status.h"
#include "server/rest/rg-rest.h"
#include "server/thrift/admin/rg-admin-service.h"
#include "server/thrift/rg-thrift-server.h"
#include "server/thrift/v1/rg-thrift1.h"
#include "server/thrift/v2/rg-thrift2.h"
#include "store/cluster/rg-cluster-store.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/rg-strict.h"

enum {
  MIN_WORKERS = 2, /* one may be in a blocking read on a busy connection */
  /* Group commit needs many writers waiting at once, and a sync is too short for the watchdog to add workers. */
  WORKERS_FOR_SYNC = 16,
  WORKERS_FOR_CLUSTER = 32,          /* likewise: workers mostly wait, but too briefly for the watchdog */
  CLUSTER_STOP_TIMEOUT_MS = 3000,    /* below the server's timeout, so that clients still get the error */
  IDLE_TRIM_INTERVAL_MS = 10 * 1000, /* the store frees its memtables after the last call */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static guint count_workers(const RgServeOptions *options) {
  if (options->cluster != NULL)
    return MAX(4 * rg_count_cores(), WORKERS_FOR_CLUSTER);
  return MAX(rg_count_cores(), options->store.sync_always ? WORKERS_FOR_SYNC : MIN_WORKERS);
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
  rg_process_notify_systemd("READY=1");
}

/* Whatever cannot be read again stays as it was, and says why in the log. */
static void reload(RgListeners *listeners, RgAccess *access) {
  g_message("Got SIGHUP: reading the users and the certificates again");
  rg_listeners_reload(listeners);
  if (access != NULL)
    rg_access_reload(access);
}

/* Returns the ms after which an idle server needs it again, or -1. Old nonces can wait for the next call. */
static int do_housekeeping(RgServer *server, RgLeases *leases, RgRpcServer *rpc) {
  int due_ms = rg_leases_expire(leases);
  rg_rpc_server_expire_nonces(rpc);
  gboolean is_near_budget = rg_server_trim_memory(server);
  return is_near_budget && (due_ms < 0 || due_ms > IDLE_TRIM_INTERVAL_MS) ? IDLE_TRIM_INTERVAL_MS : due_ms;
}

static void serve_until_signalled(RgServer *server, RgLeases *leases, RgRpcServer *rpc, RgListeners *listeners,
                                  RgAccess *access, int signal_fd) {
  sigset_t signals = rg_process_signals();
  int got;
  while ((got = sigtimedwait(&signals, NULL, &(struct timespec){0})) < 0 || got == SIGHUP) {
    if (got == SIGHUP)
      reload(listeners, access);
    rg_server_sleep(server, signal_fd, do_housekeeping(server, leases, rpc));
  }
  g_message("Got %s: finishing the calls in flight", got == SIGINT ? "SIGINT" : "SIGTERM");
  rg_process_notify_systemd("STOPPING=1");
}

/* Serves every API until a signal comes. The front ends are freed between stopping the server and freeing it. */
static gboolean run_server(const RgServeOptions *options, RgStore *store, RgAccess *access, RgListeners *listeners,
                           GError **error) {
  g_autoptr(RgServer) server = rg_server_new(&(RgServerOptions){
      .store = access ? rg_access_guard(access, store) : store,
      .access = access,
      .tls_server = listeners->tls,
      .listeners = listeners->listeners,
      .buffer_bytes = options->store.memory_bytes / 4,
      .n_workers = count_workers(options),
      .calls_block = options->cluster != NULL || options->store.sync_always,
      .slow_call_ms = (gint64)options->slow_call_ms,
      .process_bytes = options->store.memory_bytes,
  });
  g_autoptr(RgLeases) leases = rg_leases_new(&(RgLeaseOptions){
      .timeout_us = (gint64)options->scanner_timeout_ms * 1000,
      .max_count = (guint)options->max_scanners,
      .max_held_bytes = options->store.memory_bytes / 4,
  });
  static const RgService *const services[] = {&rg_thrift1_service, &rg_thrift2_service, &rg_admin_service};
  RgThriftServer *thrift = rg_thrift_server_new(leases, services);
  RgRpcOptions rpc_options = {options->advertised_host, options->advertised_port, options->store.memory_bytes / 16};
  RgRpcServer *rpc = rg_rpc_server_new(leases, &rpc_options);
  g_autofree RgHttpHandler *status = rg_status_new(server, leases);
  RgHttpHandler *rest = rg_rest_new(leases);
  RgHttpHandler *const handlers[] = {status, rg_thrift_server_http_handler(thrift), rest, NULL};
  g_autofree RgProtocol *http =
      rg_http_protocol_new((RgHttpGuard){options->allowed_hosts, options->allowed_origins}, handlers);
  RgProtocol *const protocols[] = {http, rg_rpc_server_protocol(rpc), rg_thrift_server_protocol(thrift),
                                   rg_rpc_server_zookeeper(rpc), NULL};

  sigset_t signals = rg_process_signals();
  int signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
  gboolean started = signal_fd >= 0 ? rg_server_start(server, protocols, error)
                                    : rg_fail(error, RG_ERROR_IO, "Cannot watch signals: %s", g_strerror(errno));
  if (started) {
    log_ready(options, listeners);
    announce_ready(options);
    serve_until_signalled(server, leases, rpc, listeners, access, signal_fd);
  }
  if (signal_fd >= 0)
    close(signal_fd);
  if (options->cluster != NULL)
    rg_cluster_store_begin_shutdown(store, CLUSTER_STOP_TIMEOUT_MS);
  rg_server_stop(server);
  rg_rest_free(rest);
  rg_rpc_server_free(rpc);
  rg_thrift_server_free(thrift);
  return started;
}

/* Returns whether to try again after *@error, which it then logs and clears. */
static gboolean wait_for_cluster(GError **error) {
  static RgLogLimiter limiter;
  if (!rg_error_can_retry(*error))
    return FALSE;
  if (rg_log_limiter_allows(&limiter))
    g_warning("Waiting for the cluster: %s", (*error)->message);
  g_clear_error(error);
  g_usleep(G_USEC_PER_SEC / 2);
  return TRUE;
}

/* Waits for a cluster that is down or starting. Nothing can be lost yet, so SIGINT and SIGTERM may end the process. */
static RgStore *open_cluster(RgServeOptions *options, GError **error) {
  if (!rg_cluster_security_load(&options->cluster_security, error))
    return NULL;
  mallopt(M_ARENA_MAX, (int)rg_count_cores()); /* or each of the many workers would keep a heap of its own */
  g_message("Asking the cluster for its servers");
  sigset_t hangup, blocked;
  sigemptyset(&hangup);
  sigaddset(&hangup, SIGHUP);
  pthread_sigmask(SIG_SETMASK, &hangup, &blocked);
  RgClusterOptions limits = {.timeout_ms = (guint)options->cluster_timeout_ms,
                             .max_callers = RG_MAX_WORKERS,
                             .security = &options->cluster_security,
                             .reply_bytes = options->store.memory_bytes / 2};
  RgStore *store;
  while ((store = rg_cluster_store_open(options->cluster, &limits, error)) == NULL && wait_for_cluster(error))
    continue;
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  return store;
}

/* Returns: (transfer full) */
static RgStore *open_store(RgServeOptions *options, RgTemporaryDir **temporary, GError **error) {
  if (options->cluster != NULL)
    return open_cluster(options, error);
  if (options->temporary) {
    *temporary = rg_temporary_dir_new(error);
    if (*temporary == NULL)
      return NULL;
    options->data_dir = g_strdup(*temporary);
    if (!options->store.sync_always)
      rg_disk_skip_syncs();
  }
  return rg_local_store_open(options->data_dir, &options->store, error);
}

/* Polled while a standby starts. It also asks systemd for more time, as seeding may outlast the start's timeout. */
static gboolean should_stop_seeding(void) {
  static gint64 notice_due_us;
  if (g_get_monotonic_time() >= notice_due_us) {
    rg_process_notify_systemd("EXTEND_TIMEOUT_USEC=120000000");
    notice_due_us = g_get_monotonic_time() + 30 * G_TIME_SPAN_SECOND;
  }
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

static gboolean serve(RgServeOptions *options, const RgServeClients *clients, GError **error) {
  rg_process_prepare();
  if (options->strict)
    rg_strict_enable();
  g_autoptr(FILE) script = options->init_script ? fopen(options->init_script, "rbe") : NULL;
  if (options->init_script && script == NULL)
    return rg_fail(error, RG_ERROR_IO, "Cannot read the --init script %s: %s", options->init_script, g_strerror(errno));
  /* Without these options, calls skip access control entirely. */
  gboolean is_guarded = options->auth_file != NULL || options->read_only || options->require_tls;
  g_autoptr(RgAccess) access = is_guarded ? rg_access_new(options->auth_file, options->read_only, error) : NULL;
  if (is_guarded && access == NULL)
    return FALSE;
  if (options->keytab != NULL && !rg_access_offer_kerberos(access, options->keytab, options->qops, error))
    return FALSE;
  /* Bind before touching the data directory, so that a busy port fails early; listen only once the store is open. */
  g_autoptr(RgListeners) listeners = rg_listeners_new(options, error);
  if (listeners == NULL)
    return FALSE;
  g_autoptr(RgTemporaryDir) temporary = NULL; /* declared before its store, so deleted after that has closed */
  g_autoptr(RgStore) store = open_store(options, &temporary, error);
  if (store == NULL)
    return FALSE;
  rg_change_log_attach(store, rg_call_show_current_client);
  if (access != NULL && options->cluster != NULL)
    rg_access_forward_users(access, rg_cluster_store_for_user);
  if (script && !clients->run_init(store, script, options->init_script))
    return rg_fail(error, RG_ERROR_IO, "The --init script %s failed, so no port was opened", options->init_script);
  gpointer standby = NULL;
  if (options->store.is_standby &&
      (standby = clients->start_standby(store, &options->primary, should_stop_seeding, error)) == NULL)
    return *error == NULL;
  gboolean served = run_server(options, store, access, listeners, error);
  GDestroyNotify stop_standby = options->temporary ? clients->stop_standby_for_good : clients->stop_standby;
  g_clear_pointer(&standby, stop_standby);
  return served;
}

int rg_serve_main(int argc, char **argv, const RgServeClients *clients) {
  rg_process_start_log();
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
  if (!serve(&options, clients, &error)) {
    fprintf(stderr, "rowgate serve: %s\n", error->message);
    return EXIT_FAILURE;
  }
  g_message("Stopped");
  return EXIT_SUCCESS;
}
