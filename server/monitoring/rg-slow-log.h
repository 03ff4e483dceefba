/* rg-slow-log.h: the latest calls that took too long.
 * Threads: any. */
#pragma once

#include "base/rg-lock.h"

G_BEGIN_DECLS

enum { RG_MAX_SLOW_CALLS = 256 };

typedef struct {
  gint64 started_ms; /* since the epoch */
  gint64 duration_us;
  const char *front_end; /* static */
  const char *method;    /* static */
  char *client;          /* host:port */
  char *table;           /* escaped, as is @row; empty if the call has none */
  char *row;
  gsize reply_bytes;
  gboolean failed;
} RgSlowCall;

/* It starts zeroed, and rg_slow_log_clear() frees all that it holds. */
typedef struct {
  RgLock lock;
  GQueue calls; /* of RgSlowCall, newest first */
} RgSlowLog;

/* Keeps a copy of @call, and logs it. */
void rg_slow_log_add(RgSlowLog *self, const RgSlowCall *call);

/* Returns: (transfer full): a copy of each RgSlowCall, newest first. */
GPtrArray *rg_slow_log_list(RgSlowLog *self);

void rg_slow_log_clear(RgSlowLog *self);

G_END_DECLS
