/* rg-lexer.h: splits lines into tokens, and reports when they form complete statements.
 *
 * After an error it reads to the end of the statement, so that no line of a broken `if` runs by itself.
 * Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"
#include "clients/cli/shell/language/rg-script-error.h"

G_BEGIN_DECLS

enum {
  RG_MAX_STATEMENT_BYTES = 64 * 1024 * 1024,
  RG_MAX_STATEMENT_TOKENS = 2 * 1000 * 1000,
  RG_MAX_NESTING = 200,
};

typedef enum {
  RG_TOKEN_END,   /* of the input */
  RG_TOKEN_BREAK, /* a newline or a semicolon */
  RG_TOKEN_MARK,  /* a keyword, an operator or a bracket */
  RG_TOKEN_NAME,
  RG_TOKEN_CONSTANT,
  RG_TOKEN_LABEL, /* `name:` in a hash */
  RG_TOKEN_NUMBER,
  RG_TOKEN_WORDS,  /* the inside of %w[...] */
  RG_TOKEN_STRING, /* a string or a symbol; or what follows a string's last #{...} */
  RG_TOKEN_PIECE,  /* the part of a string before a #{...}, which follows as `#{`, tokens and `}` */
} RgTokenType;

typedef struct {
  RgTokenType type;
  gboolean after_space;
  RgScriptPosition place;
  RgSlice text; /* with escapes decoded; a zero byte follows it */
} RgToken;

typedef struct RgLexer RgLexer;

RgLexer *rg_lexer_new(void);
void rg_lexer_free(RgLexer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLexer, rg_lexer_free)

/* Reads the next line, given without its ending. Returns whether the lines so far make up whole statements. */
gboolean rg_lexer_add_line(RgLexer *self, RgSlice line, guint number);

/* For a prompt: how many brackets and blocks are open; and `>`, `*` inside a statement, or the open quote. */
guint rg_lexer_depth(const RgLexer *self);
char rg_lexer_state(const RgLexer *self);

/* Ends the input. Fails with its first fault, which may be that something is still open.
 * Returns: (transfer none): the tokens up to an RG_TOKEN_END, valid until the lexer is reset. */
const RgToken *rg_lexer_finish(RgLexer *self, RgScriptPosition *fault_place, GError **error);

/* Returns: (transfer none): one of the lines that it was given since the last reset; else unset. */
RgSlice rg_lexer_line(const RgLexer *self, guint number);

void rg_lexer_reset(RgLexer *self);

static inline gboolean rg_token_is(const RgToken *self, const char *mark) {
  return self->type == RG_TOKEN_MARK && strcmp((const char *)self->text.data, mark) == 0;
}

/* @marks has a space before and after each of them. */
gboolean rg_token_is_any(const RgToken *self, const char *marks);

G_END_DECLS
