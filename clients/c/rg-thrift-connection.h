/* rg-thrift-connection.h: a pool of connections to one Thrift server, and calls on them.
 *
 *   g_autoptr(RgThriftConnection) conn = rg_thrift_pool_acquire(pool, "openScanner", table);
 *   ...write the arguments to conn->out...
 *   if (rg_thrift_connection_call(conn, T_I32, error)) ...read the result from conn->in...
 *
 * Calls are never retried. Instead, a pooled connection is checked for EOF before it is reused.
 * Threads: any for a pool, whose lock guards only @idle. A connection serves one thread at a time. */
#pragma once

#include "base/rg-arena.h"
#include "base/rg-lock.h"
#include "clients/c/rg-socket.h"
#include "thrift/generated/field_ids.h"
#include "thrift/rg-message.h"
#include "thrift/rg-wire-writer.h"

G_BEGIN_DECLS

enum { RG_MAX_REPLY_BYTES = 1024 * 1024 * 1024 };

typedef struct {
  RgRoute route;
  gboolean framed, compact; /* SASL requires the framed transport */
  gboolean knows_outcomes;  /* a retryable error from this server means that repeating the call is safe */
  guint timeout_s;
  int interrupts; /* atomic: incrementing it cancels the calls in flight */
  RgLock lock;
  GQueue idle;
} RgThriftPool;

/* The arguments are rg_route_init()'s. */
gboolean rg_thrift_pool_init(RgThriftPool *self, const char *address, const RgCredentials *credentials, GError **error);
void rg_thrift_pool_clear(RgThriftPool *self);

typedef struct {
  RgWireWriter out;
  gboolean not_idempotent; /* set it before a call that must not run twice, so that a lost reply says so */
  RgWireReader in;         /* valid until the next call begins */
  gboolean flag;           /* the result, if it is a bool */
  RgArena arena;           /* for what is decoded from it */

  /* How the last call failed, if it did: */
  gboolean unknown_method;
  gboolean closed_by_server; /* the server closed the connection without replying */

  RgThriftPool *pool;
  RgSocket socket; /* closed until it is needed, and after a failure */
  const char *method;
  RgSlice table;
  gint32 sequence;
  GString *reply;
  RgMessage message;
} RgThriftConnection;

/* Begins a call. @table, which may be unset, is only for error messages. Returns: (transfer full) */
RgThriftConnection *rg_thrift_pool_acquire(RgThriftPool *pool, const char *method, RgSlice table);

/* Begins another call on the same connection. */
void rg_thrift_connection_begin(RgThriftConnection *self, const char *method, RgSlice table);

/* Sends the call and waits for its reply. @result is the type of what it returns, or T_VOID. */
gboolean rg_thrift_connection_call(RgThriftConnection *self, ThriftType result, GError **error);

/* Fails if reading from @in has met a fault. */
gboolean rg_thrift_connection_check_reply(const RgThriftConnection *self, GError **error);

void rg_thrift_connection_release(RgThriftConnection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgThriftConnection, rg_thrift_connection_release)

G_END_DECLS
