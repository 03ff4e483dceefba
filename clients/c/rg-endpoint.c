#include "clients/c/rg-endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/net/rg-address.h"
#include "base/rg-password-input.h"

enum { MAX_PASSWORD_BYTES = 1024 };

/* ---- The flags ---- */

/* Returns: (transfer none): the flag @name with this side's prefix. */
static const char *flag(const RgEndpoint *self, const char *name) {
  if (self->side == NULL)
    return name;
  g_autofree char *spelled = g_strconcat(self->side, "-", name, NULL);
  return g_str_equal(name, "server") ? self->side : g_intern_string(spelled);
}

static const char *password_variable(const RgEndpoint *self) {
  g_autofree char *name = g_strconcat("rowgate-", flag(self, "password"), NULL);
  g_autofree char *capitals = g_strdelimit(g_ascii_strup(name, -1), "-", '_');
  return g_intern_string(capitals);
}

/* Values are parsed as file names, so that GLib does not convert their encoding. */
static void add_flag(RgEndpoint *self, GOptionContext *context, const char *name, const char *value, gpointer place,
                     const char *help) {
  const GOptionEntry entries[] = {
      {flag(self, name), 0, 0, value ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE, place, g_intern_string(help), value},
      {0},
  };
  g_option_context_add_main_entries(context, entries, NULL);
}

void rg_endpoint_add_flags(RgEndpoint *self, GOptionContext *context) {
  g_autofree char *server = g_strconcat("A Thrift server's HOST:PORT, or " RG_UNIX_PREFIX "PATH",
                                        self->side ? NULL : " (" RG_DEFAULT_SERVER ")", NULL);
  g_autofree char *user = g_strdup_printf("Log in, with $%s or a password that is asked for", password_variable(self));
  add_flag(self, context, "server", "ADDRESS", &self->server, server);
  if (!self->is_thrift_only) {
    add_flag(self, context, "cluster", "ADDRESSES", &self->cluster,
             "Instead, an HBase cluster: HOST:PORT,... or zk://HOST:PORT/hbase");
    add_flag(self, context, "hbase-site", "FILE", &self->security.hbase_site,
             "The cluster of this hbase-site.xml, with its Kerberos and TLS");
    add_flag(self, context, "keytab", "FILE", &self->security.keytab,
             "Log in to the cluster with this keytab (the ticket cache)");
    add_flag(self, context, "principal", "NAME", &self->security.principal,
             "Log in to the cluster as this Kerberos principal (the first)");
  }
  add_flag(self, context, "tls", NULL, &self->tls, "Use TLS, and trust the system's CAs");
  add_flag(self, context, "tls-ca", "FILE", &self->files.ca, "Use TLS, and trust only the CAs in this file");
  add_flag(self, context, "tls-cert", "FILE", &self->files.cert, "Use TLS, and present this client certificate");
  add_flag(self, context, "tls-key", "FILE", &self->files.key, "The client certificate's private key");
  add_flag(self, context, "user", "NAME", &self->credentials.user, user);
  add_flag(self, context, "password-file", "FILE", &self->password_file, "Take the password from its first line");
}

static gboolean wants_tls(const RgEndpoint *self) {
  return self->tls || self->files.ca || self->files.cert || self->files.key;
}

static gboolean wants_login(const RgEndpoint *self) {
  return self->credentials.user || self->password_file;
}

static gboolean wants_kerberos(const RgEndpoint *self) {
  return self->security.keytab || self->security.principal;
}

static gboolean wants_cluster(const RgEndpoint *self) {
  return self->cluster || self->security.hbase_site;
}

gboolean rg_endpoint_is_given(const RgEndpoint *self) {
  return self->server || wants_cluster(self) || wants_kerberos(self) || wants_tls(self) || wants_login(self);
}

static gboolean refuse(RgEndpoint *self, const char *one, const char *verb, const char *other, GError **error) {
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--%s %s --%s", flag(self, one), verb, flag(self, other));
}

static gboolean check_cluster(RgEndpoint *self, GError **error) {
  const char *given = self->cluster ? "cluster" : "hbase-site";
  if (self->server != NULL)
    return refuse(self, given, "cannot go with", "server", error);
  if (wants_login(self))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "--%s takes no password: a cluster's login is Kerberos, with --%s or kinit", flag(self, given),
                   flag(self, "keytab"));
  self->security.flag_prefix = flag(self, "");
  self->security.uses_tls = wants_tls(self);
  self->security.tls_files = self->files;
  self->files = (RgTlsFiles){0};
  return rg_cluster_security_read_site(&self->security, &self->cluster, error) &&
         rg_cluster_address_check(self->cluster, error);
}

