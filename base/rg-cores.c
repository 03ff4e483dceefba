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

/* Asks for the main thread's mask, as the calling thread may be pinned. */
static guint count_allowed_cores(void) {
  cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
  return sched_getaffinity(getpid(), sizeof mask, mask) == 0 ? (guint)CPU_COUNT_S(sizeof mask, mask) : 1;
}

guint rg_count_cores(void) {
  static atomic_uint cores;
  if (cores == 0) {
    guint allowed = count_allowed_cores(), quota = rg_read_cpu_quota("/");
    cores = MIN(allowed, quota);
  }
  return cores;
}
