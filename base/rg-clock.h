/* rg-clock.h: the wall clock for cell timestamps and TTLs. Tests can stop it. Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Milliseconds since 1970. */
gint64 rg_clock_now_ms(void);

/* Returns: (transfer full): such as "2024-01-31T08:30:00.000Z"; beyond the year 9999, the number. */
char *rg_clock_show(gint64 time_ms);

/* For tests: stops the clock at @now_ms, or with 0 lets it run again. */
void rg_clock_stop_at(gint64 now_ms);

/* Returns once the clock has reached @time_ms. A stopped clock jumps there. */
void rg_clock_wait_for(gint64 time_ms);

G_END_DECLS
