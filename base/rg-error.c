#include "base/rg-error.h"

#include <string.h>

#define HBASE "org.apache.hadoop.hbase."

static const char *const class_names[] = {
    [RG_ERROR_ILLEGAL_ARGUMENT] = "java.lang.IllegalArgumentException",
    [RG_ERROR_ILLEGAL_TABLE_NAME] = "java.lang.IllegalArgumentException",
    [RG_ERROR_CELL_TOO_LARGE] = "java.lang.IllegalArgumentException",
    [RG_ERROR_TABLE_NOT_FOUND] = HBASE "TableNotFoundException",
    [RG_ERROR_TABLE_EXISTS] = HBASE "TableExistsException",
    [RG_ERROR_TABLE_NOT_ENABLED] = HBASE "TableNotEnabledException",
    [RG_ERROR_TABLE_NOT_DISABLED] = HBASE "TableNotDisabledException",
    [RG_ERROR_NO_SUCH_FAMILY] = HBASE "regionserver.NoSuchColumnFamilyException",
    [RG_ERROR_INVALID_FAMILY_OPERATION] = HBASE "InvalidFamilyOperationException",
    [RG_ERROR_NAMESPACE_NOT_FOUND] = HBASE "NamespaceNotFoundException",
    [RG_ERROR_NAMESPACE_EXISTS] = HBASE "NamespaceExistException",
    [RG_ERROR_CONSTRAINT] = HBASE "constraint.ConstraintException",
    [RG_ERROR_UNKNOWN_REGION] = HBASE "UnknownRegionException",
    [RG_ERROR_UNKNOWN_SCANNER] = HBASE "UnknownScannerException",
    [RG_ERROR_SNAPSHOT_NOT_FOUND] = HBASE "snapshot.SnapshotDoesNotExistException",
    [RG_ERROR_SNAPSHOT_EXISTS] = HBASE "snapshot.SnapshotExistsException",
    [RG_ERROR_SNAPSHOT_EXPIRED] = HBASE "snapshot.SnapshotTTLExpiredException",
    [RG_ERROR_SNAPSHOT_CREATION] = HBASE "snapshot.SnapshotCreationException",
    [RG_ERROR_POSITION_EXPIRED] = "rowgate.PositionExpiredException",
    [RG_ERROR_MERGE] = HBASE "exceptions.MergeRegionException",
    [RG_ERROR_INCOMPATIBLE_FILTER] = HBASE "filter.IncompatibleFilterException",
    [RG_ERROR_RESULT_TOO_LARGE] = HBASE "regionserver.RowTooBigException",
    [RG_ERROR_UNSUPPORTED] = HBASE "DoNotRetryIOException",
    [RG_ERROR_DAMAGED] = HBASE "io.hfile.CorruptHFileException",
    [RG_ERROR_ACCESS_DENIED] = HBASE "security.AccessDeniedException",
    [RG_ERROR_OUTCOME_UNKNOWN] = HBASE "DoNotRetryIOException",
    [RG_ERROR_DO_NOT_RETRY] = HBASE "DoNotRetryIOException",
    [RG_ERROR_BUSY] = HBASE "RegionTooBusyException",
    [RG_ERROR_IO] = "java.io.IOException",
};

G_DEFINE_QUARK(rg - error - quark, rg_error)

static RgErrorCode code_of(const GError *error) {
  return error->domain == RG_ERROR ? (RgErrorCode)error->code : RG_ERROR_IO;
}

static const char *simple_name(const char *class_name) {
  const char *dot = strrchr(class_name, '.');
  return dot ? dot + 1 : class_name;
}

const char *rg_error_class_name(const GError *error) {
  return class_names[code_of(error)];
}

RgErrorCode rg_error_code_of_class(const char *class_name) {
  for (RgErrorCode code = 0; code < RG_ERROR_IO; code++) {
    gboolean borrows_class = code == RG_ERROR_UNSUPPORTED || code == RG_ERROR_OUTCOME_UNKNOWN;
    if (!borrows_class && g_str_equal(simple_name(class_names[code]), simple_name(class_name)))
      return code;
  }
  return RG_ERROR_IO;
}

gboolean rg_error_can_retry(const GError *error) {
  return code_of(error) >= RG_ERROR_BUSY;
}

gboolean rg_error_is_argument(const GError *error) {
  return code_of(error) <= RG_ERROR_CELL_TOO_LARGE;
}