gboolean rg_endpoint_check(RgEndpoint *self, GError **error) {
  if (self->files.cert != NULL && self->files.key == NULL)
    return refuse(self, "tls-cert", "needs", "tls-key", error);
  if (self->files.key != NULL && self->files.cert == NULL)
    return refuse(self, "tls-key", "needs", "tls-cert", error);
  if (wants_cluster(self))
    return check_cluster(self, error);
  if (wants_kerberos(self))
    return refuse(self, self->security.keytab ? "keytab" : "principal", "needs", "cluster", error);
  if (self->server == NULL && self->side != NULL)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it needs --%s HOST:PORT, or --%s ADDRESSES", self->side,
                   flag(self, "cluster"));
  if (self->server == NULL)
    self->server = g_strdup(RG_DEFAULT_SERVER);
  if (self->password_file != NULL && self->credentials.user == NULL)
    return refuse(self, "password-file", "needs", "user", error);
  g_auto(RgRoute) route = {0};
  return rg_route_init(&route, self->server, NULL, error);
}

const char *rg_endpoint_address(const RgEndpoint *self) {
  return self->cluster ? self->cluster : self->server;
}

/* ---- The password ---- */

static gboolean read_password_file(RgEndpoint *self, GError **error) {
  int fd = open(self->password_file, O_RDONLY | O_CLOEXEC);
  GString *line = fd >= 0 ? rg_password_read_line(fd, MAX_PASSWORD_BYTES) : NULL;
  int failure = errno;
  if (fd >= 0)
    close(fd);
  self->credentials.password = line ? g_string_free(line, FALSE) : NULL;
  return line != NULL ||
         rg_fail(error, RG_ERROR_IO, "Cannot read the password file %s: %s", self->password_file, g_strerror(failure));
}

static gboolean ask_for_password(RgEndpoint *self, GError **error) {
  int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
  if (terminal < 0) /* getpass() would read standard input, which holds commands or data */
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--%s needs a password: set %s, or give --%s", flag(self, "user"),
                   password_variable(self), flag(self, "password-file"));
  close(terminal);
  g_autofree char *prompt = g_strdup_printf("Password of %s at %s: ", self->credentials.user, self->server);
  self->credentials.password = g_string_free(rg_password_ask(prompt), FALSE);
  return TRUE;
}

static gboolean find_password(RgEndpoint *self, GError **error) {
  if (self->password_file != NULL)
    return read_password_file(self, error);
  const char *inherited = g_getenv(password_variable(self));
  if (inherited == NULL || *inherited == '\0')
    return ask_for_password(self, error);
  self->credentials.password = g_strdup(inherited);
  return TRUE;
}

static gboolean read_password(RgEndpoint *self, GError **error) {
  g_auto(RgRoute) route = {0};
  if (self->credentials.tls == NULL && rg_route_init(&route, self->server, NULL, NULL) &&
      !rg_host_is_loopback(route.host))
    fprintf(stderr, "%s: without --%s, the password crosses the network in plain text\n", g_get_prgname(),
            flag(self, "tls"));
  if (!find_password(self, error))
    return FALSE;
  gsize len = strlen(self->credentials.password);
  return (len > 0 && len <= MAX_PASSWORD_BYTES) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The password must have 1 to %d bytes", MAX_PASSWORD_BYTES);
}

/* ---- Opening ---- */

gboolean rg_endpoint_read_credentials(RgEndpoint *self, GError **error) {
  if (wants_tls(self)) {
    self->credentials.tls = rg_tls_context_new_for_client(&self->files, error);
    if (self->credentials.tls == NULL)
      return FALSE;
  }
  return self->credentials.user == NULL || read_password(self, error);
}

/* Error messages from lower layers name --tls and --user. This adds the side's prefix to them. */
static void respell_flags(const RgEndpoint *self, GError *error) {
  g_autoptr(GRegex) names = g_regex_new("--(tls|user)", G_REGEX_RAW, 0, NULL);
  g_autofree char *spelling = g_strdup_printf("--%s-\\1", self->side);
  g_autofree char *plain = error->message;
  error->message = g_regex_replace(names, plain, -1, 0, spelling, 0, NULL);
}

RgStore *rg_endpoint_connect(RgEndpoint *self, GError **error) {
  RgStore *store = rg_remote_store_connect(self->server, &self->credentials, error);
  if (store == NULL && self->side != NULL && error != NULL)
    respell_flags(self, *error);
  return store;
}

RgStore *rg_endpoint_open(RgEndpoint *self, GError **error) {
  if (self->cluster != NULL)
    return rg_cluster_security_load(&self->security, error)
               ? rg_cluster_store_open(self->cluster, &(RgClusterOptions){.security = &self->security}, error)
               : NULL;
  return rg_endpoint_read_credentials(self, error) ? rg_endpoint_connect(self, error) : NULL;
}

void rg_endpoint_clear(RgEndpoint *self) {
  g_free(self->server);
  g_free(self->cluster);
  rg_cluster_security_clear(&self->security);
  g_free(self->files.ca);
  g_free(self->files.cert);
  g_free(self->files.key);
  g_free(self->password_file);
  g_free(self->credentials.user);
  g_free(self->credentials.password);
  g_clear_pointer(&self->credentials.tls, rg_tls_context_unref);
}
