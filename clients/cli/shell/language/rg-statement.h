/* rg-statement.h: gathers lines into whole statements, and passes their tokens to rg-mruby-code.h.
 *
 * It cleans up pasted text. After an error it reads to the end of the statement, so that no line of a broken `if` runs
 * by itself. Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"
#include "clients/cli/shell/language/rg-script-error.h"

G_BEGIN_DECLS

enum { RG_MAX_STATEMENT_BYTES = 64 * 1024 * 1024, RG_MAX_STATEMENT_TOKENS = 2 * 1000 * 1000, RG_MAX_NESTING = 200 };

typedef struct RgStatement RgStatement;

RgStatement *rg_statement_new(void);
void rg_statement_reset(RgStatement *self);
void rg_statement_free(RgStatement *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgStatement, rg_statement_free)

/* Reads the next line, given without its ending. Returns whether the lines so far make up whole statements. */
gboolean rg_statement_add_line(RgStatement *self, RgSlice line, guint number);

/* For a prompt: how many brackets and blocks are open; and `>`, `*` inside a statement, or the open quote. */
guint rg_statement_depth(const RgStatement *self);
char rg_statement_state(RgStatement *self);

/* Ends the input. Fails with its first error, which may be that something is still open.
 * Returns: (transfer none): the code. */
const GString *rg_statement_finish(RgStatement *self, RgScriptPosition *fault_place, GError **error);

/* Where a token on this line of the code was typed: @word if it is there, else the last one before @code_column,
 * else the first. */
RgScriptPosition rg_statement_locate(const RgStatement *self, guint code_line, guint code_column, const char *word);

/* Returns: (transfer none): one of the lines that it was given since the last reset; else unset. */
RgSlice rg_statement_line(const RgStatement *self, guint number);

G_END_DECLS
