/* rg-number.h: Ruby's ways to write a number.
 * Threads: any. */
#pragma once

#include "clients/cli/shell/language/rg-parser.h"

G_BEGIN_DECLS

/* Makes @node the integer or float that its text spells.
 * Returns: (transfer none) (nullable): what is wrong with the text, as the end of a sentence. */
const char *rg_number_read_literal(RgSyntaxNode *node, gboolean negative);

G_END_DECLS
