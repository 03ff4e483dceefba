/* rg-quantity.h: parses sizes and durations with units, as flags give them.
 * Each parser returns FALSE for malformed text and on overflow. Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* "4MiB", "1.5g", "4096". All units are powers of 1,024, also when spelled "MB", as in HBase. */
gboolean rg_quantity_parse_bytes(const char *text, guint64 *bytes);

/* "250ms", "1.5s", "10m", "2h", "1d". A bare number is seconds. */
gboolean rg_quantity_parse_ms(const char *text, guint64 *ms);

G_END_DECLS
