/* rg-rpc-error.h: converts errors to exceptions for HBase's client. The client instantiates the class that we name,
 * and decides by it whether to locate the region again, to retry, or to give up. Threads: any. */
#pragma once

#include "store/hbase-wire/rg-rpc-message.h"

G_BEGIN_DECLS

#define RG_RPC_ERROR (rg_rpc_error_quark())

/* The errors that exist only in this protocol. */
typedef enum {
  RG_RPC_ERROR_BAD_CONNECTION,
  RG_RPC_ERROR_WRONG_VERSION,
  RG_RPC_ERROR_REQUEST_TOO_BIG,
  RG_RPC_ERROR_OUT_OF_ORDER,
  RG_RPC_ERROR_WRITE_OUTSIDE_REGION,
  RG_RPC_ERROR_UNKNOWN_PROTOCOL,
  RG_RPC_ERROR_PROCEDURE_FAILED, /* its message reaches the client without a class name, as a procedure's does */

  /* The client tries these again. */
  RG_RPC_ERROR_NOT_SERVING,
  RG_RPC_ERROR_READ_OUTSIDE_REGION,
  RG_RPC_ERROR_BATCH_FULL,
} RgRpcErrorCode;

GQuark rg_rpc_error_quark(void);

#define rg_rpc_fail(error, code, ...) (g_set_error((error), RG_RPC_ERROR, (code), __VA_ARGS__), FALSE)

/* Turns the error for a missing or disabled table, if @error holds one, into what a region server would say.
 * The client then finds the cause in hbase:meta. Returns FALSE. */
gboolean rg_rpc_error_to_not_serving(GError **error);

/* For a failure after a write was applied: turns an error that a client would retry into RG_ERROR_OUTCOME_UNKNOWN. */
void rg_rpc_error_forbid_retry(GError **error);

/* The forms of an error in a reply's header, and within the answer to a Multi. Both live in @arena. */
Rpc__ExceptionResponse *rg_rpc_error_to_failure(const GError *error, RgArena *arena);
Rpc__NameBytesPair *rg_rpc_error_to_pair(const GError *error, RgArena *arena);

G_END_DECLS
