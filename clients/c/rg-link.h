/* rg-link.h: connections to one Thrift server, and a call on one of them.
 *
 *   g_autoptr(RgLink) link = rg_link_take(pool, "openScanner", table);
 *   ...write the arguments to link->out...
 *   if (rg_link_call(link, T_I32, error)) ...read the result from link->in...
 *
 * Nothing is ever sent twice: a kept connection is tested before a call, not after.
 * Threads: share a pool freely; a link serves one thread at a time. */
#pragma once

#include "base/rg-arena.h"
#include "base/rg-lock.h"
#include "clients/c/rg-socket.h"
#include "thrift/rg-message.h"
#include "thrift/rg-wire-writer.h"

G_BEGIN_DECLS

enum { RG_MAX_REPLY_BYTES = 1024 * 1024 * 1024 };

typedef struct {
  RgRoute route;
  gboolean framed, compact; /* a login must be followed by frames */
  guint timeout_s;
  int interrupts; /* atomic: raising it fails the calls that wait */
  RgLock lock;
  GQueue idle;
} RgLinkPool;

/* The arguments are rg_route_init()'s. */
gboolean rg_link_pool_init(RgLinkPool *self, const char *address, const RgCredentials *credentials, GError **error);
void rg_link_pool_clear(RgLinkPool *self);

typedef struct {
  RgWireWriter out;
  RgWireReader in; /* valid until the next call begins */
  gboolean flag;   /* the result, if it is a bool */
  RgArena arena;   /* for what is decoded from it */

  /* How the last call failed, if it did: */
  gboolean unknown_method;
  gboolean hung_up; /* the server closed the connection without a word */

  RgLinkPool *pool;
  RgSocket socket; /* closed until it is needed, and after a failure */
  const char *method;
  RgSlice table;
  gint32 sequence;
  GString *reply;
  RgMessage message;
} RgLink;

/* Begins a call. @table, which may be unset, is only for error messages. Returns: (transfer full) */
RgLink *rg_link_take(RgLinkPool *pool, const char *method, RgSlice table);

/* Begins another call on the same connection. */
void rg_link_begin(RgLink *self, const char *method, RgSlice table);

/* Sends the call and waits for its reply. @result is the type of what it returns, or T_VOID. */
gboolean rg_link_call(RgLink *self, ThriftType result, GError **error);

/* Fails if reading from @in has met a fault. */
gboolean rg_link_check_reply(const RgLink *self, GError **error);

/* Whether the connection of the last call is still open. */
gboolean rg_link_is_open(RgLink *self);

void rg_link_give_back(RgLink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLink, rg_link_give_back)

static inline void rg_write_slice_field(RgWireWriter *out, gint16 id, RgSlice bytes) {
  rg_wire_write_bytes_field(out, id, bytes.data, bytes.len);
}

static inline void rg_write_struct_field(RgWireWriter *out, gint16 id) {
  rg_wire_write_field(out, id, T_STRUCT);
  rg_wire_write_struct_begin(out);
}

static inline void rg_write_list_field(RgWireWriter *out, gint16 id, ThriftType element, guint count) {
  rg_wire_write_field(out, id, T_LIST);
  rg_wire_write_list(out, element, count);
}

static inline RgSlice rg_read_slice(RgWireReader *in) {
  RgSlice bytes = rg_wire_read_bytes(in);
  return rg_slice(bytes.data, bytes.len);
}

G_END_DECLS
