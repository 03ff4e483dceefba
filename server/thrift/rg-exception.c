#include "server/thrift/rg-exception.h"

#define BATCH_CLASS "org.apache.hadoop.hbase.client.RetriesExhaustedWithDetailsException"

/* The declared exceptions, by their ids in a result. All three services agree on them. */
typedef enum {
  UNDECLARED,
  IO_ERROR = HB1_CREATE_TABLE_THROWS_IO,
  ILLEGAL_ARGUMENT = HB1_CREATE_TABLE_THROWS_IA,
  ALREADY_EXISTS = HB1_CREATE_TABLE_THROWS_EXIST,
} Declared;

static Declared declared_for(const RgThriftCall *call, const GError *error) {
  guint flags = call->method->flags;
  if (error->domain == THRIFT_PROTOCOL_ERROR || (flags & RG_METHOD_THROWS_NOTHING))
    return UNDECLARED;
  if (error->domain == RG_THRIFT_ERROR) {
    if (error->code == RG_THRIFT_ERROR_INTERNAL)
      return UNDECLARED;
    return error->code == RG_THRIFT_ERROR_ILLEGAL_ARGUMENT ? ILLEGAL_ARGUMENT : ALREADY_EXISTS;
  }
  if (!rg_error_is_argument(error) || call->service->api == RG_API_ANY)
    return IO_ERROR;
  if (error->code == RG_ERROR_ILLEGAL_TABLE_NAME)
    return flags & RG_METHOD_ILLEGAL_NAME ? ILLEGAL_ARGUMENT : UNDECLARED;
  if (error->code == RG_ERROR_CELL_TOO_LARGE)
    return flags & RG_METHOD_ILLEGAL_SIZE ? ILLEGAL_ARGUMENT : UNDECLARED;
  if (flags & RG_METHOD_OTHER_IS_IO)
    return IO_ERROR;
  return flags & RG_METHOD_ILLEGAL_OTHER ? ILLEGAL_ARGUMENT : UNDECLARED;
}

/* An oversized reply, a denied permission or an unknown outcome concerns the whole call, not one of its actions. */
static gboolean is_batch_failure(const RgThriftCall *call, const GError *error) {
  return call->n_actions > 0 && error->domain != RG_THRIFT_ERROR && !rg_error_is_argument(error) &&
         !g_error_matches(error, RG_ERROR, RG_ERROR_RESULT_TOO_LARGE) &&
         !g_error_matches(error, RG_ERROR, RG_ERROR_ACCESS_DENIED) &&
         !g_error_matches(error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN);
}

/* HBase's Thrift 2 gateway sends these messages without an exception class in front, and programs match their
 * start. So the class goes at the end. */
static gboolean is_class_last(const RgThriftCall *call, const GError *error) {
  if (call->service->api != RG_API_THRIFT2 || error->domain != RG_ERROR || call->method->flags & RG_METHOD_CLASS_FIRST)
    return FALSE;
  return error->code == RG_ERROR_TABLE_NOT_FOUND || error->code == RG_ERROR_TABLE_NOT_ENABLED ||
         error->code == RG_ERROR_TABLE_NOT_DISABLED || error->code == RG_ERROR_IO;
}

/* Returns: (transfer full): valid UTF-8, which clients insist on. */
static char *describe(const RgThriftCall *call, const GError *error) {
  g_autofree char *text = g_utf8_make_valid(error->message, -1);
  if (error->domain == RG_THRIFT_ERROR || error->domain == THRIFT_PROTOCOL_ERROR)
    return g_steal_pointer(&text);
  const char *class_name = rg_error_class_name(error);
  if (is_batch_failure(call, error))
    return g_strdup_printf("%sFailed %u action%s: %s: %s", call->service->api == RG_API_THRIFT1 ? BATCH_CLASS ": " : "",
                           call->n_actions, call->n_actions == 1 ? "" : "s", class_name, text);
  if (g_error_matches(error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN) && strstr(text, "outcome is unknown") == NULL)
    return g_strdup_printf("%s: The outcome is unknown: %s", class_name, text); /* clients look for these words */
  if (is_class_last(call, error))
    return g_strdup_printf("%s (%s)", text, class_name);
  return g_strdup_printf("%s: %s", class_name, text);
}

void rg_exception_write(RgThriftCall *call, const RgWireHeader *request, const GError *error) {
  g_autofree char *message = describe(call, error);
  Declared declared = declared_for(call, error);
  if (error->domain == THRIFT_PROTOCOL_ERROR) {
    rg_wire_write_exception(&call->out, request, RG_EXCEPTION_PROTOCOL, message);
  } else if (declared == UNDECLARED) {
    g_autofree char *whole = g_strdup_printf("Internal error processing %s: %s", call->method->name, message);
    rg_wire_write_exception(&call->out, request, RG_EXCEPTION_INTERNAL, whole);
  } else {
    rg_wire_write_header(&call->out, &(RgWireHeader){request->method, T_REPLY, request->sequence});
    rg_wire_write_struct_field(&call->out, (gint16)declared);
    rg_wire_write_bytes_field(&call->out, HB2_TIOERROR_MESSAGE, rg_slice_of_text(message));
    if (declared == IO_ERROR)
      rg_wire_write_bool_field(&call->out, HB2_TIOERROR_CAN_RETRY,
                               !call->must_not_repeat && (is_batch_failure(call, error) || rg_error_can_retry(error)));
    rg_wire_write_struct_end(&call->out);
    rg_wire_write_struct_end(&call->out);
  }
}
