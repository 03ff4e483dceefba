/* rg-status-page.h: the status page, and the JSON that its script asks for. The JSON is no API: it changes with the
 * page. Threads: any. */
#pragma once

#include "server/http/rg-http.h"
#include "server/monitoring/status/rg-status-snapshot.h"

void rg_status_page_write(RgHttpReply *reply, RgBuffer *out);

/* @slow_calls holds RgSlowCall. */
void rg_status_page_write_overview(const RgStatusSnapshot *snapshot, const GPtrArray *slow_calls, RgBuffer *out);

/* Writes one page of the row browser, starting at the row @start. */
gboolean rg_status_page_write_rows(RgStore *store, RgSlice table, RgSlice start, RgBuffer *out, GError **error);
