/* rg-status-private.h: a snapshot of a server and its store, and the metrics and the page that are written from it.
 * The page's JSON is no API: it changes with the page. Threads: one at a time for each snapshot. */
#pragma once

#include "server/monitoring/status/rg-status.h"

typedef struct {
  RgSchema *schema;
  GPtrArray *regions; /* of RgRegionInfo */
  guint64 size_bytes;
} RgTableStatus;

typedef struct {
  gint64 started_ms;
  gint64 taken_ms;
  RgServerStats server;
  guint scanners;
  GArray *methods;      /* of RgMethodCounts */
  RgStoreStatus *store; /* NULL, as is @tables, if the store was left out */
  GArray *tables;       /* of RgTableStatus */
} RgStatusSnapshot;

/* Writes Prometheus's text format. */
void rg_prometheus_write(const RgStatusSnapshot *snapshot, RgBuffer *out);

void rg_status_page_write(RgHttpReply *reply, RgBuffer *out);

/* @slow_calls holds RgSlowCall. */
void rg_status_page_write_overview(const RgStatusSnapshot *snapshot, const GPtrArray *slow_calls, RgBuffer *out);

/* Writes one page of the row browser, starting at the row @start. */
gboolean rg_status_page_write_rows(RgStore *store, RgSlice table, RgSlice start, RgBuffer *out, GError **error);
