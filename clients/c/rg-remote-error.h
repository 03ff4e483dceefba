/* rg-remote-error.h: converts the exception of a Thrift gateway to an RG_ERROR. HBase's Thrift exceptions carry only
 * a message, so the code must be inferred from its text. Threads: any. */
#pragma once

#include "base/rg-error.h"
#include "base/rg-slice.h"

G_BEGIN_DECLS

/* @table is the call's, or unset. @fallback is the code for a message that names no known class.
 * Returns: (transfer full) */
GError *rg_remote_error_new(RgSlice message, RgSlice table, RgErrorCode fallback);

G_END_DECLS
