/* rg-prometheus.h: a survey in Prometheus's text format.
 * Threads: any. */
#pragma once

#include "server/monitoring/status/rg-survey.h"

void rg_prometheus_write(const RgSurvey *survey, RgBuffer *out);
