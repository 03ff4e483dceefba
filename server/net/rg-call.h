/* rg-call.h: the context in which a front end (Thrift, REST, HBase RPC) answers one request. The server owns it.
 * Threads: only the worker that passed it in, and only until the front end returns. */
#pragma once

#include "server/access/rg-login.h"
#include "server/monitoring/rg-slow-log.h"
#include "server/net/rg-buffer.h"
#include "server/net/rg-peer.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

enum { RG_MAX_REQUEST_BYTES = 64 * 1024 * 1024 };

typedef struct {
  RgStore *store;         /* with a login, it checks the client's permissions */
  RgLogin *login;         /* NULL if the server has no access control */
  RgPrincipal *principal; /* set whenever @login is */
  RgBuffer *out;          /* append the reply; earlier replies may still be in it */
  guint listener_tag;     /* of the listener that accepted the connection */
  const RgAddress *local; /* where the client reached us */
  RgPeer *peer;
  RgBudget *budget;
  RgSlowLog *slow_log;
  gsize max_reply_bytes;
  gint64 resume_us; /* set it with RG_STEP_LATER, by g_get_monotonic_time() */

  /* For the slow log. Set them, if the call has them, to bytes that last until rg_call_end(). */
  RgSlice table;
  RgSlice row;
} RgCall;

/* Fails if the client is unauthenticated. Call it for every request, including those that never reach the store. */
static inline gboolean rg_call_check_login(const RgCall *self, GError **error) {
  return self->login == NULL || rg_principal_check_login(self->principal, error);
}

/* Checks a permission for something outside the store, such as the slow log. */
static inline gboolean rg_call_check(const RgCall *self, RgIntent intent, RgPermission permission, RgScope scope,
                                     GError **error) {
  return self->login == NULL || rg_principal_check(self->principal, intent, permission, scope, error);
}

/* Tries a password, unless the server has no access control; rg_call_check_login() then gives the outcome. Returns
 * FALSE if the attempt is throttled: the session must then return RG_STEP_LATER. */
gboolean rg_call_log_in(RgCall *self, RgSlice name, RgSlice password);

/* Sets @principal and @store from @login. */
void rg_call_refresh_principal(RgCall *self);

/* Bracket each call with these, to count and time it. @front_end ("thrift1", "rest") and @method must be static
 * strings, never a client's bytes. Beginning clears @table and @row. */
void rg_call_begin(RgCall *self, const char *front_end, const char *method);
void rg_call_end(RgCall *self, gboolean failed);

/* Sets @table to a copy of @name, for a name that does not last until rg_call_end(). */
void rg_call_name_table(RgCall *self, RgSlice name);

/* Returns: (transfer full): who made the call that this thread is running, for the log; NULL outside a call. */
char *rg_call_show_current_client(void);

gboolean rg_call_reserve_more(RgCall *self, gsize size, GError **error);

/* Makes room in @out for @size more bytes, and may wait a little for it. Fails with RG_ERROR_RESULT_TOO_LARGE if the
 * reply would pass @max_reply_bytes, or with RG_ERROR_BUSY if other calls hold the memory. The messages say how to ask
 * for less. After a failure, take back the partial reply and send the error. */
static inline gboolean rg_call_reserve(RgCall *self, gsize size, GError **error) {
  return G_LIKELY(self->out->capacity - self->out->len >= size) || rg_call_reserve_more(self, size, error);
}

/* Counts @total_bytes against the budget until rg_call_end(), for what the call holds outside its buffers, such as its
 * parsed request. It waits longer than rg_call_reserve(), so as to outlast a write stall, and then fails with
 * RG_ERROR_BUSY. Call it before taking the memory, and again as the total grows. */
gboolean rg_call_charge(RgCall *self, gsize total_bytes, GError **error);

/* Lowers the charge to at most @total_bytes, so that other calls need not wait for memory that this one has freed. */
void rg_call_lower_charge(RgCall *self, gsize total_bytes);

/* Whether a long call should abort, because its client has disconnected or the server's shutdown timeout has passed. It
 * costs a system call, so check between fetches, not for each row. */
gboolean rg_call_is_abandoned(RgCall *self);

/* Runs @func once, on this thread, when the reply has been handed to the socket, even if that failed. The connection's
 * next request waits for it. If more requests have already arrived, it runs before them instead. */
void rg_call_after_reply(RgCall *self, void (*func)(gpointer data), gpointer data);

/* For tests and fuzzers. Returns: (transfer full): a call with no socket, and a budget and a slow log of its own. */
RgCall *rg_call_new_detached(RgStore *store);

/* Runs any pending rg_call_after_reply() callback, and frees the call. */
void rg_call_free_detached(RgCall *self);

G_END_DECLS
