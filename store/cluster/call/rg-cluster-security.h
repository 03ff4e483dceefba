/* rg-cluster-security.h: how connections to a cluster are secured: Kerberos and TLS, from flags and from an
 * hbase-site.xml. Fill in the flags, and then call rg_cluster_security_read_site() and rg_cluster_security_load().
 * Threads: one until it is loaded, and then any. */
#pragma once

#include "base/net/rg-gss.h"
#include "base/net/rg-tls-context.h"

G_BEGIN_DECLS

/* A zeroed one means plain text without a login. It owns its strings, which may be NULL, except @flag_prefix. */
typedef struct {
  const char *flag_prefix; /* of --tls-ca and its kin, for messages */

  /* The flags. A keytab or a principal turns Kerberos on, and a file of TLS turns that on. */
  char *hbase_site;
  char *keytab;
  char *principal;
  gboolean uses_tls;
  RgTlsFiles tls_files;

  /* Only from the file: */
  gboolean uses_kerberos;
  char *master_principal; /* _HOST stands for the server's name */
  char *region_server_principal;
  guint qops;
  gboolean skips_reverse_dns;

  /* Once it is loaded, if they are in use: */
  RgKerberos *kerberos;
  RgTlsContext *tls;
} RgClusterSecurity;

/* Takes from @hbase_site, if there is one, what the flags have left open. That includes the cluster's @address, as
 * --cluster would spell it, if that is NULL. Fails with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_cluster_security_read_site(RgClusterSecurity *self, char **address, GError **error);

/* Reads the certificates, and logs in to Kerberos. */
gboolean rg_cluster_security_load(RgClusterSecurity *self, GError **error);

/* Returns: (transfer full): @pattern with @host in place of _HOST. */
char *rg_principal_name_for_host(const char *pattern, const char *host);

void rg_cluster_security_clear(RgClusterSecurity *self);

G_END_DECLS
