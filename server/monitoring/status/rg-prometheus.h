/* rg-prometheus.h: writes a status snapshot in Prometheus's text format.
 * Threads: any. */
#pragma once

#include "server/monitoring/status/rg-status-snapshot.h"

void rg_prometheus_write(const RgStatusSnapshot *snapshot, RgBuffer *out);
