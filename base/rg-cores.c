#include "base/rg-cores.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CPUS = 8192 }; /* Linux's own limit */

/* Returns the number in word @index of a file, or 0 if there is none. */
static gint64 read_number(const char *directory, const char *name, guint index) {
  g_autofree char *path = g_build_filename(directory, name, NULL);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL))
    return 0;
  g_auto(GStrv) words = g_strsplit(text, " ", -1);
  return index < g_strv_length(words) ? g_ascii_strtoll(words[index], NULL, 10) : 0;
}

/* No quota is "max" in v2, and -1 in v1. */
static guint read_quota(const char *directory, gboolean is_v2) {
  gint64 quota_us = read_number(directory, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
  gint64 period_us = is_v2 ? read_number(directory, "cpu.max", 1) : read_number(directory, "cpu.cfs_period_us", 0);
  return quota_us > 0 && period_us > 0 ? (guint)MIN((quota_us - 1) / period_us + 1, G_MAXUINT) : G_MAXUINT;
}

/* @line is "ID:CONTROLLERS:PATH". A container may have its own cgroup mounted as the root, so missing directories are
 * passed over. */
static guint read_hierarchy(const char *root, const char *line) {
  g_auto(GStrv) fields = g_strsplit(line, ":", 3);
  if (g_strv_length(fields) != 3)
    return G_MAXUINT;
  gboolean is_v2 = *fields[1] == '\0';
  g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
  if (!is_v2 && !g_strv_contains((const char *const *)controllers, "cpu"))
    return G_MAXUINT;
  guint cores = G_MAXUINT;
  for (char *end = strchr(fields[2], '\0'); end != NULL; end = strrchr(fields[2], '/')) {
    *end = '\0';
    g_autofree char *directory = g_build_filename(root, "sys/fs/cgroup", is_v2 ? "" : "cpu", fields[2], NULL);
    guint quota = read_quota(directory, is_v2);
    cores = MIN(cores, quota);
  }
  return cores;
}

guint rg_read_cpu_quota(const char *root) {
  g_autofree char *path = g_build_filename(root, "proc/self/cgroup", NULL);
  g_autofree char *text = NULL;
  if (!g_file_get_contents(path, &text, NULL, NULL))
    return G_MAXUINT;
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  guint cores = G_MAXUINT;
  for (char **line = lines; *line != NULL; line++) {
    guint quota = read_hierarchy(root, *line);
    cores = MIN(cores, quota);
  }
  return cores;
}

typedef struct {
  cpu_set_t words[MAX_CPUS / CPU_SETSIZE];
} Mask;

/* Asks for the main thread's mask, as the calling thread may be pinned. */
static Mask read_mask(void) {
  Mask mask = {0};
  sched_getaffinity(getpid(), sizeof mask, mask.words);
  return mask;
}

GArray *rg_list_cores(void) {
  Mask mask = read_mask();
  GArray *cores = g_array_new(FALSE, FALSE, sizeof(int));
  for (int core = 0; core < MAX_CPUS; core++) {
    if (CPU_ISSET_S(core, sizeof mask, mask.words))
      g_array_append_val(cores, core);
  }
  return cores;
}

void rg_pin_thread(int core) {
  Mask mask = {0};
  CPU_SET_S(core, sizeof mask, mask.words);
  sched_setaffinity(0, sizeof mask, mask.words);
}

void rg_unpin_thread(void) {
  Mask mask = read_mask();
  sched_setaffinity(0, sizeof mask, mask.words);
}

guint rg_count_cores(void) {
  static atomic_uint cores;
  if (cores == 0) {
    g_autoptr(GArray) allowed = rg_list_cores();
    guint quota = rg_read_cpu_quota("/");
    cores = CLAMP(allowed->len, 1, quota);
  }
  return cores;
}
