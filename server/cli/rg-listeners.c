#include "server/cli/rg-listeners.h"

#include "base/net/rg-address.h"

#define LOOPBACK_V4 "127.0.0.1"
#define LOOPBACK_V6 "::1"
#define EVERY_V4_ADDRESS "0.0.0.0"
#define EVERY_ADDRESS "::"

/* An idle TLS connection holds about 20 KiB, so together they take at most a third of --memory. */
enum { MEMORY_PER_TLS_CONNECTION = 64 * 1024 };

typedef struct {
  RgAddress address;    /* without a port */
  gboolean is_optional; /* ::1 as part of `localhost`, since a machine may lack IPv6 */
} Host;

/* ---- Addresses ---- */

static gboolean covers(const char *wide, const char *narrow) {
  return g_str_equal(wide, narrow) || g_str_equal(wide, EVERY_ADDRESS) ||
         (g_str_equal(wide, EVERY_V4_ADDRESS) && strchr(narrow, ':') == NULL);
}

/* Overlapping addresses cannot both be bound, so only the wider one is kept. */
static void add_host(GArray *hosts, Host host) {
  for (guint i = hosts->len; i-- > 0;) {
    const char *other = g_array_index(hosts, Host, i).address.host;
    if (covers(other, host.address.host))
      return;
    if (covers(host.address.host, other))
      g_array_remove_index(hosts, i);
  }
  g_array_append_val(hosts, host);
}

static gboolean read_host(GArray *hosts, const char *text, const RgServeOptions *options, GError **error) {
  if (g_str_equal(text, "localhost")) {
    add_host(hosts, (Host){.address.host = LOOPBACK_V4});
    add_host(hosts, (Host){.address.host = LOOPBACK_V6, .is_optional = TRUE});
    return TRUE;
  }
  Host host = {0};
  gsize len = strlen(text);
  g_autofree char *bare = *text == '[' && text[len - 1] == ']' ? g_strndup(text + 1, len - 2) : g_strdup(text);
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(text));
  if (!rg_address_parse_host(&host.address, bare))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "%s takes a numeric IPv4 or IPv6 address without a port, such as 10.0.0.5, 0.0.0.0 or ::1, "
                   "not '%s'",
                   options->bind_origin, shown);
  if (options->auth_file == NULL && !options->anonymous && !rg_host_is_loopback(host.address.host))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "%s %s lets other machines in. Add --auth FILE to say who may do what, or --anonymous to let "
                   "anyone who can connect do everything",
                   options->bind_origin, shown);
  add_host(hosts, host);
  return TRUE;
}

/* Returns: (transfer full): of Host. */
static GArray *read_hosts(const RgServeOptions *options, GError **error) {
  static char *const usual[] = {"localhost", NULL};
  g_autoptr(GArray) hosts = g_array_new(FALSE, FALSE, sizeof(Host));
  gboolean is_given = options->bind_addresses != NULL && options->bind_addresses[0] != NULL;
  for (char *const *text = is_given ? options->bind_addresses : usual; *text != NULL; text++) {
    if (!read_host(hosts, *text, options, error))
      return NULL;
  }
  return g_steal_pointer(&hosts);
}

gboolean rg_listeners_check(const RgServeOptions *options, GError **error) {
  g_autoptr(GArray) hosts = read_hosts(options, error);
  return hosts != NULL;
}

/* An address of the first port at which a client on this machine finds the server. */
static RgAddress nearest_address(const RgListeners *self) {
  RgAddress address = g_array_index(self->hosts, Host, 0).address;
  if (g_str_equal(address.host, EVERY_V4_ADDRESS) || g_str_equal(address.host, EVERY_ADDRESS))
    address = (RgAddress){.host = LOOPBACK_V4};
  address.port = self->options->ports->len > 0 ? g_array_index(self->options->ports, RgPort, 0).number : 0;
  return address;
}

/* ---- Binding ---- */

