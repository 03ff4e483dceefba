/* rg-strict.h: `serve --strict`, under which rowgate refuses the requests that only it accepts, and HBase does not.
 * Threads: enable it before others start; then any. */
#pragma once

#include "base/rg-error.h"

G_BEGIN_DECLS

/* For the whole process, and for good. */
void rg_strict_enable(void);

gboolean rg_is_strict(void);

/* Call it on meeting @what, which HBase refuses. Under --strict it fails with @code. */
gboolean rg_strict_allows(const char *what, RgErrorCode code, GError **error);

G_END_DECLS
