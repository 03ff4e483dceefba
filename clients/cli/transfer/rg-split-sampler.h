/* rg-split-sampler.h: chooses the split keys of a new table by sampling row keys from the files to be imported.
 * Threads: any. */
#pragma once

#include "clients/cli/transfer/formats/rg-reader.h"

G_BEGIN_DECLS

/* Returns: (transfer full): split keys, as GBytes, that divide the rows of @paths into regions of similar size. The
 * array is empty if the files are small or not seekable. */
GPtrArray *rg_sample_splits(const GPtrArray *paths, const RgReadOptions *options);

G_END_DECLS
