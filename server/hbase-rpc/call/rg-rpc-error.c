#include "server/hbase-rpc/call/rg-rpc-error.h"

static const char *const class_names[] = {
    [RG_RPC_ERROR_BAD_CONNECTION] = RG_HBASE_PACKAGE "ipc.FatalConnectionException",
    [RG_RPC_ERROR_WRONG_VERSION] = RG_HBASE_PACKAGE "ipc.WrongVersionException",
    [RG_RPC_ERROR_REQUEST_TOO_BIG] = RG_HBASE_PACKAGE "exceptions.RequestTooBigException",
    [RG_RPC_ERROR_OUT_OF_ORDER] = RG_HBASE_PACKAGE "exceptions.OutOfOrderScannerNextException",
    [RG_RPC_ERROR_WRITE_OUTSIDE_REGION] = RG_HBASE_PACKAGE "exceptions.FailedSanityCheckException",
    [RG_RPC_ERROR_UNKNOWN_PROTOCOL] = RG_HBASE_PACKAGE "exceptions.UnknownProtocolException",
    [RG_RPC_ERROR_PROCEDURE_FAILED] = RG_HBASE_PACKAGE "DoNotRetryIOException",
    [RG_RPC_ERROR_NOT_SERVING] = RG_HBASE_PACKAGE "NotServingRegionException",
    [RG_RPC_ERROR_READ_OUTSIDE_REGION] = RG_HBASE_PACKAGE "regionserver.WrongRegionException",
    [RG_RPC_ERROR_BATCH_FULL] = RG_HBASE_PACKAGE "MultiActionResultTooLarge",
};

G_DEFINE_QUARK(rg - rpc - error - quark, rg_rpc_error)

gboolean rg_rpc_error_to_not_serving(GError **error) {
  if (rg_error_is_table_unavailable(*error)) {
    (*error)->domain = RG_RPC_ERROR;
    (*error)->code = RG_RPC_ERROR_NOT_SERVING;
  }
  return FALSE;
}

static gboolean can_retry(const GError *error) {
  return error->domain == RG_RPC_ERROR ? error->code >= RG_RPC_ERROR_NOT_SERVING : rg_error_can_retry(error);
}

void rg_rpc_error_forbid_retry(GError **error) {
  if (!can_retry(*error))
    return;
  (*error)->domain = RG_ERROR;
  (*error)->code = RG_ERROR_OUTCOME_UNKNOWN;
  g_prefix_error(error, "A write of this call was applied, but its reply is lost. Read the row before you repeat it. ");
}

/* The client can instantiate only a subclass of IOException that is in its own jar. */
static const char *class_of(const GError *error) {
  if (error->domain == RG_RPC_ERROR)
    return class_names[error->code];
  gboolean needs_wrapping = rg_error_is_argument(error) || g_error_matches(error, RG_ERROR, RG_ERROR_DAMAGED) ||
                            g_error_matches(error, RG_ERROR, RG_ERROR_INCOMPATIBLE_FILTER);
  return needs_wrapping ? RG_HBASE_PACKAGE "DoNotRetryIOException" : rg_error_class_name(error);
}

/* As the first line of a Java stack trace. */
static char *text_of(const GError *error, RgArena *arena) {
  if (g_error_matches(error, RG_RPC_ERROR, RG_RPC_ERROR_PROCEDURE_FAILED))
    return rg_rpc_copy_text(arena, error->message);
  const char *cause = error->domain == RG_RPC_ERROR ? class_of(error) : rg_error_class_name(error);
  g_autofree char *text = g_strdup_printf("%s: %s", cause, error->message);
  /* HBase's shell takes the rest of this line for the name. */
  char *after_name = strstr(text + strlen(cause) + 1, ": ");
  if (after_name != NULL && g_error_matches(error, RG_ERROR, RG_ERROR_NAMESPACE_NOT_FOUND))
    *after_name = '\n';
  return rg_rpc_copy_text(arena, text);
}

Rpc__ExceptionResponse *rg_rpc_error_to_failure(const GError *error, RgArena *arena) {
  Rpc__ExceptionResponse *failure = rg_rpc_new(arena, &rpc__exception_response__descriptor);
  failure->exception_class_name = (char *)class_of(error);
  failure->stack_trace = text_of(error, arena);
  failure->do_not_retry = !can_retry(error);
  return failure;
}

Rpc__NameBytesPair *rg_rpc_error_to_pair(const GError *error, RgArena *arena) {
  Rpc__NameBytesPair *pair = rg_rpc_new(arena, &rpc__name_bytes_pair__descriptor);
  pair->name = rg_slice_to_field(rg_slice_of_text(class_of(error)));
  RG_RPC_SET(pair, value, rg_slice_to_field(rg_slice_of_text(text_of(error, arena))));
  return pair;
}
