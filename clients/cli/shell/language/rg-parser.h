/* rg-parser.h: turns tokens into a syntax tree.
 * Threads: any. */
#pragma once

#include "base/rg-arena.h"
#include "clients/cli/shell/language/rg-lexer.h"

G_BEGIN_DECLS

/* The comments name a node's children. */
typedef enum {
  RG_SYNTAX_NIL,
  RG_SYNTAX_TRUE,
  RG_SYNTAX_FALSE,
  RG_SYNTAX_INTEGER,
  RG_SYNTAX_FLOAT,
  RG_SYNTAX_STRING,
  RG_SYNTAX_TEMPLATE, /* the parts of a string with #{...} */
  RG_SYNTAX_ARRAY,    /* the items */
  RG_SYNTAX_HASH,     /* keys and values by turns */
  RG_SYNTAX_RANGE,    /* first, last; the text is .. or ... */
  RG_SYNTAX_NAME,     /* a variable, or else a call without arguments */
  RG_SYNTAX_CONSTANT,
  RG_SYNTAX_ASSIGN,   /* a name, a constant or the method []; the value */
  RG_SYNTAX_FUNCTION, /* the arguments */
  RG_SYNTAX_METHOD,   /* the receiver, the arguments; an operator is a method too */
  RG_SYNTAX_BLOCK,    /* the names of the parameters, the body */
  RG_SYNTAX_SEQUENCE, /* the statements */
  RG_SYNTAX_AND,      /* left, right */
  RG_SYNTAX_OR,       /* left, right */
  RG_SYNTAX_NOT,      /* the operand */
  RG_SYNTAX_IF,       /* the condition, then, else if any */
  RG_SYNTAX_WHILE,    /* the condition, the body */
  RG_SYNTAX_FOR,      /* the name, the collection, the body */
  RG_SYNTAX_BREAK,
  RG_SYNTAX_NEXT,
} RgSyntaxType;

typedef struct RgSyntaxNode RgSyntaxNode;
struct RgSyntaxNode {
  RgSyntaxType type;
  RgScriptPosition place;
  RgSlice text; /* a name is followed by a zero byte */
  gint64 integer;
  double real;
  guint height; /* at most RG_MAX_NESTING */
  guint n_children;
  RgSyntaxNode *first_child, *last_child, *next;
  RgSyntaxNode *block; /* of a function or a method; nullable */
};

static inline const char *rg_syntax_node_name(const RgSyntaxNode *self) {
  return (const char *)self->text.data;
}

/* As in Ruby, `a -1` and `a [0]` read differently once `a` is a variable: @variables is the set of such names, to which
 * this adds copies. Fails with RG_SCRIPT_SYNTAX.
 * Returns: (transfer none): a sequence in @arena, which borrows from @tokens. */
const RgSyntaxNode *rg_parse(const RgToken *tokens, GHashTable *variables, RgArena *arena,
                             RgScriptPosition *fault_place, GError **error);

G_END_DECLS
