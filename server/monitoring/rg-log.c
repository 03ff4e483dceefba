#include "server/monitoring/rg-log.h"

#include <glib.h>
#include <stdio.h>
#include <time.h>

static const char *level_name(GLogLevelFlags level) {
  if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
    return "error";
  return level & G_LOG_LEVEL_WARNING ? "warning" : "info";
}

static void write_line(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                       G_GNUC_UNUSED gpointer data) {
  if (level & G_LOG_LEVEL_DEBUG)
    return;
  gint64 now_ms = g_get_real_time() / 1000;
  time_t seconds = now_ms / 1000;
  struct tm utc;
  char stamp[sizeof "2000-01-01T00:00:00"];
  strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &utc));
  g_autofree char *one_line = g_strdelimit(g_strdup(message), "\r\n\033", ' ');
  fprintf(stderr, "%s.%03dZ %s %s\n", stamp, (int)(now_ms % 1000), level_name(level), one_line);
}

void rg_log_start(void) {
  g_log_set_default_handler(write_line, NULL);
}
