#include "store/cluster/call/rg-cluster-security.h"

#include <netdb.h>

#include "store/cluster/call/rg-hbase-site.h"
#include "store/cluster/call/rg-registry.h"

#define DEFAULT_SERVER_PRINCIPAL "hbase/_HOST"

static void set_default(char **setting, const char *value) {
  if (*setting == NULL)
    *setting = g_strdup(value);
}

/* ---- hbase-site.xml ---- */

/* Returns: (transfer full): the comma-separated @hosts, with @port for those that name none. */
static char *add_ports(const char *hosts, const char *port) {
  g_auto(GStrv) items = g_strsplit(hosts, ",", -1);
  GString *list = g_string_new(NULL);
  for (char **item = items; *item != NULL; item++) {
    if (*g_strstrip(*item) == '\0')
      continue;
    g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", *item);
    if (strchr(*item, ':') == NULL || g_str_has_suffix(*item, "]"))
      g_string_append_printf(list, ":%s", port);
  }
  return g_string_free(list, FALSE);
}

/* Returns: (transfer full) (nullable): the servers of the file's chosen registry, or else of any that it names. */
static char *read_address(RgHBaseSite *site) {
  const char *registry = rg_hbase_site_get(site, "hbase.client.registry.impl", "");
  const char *quorum = rg_hbase_site_get(site, "hbase.client.zookeeper.quorum", NULL);
  const char *port = quorum ? rg_hbase_site_get(site, "hbase.client.zookeeper.property.clientPort", NULL) : NULL;
  quorum = quorum ? quorum : rg_hbase_site_get(site, "hbase.zookeeper.quorum", NULL);
  if (quorum == NULL || g_str_has_suffix(registry, "RpcConnectionRegistry") ||
      g_str_has_suffix(registry, "MasterRegistry")) {
    const char *servers = rg_hbase_site_get(site, "hbase.client.bootstrap.servers", NULL);
    servers = servers ? servers : rg_hbase_site_get(site, "hbase.masters", NULL);
    if (servers != NULL)
      return add_ports(servers, rg_hbase_site_get(site, "hbase.master.port", "16000"));
  }
  if (quorum == NULL)
    return NULL;
  g_autofree char *servers =
      add_ports(quorum, port ? port : rg_hbase_site_get(site, "hbase.zookeeper.property.clientPort", "2181"));
  const char *parent = rg_hbase_site_get(site, "zookeeper.znode.parent", "/hbase");
  return g_strconcat("zk://", servers, parent[0] == '/' ? "" : "/", parent, NULL);
}

static void read_kerberos(RgClusterSecurity *self, RgHBaseSite *site) {
  const char *method = rg_hbase_site_get(site, "hbase.security.authentication", "simple");
  self->uses_kerberos = g_ascii_strcasecmp(method, "kerberos") == 0;
  if (!self->uses_kerberos && g_ascii_strcasecmp(method, "simple") != 0)
    rg_hbase_site_refuse(site, "hbase.security.authentication", "simple or kerberos");
  if (!self->uses_kerberos && self->keytab == NULL && self->principal == NULL)
    return;
  if (self->keytab == NULL && self->principal == NULL) {
    self->keytab = g_strdup(rg_hbase_site_get(site, "hbase.client.keytab.file", NULL));
    self->principal = self->keytab ? g_strdup(rg_hbase_site_get(site, "hbase.client.keytab.principal", NULL)) : NULL;
  }
  self->master_principal = g_strdup(rg_hbase_site_get(site, "hbase.master.kerberos.principal", NULL));
  self->region_server_principal = g_strdup(rg_hbase_site_get(site, "hbase.regionserver.kerberos.principal", NULL));
  self->skips_reverse_dns = rg_hbase_site_get_switch(site, "hbase.unsafe.client.kerberos.hostname.disable.reversedns");
  const char *qops = rg_hbase_site_get(site, "hbase.rpc.protection", NULL);
  self->qops = qops ? rg_qop_parse(qops) : RG_QOP_ANY;
  if (self->qops == 0)
    rg_hbase_site_refuse(site, "hbase.rpc.protection", RG_QOP_NAMES);
}

static gboolean is_pem(const char *path, const char *type) {
  return type ? g_ascii_strcasecmp(type, "PEM") == 0 : g_str_has_suffix(path, ".pem");
}

static gboolean wants_tls(const RgClusterSecurity *self) {
  return self->uses_tls || self->tls_files.ca != NULL || self->tls_files.cert != NULL;
}

