/* rg-call-private.h: the part of a call that front ends do not see. Each worker has one RgCallState, and binds it to
 * the connection that it is serving.
 * Threads: only that worker. */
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
  const RgBuffer *in;  /* nullable */
  gsize charged_bytes; /* by rg_call_charge() */

  const char *front_end; /* NULL outside rg_call_begin() and rg_call_end() */
  const char *method;
  gint64 started_ns;
  gsize reply_start;
  guint8 table_name[2 * RG_MAX_NAME_BYTES + 1]; /* for rg_call_name_table() */

  void (*after_reply)(gpointer data);
  gpointer after_reply_data;
} RgCallState;

/* Runs the callback of rg_call_after_reply(), if one is pending. */
static inline void rg_call_state_run_after_reply(RgCallState *self) {
  void (*func)(gpointer) = self->after_reply;
  self->after_reply = NULL;
  if (func != NULL)
    func(self->after_reply_data);
}
