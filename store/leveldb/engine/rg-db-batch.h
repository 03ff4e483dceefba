/* rg-db-batch.h: changes to the entries of a database, to be applied atomically. Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct RgDbBatch RgDbBatch;

RgDbBatch *rg_db_batch_new(void);
void rg_db_batch_free(RgDbBatch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDbBatch, rg_db_batch_free)

void rg_db_batch_put(RgDbBatch *self, RgSlice key, RgSlice value);
void rg_db_batch_delete(RgDbBatch *self, RgSlice key);
void rg_db_batch_empty(RgDbBatch *self);

/* The changes so far, encoded. They are valid until the batch changes. */
RgSlice rg_db_batch_bytes(const RgDbBatch *self);

static inline gsize rg_db_batch_size(const RgDbBatch *self) {
  return rg_db_batch_bytes(self).len;
}

/* The bytes of all values that this thread has put in batches. Tests measure the growth of work by it. */
gsize rg_db_batch_count_thread_bytes(void);

/* Takes the next change from a batch's bytes; @value is unset for a deletion. Returns FALSE at the end. */
gboolean rg_db_batch_take(RgSlice *input, RgSlice *key, RgSlice *value);

G_END_DECLS
