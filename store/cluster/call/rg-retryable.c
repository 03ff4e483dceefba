#include "store/cluster/call/rg-retryable.h"

enum { FINAL = -1 };

/* HBase raises the BUSY, MOVED and SCANNER_LOST exceptions before it changes anything. The FINAL ones are listed
 * because the failures inside a Multi's reply have no do-not-retry flag. */
static const struct {
  const char *name;
  int kind;
} exceptions[] = {
    {"CallDroppedException", RG_RETRYABLE_BUSY},
    {"CallQueueTooBigException", RG_RETRYABLE_BUSY},
    {"MultiActionResultTooLarge", RG_RETRYABLE_BUSY},
    {"RegionOpeningException", RG_RETRYABLE_BUSY},
    {"RegionTooBusyException", RG_RETRYABLE_BUSY},
    {"RpcThrottlingException", RG_RETRYABLE_BUSY},
    {"VisibilityControllerNotReadyException", RG_RETRYABLE_BUSY},
    {"MasterNotRunningException", RG_RETRYABLE_MOVED},
    {"MasterStoppedException", RG_RETRYABLE_MOVED},
    {"NotServingRegionException", RG_RETRYABLE_MOVED},
    {"PleaseHoldException", RG_RETRYABLE_MOVED},
    {"RegionMovedException", RG_RETRYABLE_MOVED},
    {"RegionServerAbortedException", RG_RETRYABLE_MOVED},
    {"RegionServerStoppedException", RG_RETRYABLE_MOVED},
    {"ServerNotRunningYetException", RG_RETRYABLE_MOVED},
    {"WrongRegionException", RG_RETRYABLE_MOVED},
    {"LeaseException", RG_RETRYABLE_SCANNER_LOST},
    {"OutOfOrderScannerNextException", RG_RETRYABLE_SCANNER_LOST},
    {"ScannerResetException", RG_RETRYABLE_SCANNER_LOST},
    {"UnknownScannerException", RG_RETRYABLE_SCANNER_LOST},
    {"FailedSanityCheckException", FINAL},
    {"QuotaExceededException", FINAL},
    {"SpaceLimitingException", FINAL},
};

G_DEFINE_QUARK(rg - retryable - quark, rg_retryable)

static int kind_of(const char *class_name, gboolean do_not_retry) {
  const char *dot = strrchr(class_name, '.');
  for (gsize i = 0; i < G_N_ELEMENTS(exceptions); i++) {
    if (g_str_equal(exceptions[i].name, dot ? dot + 1 : class_name))
      return exceptions[i].kind;
  }
  return do_not_retry || rg_error_code_of_class(class_name) != RG_ERROR_IO ? FINAL : RG_RETRYABLE_FAILED;
}

GError *rg_retryable_of_exception(RgSlice class_name, RgSlice text, gboolean do_not_retry) {
  g_autofree char *name = rg_java_exception_line(class_name);
  int kind = kind_of(name, do_not_retry);
  return kind == FINAL ? rg_java_exception_to_error(class_name, text)
                       : rg_java_exception_error_new(RG_RETRYABLE, kind, class_name, text);
}

GError *rg_retryable_of_pair(const Rpc__NameBytesPair *failure) {
  return rg_retryable_of_exception(rg_slice_of_field(failure->name), rg_slice_of_field(failure->value), FALSE);
}

GError *rg_retryable_to_unknown_outcome(const GError *cause) {
  return g_error_new(
      RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN,
      "The outcome is unknown: the change may or may not have been applied, so it was not sent again. %s",
      cause->message);
}
