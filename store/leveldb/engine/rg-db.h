/* rg-db.h: a database: a LevelDB behind a write buffer, which logs to the store's WAL. All share one memory budget.
 *
 * The first failure to write one of its files is sticky, and is called the database's "fault". A database with a fault
 * still serves reads but no longer changes its directory; reopen it to recover. Errors are RG_ERROR_DAMAGED or
 * RG_ERROR_IO. Threads: share an engine, a database or a snapshot freely. A cursor serves one thread at a time. */
#pragma once

#include "base/rg-arena.h"
#include "store/leveldb/engine/rg-db-batch.h"
#include "store/leveldb/wal/rg-wal.h"

G_BEGIN_DECLS

/* ---- What the databases share: the WAL, memory and background threads ---- */

typedef struct RgEngine RgEngine;

typedef struct {
  guint64 buffer_bytes; /* in write buffers and memtables */
  guint64 cache_bytes;  /* blocks, the indexes and filters of open tables, and the overhead of open databases */
  guint64 stalls;
  guint64 stall_us;
  guint queued_jobs; /* compactions and flushes that wait for a thread */
} RgEngineUsage;

/* Fails with RG_ERROR_UNSUPPORTED unless the loaded LevelDB, which may be a shared library, is version 1.23. */
gboolean rg_engine_check_version(GError **error);

/* Borrows @wal. With @timed_sync, a thread syncs it within a second of a write, and keeps it short. Open databases and
 * their tables take up to half of @buffer_bytes. Fails if no thread can be started. Free it after its databases. */
RgEngine *rg_engine_new(RgWal *wal, guint64 buffer_bytes, guint64 cache_bytes, gboolean timed_sync, GError **error);
void rg_engine_free(RgEngine *self);

/* Backpressure: waits while the buffers are over budget, and times out with RG_ERROR_BUSY. Call it before a write,
 * with no lock held. */
gboolean rg_engine_wait_for_room(RgEngine *self, GError **error);

/* Flushes every database that allows it, and empties the WAL as far as that allows. */
void rg_engine_flush_all(RgEngine *self);

/* Has a thread maintain the WAL soon. */
void rg_engine_maintain_wal(RgEngine *self);

/* While commits are paused, only essential ones begin. One thread at a time may pause them. */
void rg_engine_pause_commits(RgEngine *self, gboolean paused);

void rg_engine_count_stall(RgEngine *self, gint64 duration_us);
RgEngineUsage rg_engine_usage(RgEngine *self);
guint64 rg_engine_count_databases(RgEngine *self); /* those that are open */

/* ---- One database ---- */

typedef struct RgDb RgDb;
typedef struct RgDbSnapshot RgDbSnapshot;

typedef enum {
  RG_DB_EXISTING,
  RG_DB_READ_ONLY, /* writes nothing to the directory, and so opens on a full disk */
  RG_DB_NEW,       /* not durable until rg_db_persist() */
} RgDbMode;

typedef struct {
  const char *dir;
  RgDbMode mode;
  guint64 stream; /* in the WAL */
  gboolean compress;
  RgDb *predecessor; /* nullable: the faulty instance being reopened. Its table files stay while it has readers. */
} RgDbSpec;

/* Opens the table files. Call rg_db_recover() next, unless the database is new. Returns: (transfer full) */
RgDb *rg_db_open(RgEngine *engine, const RgDbSpec *spec, GError **error);
RgDb *rg_db_ref(RgDb *self);
void rg_db_unref(RgDb *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDb, rg_db_unref)

/* Returns: (transfer none): the changes that @record makes to @db as it is now, or NULL on failure. */
typedef RgDbBatch *(*RgDbRedoFunc)(RgDb *db, const RgWalRecord *record, gpointer data, GError **error);

/* Replays the records of the WAL that the table files lack. It works with a fault too. */
gboolean rg_db_recover(RgDb *self, RgDbRedoFunc redo, gpointer data, GError **error);

/* Ends the life of a database that no longer has a place in the store: the WAL lets go of its records. */
void rg_engine_forget(RgEngine *self, guint64 stream);

/* Whether anyone but the caller holds a reference. */
gboolean rg_db_is_shared(RgDb *self);

/* Returns FALSE, with the cause in @error, if the database has a fault. */
gboolean rg_db_check(RgDb *self, GError **error);

/* Returns FALSE, with the cause, if a read has met corruption. That is no fault: other keys can be read and written. */
gboolean rg_db_check_reads(RgDb *self, GError **error);

/* Sets the database's fault to @cause, unless it already has one. */
void rg_db_refuse_writes(RgDb *self, const GError *cause);

/* ---- Writing. These apply @batch atomically, and empty it. After an error, it has not been applied. ---- */

/* Also appends @entry, from which @batch can be made again, to the WAL. An essential entry is taken despite a fault:
 * the caller must then keep the database from being reopened meanwhile. */
gboolean rg_db_commit(RgDb *self, RgDbBatch *batch, RgWalEntry *entry, GError **error);

/* Logs nothing, so it is durable only after a flush. */
gboolean rg_db_write(RgDb *self, RgDbBatch *batch, GError **error);

/* ---- Flushing ---- */

/* Moves the write buffer into a table file, and waits for that. */
gboolean rg_db_flush(RgDb *self, GError **error);

/* The same in two steps. It is done once rg_db_is_flushing() has returned FALSE and the database has no fault. */
gboolean rg_db_begin_flush(RgDb *self, GError **error);
gboolean rg_db_is_flushing(RgDb *self);

/* Syncs the files and the directory of a new database. The caller syncs the directory above. */
gboolean rg_db_persist(RgDb *self, GError **error);

/* Bytes in table files and write buffers, overwritten copies included. */
guint64 rg_db_size(RgDb *self);

/* ---- Reading ---- */

/* A snapshot, with a reference to its database. It serves one thread at a time. */
typedef struct {
  RgDb *db;
  RgDbSnapshot *snapshot;
} RgReadView;

RgReadView rg_read_view_open(RgDb *db);

/* Waits for a commit under way first. So while commits are paused, such views all show one moment. */
RgReadView rg_read_view_open_after_commit(RgDb *db);

/* Does nothing to a zeroed or closed view. */
void rg_read_view_close(RgReadView *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgReadView, rg_read_view_close)

/* Sets @value to a copy in @arena, or unsets it if there is no such key. A NULL @snapshot reads the present. */
gboolean rg_db_get(RgDb *self, const RgDbSnapshot *snapshot, RgSlice key, RgArena *arena, RgSlice *value,
                   GError **error);

/* The slices are valid until the cursor moves. Past either end, or after an error, the key is unset. */
typedef struct {
  RgSlice key;
  RgSlice value;
} RgDbCursor;

/* Returns: (transfer full): an unpositioned cursor. Free it before the snapshot and the database. */
RgDbCursor *rg_db_cursor_new(RgDb *db, const RgDbSnapshot *snapshot);
void rg_db_cursor_free(RgDbCursor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDbCursor, rg_db_cursor_free)

/* These fail at a corrupt block. LevelDB alone would skip it, and could return an older value of its keys. */
gboolean rg_db_cursor_seek(RgDbCursor *self, RgSlice key, GError **error);        /* the first at or after @key */
gboolean rg_db_cursor_seek_before(RgDbCursor *self, RgSlice key, GError **error); /* the last before @key */
gboolean rg_db_cursor_step(RgDbCursor *self, GError **error); /* forwards, or backwards after a seek before a key */

G_END_DECLS
