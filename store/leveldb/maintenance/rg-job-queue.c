#include "store/leveldb/maintenance/rg-job-queue.h"

#include "base/rg-error.h"
#include "base/rg-lock.h"

typedef struct {
  char *name;
  gint64 due_us;
  GSequenceIter *place; /* NULL while the job runs */
} Job;

struct RgJobQueue {
  RgJobFunc run;
  gpointer data;
  const char *thread_name;
  pthread_t *threads;
  guint n_threads;

  RgLock lock; /* guards the rest */
  RgCond changed;
  GHashTable *jobs;   /* owns those that wait or run, by name */
  GSequence *waiting; /* by due time */
  gboolean stopping;
};

static void job_free(gpointer job) {
  g_free(((Job *)job)->name);
  g_free(job);
}

static int compare_due_times(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
  gint64 left = ((const Job *)a)->due_us, right = ((const Job *)b)->due_us;
  return (left > right) - (left < right);
}

static void enqueue(RgJobQueue *self, Job *job) {
  job->place = g_sequence_insert_sorted(self->waiting, job, compare_due_times, NULL);
  if (g_sequence_iter_is_begin(job->place))
    rg_cond_broadcast(&self->changed);
}

void rg_job_queue_schedule(RgJobQueue *self, const char *name, gint64 due_us) {
  RG_HOLD(&self->lock);
  Job *job = g_hash_table_lookup(self->jobs, name);
  if (job == NULL) {
    job = g_new(Job, 1);
    *job = (Job){g_strdup(name), due_us, NULL};
    g_hash_table_insert(self->jobs, job->name, job);
    enqueue(self, job);
  } else if (due_us < job->due_us) {
    job->due_us = due_us;
    if (job->place != NULL) {
      g_sequence_remove(job->place);
      enqueue(self, job);
    }
  }
}

/* Waits until a job is due. Returns NULL once the queue stops. */
static Job *begin_job(RgJobQueue *self) {
  RG_HOLD(&self->lock);
  while (!self->stopping) {
    GSequenceIter *first = g_sequence_get_begin_iter(self->waiting);
    Job *job = g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
    if (job == NULL) {
      rg_cond_wait(&self->changed, &self->lock);
    } else if (job->due_us > g_get_monotonic_time()) {
      rg_cond_wait_until(&self->changed, &self->lock, job->due_us);
    } else {
      g_sequence_remove(g_steal_pointer(&job->place));
      job->due_us = RG_NEVER;
      return job;
    }
  }
  return NULL;
}

static void end_job(RgJobQueue *self, Job *job, gint64 due_us) {
  RG_HOLD(&self->lock);
  /* Not before now, so that a job with more to do goes behind those that are already due. */
  job->due_us = MAX(MIN(job->due_us, due_us), g_get_monotonic_time());
  if (job->due_us == RG_NEVER)
    g_hash_table_remove(self->jobs, job->name);
  else
    enqueue(self, job);
}

static void *run_jobs(void *data) {
  RgJobQueue *self = data;
  pthread_setname_np(pthread_self(), self->thread_name);
  for (Job *job; (job = begin_job(self)) != NULL;)
    end_job(self, job, self->run(self->data, job->name));
  return NULL;
}

RgJobQueue *rg_job_queue_new(RgJobFunc run, gpointer data) {
  RgJobQueue *self = g_new0(RgJobQueue, 1);
  self->run = run;
  self->data = data;
  self->jobs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, job_free);
  self->waiting = g_sequence_new(NULL);
  return self;
}

gboolean rg_job_queue_start(RgJobQueue *self, const char *thread_name, guint n_threads, GError **error) {
  self->thread_name = thread_name;
  self->threads = g_new(pthread_t, n_threads);
  for (; self->n_threads < n_threads; self->n_threads++) {
    int cause = pthread_create(&self->threads[self->n_threads], NULL, run_jobs, self);
    if (cause != 0)
      return rg_fail(error, RG_ERROR_IO, "Cannot start the thread %s: %s", thread_name, g_strerror(cause));
  }
  return TRUE;
}

void rg_job_queue_stop(RgJobQueue *self) {
  {
    RG_HOLD(&self->lock);
    self->stopping = TRUE;
    rg_cond_broadcast(&self->changed);
  }
  while (self->n_threads > 0)
    pthread_join(self->threads[--self->n_threads], NULL);
}

void rg_job_queue_free(RgJobQueue *self) {
  g_sequence_free(self->waiting);
  g_hash_table_unref(self->jobs);
  g_free(self->threads);
  g_free(self);
}
