#include "base/rg-clock.h"

#include <stdatomic.h>

static _Atomic gint64 stopped_at_ms;

gint64 rg_clock_now_ms(void) {
  gint64 stopped = stopped_at_ms;
  return stopped ? stopped : g_get_real_time() / 1000;
}

char *rg_clock_show(gint64 time_ms) {
  g_autoptr(GDateTime) time = time_ms >= 0 ? g_date_time_new_from_unix_utc(time_ms / 1000) : NULL;
  g_autofree char *seconds = time ? g_date_time_format(time, "%FT%T") : NULL;
  return time ? g_strdup_printf("%s.%03dZ", seconds, (int)(time_ms % 1000))
              : g_strdup_printf("%" G_GINT64_FORMAT, time_ms);
}

void rg_clock_stop_at(gint64 now_ms) {
  stopped_at_ms = now_ms;
}

void rg_clock_wait_for(gint64 time_ms) {
  gint64 left_us = time_ms * 1000 - g_get_real_time();
  if (stopped_at_ms)
    stopped_at_ms = MAX(stopped_at_ms, time_ms);
  else if (left_us > 0)
    g_usleep(left_us);
}
