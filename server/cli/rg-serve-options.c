#include "server/cli/rg-serve-options.h"

#include "base/net/rg-address.h"
#include "base/net/rg-gss.h"
#include "base/rg-quantity.h"
#include "server/cli/settings/rg-config.h"

enum { DEFAULT_PORT = 9090, DEFAULT_SLOW_CALL_MS = 500, MIN_DISK_BYTES = 1024 };

#define LONGEST_DURATION_MS ((guint64)3650 * 86400 * 1000)

/* ---- Values ---- */

/* Stores one value of @setting in @field, a member of RgServeOptions. */
#define READER(name) gboolean name(const RgSetting *setting, const char *text, gpointer field, GError **error)
typedef READER(Reader);

static gboolean refuse(const RgSetting *setting, const char *text, const char *wanted, GError **error) {
  return rg_bad_setting(error, "%s takes %s, not '%s'", setting->origin, wanted, text);
}

static READER(read_switch) {
  static const char *const yes[] = {"true", "yes", "1", NULL}, *const no[] = {"false", "no", "0", NULL};
  g_autofree char *word = g_ascii_strdown(text, -1);
  *(gboolean *)field = g_strv_contains(yes, word);
  return g_strv_contains(yes, word) || g_strv_contains(no, word) || refuse(setting, text, "true or false", error);
}

static READER(read_text) {
  const char *wanted = g_str_equal(setting->placeholder, "DIR") ? "the name of a folder"
                       : setting->traits & RG_SETTING_PATH      ? "the name of a file"
                                                                : "a value";
  if (*text == '\0')
    return rg_bad_setting(error, "%s needs %s", setting->origin, wanted);
  *(char **)field = g_strdup(text);
  return TRUE;
}

static READER(read_cluster) {
  g_autoptr(GError) fault = NULL;
  if (!rg_cluster_address_check(text, &fault))
    return rg_bad_setting(error, "%s: %s", setting->origin, fault->message);
  return read_text(setting, text, field, error);
}

static READER(read_address) {
  g_autofree char *host = rg_host_port_parse(text, DEFAULT_PORT, NULL);
  return host != NULL ? read_text(setting, text, field, error) : refuse(setting, text, "HOST or HOST:PORT", error);
}

static READER(read_item) {
  char ***list = field;
  guint count = *list ? g_strv_length(*list) : 0;
  *list = g_renew(char *, *list, count + 2);
  (*list)[count] = (*list)[count + 1] = NULL;
  return read_text(setting, text, &(*list)[count], error);
}

static READER(read_host) {
  if (strpbrk(text, ":/") != NULL)
    return refuse(setting, text, "* or a name without a port", error);
  return read_item(setting, text, field, error);
}

static READER(read_origin) {
  const char *slashes = strstr(text, "://");
  if (!g_str_equal(text, "*") && (slashes == NULL || slashes[3] == '\0' || strchr(slashes + 3, '/') != NULL))
    return refuse(setting, text, "* or a site without a path, such as https://example.com", error);
  return read_item(setting, text, field, error);
}

static gboolean read_size(const RgSetting *setting, const char *text, guint64 least, guint64 *bytes, GError **error) {
  if (!rg_quantity_parse_bytes(text, bytes))
    return refuse(setting, text, "a size such as 64KiB, 4MiB or 2GiB", error);
  if (*bytes >= least)
    return TRUE;
  gboolean in_mib = least >> 20 > 0;
  return rg_bad_setting(error, "%s must be at least %u%s, not '%s'", setting->origin,
                        (guint)(least >> (in_mib ? 20 : 10)), in_mib ? "MiB" : "KiB", text);
}

static READER(read_memory) {
  return read_size(setting, text, RG_MIN_MEMORY_BYTES, field, error);
}

static READER(read_disk_size) {
  return read_size(setting, text, MIN_DISK_BYTES, field, error);
}

static READER(read_duration) {
  guint64 *ms = field;
  if (!rg_quantity_parse_ms(text, ms) || *ms == 0 || *ms > LONGEST_DURATION_MS)
    return refuse(setting, text, "a time such as 250ms, 30s or 10m, from 1ms to 3650d", error);
  return TRUE;
}

