/* rg-lock.h: mutexes and condition variables. They wrap POSIX's, because ThreadSanitizer cannot see GLib's.
 * A zeroed lock or condition is ready for use, and needs no clearing. */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <time.h>

G_BEGIN_DECLS

typedef pthread_mutex_t RgLock;
typedef pthread_cond_t RgCond;

static inline RgLock *rg_lock(RgLock *self) {
  pthread_mutex_lock(self);
  return self;
}

/* Returns FALSE if the lock did not come free in time. It polls, because a timed lock follows the wall clock. */
static inline gboolean rg_lock_within(RgLock *self, gint64 timeout_us) {
  gint64 deadline_us = g_get_monotonic_time() + timeout_us;
  while (pthread_mutex_trylock(self) != 0) {
    if (g_get_monotonic_time() >= deadline_us)
      return FALSE;
    g_usleep(200);
  }
  return TRUE;
}

static inline void rg_unlock(RgLock *self) {
  pthread_mutex_unlock(self);
}

static inline void rg_unlock_held(RgLock **held) {
  rg_unlock(*held);
}

/* Holds @lock to the end of the block. */
#define RG_HOLD(lock) \
  G_GNUC_UNUSED __attribute__((cleanup(rg_unlock_held))) RgLock *G_PASTE(held_, __LINE__) = rg_lock(lock)

static inline void rg_cond_wait(RgCond *self, RgLock *lock) {
  pthread_cond_wait(self, lock);
}

/* @deadline_us is on the clock of g_get_monotonic_time(). Returns FALSE once it has passed. */
static inline gboolean rg_cond_wait_until(RgCond *self, RgLock *lock, gint64 deadline_us) {
  struct timespec deadline = {deadline_us / G_USEC_PER_SEC, deadline_us % G_USEC_PER_SEC * 1000};
  return pthread_cond_clockwait(self, lock, CLOCK_MONOTONIC, &deadline) == 0;
}

static inline void rg_cond_broadcast(RgCond *self) {
  pthread_cond_broadcast(self);
}

G_END_DECLS
