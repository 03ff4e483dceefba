/* rg-attempt.h: one attempt at an RPC: a request to one server, and its reply. Sending and waiting are separate
 * steps, so that a caller can have several attempts in flight. A failure is an RG_RETRYABLE or an RG_ERROR.
 * Threads: one at a time. */
#pragma once

#include "store/cluster/call/rg-cluster-node.h"
#include "store/rg-cell.h"

G_BEGIN_DECLS

typedef struct {
  const char *method;
  const void *request;
  const ProtobufCMessageDescriptor *reply_type;
  gboolean not_idempotent; /* if the reply is lost, fail with RG_ERROR_OUTCOME_UNKNOWN and do not resend */
  gboolean has_nonce;      /* resend, but fail with that error if no later attempt gets a reply */
  guint timeout_ms;        /* 0: the cluster's */
  const RgRow *rows;       /* their cells follow the request, as a cell block */
  guint n_rows;
  RgReplyMemory *memory; /* nullable: a large reply is counted here, or fails with RG_RETRYABLE_BUSY */
} RgClusterCall;

/* A zeroed attempt is ready for use. Do not move it between sending and clearing. */
typedef struct {
  RgClusterNode *node;
  RgRpcConnection *connection; /* set while a reply is due, or held */
  RgPendingCall pending;
  const ProtobufCMessageDescriptor *reply_type;
  gint64 deadline_us; /* a caller may move it */

  RgSlice block;               /* the cells of the reply, until the attempt is cleared */
  gboolean has_protected_cell; /* one of those taken has a label or an ACL */
} RgAttempt;

/* Sends @call. The reply is due within @timeout_us or, if that is 0, by the deadline of @retry. After a failure the
 * server has not received a complete request. */
gboolean rg_attempt_send(RgAttempt *self, RgClusterNode *node, RgRpcService service, const RgClusterCall *call,
                         gint64 timeout_us, RgRetry *retry, GError **error);

/* Returns TRUE once rg_attempt_finish() would not wait, or FALSE at @until_us if that is not 0. */
gboolean rg_attempt_wait(RgAttempt *self, RgRetry *retry, gint64 until_us);

/* Waits for the reply. Returns: (transfer none): its message, which lives in @arena. */
void *rg_attempt_finish(RgAttempt *self, RgRetry *retry, RgArena *arena, GError **error);

/* rg_attempt_send(), then rg_attempt_finish(). */
void *rg_attempt_run(RgAttempt *self, RgClusterNode *node, RgRpcService service, const RgClusterCall *call,
                     gint64 timeout_us, RgRetry *retry, RgArena *arena, GError **error);

/* Sends @call to ClientService if that needs neither a new connection nor a wait. Otherwise @self stays cleared. */
void rg_attempt_send_if_connected(RgAttempt *self, RgClusterNode *node, const RgClusterCall *call);

/* Cancels the call if its reply is still due, and frees the reply otherwise. */
void rg_attempt_clear(RgAttempt *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgAttempt, rg_attempt_clear)

/* Sets RG_RETRYABLE_FAILED for a reply that makes no sense. Returns FALSE. */
gboolean rg_attempt_fail_malformed(const RgAttempt *self, const char *fault, GError **error);

G_END_DECLS
