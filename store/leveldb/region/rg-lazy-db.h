/* rg-lazy-db.h: a database that opens on first use, and opens again after a fault.
 * If it cannot be opened for writing, as on a full disk, it opens for reading. Threads: any. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/leveldb/engine/rg-db.h"

G_BEGIN_DECLS

/* Set the first fields on a zeroed slot. */
typedef struct {
  RgEngine *engine;
  char *path; /* owned */
  _Atomic gboolean compress;
  gboolean read_only;
  guint64 spare_disk_bytes; /* it opens again after a fault only if it can leave so much free */

  RgLock lock; /* guards the two below; held only briefly */
  RgDb *db;
  GError *open_error;
  RgLock opening; /* guards the one below */
  gint64 retry_at_us;
} RgLazyDb;

/* Fills the slot with a new database. */
gboolean rg_lazy_db_create(RgLazyDb *self, RgDbMode mode, GError **error);

/* Returns: (transfer full) (nullable): the database, if it is open. */
RgDb *rg_lazy_db_peek(RgLazyDb *self);

gboolean rg_lazy_db_is_open(RgLazyDb *self);

/* Returns: (transfer full): the database, which may have a fault. */
RgDb *rg_lazy_db_for_reading(RgLazyDb *self, GError **error);

/* Reopens a database with a fault, unless the last try was only a moment ago.
 * Returns: (transfer full): the database, without a fault. */
RgDb *rg_lazy_db_for_writing(RgLazyDb *self, GError **error);

/* Lets the next call try to open at once. */
void rg_lazy_db_reset_backoff(RgLazyDb *self);

/* Returns FALSE if the database has a fault or could not be opened. It does not try to open. */
gboolean rg_lazy_db_check(RgLazyDb *self, GError **error);

/* Flushes and closes the database, unless it is in use. Returns whether it has. */
gboolean rg_lazy_db_close(RgLazyDb *self);

void rg_lazy_db_clear(RgLazyDb *self);

G_END_DECLS