static READER(read_cluster_timeout) {
  guint64 *ms = field;
  return (rg_quantity_parse_ms(text, ms) && *ms >= 1000 && *ms <= G_TIME_SPAN_DAY / 1000) ||
         refuse(setting, text, "a time such as 30s or 10m, from 1s to 1d", error);
}

static READER(read_count) {
  return g_ascii_string_to_unsigned(text, 10, 1, 1000000000, field, NULL) ||
         refuse(setting, text, "a number from 1 to a billion", error);
}

static READER(read_qops) {
  *(guint *)field = rg_qop_parse(text);
  return *(guint *)field != 0 || refuse(setting, text, RG_QOP_NAMES, error);
}

static READER(read_sync) {
  *(gboolean *)field = g_str_equal(text, "always");
  return *(gboolean *)field || g_str_equal(text, "second") || refuse(setting, text, "'second' or 'always'", error);
}

/* Returns: (transfer none) (nullable). Each 0 is a port of its own. */
static RgPort *find_port(GArray *ports, guint64 number) {
  for (guint i = 0; number != 0 && i < ports->len; i++) {
    if (g_array_index(ports, RgPort, i).number == number)
      return &g_array_index(ports, RgPort, i);
  }
  return NULL;
}

static gboolean add_port(const RgSetting *setting, const char *text, RgApi api, GArray **ports, GError **error) {
  guint64 number;
  if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT16, &number, NULL))
    return refuse(setting, text, "a number up to 65535", error);
  if (find_port(*ports, number) != NULL)
    return rg_bad_setting(error, "%s: port %s is given twice", setting->origin, text);
  RgPort port = {.number = (guint16)number, .api = api, .is_picked = number == 0};
  g_array_append_val(*ports, port);
  return TRUE;
}

static READER(read_port) {
  return add_port(setting, text, RG_API_ANY, field, error);
}

static READER(read_thrift1_port) {
  return add_port(setting, text, RG_API_THRIFT1, field, error);
}

static READER(read_thrift2_port) {
  return add_port(setting, text, RG_API_THRIFT2, field, error);
}

static void add_default_port(RgServeOptions *self) {
  RgPort usual = {.number = DEFAULT_PORT, .api = RG_API_ANY};
  if (self->ports->len == 0 && (self->socket_path == NULL || self->bind_addresses != NULL))
    g_array_append_val(self->ports, usual);
}

/* It marks one of the other ports, or else opens one more. So it is read after them, and @field is RgServeOptions. */
static READER(read_plain_port) {
  RgServeOptions *self = field;
  add_default_port(self);
  guint64 number;
  RgPort *port =
      g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT16, &number, NULL) ? find_port(self->ports, number) : NULL;
  if (port == NULL && !add_port(setting, text, RG_API_ANY, &self->ports, error))
    return FALSE;
  (port ? port : &g_array_index(self->ports, RgPort, self->ports->len - 1))->is_plain = TRUE;
  return TRUE;
}

/* It sets two members, so @field is the whole RgServeOptions. */
static READER(read_advertised) {
  RgServeOptions *self = field;
  self->advertised_host = rg_host_port_split(text, 0, &self->advertised_port);
  return self->advertised_host != NULL ||
         refuse(setting, text, "a host and a port, such as db.example.com:2181", error);
}

/* ---- The settings ---- */

#define IN(member) G_STRUCT_OFFSET(RgServeOptions, member)
enum { WHOLE = 0, LIST = RG_SETTING_LIST, PATH = RG_SETTING_PATH };

