/* rg-job-queue.h: threads that run named jobs when they are due, and sleep otherwise. A name is queued at most once,
 * and never runs on two threads at a time. Times are those of g_get_monotonic_time().
 * Threads: any. No other lock is taken under the queue's, so a job may be scheduled from anywhere. */
#pragma once

#include <glib.h>

#define RG_NEVER G_MAXINT64

typedef struct RgJobQueue RgJobQueue;

/* Returns when the job is due again, or RG_NEVER. */
typedef gint64 (*RgJobFunc)(gpointer data, const char *name);

/* Returns: (transfer full): a queue without threads. */
RgJobQueue *rg_job_queue_new(RgJobFunc run, gpointer data);

/* Call it once. @thread_name must be static. */
gboolean rg_job_queue_start(RgJobQueue *self, const char *thread_name, guint n_threads, GError **error);

/* Runs the job at @due_us, unless it is already due earlier. A job that is running now runs again. */
void rg_job_queue_schedule(RgJobQueue *self, const char *name, gint64 due_us);

/* Waits for the running jobs, and starts no more. Scheduling remains harmless. */
void rg_job_queue_stop(RgJobQueue *self);

/* Needs a stopped queue. */
void rg_job_queue_free(RgJobQueue *self);
