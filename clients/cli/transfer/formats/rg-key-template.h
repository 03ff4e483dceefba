/* rg-key-template.h: builds row keys from the fields of a line, as in `{user|salt:16}-{time|subtract-from:max}`.
 * Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct RgKeyTemplate RgKeyTemplate;

/* Finds @name in @names. Without an exact match, it accepts a unique match by qualifier or ignoring case. */
gboolean rg_find_column(char **names, const char *name, guint *index, GError **error);

/* @names are those of the fields. Returns: (transfer full) */
RgKeyTemplate *rg_key_template_parse(const char *text, char **names, GError **error);

/* @key is valid until the next call. */
gboolean rg_key_template_apply(RgKeyTemplate *self, const RgSlice *fields, guint n_fields, RgSlice *key,
                               GError **error);

void rg_key_template_free(RgKeyTemplate *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgKeyTemplate, rg_key_template_free)

G_END_DECLS
