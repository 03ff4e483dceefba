/* rg-kerberos-private.h: what rg-gss.c needs of RgKerberos.
 * Threads: any. */
#pragma once

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>

#include "base/net/rg-kerberos.h"

/* The two halves of GSSAPI's result. */
typedef struct {
  OM_uint32 major;
  OM_uint32 minor;
} RgGssStatus;

/* Sets @error to the library's words for @status. Returns FALSE. */
gboolean rg_gss_status_fail(RgGssStatus status, GError **error);

/* Returns: (transfer full): the name for gss_release_name(), or NULL. */
gss_name_t rg_kerberos_parse_name(const char *principal, GError **error);

/* Returns: (transfer none): a server's credentials. */
gss_cred_id_t rg_kerberos_keys(const RgKerberos *self);

/* One call of gss_init_sec_context() with a client's credentials. It may block while it asks the KDC. */
gboolean rg_kerberos_initiate(RgKerberos *self, gss_name_t server, gss_ctx_id_t *context, gss_buffer_t input,
                              gss_buffer_t output, gboolean *is_complete, GError **error);
