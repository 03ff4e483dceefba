/* rg-error.h: rowgate's error codes, and the HBase exception class that each one maps to.
 * A message is a plain sentence with users' bytes escaped. It holds no class name: front ends add that.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RG_ERROR (rg_error_quark())

typedef enum {
  /* HBase's client raises IllegalArgumentException for these three, before anything is sent. */
  RG_ERROR_ILLEGAL_ARGUMENT,
  RG_ERROR_ILLEGAL_TABLE_NAME,
  RG_ERROR_CELL_TOO_LARGE,

  RG_ERROR_TABLE_NOT_FOUND, /* the message starts with the table's name */
  RG_ERROR_TABLE_EXISTS,
  RG_ERROR_TABLE_NOT_ENABLED, /* the message starts with "<table> is disabled." */
  RG_ERROR_TABLE_NOT_DISABLED,
  RG_ERROR_NO_SUCH_FAMILY,
  RG_ERROR_INVALID_FAMILY_OPERATION,
  RG_ERROR_NAMESPACE_NOT_FOUND,
  RG_ERROR_NAMESPACE_EXISTS,
  RG_ERROR_CONSTRAINT,
  RG_ERROR_UNKNOWN_REGION,
  RG_ERROR_UNKNOWN_SCANNER,
  RG_ERROR_SNAPSHOT_NOT_FOUND,
  RG_ERROR_SNAPSHOT_EXISTS,
  RG_ERROR_SNAPSHOT_EXPIRED,
  RG_ERROR_SNAPSHOT_CREATION,
  RG_ERROR_POSITION_EXPIRED, /* the change feed no longer has what was asked for; HBase has no such class */
  RG_ERROR_MERGE,
  RG_ERROR_INCOMPATIBLE_FILTER,
  RG_ERROR_RESULT_TOO_LARGE,
  RG_ERROR_UNSUPPORTED,
  RG_ERROR_DAMAGED,
  RG_ERROR_ACCESS_DENIED,
  RG_ERROR_OUTCOME_UNKNOWN, /* a write that is not idempotent may or may not have been applied */
  RG_ERROR_DO_NOT_RETRY,    /* any other failure that a retry cannot cure */

  /* The same call may succeed later. */
  RG_ERROR_BUSY,
  RG_ERROR_IO,
} RgErrorCode;

GQuark rg_error_quark(void);

/* Returns: (transfer none): the full name of the Java exception class. Other domains count as RG_ERROR_IO. */
const char *rg_error_class_name(const GError *error);

/* The code for a Java class, by its full or simple name; RG_ERROR_IO if the class is unknown. */
RgErrorCode rg_error_code_of_class(const char *class_name);

gboolean rg_error_can_retry(const GError *error);

/* Whether @error has one of the three IllegalArgumentException codes. */
gboolean rg_error_is_argument(const GError *error);

/* Sets @error in the RG_ERROR domain, and is FALSE: `return rg_fail(error, code, "...", ...);` */
#define rg_fail(error, code, ...) (g_set_error((error), RG_ERROR, (code), __VA_ARGS__), FALSE)

/* The same for an existing @failure, which it takes. */
static inline gboolean rg_fail_with(GError **error, GError *failure) {
  g_propagate_error(error, failure);
  return FALSE;
}

/* Whether the nullable @error says that a table is missing or disabled. */
static inline gboolean rg_error_is_table_unavailable(const GError *error) {
  return g_error_matches(error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND) ||
         g_error_matches(error, RG_ERROR, RG_ERROR_TABLE_NOT_ENABLED);
}

G_END_DECLS
