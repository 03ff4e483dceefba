/* rg-call-private.h: the server's side of a call. Each worker has one, and points it at the connection it serves. */
#pragma once

#include <stdatomic.h>

#include "server/monitoring/rg-metrics.h"
#include "server/net/rg-call.h"

typedef struct {
  RgCall call;

  RgThreadCounters *counters; /* nullable */
  gint64 slow_call_ns;
  const atomic_bool *aborting; /* nullable */

  int fd; /* -1 for none */
  RgReservation *reservation;
  const RgBuffer *in; /* nullable */

  const char *front_end; /* NULL outside rg_call_begin() and rg_call_end() */
  const char *method;
  gint64 started_ns;
  gsize reply_start;

  void (*after_reply)(gpointer data);
  gpointer after_reply_data;
} RgCallState;

/* Runs what rg_call_after_reply() left, if anything. */
static inline void rg_call_state_run_after_reply(RgCallState *self) {
  void (*func)(gpointer) = self->after_reply;
  self->after_reply = NULL;
  if (func != NULL)
    func(self->after_reply_data);
}
