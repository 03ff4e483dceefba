/* rg-lazy-db.h: a database that opens on first use, and reopens after a fault. Opening recovers it from the WAL.
 *
 * - If it cannot be opened for writing, as on a full disk, it opens read-only, with the cause as its fault.
 * - A faulty instance keeps serving reads until a reopen succeeds; current readers then keep the old instance.
 * - Failed opens are retried with a backoff.
 * Threads: any. @opening is taken before @lock. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/leveldb/engine/rg-db.h"

/* Zero it, and then set the first group of fields. */
typedef struct {
  RgEngine *engine;
  char *path; /* owned */
  guint64 stream;
  gboolean (*recover)(RgDb *db, gpointer owner, GError **error); /* calls rg_db_recover() */
  gpointer owner;
  _Atomic gboolean compress;
  gboolean read_only;
  guint64 spare_disk_bytes; /* open for writing only if this much disk space would remain */
  guint64 spare_files;      /* and only if more inodes than this are free */

  RgLock lock; /* guards the two below; held only briefly */
  RgDb *db;
  GError *open_error;
  RgLock opening; /* guards the one below */
  gint64 retry_at_us;
  _Atomic gboolean known; /* it has been opened, or a probe has found nothing wrong */
} RgLazyDb;

/* Creates a new, empty database at @path. */
gboolean rg_lazy_db_create(RgLazyDb *self, GError **error);

/* Returns: (transfer full) (nullable): the database, if it is open. */
RgDb *rg_lazy_db_peek(RgLazyDb *self);

gboolean rg_lazy_db_is_open(RgLazyDb *self);

/* Returns: (transfer full): the database, which may have a fault. */
RgDb *rg_lazy_db_for_reading(RgLazyDb *self, GError **error);

/* Reopens the database if it has a fault and the backoff has expired.
 * Returns: (transfer full): the database, without a fault. */
RgDb *rg_lazy_db_for_writing(RgLazyDb *self, GError **error);

/* Lets the next call try to open at once. */
void rg_lazy_db_reset_backoff(RgLazyDb *self);

/* Returns FALSE if the database has a fault or could not be opened. It does not try to open. */
gboolean rg_lazy_db_check(RgLazyDb *self, GError **error);

/* Like rg_lazy_db_check(), but also fails if a read has met corruption. Of a database that has never been opened, it
 * checks that the files are there and that the directory can be written; that takes about ten system calls, once. */
gboolean rg_lazy_db_probe(RgLazyDb *self, GError **error);

/* Flushes and closes the database, unless it is in use or has a fault. Returns whether it was closed. */
gboolean rg_lazy_db_close(RgLazyDb *self);

void rg_lazy_db_clear(RgLazyDb *self);
