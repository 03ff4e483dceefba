/* rg-data-dir.h: the data folder: its format, its lock, and the places in it.
 * Threads: share a folder freely. */
#pragma once

#include <stdatomic.h>

#include "store/leveldb/engine/rg-db.h"

G_BEGIN_DECLS

enum { RG_FORMAT_VERSION = 1 };

typedef struct {
  char *path;
  char *catalog_path;
  char *regions_path;
  char *cluster_id;
  RgEngine *engine;
  gssize row_filter_budget_bytes;
  _Atomic guint64 last_region_number;
  int lock_fd;
} RgFolder;

/* Locks the folder against other processes; with @may_create, a missing or empty one is set up first.
 * Takes @engine, also when it fails. Returns: (transfer full); free it after its databases. */
RgFolder *rg_folder_open(const char *path, gboolean may_create, RgEngine *engine, GError **error);
void rg_folder_free(RgFolder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgFolder, rg_folder_free)

/* Returns: (transfer full) */
char *rg_folder_region_path(const RgFolder *self, guint64 number);

/* Also sees to it that new regions get higher numbers.
 * Returns: (transfer full): the set of the region folders' numbers, as pointers. */
GHashTable *rg_folder_list_regions(RgFolder *self, GError **error);

/* A file of spare space lets the catalog change on a full disk, so that a table can still be deleted. */
void rg_folder_fill_reserve(RgFolder *self);
void rg_folder_spend_reserve(RgFolder *self);

G_END_DECLS
