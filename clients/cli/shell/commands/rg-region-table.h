/* rg-region-table.h: the table that `list_regions` prints.
 * Threads: that of the session. */
#pragma once

#include "clients/cli/shell/commands/rg-shell-command.h"

G_BEGIN_DECLS

/* @regions holds RgRegionInfo. @headings is an array of the columns to print; NULL or empty picks the usual ones. */
gboolean rg_region_table_print(RgSession *session, const GPtrArray *regions, RgValue *headings, GError **error);

/* Returns: (transfer full): the region as a hash, for JSON. */
RgValue *rg_region_to_value(const RgRegionInfo *region);

G_END_DECLS
