/* rg-key-survey.h: what an import learns about its row keys.
 * Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/formats/rg-reader.h"

G_BEGIN_DECLS

/* Returns: (transfer full): keys, as GBytes, that cut the rows of @paths into even regions. There are none if the
 * files are small, or cannot be read out of order. */
GPtrArray *rg_sample_splits(const GPtrArray *paths, const RgReadOptions *options);

/* Notices keys that come twice among the first half million. A zeroed one is ready for use. */
typedef struct {
  guint64 *hashes;
  guint n_keys;
} RgKeySet;

/* Returns FALSE if @key is known to have been added before. */
gboolean rg_key_set_add(RgKeySet *self, RgSlice key);
void rg_key_set_clear(RgKeySet *self);

G_END_DECLS
