/* rg-tls-context.h: the certificates and settings for one end of TLS connections. OpenSSL is not initialised until a
 * context is made. Only TLS 1.2 and later are allowed, and sessions are not resumed.
 * Threads: any; a context is immutable. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RG_TLS_ERROR (g_quark_from_static_string("rg-tls-error"))

typedef struct ssl_ctx_st RgTlsContext;

/* Paths of PEM files. */
typedef struct {
  char *cert; /* this end's certificate, and then its chain; nullable for a client */
  char *key;
  char *ca; /* the CAs that verify the peer. NULL: the system's for a client, none for a server */
} RgTlsFiles;

/* These return (transfer full) a context, or NULL and an error that names the file and its fault. */
RgTlsContext *rg_tls_context_new_for_server(const RgTlsFiles *files, gboolean requires_certificate, GError **error);
RgTlsContext *rg_tls_context_new_for_client(const RgTlsFiles *files, GError **error);

/* Returns: (transfer full): the time at which this end's certificate expires. */
char *rg_tls_context_show_expiry(RgTlsContext *self);

/* The same, as Unix time. */
gint64 rg_tls_context_expiry_s(RgTlsContext *self);

/* Streams keep their context for as long as they need it. */
void rg_tls_context_unref(RgTlsContext *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgTlsContext, rg_tls_context_unref)

/* Returns: (transfer none): the first error in OpenSSL's queue for this thread. Clears the queue. */
const char *rg_tls_take_reason(void);

G_END_DECLS
