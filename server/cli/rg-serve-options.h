/* rg-serve-options.h: the settings of `rowgate serve`, from flags, variables and a file.
 * Threads: one parses; then any may read. */
#pragma once

#include "server/thrift/rg-api.h"
#include "store/cluster/rg-cluster-store.h"
#include "store/leveldb/rg-local-store.h"

G_BEGIN_DECLS

typedef struct {
  guint16 number;
  RgApi api;
  gboolean is_picked; /* it was given as 0 */
  gboolean is_plain;  /* --require-tls does not apply */
} RgPort;

/* Where a standby's primary is, and how to log in there. */
typedef struct {
  char *address;
  gboolean tls;
  RgTlsFiles tls_files;
  char *user;
  char *password_file;
} RgPrimaryOptions;

/* A string or a list that was not given is NULL. */
typedef struct {
  /* Exactly one of these three is set. */
  char *data_dir;
  gboolean temporary;
  char *cluster; /* perhaps from --hbase-site */

  RgClusterSecurity cluster_security;
  guint64 cluster_timeout_ms; /* 0: the default */
  char *init_script;
  RgPrimaryOptions primary;
  gboolean strict;

  GArray *ports; /* of RgPort; empty only if there is a socket */
  char **bind_addresses;
  char *bind_origin; /* for messages: the flag, variable or line that gave them */
  char *socket_path;

  char *auth_file; /* excludes @anonymous */
  gboolean anonymous;
  gboolean read_only;
  char *keytab; /* it needs @auth_file */
  guint qops;   /* that Kerberos logins may choose from */

  char *tls_cert; /* set together with @tls_key; @tls_client_ca and @require_tls need it */
  char *tls_key;
  char *tls_client_ca;
  gboolean require_tls;

  RgLocalOptions store;
  guint64 scanner_timeout_ms; /* 0: the default */
  guint64 max_scanners;       /* 0: the default */
  guint64 slow_call_ms;
  char **allowed_hosts;
  char **allowed_origins;
  char *advertised_host;
  guint16 advertised_port;
  char *config_file;
  gboolean wants_version;
} RgServeOptions;

/* Fills in the zeroed @self, which must be cleared even after a failure. --help prints its text and exits. */
gboolean rg_serve_options_parse(RgServeOptions *self, int argc, char **argv, GError **error);

void rg_serve_options_clear(RgServeOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgServeOptions, rg_serve_options_clear)

G_END_DECLS