static const struct {
  const char *name;
  const char *placeholder;
  int traits;
  Reader *read;
  glong offset;
  const char *help;
} rows[] = {
    {"data", "DIR", PATH, read_text, IN(data_dir), "The data directory, made if missing (./rowgate-data)"},
    {"temporary", NULL, 0, read_switch, IN(temporary), "Use a new data directory, and delete it on exit"},
    {"cluster", "HOST:PORT,...", 0, read_cluster, IN(cluster), "Keep no data, and serve this HBase cluster"},
    {"hbase-site", "FILE", PATH, read_text, IN(cluster_security.hbase_site),
     "Serve the cluster of this hbase-site.xml, with its Kerberos and TLS"},
    {"cluster-keytab", "FILE", PATH, read_text, IN(cluster_security.keytab),
     "Log in to the cluster with this keytab (the ticket cache)"},
    {"cluster-principal", "NAME", 0, read_text, IN(cluster_security.principal),
     "Log in to the cluster as this Kerberos principal (the first)"},
    {"cluster-tls-ca", "FILE", PATH, read_text, IN(cluster_security.tls_files.ca),
     "Use TLS to the cluster, and trust the CAs in this file"},
    {"cluster-tls-cert", "FILE", PATH, read_text, IN(cluster_security.tls_files.cert),
     "Use TLS to the cluster, and present this certificate"},
    {"cluster-tls-key", "FILE", PATH, read_text, IN(cluster_security.tls_files.key), "That certificate's private key"},
    {"cluster-timeout", "TIME", 0, read_cluster_timeout, IN(cluster_timeout_ms),
     "Give up a call to the cluster after this long (60s)"},
    {"init", "SCRIPT", PATH, read_text, IN(init_script), "Run these shell commands before any port opens"},

    {"follow", "HOST:PORT", 0, read_address, IN(primary.address),
     "Be a standby of this server: serve reads, and refuse writes"},
    {"follow-tls", NULL, 0, read_switch, IN(primary.tls), "Use TLS to it, and trust the system's CAs"},
    {"follow-tls-ca", "FILE", PATH, read_text, IN(primary.tls_files.ca),
     "Use TLS to it, and trust only the CAs in this file"},
    {"follow-tls-cert", "FILE", PATH, read_text, IN(primary.tls_files.cert),
     "Use TLS to it, and present this certificate"},
    {"follow-tls-key", "FILE", PATH, read_text, IN(primary.tls_files.key), "That certificate's private key"},
    {"follow-user", "NAME", 0, read_text, IN(primary.user), "Log in to it, with $ROWGATE_FOLLOW_PASSWORD"},
    {"follow-password-file", "FILE", PATH, read_text, IN(primary.password_file),
     "Take that password from the file's first line"},
    {"strict", NULL, 0, read_switch, IN(strict), "Refuse the requests that HBase refuses and rowgate allows"},

    {"port", "N", LIST, read_port, IN(ports),
     "A port for every API; 0 picks one and prints it; may be repeated (9090)"},
    {"thrift1-port", "N", LIST, read_thrift1_port, IN(ports), "A port that is fixed to Thrift 1"},
    {"thrift2-port", "N", LIST, read_thrift2_port, IN(ports), "A port that is fixed to Thrift 2"},
    {"bind", "ADDRESS", LIST, read_item, IN(bind_addresses), "Listen on this IP address; may be repeated (loopback)"},
    {"socket", "PATH", PATH, read_text, IN(socket_path), "Listen on this Unix socket"},
    {"advertise", "HOST:PORT", 0, read_advertised, WHOLE,
     "The address that HBase's Java clients are told to dial (the one they used)"},

    {"auth", "FILE", PATH, read_text, IN(auth_file), "Admit only the users and addresses in this file"},
    {"anonymous", NULL, 0, read_switch, IN(anonymous), "Admit anyone, also from other machines"},
    {"read-only", NULL, 0, read_switch, IN(read_only), "Refuse every change"},
    {"keytab", "FILE", PATH, read_text, IN(keytab),
     "Let those users log in by Kerberos, to any principal in this file"},
    {"protection", "LEVELS", 0, read_qops, IN(qops),
     "What SASL's Kerberos logins may choose (authentication,integrity,privacy)"},
    {"tls-cert", "FILE", PATH, read_text, IN(tls_cert), "Offer TLS with this PEM certificate chain"},
    {"tls-key", "FILE", PATH, read_text, IN(tls_key), "The certificate's private key"},
    {"tls-client-ca", "FILE", PATH, read_text, IN(tls_client_ca), "The authorities that sign clients' certificates"},
    {"require-tls", NULL, 0, read_switch, IN(require_tls), "Refuse plain text"},
    {"plain-port", "N", LIST, read_plain_port, WHOLE, "A port that takes plain text despite --require-tls"},
    {"allow-host", "NAME", LIST, read_host, IN(allowed_hosts),
     "Accept HTTP requests for this host name; may be repeated"},
    {"allow-origin", "URL", LIST, read_origin, IN(allowed_origins), "Let this site's pages call in; may be repeated"},

    {"memory", "SIZE", 0, read_memory, IN(store.memory_bytes),
     "The budget for caches, memtables, requests and replies (512MiB)"},
    {"sync", "second|always", 0, read_sync, IN(store.sync_always),
     "Writes reach the disk within a second, or before the reply (second)"},
    {"region-max-size", "SIZE", 0, read_disk_size, IN(store.region_max_bytes),
     "Split larger regions (1/16 of the table, 2GiB to 10GiB)"},
    {"region-min-size", "SIZE", 0, read_disk_size, IN(store.region_min_bytes),
     "Merge smaller neighbours (1/8 of the maximum)"},
    {"max-feed-size", "SIZE", 0, read_disk_size, IN(store.feed_bytes),
     "Keep at most so much log for followers that are behind (8GiB)"},
    {"scanner-timeout", "TIME", 0, read_duration, IN(scanner_timeout_ms),
     "Scanners expire when unused for so long (10m)"},
    {"max-scanners", "N", 0, read_count, IN(max_scanners), "Beyond so many, the longest idle scanners expire (100000)"},
    {"slow-call", "TIME", 0, read_duration, IN(slow_call_ms), "Log calls that take so long (500ms)"},

    {"config", "FILE", RG_SETTING_CONFIG_FILE, read_text, IN(config_file), "Read settings from this key file"},
    {"version", NULL, RG_SETTING_FLAG_ONLY, read_switch, IN(wants_version), "Print the version"},
};

