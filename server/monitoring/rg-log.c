#include "server/monitoring/rg-log.h"

#include <glib.h>
#include <stdio.h>

static const char *level_name(GLogLevelFlags level) {
  if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
    return "error";
  return level & G_LOG_LEVEL_WARNING ? "warning" : "info";
}

static void write_line(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                       G_GNUC_UNUSED gpointer data) {
  if (level & G_LOG_LEVEL_DEBUG)
    return;
  g_autoptr(GDateTime) now = g_date_time_new_now_utc();
  g_autofree char *stamp = g_date_time_format(now, "%FT%T");
  g_autofree char *one_line = g_strdelimit(g_strdup(message), "\r\n\033", ' ');
  fprintf(stderr, "%s.%03dZ %s %s\n", stamp, g_date_time_get_microsecond(now) / 1000, level_name(level), one_line);
}

void rg_log_start(void) {
  g_log_set_default_handler(write_line, NULL);
}
