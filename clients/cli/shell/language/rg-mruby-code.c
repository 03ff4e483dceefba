#include "clients/cli/shell/language/rg-mruby-code.h"

enum { LITERAL_PIECE_BYTES = 30000, MAX_ESCAPE_BYTES = 10, SAFE_DIGITS = 15 };

typedef struct {
  RgScriptPosition typed_at, in_code;
  gsize offset;
} Token;

RgMrubyCode rg_mruby_code_new(void) {
  return (RgMrubyCode){.text = g_string_new(NULL), .tokens = g_array_new(FALSE, FALSE, sizeof(Token))};
}

void rg_mruby_code_reset(RgMrubyCode *self) {
  *self = (RgMrubyCode){.text = g_string_truncate(self->text, 0), .tokens = g_array_set_size(self->tokens, 0)};
}

void rg_mruby_code_clear(RgMrubyCode *self) {
  g_string_free(self->text, TRUE);
  g_array_unref(self->tokens);
}

/* ---- Rewriting ---- */

static void add_between(RgMrubyCode *self, const char *before, RgSlice token, const char *after) {
  g_string_append(self->text, before);
  rg_string_append(self->text, token);
  g_string_append(self->text, after);
}

static gboolean is(RgSlice word, const char *text) {
  return rg_slice_equal(word, rg_slice_of_text(text));
}

/* Debian's mruby has no hook between instructions, so each loop asks the host whether to go on. */
void rg_mruby_code_add_word(RgMrubyCode *self, RgSlice word) {
  if (is(word, "retry") || is(word, "redo"))
    add_between(self, "(__tick;", word, ")");
  else if (is(word, "while"))
    add_between(self, "", word, " __tick and ");
  else if (is(word, "until"))
    add_between(self, "", word, " !__tick or ");
  else if (is(word, "__FILE__")) /* mruby's name for the code is not the script's */
    g_string_append(self->text, "__script_name()");
  else
    rg_string_append(self->text, word);
}

/* An integer that may pass 64 bits is left to the prelude. */
void rg_mruby_code_add_integer(RgMrubyCode *self, RgSlice digits) {
  if (digits.len > SAFE_DIGITS)
    add_between(self, "Integer('", digits, "')");
  else
    rg_string_append(self->text, digits);
}

/* Hands the right side to the prelude's Comparand. Only tighter operators than `|` can follow. */
void rg_mruby_code_add_comparison(RgMrubyCode *self, RgSlice mark) {
  add_between(self, "", mark, " ::Comparand | ");
}

/* mruby lacks `defined?`. Before a plain name, it becomes a call that tries the name. */
void rg_mruby_code_add_defined(RgMrubyCode *self, RgSlice name, gboolean is_closed) {
  add_between(self, "(__defined{", name, is_closed ? "})" : "");
}

/* mruby's literals end at 64 KiB, so a longer one becomes a sum. No cut may fall inside an escape. */
void rg_mruby_code_continue_literal(RgMrubyCode *self, RgMrubyLiteral *literal, char quote, char next) {
  GString *text = self->text;
  if (text->len - literal->piece < LITERAL_PIECE_BYTES ||
      (next != '\\' && memchr(text->str + text->len - MAX_ESCAPE_BYTES, '\\', MAX_ESCAPE_BYTES)))
    return;
  if (literal->piece == literal->start)
    g_string_insert_c(text, (gssize)literal->start, '(');
  g_string_append_printf(text, "%c<<%c", quote, quote);
  literal->piece = text->len;
}

void rg_mruby_code_end_literal(RgMrubyCode *self, RgMrubyLiteral literal) {
  if (literal.piece != literal.start)
    g_string_append_c(self->text, ')');
}

/* ---- Positions ---- */

void rg_mruby_code_begin_token(RgMrubyCode *self, RgScriptPosition typed_at) {
  Token token = {typed_at, {self->n_lines + 1, (guint)(self->text->len - self->line_start)}, self->text->len};
  g_array_append_val(self->tokens, token);
}

void rg_mruby_code_end_line(RgMrubyCode *self) {
  self->line_start = g_string_append_c(self->text, '\n')->len;
  self->n_lines++;
}

/* mruby may give a later line of a call that spans several, so @word is also sought before the line. */
RgScriptPosition rg_mruby_code_locate(const RgMrubyCode *self, guint line, guint column, const char *word) {
  const Token *named = NULL, *nearest = NULL;
  gsize length = strlen(word);
  for (guint i = 0; i < self->tokens->len; i++) {
    const Token *token = &g_array_index(self->tokens, Token, i);
    const char *text = self->text->str + token->offset;
    if (nearest && token->in_code.line > line)
      break;
    if (length && strncmp(text, word, length) == 0 &&
        !(rg_is_ruby_name_byte(*word) && rg_is_ruby_name_byte(text[length])) &&
        (named == NULL || named->in_code.line < token->in_code.line))
      named = token;
    if (nearest == NULL || nearest->in_code.line < token->in_code.line || token->in_code.column < column)
      nearest = token;
  }
  return named ? named->typed_at : nearest ? nearest->typed_at : (RgScriptPosition){0};
}
