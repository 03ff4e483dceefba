/* rg-mruby-code.h: a statement's code as mruby gets it, built token by token.
 *
 * It rewrites what mruby lacks or gets wrong into calls of the prelude, and makes loops interruptible. It remembers
 * where each token was typed, as mruby knows no columns. Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"
#include "clients/cli/shell/language/rg-script-error.h"

G_BEGIN_DECLS

typedef struct {
  GString *text;
  GArray *tokens;
  guint n_lines;
  gsize line_start;
} RgMrubyCode;

/* Where a string literal and its last piece begin in the text. */
typedef struct {
  gsize start, piece;
} RgMrubyLiteral;

RgMrubyCode rg_mruby_code_new(void);
void rg_mruby_code_reset(RgMrubyCode *self);
void rg_mruby_code_clear(RgMrubyCode *self);

void rg_mruby_code_begin_token(RgMrubyCode *self, RgScriptPosition typed_at);
void rg_mruby_code_end_line(RgMrubyCode *self);

/* These add a token in the form that mruby needs. Anything else is appended to @text as it is. */
void rg_mruby_code_add_word(RgMrubyCode *self, RgSlice word); /* one that may be a keyword */
void rg_mruby_code_add_integer(RgMrubyCode *self, RgSlice digits);
void rg_mruby_code_add_comparison(RgMrubyCode *self, RgSlice mark);
void rg_mruby_code_add_defined(RgMrubyCode *self, RgSlice name, gboolean is_closed);

/* For a literal in plain quotes: call the first before adding each character, and the second after the last quote. */
void rg_mruby_code_continue_literal(RgMrubyCode *self, RgMrubyLiteral *literal, char quote, char next);
void rg_mruby_code_end_literal(RgMrubyCode *self, RgMrubyLiteral literal);

/* As rg_statement_locate(). Gives line 0 if there are no tokens. */
RgScriptPosition rg_mruby_code_locate(const RgMrubyCode *self, guint line, guint column, const char *word);

static inline gboolean rg_is_ruby_name_byte(char byte) {
  return g_ascii_isalnum(byte) || byte == '_';
}

G_END_DECLS