typedef struct {
  const char *one, *other;
} Pair;

/* These choose where the data is. If two come from different sources, the source with higher precedence wins. */
static const Pair alternatives[] = {{"data", "temporary"},
                                    {"data", "cluster"},
                                    {"temporary", "cluster"},
                                    {"data", "hbase-site"},
                                    {"temporary", "hbase-site"}};

/* These are refused whatever their sources, so that a security or durability setting is never silently ignored. */
static const Pair conflicts[] = {{"auth", "anonymous"},
                                 {"cluster", "sync"},
                                 {"cluster", "region-max-size"},
                                 {"cluster", "region-min-size"},
                                 {"cluster", "max-feed-size"},
                                 {"cluster", "follow"},
                                 {"follow", "init"}};

static const Pair needs[] = {{"keytab", "auth"},
                             {"protection", "keytab"},
                             {"cluster-keytab", "cluster"},
                             {"cluster-principal", "cluster"},
                             {"cluster-tls-ca", "cluster"},
                             {"cluster-tls-cert", "cluster"},
                             {"cluster-tls-cert", "cluster-tls-key"},
                             {"cluster-tls-key", "cluster-tls-cert"},
                             {"follow-tls", "follow"},
                             {"follow-tls-ca", "follow"},
                             {"follow-tls-cert", "follow"},
                             {"follow-tls-key", "follow"},
                             {"follow-user", "follow"},
                             {"follow-password-file", "follow"},
                             {"tls-cert", "tls-key"},
                             {"tls-key", "tls-cert"},
                             {"tls-client-ca", "tls-cert"},
                             {"require-tls", "tls-cert"},
                             {"plain-port", "require-tls"}};

/* ---- Combinations ---- */

/* Returns: (transfer none): the setting, or NULL if it was not given or is switched off. --hbase-site counts as
 * --cluster. */
static RgSetting *in_use(RgSetting *settings, const char *name) {
  RgSetting *setting = rg_config_find(settings, name);
  if (setting->values == NULL && g_str_equal(name, "cluster"))
    setting = rg_config_find(settings, "hbase-site");
  gboolean is_on = TRUE;
  if (setting->values == NULL ||
      (setting->placeholder == NULL && read_switch(setting, *setting->values, &is_on, NULL) && !is_on))
    return NULL;
  return setting;
}

static gboolean check_apart(RgSetting *settings, Pair pair, GError **error) {
  const RgSetting *one = in_use(settings, pair.one), *other = in_use(settings, pair.other);
  return !one || !other || rg_bad_setting(error, "%s and %s cannot be used together", one->origin, other->origin);
}

static gboolean choose_among_alternatives(RgSetting *settings, GError **error) {
  for (gsize i = 0; i < G_N_ELEMENTS(alternatives); i++) {
    RgSetting *one = in_use(settings, alternatives[i].one), *other = in_use(settings, alternatives[i].other);
    if (one && other && one->source != other->source)
      rg_setting_clear(one->source < other->source ? one : other);
    if (!check_apart(settings, alternatives[i], error))
      return FALSE;
  }
  return TRUE;
}

