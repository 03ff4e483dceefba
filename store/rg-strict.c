#include "store/rg-strict.h"

static gboolean is_strict;

void rg_strict_enable(void) {
  is_strict = TRUE;
}

gboolean rg_is_strict(void) {
  return is_strict;
}

gboolean rg_strict_allows(const char *what, RgErrorCode code, GError **error) {
  return !is_strict || rg_fail(error, code, "HBase refuses %s, and so does rowgate under --strict", what);
}
