/* rg-prometheus.h: a survey in Prometheus's text format.
 * Threads: any. */
#pragma once

#include "server/monitoring/status/rg-status-snapshot.h"

void rg_prometheus_write(const RgStatusSnapshot *snapshot, RgBuffer *out);
