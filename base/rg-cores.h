/* rg-cores.h: the cores that the process can use. g_get_num_processors() counts the host's instead.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The cores in the affinity mask, but no more than the CPU quota; at least 1. It is read once, on the first call. */
guint rg_count_cores(void);

/* Returns: (transfer full): the number of each core in the affinity mask, as int. */
GArray *rg_list_cores(void);

/* Keeps the calling thread on one core. Its new threads inherit the pin, and must call rg_unpin_thread(). */
void rg_pin_thread(int core);
void rg_unpin_thread(void);

/* The tightest CPU quota of the process's cgroup (v1 or v2) and its ancestors, rounded up to whole cores, or G_MAXUINT
 * if there is none. @root holds proc/ and sys/. */
guint rg_read_cpu_quota(const char *root);

G_END_DECLS
