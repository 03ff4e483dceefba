/* rg-converter.h: the converters that show stored bytes as numbers or text, as in 'f:hits:toLong'.
 * Threads: that of the values. */
#pragma once

#include "clients/cli/shell/language/rg-value.h"

G_BEGIN_DECLS

typedef struct RgConverter RgConverter;

/* Takes `toInt` and `c(some.Class).toInt`. Returns: (transfer none) (nullable) */
const RgConverter *rg_converter_find(RgSlice name);

void rg_converter_list_names(GPtrArray *names);

/* Fails if a number has the wrong length. Returns: (transfer full) */
RgValue *rg_converter_apply(const RgConverter *self, RgSlice bytes, GError **error);

G_END_DECLS