static gboolean check_combinations(const RgServeOptions *self, RgSetting *settings, GError **error) {
  for (gsize i = 0; i < G_N_ELEMENTS(conflicts); i++) {
    if (!check_apart(settings, conflicts[i], error))
      return FALSE;
  }
  for (gsize i = 0; i < G_N_ELEMENTS(needs); i++) {
    const RgSetting *dependent = in_use(settings, needs[i].one);
    if (dependent && !in_use(settings, needs[i].other))
      return rg_bad_setting(error, "%s needs --%s", dependent->origin, needs[i].other);
  }
  if (self->store.region_max_bytes != 0 && self->store.region_min_bytes >= self->store.region_max_bytes)
    return rg_bad_setting(error, "%s must be less than %s", in_use(settings, "region-min-size")->origin,
                          in_use(settings, "region-max-size")->origin);
  return TRUE;
}

/* ---- Parsing ---- */

static gboolean gather(RgSetting *settings, int argc, char **argv, GError **error) {
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_set_summary(context, "Serves a data directory, or an HBase cluster, to HBase's clients.");
  g_option_context_set_description(
      context,
      "Defaults are in brackets. Port 9090 opens only if no port or socket is given.\n"
      "--read-only is also the variable ROWGATE_READ_ONLY=true, and the key read-only=true under [serve]\n"
      "in the --config file; and so on. Flags beat variables, which beat the file.\n"
      "The status page is at http://localhost:9090/-/.");
  if (!rg_config_load(settings, context, &argc, &argv, "serve", error))
    return FALSE;
  return argc <= 1 || rg_bad_setting(error, "unexpected argument '%s'; a data folder is given as --data DIR", argv[1]);
}

static gboolean read_values(RgServeOptions *self, const RgSetting *settings, GError **error) {
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
    for (char **value = settings[i].values; value != NULL && *value != NULL; value++) {
      if (!rows[i].read(&settings[i], *value, G_STRUCT_MEMBER_P(self, rows[i].offset), error))
        return FALSE;
    }
  }
  return TRUE;
}

static void add_defaults(RgServeOptions *self) {
  if (self->data_dir == NULL && !self->temporary && self->cluster == NULL)
    self->data_dir = g_strdup("./rowgate-data");
  self->store.is_standby = self->primary.address != NULL;
  add_default_port(self);
}

gboolean rg_serve_options_parse(RgServeOptions *self, int argc, char **argv, GError **error) {
  self->ports = g_array_new(FALSE, FALSE, sizeof(RgPort));
  self->store.memory_bytes = RG_DEFAULT_MEMORY_BYTES;
  self->cluster_security.flag_prefix = "cluster-";
  self->qops = RG_QOP_ANY;
  self->slow_call_ms = DEFAULT_SLOW_CALL_MS;

  RgSetting settings[G_N_ELEMENTS(rows) + 1] = {0};
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
    settings[i] = (RgSetting){
        .name = rows[i].name, .placeholder = rows[i].placeholder, .traits = rows[i].traits, .help = rows[i].help};
  gboolean is_valid = gather(settings, argc, argv, error) && choose_among_alternatives(settings, error) &&
                      read_values(self, settings, error) && check_combinations(self, settings, error) &&
                      rg_cluster_security_read_site(&self->cluster_security, &self->cluster, error);
  self->bind_origin = g_strdup(rg_config_find(settings, "bind")->origin);
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++)
    rg_setting_clear(&settings[i]);
  add_defaults(self);
  return is_valid;
}

void rg_serve_options_clear(RgServeOptions *self) {
  for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
    if (rows[i].read == read_text || rows[i].read == read_cluster || rows[i].read == read_address)
      g_clear_pointer(&G_STRUCT_MEMBER(char *, self, rows[i].offset), g_free);
  }
  rg_cluster_security_clear(&self->cluster_security);
  g_free(self->bind_origin);
  g_strfreev(self->bind_addresses);
  g_free(self->advertised_host);
  g_clear_pointer(&self->ports, g_array_unref);
  g_strfreev(self->allowed_hosts);
  g_strfreev(self->allowed_origins);
}
