/* rg-split-sampler.h: what an import learns about its row keys.
 * Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/formats/rg-reader.h"

G_BEGIN_DECLS

/* Returns: (transfer full): keys, as GBytes, that cut the rows of @paths into even regions. There are none if the
 * files are small, or cannot be read out of order. */
GPtrArray *rg_sample_splits(const GPtrArray *paths, const RgReadOptions *options);

G_END_DECLS
