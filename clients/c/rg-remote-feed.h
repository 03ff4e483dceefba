/* rg-remote-feed.h: decodes a page of the change feed, as it comes over Thrift or from an archive. Threads: any. */
#pragma once

#include "store/rg-feed.h"

G_BEGIN_DECLS

/* Copies @encoded, a ChangePage in the binary protocol. Fails with RG_ERROR_DAMAGED, or with RG_ERROR_UNSUPPORTED for a
 * kind of change that only a later version knows. Returns: (transfer full) */
RgChangePage *rg_change_page_decode(RgSlice encoded, GError **error);

G_END_DECLS
