/* rg-meta-table.h: `hbase:meta`, which runbooks scan for regions. rowgate stores no such table, so the shell makes
 * its rows from the lists of regions.
 * Threads: that of the session. */
#pragma once

#include "clients/cli/shell/commands/rg-shell-command.h"

G_BEGIN_DECLS

/* Whether the first argument names it, on a store that lacks it. */
gboolean rg_meta_table_is_named(const RgInvocation *call);

gboolean rg_meta_table_scan(const RgInvocation *call, const RgScan *scan, RgSink *sink, GError **error);

/* Returns: (transfer full): `{ENCODED => ..., NAME => ..., STARTKEY => ..., ENDKEY => ...}` */
char *rg_region_describe(const RgRegionInfo *region, const RgOutput *output);

/* Returns: (transfer full): `HOST:PORT` */
char *rg_region_server(const RgRegionInfo *region, const RgSession *session);

G_END_DECLS
