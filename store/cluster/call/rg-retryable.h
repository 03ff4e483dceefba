/* rg-retryable.h: the error domain for failed attempts that may be retried. These errors never leave the cluster
 * store: rg_retry_after() either retries or turns them into an RG_ERROR. Threads: any. */
#pragma once

#include "base/rg-java-exception.h"
#include "store/hbase-wire/rg-rpc-message.h"

G_BEGIN_DECLS

#define RG_RETRYABLE (rg_retryable_quark())

typedef enum {
  /* The request has not been carried out: */
  RG_RETRYABLE_BUSY,         /* ask the same server again */
  RG_RETRYABLE_MOVED,        /* the region, or the master, is elsewhere or not ready */
  RG_RETRYABLE_UNREACHABLE,  /* no connection could be made, or the server does not read */
  RG_RETRYABLE_DISCONNECTED, /* the connection broke before the request was sent */
  RG_RETRYABLE_SCANNER_LOST, /* open a new scanner */

  /* It may have been: */
  RG_RETRYABLE_NO_REPLY,
  RG_RETRYABLE_FAILED, /* an exception that says neither whether it ran nor whether to retry */
} RgRetryableCode;

GQuark rg_retryable_quark(void);

#define rg_retryable_fail(error, code, ...) (g_set_error((error), RG_RETRYABLE, (code), __VA_ARGS__), FALSE)

static inline gboolean rg_retryable_is(const GError *error, RgRetryableCode code) {
  return g_error_matches(error, RG_RETRYABLE, (gint)code);
}

static inline gboolean rg_retryable_is_server_down(const GError *error) {
  return rg_retryable_is(error, RG_RETRYABLE_UNREACHABLE) || rg_retryable_is(error, RG_RETRYABLE_DISCONNECTED) ||
         rg_retryable_is(error, RG_RETRYABLE_NO_REPLY);
}

/* Whether the request may have been carried out. */
static inline gboolean rg_retryable_may_have_run(const GError *error) {
  return error->domain == RG_RETRYABLE && error->code >= RG_RETRYABLE_NO_REPLY;
}

/* Returns: (transfer full): a retryable error, or an RG_ERROR if the exception is final. */
GError *rg_retryable_of_exception(RgSlice class_name, RgSlice text, gboolean do_not_retry);

/* The same for an exception within the answer to a Multi. */
GError *rg_retryable_of_pair(const Rpc__NameBytesPair *failure);

/* Returns: (transfer full): RG_ERROR_OUTCOME_UNKNOWN, for a write that met the retryable error @cause. */
GError *rg_retryable_to_unknown_outcome(const GError *cause);

G_END_DECLS
