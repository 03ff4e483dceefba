/* rg-data-dir.h: the data directory: its format version, its lock, and its layout (see docs/format.md).
 * Threads: any. */
#pragma once

#include <stdatomic.h>

#include "store/leveldb/engine/rg-db.h"

enum { RG_FORMAT_VERSION = 1, RG_RESERVE_BYTES = 256 * 1024 };

/* The inodes that the reserve holds. Reopening the catalog takes four. */
enum { RG_RESERVE_FILES = 8 };

typedef struct {
  char *path;
  char *catalog_path;
  char *regions_path;
  char *cluster_id;
  RgEngine *engine;
  gssize row_bloom_budget_bytes;
  _Atomic guint64 last_region_number;
  int lock_fd;                                                  /* of the directory */
  int format_lock_fd;                                           /* of its FORMAT file */
  void (*on_table_event)(gpointer listener, const char *table); /* nullable; see rg_region_notify() */
  gpointer listener;
} RgDataDir;

/* Locks the directory against other processes; with @may_create, a missing or empty one is set up first.
 * Takes @engine, also when it fails. Returns: (transfer full); free it after its databases. */
RgDataDir *rg_data_dir_open(const char *path, gboolean may_create, RgEngine *engine, GError **error);
void rg_data_dir_free(RgDataDir *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDataDir, rg_data_dir_free)

/* Returns: (transfer full) */
char *rg_data_dir_region_path(const RgDataDir *self, guint64 number);

/* Also raises @last_region_number above every existing directory, so that no number is reused.
 * Returns: (transfer full): the set of the region directories' numbers, as pointers. */
GHashTable *rg_data_dir_list_regions(RgDataDir *self, GError **error);

/* The RESERVE files hold space and inodes that are released when the disk is full, so that a table can still be
 * deleted. */
void rg_data_dir_fill_reserve(RgDataDir *self);
void rg_data_dir_release_reserve(RgDataDir *self);
