/* rg-data-dir.h: the data directory: its format version, its lock, and its layout (see docs/format.md).
 * Threads: any. */
#pragma once

#include <stdatomic.h>

#include "store/leveldb/engine/rg-db.h"

enum { RG_FORMAT_VERSION = 2, RG_RESERVE_BYTES = 256 * 1024 };

/* The inodes that the reserve holds. Reopening the catalog takes four. */
enum { RG_RESERVE_FILES = 8 };

/* The origin of a standby that does not yet have all of its base. */
#define RG_ORIGIN_SEEDING ((RgPosition){.history = 1})

/* The catalog's stream in the WAL. A region's is its number. */
enum { RG_CATALOG_STREAM = 0 };

typedef enum {
  RG_DATA_DIR_CREATE, /* a missing or empty directory is set up first */
  RG_DATA_DIR_EXISTING,
  RG_DATA_DIR_CHECK,  /* changes nothing; a damaged WAL is salvaged */
  RG_DATA_DIR_REPAIR, /* a damaged WAL is salvaged */
} RgDataDirMode;

typedef struct {
  RgDataDirMode mode;
  guint64 buffer_bytes; /* these three as for rg_engine_new() */
  guint64 cache_bytes;
  gboolean timed_sync;
  gsize page_bytes;
  guint64 feed_bytes; /* as for rg_wal_limit_feed() */
} RgDataDirOptions;

typedef struct {
  char *path;
  char *catalog_path;
  char *regions_path;
  char *wal_path;
  char *cluster_id;
  RgWal *wal;
  GError *wal_damage; /* nullable: why @wal had to be salvaged */
  RgEngine *engine;
  RgPosition origin; /* for the WAL entry of each change. Only the thread that feeds a standby sets it. */
  gsize page_bytes;
  gssize row_bloom_budget_bytes;
  _Atomic guint64 last_region_number;
  int lock_fd;                                                  /* of the directory */
  int format_lock_fds[2];                                       /* of its FORMAT file, and any that this replaced */
  void (*on_table_event)(gpointer listener, const char *table); /* nullable; see rg_region_notify() */
  gpointer listener;
} RgDataDir;

/* Locks the directory against other processes, migrates it from an older format, and opens its WAL and its engine.
 * Returns: (transfer full); free it after its databases. */
RgDataDir *rg_data_dir_open(const char *path, const RgDataDirOptions *options, GError **error);
void rg_data_dir_free(RgDataDir *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDataDir, rg_data_dir_free)

static inline gboolean rg_data_dir_is_seeding(const RgDataDir *self) {
  return rg_position_equal(rg_wal_origin(self->wal), RG_ORIGIN_SEEDING);
}

/* Returns: (transfer full) */
char *rg_data_dir_region_path(const RgDataDir *self, guint64 number);

/* Also raises @last_region_number above every directory and every unflushed stream, so that none is reused.
 * Returns: (transfer full): the set of the region directories' numbers, as pointers. */
GHashTable *rg_data_dir_list_regions(RgDataDir *self, GError **error);

/* The RESERVE files hold space and inodes that are released when the disk is full, so that a table can still be
 * deleted. */
void rg_data_dir_fill_reserve(RgDataDir *self);
void rg_data_dir_release_reserve(RgDataDir *self);
