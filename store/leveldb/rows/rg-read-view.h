/* rg-read-view.h: a LevelDB snapshot of a region with a reference to its database, and a column family as stored.
 * Threads: share a family freely. A view serves one thread at a time. */
#pragma once

#include "store/leveldb/engine/rg-db.h"
#include "store/rg-retention.h"

G_BEGIN_DECLS

typedef struct {
  guint32 id; /* never reused within a table */
  RgSlice name;
  RgRetention rules;
} RgStoredFamily;

typedef struct {
  RgDb *db;
  const RgDbSnapshot *snapshot;
} RgReadView;

/* The view holds a reference to @db until it is closed. */
static inline RgReadView rg_read_view_open(RgDb *db) {
  RgReadView view = {rg_db_ref(db), rg_db_snapshot(db)};
  return view;
}

/* Does nothing to a zeroed view. */
static inline void rg_read_view_close(RgReadView *self) {
  if (self->db == NULL)
    return;
  rg_db_release(self->db, self->snapshot);
  rg_db_unref(self->db);
  self->db = NULL;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgReadView, rg_read_view_close)

G_END_DECLS