static gboolean bind_port(RgListeners *self, RgPort *port, GError **error) {
  for (guint i = 0; i < self->hosts->len; i++) {
    const Host *host = &g_array_index(self->hosts, Host, i);
    RgListener *listener =
        rg_listener_bind(host->address.host, port->number, port->api, host->is_optional ? NULL : error);
    if (listener != NULL) {
      port->number = listener->address.port;
      listener->is_plain_port = port->is_plain;
      g_ptr_array_add(self->listeners, listener);
    } else if (!host->is_optional) {
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean add_unix_socket(RgListeners *self, GError **error) {
  RgAddress address = nearest_address(self);
  RgListener *listener = rg_listener_new_unix(self->options->socket_path, &address, error);
  if (listener != NULL)
    g_ptr_array_add(self->listeners, listener);
  return listener != NULL;
}

static gboolean read_certificates(RgListeners *self, GError **error) {
  const RgServeOptions *options = self->options;
  RgTlsServerOptions tls = {
      .files = {options->tls_cert, options->tls_key, options->tls_client_ca},
      .demands_certificate = options->auth_file == NULL, /* with users, a password will do instead */
      .refuses_plain_text = options->require_tls,
      .max_connections = (guint)MIN(options->store.memory_bytes / MEMORY_PER_TLS_CONNECTION, RG_MAX_CONNECTIONS),
  };
  self->tls = rg_tls_server_new(&tls, error);
  return self->tls != NULL;
}

RgListeners *rg_listeners_new(RgServeOptions *options, GError **error) {
  g_autoptr(RgListeners) self = g_new0(RgListeners, 1);
  self->options = options;
  self->listeners = g_ptr_array_new_with_free_func((GDestroyNotify)rg_listener_free);
  self->hosts = read_hosts(options, error);
  if (self->hosts == NULL || (options->tls_cert != NULL && !read_certificates(self, error)))
    return NULL;
  for (guint i = 0; i < options->ports->len; i++) {
    if (!bind_port(self, &g_array_index(options->ports, RgPort, i), error))
      return NULL;
  }
  return options->socket_path == NULL || add_unix_socket(self, error) ? g_steal_pointer(&self) : NULL;
}

void rg_listeners_free(RgListeners *self) {
  g_clear_pointer(&self->hosts, g_array_unref);
  g_ptr_array_unref(self->listeners);
  g_clear_pointer(&self->tls, rg_tls_server_free);
  g_free(self);
}

/* ---- The log ---- */

static void log_port(const RgListeners *self, RgPort port) {
  static const char *const offers[] = {
      [RG_API_ANY] = "every API", [RG_API_THRIFT1] = "Thrift 1", [RG_API_THRIFT2] = "Thrift 2"};
  for (guint i = 0; i < self->hosts->len; i++) {
    Host host = g_array_index(self->hosts, Host, i);
    host.address.port = port.number;
    g_autofree char *shown = rg_address_show(&host.address);
    if (!host.is_optional)
      g_message("Listening on %s for %s%s", shown, offers[port.api], port.is_plain ? ", also in plain text" : "");
  }
}

static gboolean is_exposed(const RgListeners *self) {
  for (guint i = 0; i < self->hosts->len; i++) {
    if (!rg_host_is_loopback(g_array_index(self->hosts, Host, i).address.host))
      return TRUE;
  }
  return FALSE;
}

static gboolean has_plain_port(const RgServeOptions *options) {
  for (guint i = 0; i < options->ports->len; i++) {
    if (g_array_index(options->ports, RgPort, i).is_plain)
      return TRUE;
  }
  return FALSE;
}

static void log_protection(const RgListeners *self) {
  const RgServeOptions *options = self->options;
  g_autofree char *expiry = self->tls ? rg_tls_server_show_expiry(self->tls) : NULL;
  if (self->tls != NULL)
    g_message("TLS is %s, with the certificate %s, which expires at %s", options->require_tls ? "required" : "offered",
              options->tls_cert, expiry);
  if (options->tls_client_ca != NULL && options->auth_file == NULL && !options->require_tls)
    g_warning("Clients in plain text need no certificate. --require-tls keeps them out");
  if (options->auth_file != NULL && !options->require_tls && is_exposed(self))
    g_warning("Passwords and data may cross the network in plain text. --require-tls prevents that");
  if (options->tls_client_ca != NULL && options->auth_file == NULL && has_plain_port(options))
    g_warning("Clients of --plain-port need no certificate. --auth can limit them to some addresses");
}

void rg_listeners_log_ready(const RgListeners *self) {
  const RgServeOptions *options = self->options;
  for (guint i = 0; i < options->ports->len; i++)
    log_port(self, g_array_index(options->ports, RgPort, i));
  if (options->socket_path != NULL)
    g_message("Listening on unix:%s for every API", options->socket_path);
  log_protection(self);
  RgAddress address = nearest_address(self);
  g_autofree char *shown = rg_address_show(&address);
  if (options->ports->len > 0)
    g_message("Ready. The status page is at %s://%s/-/", options->require_tls ? "https" : "http", shown);
  else
    g_message("Ready. The status page is at /-/ on the socket");
}

void rg_listeners_reload(RgListeners *self) {
  if (self->tls == NULL)
    return;
  g_autoptr(GError) error = NULL;
  if (!rg_tls_server_reload(self->tls, &error)) {
    g_warning("Keeping the old certificates: %s", error->message);
    return;
  }
  g_autofree char *expiry = rg_tls_server_show_expiry(self->tls);
  g_message("Reloaded the certificate %s, which expires at %s", self->options->tls_cert, expiry);
}
