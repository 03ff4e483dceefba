#include "store/leveldb/region/rg-lazy-db.h"

#include "base/rg-error.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-verify.h"

enum { MIN_RETRY_US = 50 * 1000, DAMAGE_RETRY_US = 5 * G_USEC_PER_SEC, REOPENING_BYTES = 64 * 1024 };

/* With a @refusal it opens only for reading, and has that as its fault. */
static RgDb *open_and_recover(RgLazyDb *self, const GError *refusal, RgDb *predecessor, GError **error) {
  RgDbSpec spec = {self->path, refusal ? RG_DB_READ_ONLY : RG_DB_EXISTING, self->stream, self->compress, predecessor};
  g_autoptr(RgDb) db = rg_db_open(self->engine, &spec, error);
  if (db != NULL && refusal != NULL)
    rg_db_refuse_writes(db, refusal);
  return db != NULL && self->recover(db, self->owner, error) ? g_steal_pointer(&db) : NULL;
}

/* The flush shows whether the cause of the fault is gone. */
static RgDb *reopen(RgLazyDb *self, RgDb *old) {
  g_autoptr(RgDb) db = open_and_recover(self, NULL, old, NULL);
  return db != NULL && rg_db_flush(db, NULL) ? g_steal_pointer(&db) : NULL;
}

static gboolean check_writable(const RgLazyDb *self, GError **error) {
  return rg_disk_check_writable(self->path, REOPENING_BYTES + self->spare_disk_bytes, self->spare_files, error);
}

/* Takes @db and @open_error, which may both be NULL. Returns: (transfer full) (nullable): the earlier database. */
static RgDb *replace(RgLazyDb *self, RgDb *db, GError *open_error) {
  RG_HOLD(&self->lock);
  g_clear_error(&self->open_error);
  self->open_error = open_error;
  RgDb *earlier = self->db;
  self->db = db;
  return earlier;
}

gboolean rg_lazy_db_create(RgLazyDb *self, GError **error) {
  self->known = TRUE;
  self->db = rg_db_open(self->engine, &(RgDbSpec){self->path, RG_DB_NEW, self->stream, self->compress, NULL}, error);
  return self->db != NULL;
}

RgDb *rg_lazy_db_peek(RgLazyDb *self) {
  RG_HOLD(&self->lock);
  return self->db ? rg_db_ref(self->db) : NULL;
}

gboolean rg_lazy_db_is_open(RgLazyDb *self) {
  RG_HOLD(&self->lock);
  return self->db != NULL;
}

static RgDb *open_first(RgLazyDb *self, GError **error) {
  g_autoptr(GError) cause = NULL;
  if (self->read_only) {
    cause = g_error_new(RG_ERROR, RG_ERROR_IO, "%s is open only for reading", self->path);
  } else if (check_writable(self, &cause)) {
    RgDb *db = open_and_recover(self, NULL, NULL, &cause);
    if (db != NULL)
      return db;
  }
  if (cause->code == RG_ERROR_DAMAGED) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
  }
  return open_and_recover(self, cause, NULL, error);
}

/* Opens the database if it is closed or has a fault, unless the backoff has not yet expired. */
static void try_to_open(RgLazyDb *self) {
  RG_HOLD(&self->opening);
  g_autoptr(RgDb) old = rg_lazy_db_peek(self);
  g_autoptr(GError) fault = NULL;
  gint64 started = g_get_monotonic_time();
  if ((old && rg_db_check(old, &fault)) || started < self->retry_at_us)
    return;

  GError *error = NULL;
  RgDb *db = NULL;
  self->known = TRUE;
  if (old == NULL)
    db = open_first(self, &error);
  else if (!self->read_only && check_writable(self, NULL))
    db = reopen(self, old);
  if (db && old)
    g_message("%s takes writes again, after: %s", self->path, fault->message);

  gboolean damaged = g_error_matches(old ? fault : error, RG_ERROR, RG_ERROR_DAMAGED);
  gint64 finished = g_get_monotonic_time();
  if (damaged || db == NULL)
    self->retry_at_us = finished + MAX(damaged ? DAMAGE_RETRY_US : MIN_RETRY_US, 4 * (finished - started));
  g_autoptr(RgDb) replaced G_GNUC_UNUSED = db || !old ? replace(self, db, error) : NULL;
}

void rg_lazy_db_reset_backoff(RgLazyDb *self) {
  RG_HOLD(&self->opening);
  self->retry_at_us = 0;
}

gboolean rg_lazy_db_check(RgLazyDb *self, GError **error) {
  RG_HOLD(&self->lock);
  if (self->open_error == NULL)
    return self->db == NULL || rg_db_check(self->db, error);
  g_propagate_error(error, g_error_copy(self->open_error));
  return FALSE;
}

gboolean rg_lazy_db_probe(RgLazyDb *self, GError **error) {
  if (!self->known) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(GArray) tables = rg_verify_manifest(self->path, &cause);
    if (tables != NULL && check_writable(self, &cause))
      self->known = TRUE;
    if (!self->known) { /* or else it may have been opened meanwhile, which replaces files */
      g_propagate_error(error, g_steal_pointer(&cause));
      return FALSE;
    }
  }
  if (!rg_lazy_db_check(self, error))
    return FALSE;
  RG_HOLD(&self->lock);
  return self->db == NULL || rg_db_check_reads(self->db, error);
}

RgDb *rg_lazy_db_for_reading(RgLazyDb *self, GError **error) {
  RgDb *db = rg_lazy_db_peek(self);
  while (G_UNLIKELY(db == NULL)) {
    try_to_open(self);
    db = rg_lazy_db_peek(self);
    if (db == NULL && !rg_lazy_db_check(self, error))
      break;
  }
  return db;
}

RgDb *rg_lazy_db_for_writing(RgLazyDb *self, GError **error) {
  g_autoptr(RgDb) db = rg_lazy_db_for_reading(self, error);
  if (G_LIKELY(db == NULL || rg_db_check(db, NULL)))
    return g_steal_pointer(&db);
  try_to_open(self);
  g_autoptr(RgDb) latest = rg_lazy_db_for_reading(self, error);
  return latest && rg_db_check(latest, error) ? g_steal_pointer(&latest) : NULL;
}

gboolean rg_lazy_db_close(RgLazyDb *self) {
  RG_HOLD(&self->opening);
  g_autoptr(RgDb) db = NULL;
  {
    RG_HOLD(&self->lock);
    if (self->db == NULL || rg_db_is_shared(self->db) || !rg_db_check(self->db, NULL))
      return FALSE;
    db = g_steal_pointer(&self->db);
  }
  rg_db_flush(db, NULL); /* if this fails, the WAL still has the writes */
  self->retry_at_us = 0;
  return TRUE;
}

void rg_lazy_db_clear(RgLazyDb *self) {
  g_clear_pointer(&self->db, rg_db_unref);
  g_clear_error(&self->open_error);
  g_clear_pointer(&self->path, g_free);
}
