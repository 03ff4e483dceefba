/* rg-db.h: a C interface to LevelDB, with stricter error handling and one memory budget for all databases.
 *
 * The first failed write or sync is sticky, and is called the database's "fault". A database with a fault still serves
 * reads but no longer changes anything on disk; reopen it to recover. Errors are RG_ERROR_DAMAGED or RG_ERROR_IO.
 * Threads: share an engine, a database or a snapshot freely. A cursor or a batch serves one thread at a time. */
#pragma once

#include "base/rg-arena.h"

G_BEGIN_DECLS

/* ---- What the databases share: memory, descriptors and background threads ---- */

typedef struct RgEngine RgEngine;

typedef struct {
  guint64 memtable_bytes;
  guint64 cache_bytes; /* blocks, the indexes and filters of open tables, and the overhead of open databases */
  guint64 stalls;
  guint64 stall_us;
  guint queued_jobs; /* compactions and flushes that wait for a thread */
} RgEngineUsage;

/* Fails with RG_ERROR_UNSUPPORTED unless the loaded LevelDB, which may be a shared library, is version 1.23. */
gboolean rg_engine_check_version(GError **error);

/* With @timed_sync, a thread syncs every WAL within a second of a write. Open databases and their tables take up to
 * half of @memtable_bytes. Fails if no thread can be started. Free the engine after its databases. */
RgEngine *rg_engine_new(guint64 memtable_bytes, guint64 cache_bytes, gboolean timed_sync, GError **error);
void rg_engine_free(RgEngine *self);

/* Backpressure: waits while the memtables are over budget, and times out with RG_ERROR_BUSY. Call it before a write,
 * with no lock held. */
gboolean rg_engine_wait_for_room(RgEngine *self, GError **error);

void rg_engine_sync_all(RgEngine *self);
void rg_engine_flush_all(RgEngine *self);
void rg_engine_count_stall(RgEngine *self, gint64 duration_us);
RgEngineUsage rg_engine_usage(RgEngine *self);
guint64 rg_engine_count_databases(RgEngine *self); /* those that are open */

/* ---- One database ---- */

typedef struct RgDb RgDb;
typedef struct RgDbSnapshot RgDbSnapshot;
typedef struct RgDbBatch RgDbBatch;

typedef enum {
  RG_DB_EXISTING,
  RG_DB_READ_ONLY, /* writes nothing to the directory, and so opens on a full disk */
  RG_DB_NEW,       /* not durable until rg_db_persist() */
  RG_DB_NEW_BULK,  /* likewise, and writes no WAL until rg_db_end_bulk() */
} RgDbMode;

/* The nullable @predecessor is the faulty instance being reopened. Its table files stay while it has readers.
 * Returns: (transfer full) */
RgDb *rg_db_open(RgEngine *engine, const char *dir, RgDbMode mode, gboolean compress, RgDb *predecessor,
                 GError **error);
RgDb *rg_db_ref(RgDb *self);
void rg_db_unref(RgDb *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDb, rg_db_unref)

/* Whether anyone but the caller holds a reference. */
gboolean rg_db_is_shared(RgDb *self);

/* Returns FALSE, with the cause in @error, if the database has a fault. */
gboolean rg_db_check(RgDb *self, GError **error);

/* Returns FALSE, with the cause, if a read has met corruption. That is no fault: other keys can be read and written. */
gboolean rg_db_check_reads(RgDb *self, GError **error);

/* Sets the database's fault to @cause, unless it already has one. */
void rg_db_refuse_writes(RgDb *self, const GError *cause);

/* A snapshot, with a reference to its database. It serves one thread at a time. */
typedef struct {
  RgDb *db;
  const RgDbSnapshot *snapshot;
} RgReadView;

RgReadView rg_read_view_open(RgDb *db);

/* Does nothing to a zeroed or closed view. */
void rg_read_view_close(RgReadView *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgReadView, rg_read_view_close)

/* Sets @value to a copy in @arena, or unsets it if there is no such key. A NULL @snapshot reads the present. */
gboolean rg_db_get(RgDb *self, const RgDbSnapshot *snapshot, RgSlice key, RgArena *arena, RgSlice *value,
                   GError **error);

/* Applies @batch atomically, and empties it. After an error, whether it was applied is unknown until reopening. */
gboolean rg_db_write(RgDb *self, RgDbBatch *batch, GError **error);

/* Returns once all earlier writes are on the disk. */
gboolean rg_db_sync(RgDb *self, GError **error);

/* Moves the memtable into a table file, and waits for that. */
gboolean rg_db_flush(RgDb *self, GError **error);

/* Turns the WAL on and starts a flush. The bulk-loaded rows have been flushed once rg_db_is_flushing() has returned
 * FALSE and the database has no fault. */
gboolean rg_db_end_bulk(RgDb *self, GError **error);
gboolean rg_db_is_flushing(RgDb *self);

/* Syncs the files and the directory of a new database. The caller syncs the directory above. */
gboolean rg_db_persist(RgDb *self, GError **error);

/* Bytes in table files and memtables, overwritten copies included. */
guint64 rg_db_size(RgDb *self);
guint64 rg_db_memtable_size(RgDb *self);

RgDbBatch *rg_db_batch_new(void);
void rg_db_batch_free(RgDbBatch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDbBatch, rg_db_batch_free)
void rg_db_batch_put(RgDbBatch *self, RgSlice key, RgSlice value);
void rg_db_batch_delete(RgDbBatch *self, RgSlice key);
void rg_db_batch_empty(RgDbBatch *self);
gsize rg_db_batch_size(const RgDbBatch *self);

/* ---- Cursors ---- */

/* The slices are valid until the cursor moves. Past either end, or after an error, the key is unset. */
typedef struct {
  RgSlice key;
  RgSlice value;
} RgDbCursor;

/* Returns: (transfer full): an unpositioned cursor. Free it before the database. */
RgDbCursor *rg_db_cursor_new(RgDb *db, const RgDbSnapshot *snapshot);
void rg_db_cursor_free(RgDbCursor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDbCursor, rg_db_cursor_free)

/* These fail at a corrupt block. LevelDB alone would skip it, and could return an older value of its keys. */
gboolean rg_db_cursor_seek(RgDbCursor *self, RgSlice key, GError **error);        /* the first at or after @key */
gboolean rg_db_cursor_seek_before(RgDbCursor *self, RgSlice key, GError **error); /* the last before @key */
gboolean rg_db_cursor_next(RgDbCursor *self, GError **error);
gboolean rg_db_cursor_previous(RgDbCursor *self, GError **error);

G_END_DECLS