static void read_tls(RgClusterSecurity *self, RgHBaseSite *site) {
  self->uses_tls |= rg_hbase_site_get_switch(site, "hbase.client.netty.tls.enabled");
  if (!wants_tls(self))
    return;
  const char *ca = self->tls_files.ca ? NULL : rg_hbase_site_get(site, "hbase.rpc.tls.truststore.location", NULL);
  if (ca != NULL && !is_pem(ca, rg_hbase_site_get(site, "hbase.rpc.tls.truststore.type", NULL))) {
    g_autofree char *wanted = g_strdup_printf(
        "only PEM here. Save the output of `keytool -list -rfc -keystore FILE`, and name that with --%stls-ca",
        self->flag_prefix);
    rg_hbase_site_refuse(site, "hbase.rpc.tls.truststore.location", wanted);
  }
  set_default(&self->tls_files.ca, ca);
  const char *keys = self->tls_files.cert ? NULL : rg_hbase_site_get(site, "hbase.rpc.tls.keystore.location", NULL);
  if (keys != NULL && !is_pem(keys, rg_hbase_site_get(site, "hbase.rpc.tls.keystore.type", NULL))) {
    g_autofree char *wanted = g_strdup_printf(
        "only PEM here. Convert it, as with `openssl pkcs12 -nodes`, and name that with --%stls-cert and --%stls-key",
        self->flag_prefix, self->flag_prefix);
    rg_hbase_site_refuse(site, "hbase.rpc.tls.keystore.location", wanted);
  }
  set_default(&self->tls_files.cert, keys);
  set_default(&self->tls_files.key, keys);
}

static gboolean read_site(RgClusterSecurity *self, char **address, GError **error) {
  g_autoptr(RgHBaseSite) site = rg_hbase_site_read(self->hbase_site, error);
  if (site == NULL)
    return FALSE;
  read_kerberos(self, site);
  read_tls(self, site);
  if (*address == NULL)
    *address = read_address(site);
  if (!rg_hbase_site_check(site, error))
    return FALSE;
  if (*address == NULL)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "It has no hbase.zookeeper.quorum, so give the cluster's address too");
  RgSeeds seeds;
  if (!rg_seeds_parse(&seeds, *address, error))
    return FALSE;
  rg_seeds_clear(&seeds);
  return TRUE;
}

gboolean rg_cluster_security_read_site(RgClusterSecurity *self, char **address, GError **error) {
  if (self->hbase_site == NULL || read_site(self, address, error))
    return TRUE;
  g_prefix_error(error, "%s: ", self->hbase_site);
  return FALSE;
}

/* ---- Credentials ---- */

char *rg_principal_name_for_host(const char *pattern, const char *host) {
  g_autofree char *lower = g_ascii_strdown(host, -1);
  GString *name = g_string_new(pattern);
  g_string_replace(name, "_HOST", lower, 1);
  return g_string_free(name, FALSE);
}

/* Returns: (transfer full) (nullable) */
static char *own_principal(const char *pattern) {
  if (pattern == NULL || strstr(pattern, "/_HOST") == NULL)
    return g_strdup(pattern);
  struct addrinfo *found = NULL;
  if (getaddrinfo(g_get_host_name(), NULL, &(struct addrinfo){.ai_flags = AI_CANONNAME}, &found) != 0)
    return rg_principal_name_for_host(pattern, g_get_host_name());
  char *name = rg_principal_name_for_host(pattern, found->ai_canonname);
  freeaddrinfo(found);
  return name;
}

gboolean rg_cluster_security_load(RgClusterSecurity *self, GError **error) {
  if (wants_tls(self)) {
    self->tls = rg_tls_context_new_for_client(&self->tls_files, error);
    if (self->tls == NULL)
      return FALSE;
  }
  if (!self->uses_kerberos && self->keytab == NULL && self->principal == NULL)
    return TRUE;
  set_default(&self->master_principal, self->region_server_principal);
  set_default(&self->master_principal, DEFAULT_SERVER_PRINCIPAL);
  set_default(&self->region_server_principal, self->master_principal);
  self->qops = self->qops ? self->qops : RG_QOP_ANY;
  g_autofree char *principal = own_principal(self->principal);
  self->kerberos = rg_kerberos_new_for_client(self->keytab, principal, error);
  return self->kerberos != NULL;
}

void rg_cluster_security_clear(RgClusterSecurity *self) {
  g_clear_pointer(&self->kerberos, rg_kerberos_free);
  g_clear_pointer(&self->tls, rg_tls_context_unref);
  g_free(self->hbase_site);
  g_free(self->keytab);
  g_free(self->principal);
  g_free(self->tls_files.ca);
  g_free(self->tls_files.cert);
  g_free(self->tls_files.key);
  g_free(self->master_principal);
  g_free(self->region_server_principal);
}
