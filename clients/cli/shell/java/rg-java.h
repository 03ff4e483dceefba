/* rg-java.h: HBase's Java classes that scripts name: Bytes, filters and their arguments.
 * Values are returned as new references. Threads: that of the values. */
#pragma once

#include "clients/cli/shell/language/rg-invocation.h"
#include "store/filter/rg-filter.h"

G_BEGIN_DECLS

/* Its data is an RgFilter. */
extern const RgClass rg_filter_class;

/* A Pair or a RowRange. Its data is the array of its parts. */
extern const RgClass rg_tuple_class;

/* Adds the simple names of the classes, as static strings. */
void rg_java_list_names(GPtrArray *names);

/* Runs a method of a filter, or of the class whose simple name is the receiver.
 * Returns NULL without an error if there is none. */
RgValue *rg_java_invoke(const RgInvocation *call, GError **error);

/* `new` of the filter or comparator with this simple name, and the methods of a filter; in the same way. */
RgValue *rg_java_filter_new(const char *class_name, const RgInvocation *call, GError **error);
RgValue *rg_java_filter_invoke(const RgInvocation *call, GError **error);

/* ---- Converters, which show stored bytes as numbers or text, as in 'f:hits:toLong' ---- */

typedef struct RgConverter RgConverter;

/* Takes `toInt` and `c(some.Class).toInt`. Returns: (transfer none) (nullable) */
const RgConverter *rg_converter_find(RgSlice name);

void rg_converter_list_names(GPtrArray *names);

/* Fails if a number has the wrong length. Returns: (transfer full) */
RgValue *rg_converter_apply(const RgConverter *self, RgSlice bytes, GError **error);

G_END_DECLS
