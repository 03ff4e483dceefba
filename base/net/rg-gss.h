/* rg-gss.h: one Kerberos login through GSSAPI, for either end: SASL's mechanism GSSAPI (RFC 4752) with its security
 * layer, and HTTP's Negotiate (RFC 4559). The caller carries the tokens. Errors are those of rg-kerberos.h.
 *
 *   client                          server
 *   ticket                    ->
 *                             <-    proof that it could read the ticket; Negotiate ends here
 *   nothing                   ->
 *                             <-    the protections that it offers, and its longest token
 *   its choice, the same, and ->
 *   the user to act for
 *
 * With integrity or privacy, each direction then is a stream of packets: u32 length, wrapped bytes.
 * Threads: one at a time, also between wrapping and unwrapping. */
#pragma once

#include "base/net/rg-kerberos.h"
#include "base/rg-slice.h"

G_BEGIN_DECLS

enum { RG_MAX_GSS_TOKEN_BYTES = 64 * 1024 }; /* of a login. Active Directory's tickets have up to 48,000 */
#define RG_GSS_TOKEN_TOO_LONG "The Kerberos token is longer than the limit of 64 KiB"

enum { RG_GSS_LENGTH_BYTES = 4 };

/* SASL's qualities of protection, as bits. */
enum { RG_QOP_AUTHENTICATION = 1, RG_QOP_INTEGRITY = 2, RG_QOP_PRIVACY = 4, RG_QOP_ANY = 7 };

/* Parses a list such as `integrity,privacy`, as in hbase.rpc.protection. Returns 0 if it is not one. */
guint rg_qop_parse(const char *list);
#define RG_QOP_NAMES "authentication, integrity or privacy, or several with commas"

typedef struct RgGss RgGss;

/* These borrow @kerberos, and allow the protections in @qops. A client chooses the strongest that both ends allow.
 * Returns: (transfer full) */
RgGss *rg_gss_new_for_server(RgKerberos *kerberos, guint qops);
RgGss *rg_gss_new_for_client(RgKerberos *kerberos, guint qops, const char *server_principal, GError **error);

void rg_gss_free(RgGss *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgGss, rg_gss_free)

/* Takes the peer's next SASL @token, which is empty for a client's first step, and sets @reply. A client always sends
 * that, and a server unless the login is now complete. */
gboolean rg_gss_step(RgGss *self, RgSlice token, GString *reply, GError **error);
gboolean rg_gss_is_complete(const RgGss *self);

/* Instead, for a server: the one step of Negotiate. @token is SPNEGO's, or plain Kerberos. */
gboolean rg_gss_negotiate(RgGss *self, RgSlice token, GString *reply, GError **error);

/* Who has logged in to a server. The strings live as long as the RgGss. */
typedef struct {
  char *principal;        /* "ada@EXAMPLE.COM" */
  char *local_name;       /* nullable: "ada", by the auth_to_local rules of krb5.conf */
  char *authorization_id; /* nullable: the user that SASL's client asks to be */
} RgGssClient;

const RgGssClient *rg_gss_client(const RgGss *self);

/* ---- The security layer ---- */

/* The protection of a complete SASL login, or 0. */
guint rg_gss_qop(const RgGss *self);

/* The most that @size bytes become when they are wrapped. */
gsize rg_gss_wrapped_size(const RgGss *self, gsize size);

/* Writes @plain as packets to @out, which has room for rg_gss_wrapped_size(). @plain may be the end of that room. */
gboolean rg_gss_wrap(RgGss *self, RgSlice plain, guint8 *out, gsize *size, GError **error);

/* Unwraps the whole packets among the @size bytes at @data, in place. Afterwards @n_plain bytes of their content are at
 * @data, and the rest of the new @size is the start of a packet. Fails for a packet over @max_packet_bytes. */
gboolean rg_gss_unwrap(RgGss *self, guint8 *data, gsize *size, gsize *n_plain, gsize max_packet_bytes, GError **error);

G_END_DECLS
