/* rg-tls-stream.h: TLS on one socket, with the conventions of recv() and send().
 * No call blocks unless it says so. A result of -1 sets errno: EAGAIN to try again when the socket is ready, EPROTO
 * if TLS itself has failed, or the socket's error.
 * Threads: one at a time. */
#pragma once

#include "base/net/rg-tls-context.h"

G_BEGIN_DECLS

enum { RG_TLS_FIRST_BYTE = 0x16 }; /* of a handshake. No request of another protocol starts with it */

typedef struct RgTlsStream RgTlsStream;

/* @fd stays the caller's. A client checks that the server's certificate is for @host, a name or a numeric address.
 * These return (transfer full) a stream whose handshake has not begun. */
RgTlsStream *rg_tls_stream_new_for_server(RgTlsContext *context, int fd);
RgTlsStream *rg_tls_stream_new_for_client(RgTlsContext *context, int fd, const char *host);

/* Returns 0 once the handshake is complete. */
int rg_tls_stream_handshake(RgTlsStream *self);

/* Returns 0 at the end. Without MSG_DONTWAIT in @flags, it may sleep in its first recv(). */
gssize rg_tls_stream_receive(RgTlsStream *self, void *data, gsize room, int flags);

/* After EAGAIN, offer the same bytes again; they may have moved. */
gssize rg_tls_stream_send(RgTlsStream *self, const void *data, gsize size);

/* Sends close_notify. Returns FALSE if that must be tried again. */
gboolean rg_tls_stream_finish(RgTlsStream *self);

/* Whether EAGAIN meant that the socket is full. Even receiving may have to send. */
gboolean rg_tls_stream_waits_to_send(const RgTlsStream *self);

/* Whether another receive may return data, the end or an error, although the socket is not readable. */
gboolean rg_tls_stream_has_more(const RgTlsStream *self);

/* Whether it holds received bytes, such as a part of a record. */
gboolean rg_tls_stream_holds_input(const RgTlsStream *self);

/* Returns the number of bytes that have passed the socket since this was last asked. */
gsize rg_tls_stream_take_bytes_moved(RgTlsStream *self);

/* Returns: (transfer full) (nullable): the one common name in the other end's certificate, if that was verified. */
char *rg_tls_stream_certified_name(const RgTlsStream *self);

typedef enum {
  RG_TLS_FAULT_OTHER,
  RG_TLS_FAULT_NOT_TLS,       /* the other end speaks something else */
  RG_TLS_FAULT_WRONG_NAME,    /* its certificate is for another host */
  RG_TLS_FAULT_UNKNOWN_CA,    /* no trusted CA has signed it */
  RG_TLS_FAULT_UNTRUSTED,     /* it is bad in another way, as when it has expired */
  RG_TLS_FAULT_WE_ARE_REFUSED /* the peer rejects our certificate, or requires one */
} RgTlsFault;

/* After EPROTO. @reason: (out) (transfer none): OpenSSL's words. */
RgTlsFault rg_tls_stream_fault(const RgTlsStream *self, const char **reason);

/* The same for a client, as advice to its user, whose flags such as --tls-ca start with @flag_prefix. @address and
 * @host are the server's. Returns: (transfer full) */
char *rg_tls_stream_explain(const RgTlsStream *self, const char *address, const char *host, const char *flag_prefix);

void rg_tls_stream_free(RgTlsStream *self);

G_END_DECLS
