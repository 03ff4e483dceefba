/* rg-parser.h: turns tokens into a syntax tree.
 * Threads: any. */
#pragma once

#include "base/rg-arena.h"
#include "clients/cli/shell/language/rg-lexer.h"

G_BEGIN_DECLS

/* The comments name a node's children. */
typedef enum {
  RG_NODE_NIL,
  RG_NODE_TRUE,
  RG_NODE_FALSE,
  RG_NODE_INTEGER,
  RG_NODE_FLOAT,
  RG_NODE_STRING,
  RG_NODE_TEMPLATE, /* the parts of a string with #{...} */
  RG_NODE_ARRAY,    /* the items */
  RG_NODE_HASH,     /* keys and values by turns */
  RG_NODE_RANGE,    /* first, last; the text is .. or ... */
  RG_NODE_NAME,     /* a variable, or else a call without arguments */
  RG_NODE_CONSTANT,
  RG_NODE_ASSIGN,   /* a name, a constant or the method []; the value */
  RG_NODE_FUNCTION, /* the arguments */
  RG_NODE_METHOD,   /* the receiver, the arguments; an operator is a method too */
  RG_NODE_BLOCK,    /* the names of the parameters, the body */
  RG_NODE_SEQUENCE, /* the statements */
  RG_NODE_AND,      /* left, right */
  RG_NODE_OR,       /* left, right */
  RG_NODE_NOT,      /* the operand */
  RG_NODE_IF,       /* the condition, then, else if any */
  RG_NODE_WHILE,    /* the condition, the body */
  RG_NODE_FOR,      /* the name, the collection, the body */
  RG_NODE_BREAK,
  RG_NODE_NEXT,
} RgNodeType;

typedef struct RgNode RgNode;
struct RgNode {
  RgNodeType type;
  RgPlace place;
  RgSlice text; /* a name is followed by a zero byte */
  gint64 integer;
  double real;
  guint height; /* at most RG_MAX_NESTING */
  guint n_children;
  RgNode *first_child, *last_child, *next;
  RgNode *block; /* of a function or a method; nullable */
};

static inline const char *rg_node_name(const RgNode *self) {
  return (const char *)self->text.data;
}

/* As in Ruby, `a -1` and `a [0]` read differently once `a` is a variable: @variables is the set of such names, to which
 * this adds copies. Fails with RG_SCRIPT_SYNTAX.
 * Returns: (transfer none): a sequence in @arena, which borrows from @tokens. */
const RgNode *rg_parse(const RgToken *tokens, GHashTable *variables, RgArena *arena, RgPlace *fault_place,
                       GError **error);

G_END_DECLS
