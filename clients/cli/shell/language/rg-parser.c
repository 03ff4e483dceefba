/* Recursive descent. After the first fault the parser sees only the end of the input, so every loop ends, and no
 * function has to check its callees. */
#include "clients/cli/shell/language/rg-parser.h"

#include "clients/cli/shell/language/rg-number.h"

#define CLOSERS " ) ] } end else elsif "

typedef struct {
  const RgToken *at;
  GHashTable *variables;
  RgArena *arena;
  guint depth;
  gboolean do_is_taken; /* by the loop or the command whose expression this is */
  GError *fault;
  RgPlace fault_place;
} Parser;

static RgNode *parse_sequence(Parser *self);
static RgNode *parse_condition(Parser *self);
static RgNode *parse_expression(Parser *self);

G_GNUC_PRINTF(3, 4) static void note_fault(Parser *self, RgPlace place, const char *format, ...) {
  static const RgToken end = {.type = RG_TOKEN_END, .text = {(const guint8 *)"", 0}};
  self->at = &end;
  if (self->fault != NULL)
    return;
  va_list arguments;
  va_start(arguments, format);
  self->fault = g_error_new_valist(RG_SCRIPT_ERROR, RG_SCRIPT_SYNTAX, format, arguments);
  va_end(arguments);
  self->fault_place = place;
}

static void refuse_token(Parser *self, const char *expected) {
  const RgToken *token = self->at;
  const char *text = (const char *)token->text.data;
  if (rg_token_is_any(token, " begin case class def ensure module rescue return when yield "))
    note_fault(self, token->place, "`%s` is not part of the Ruby that this shell knows", text);
  else if (rg_token_is(token, "/"))
    note_fault(self, token->place, "write a regular expression as a string, not between slashes");
  else if (token->type == RG_TOKEN_END || token->type == RG_TOKEN_BREAK)
    note_fault(self, token->place, "expected %s, but the statement ends", expected);
  else if (token->type >= RG_TOKEN_WORDS)
    note_fault(self, token->place, "expected %s, but found a string", expected);
  else
    note_fault(self, token->place, "expected %s, but found `%.40s`", expected, text);
}

static const RgToken *take(Parser *self) {
  return self->at->type == RG_TOKEN_END ? self->at : self->at++;
}

static gboolean accept(Parser *self, const char *mark) {
  return rg_token_is(self->at, mark) && take(self);
}

static void expect(Parser *self, const char *mark, const char *expected) {
  if (!accept(self, mark))
    refuse_token(self, expected);
}

static void skip_breaks(Parser *self) {
  while (self->at->type == RG_TOKEN_BREAK)
    take(self);
}

static RgNode *node_new(Parser *self, RgNodeType type, const RgToken *token) {
  RgNode *node = rg_arena_new(self->arena, RgNode, 1);
  *node = (RgNode){.type = type, .place = token->place, .text = token->text};
  return node;
}

static void refuse_depth(Parser *self, RgPlace place) {
  note_fault(self, place, "an expression can nest or chain at most %d deep", RG_MAX_NESTING);
}

static void rise_above(Parser *self, RgNode *node, const RgNode *child) {
  node->height = MAX(node->height, child->height + 1);
  if (node->height > RG_MAX_NESTING)
    refuse_depth(self, node->place);
}

static RgNode *add(Parser *self, RgNode *node, RgNode *child) {
  *(node->last_child ? &node->last_child->next : &node->first_child) = child;
  node->last_child = child;
  node->n_children++;
  rise_above(self, node, child);
  return node;
}

static RgNode *wrap(Parser *self, RgNodeType type, const RgToken *token, RgNode *child) {
  return add(self, node_new(self, type, token), child);
}

/* All recursion passes through here. */
static RgNode *descend(Parser *self, RgNode *(*parse)(Parser *), gboolean do_is_taken) {
  gboolean outer = self->do_is_taken;
  if (++self->depth > RG_MAX_NESTING)
    refuse_depth(self, self->at->place);
  self->do_is_taken = do_is_taken;
  RgNode *node = self->fault ? node_new(self, RG_NODE_NIL, self->at) : parse(self);
  self->do_is_taken = outer;
  self->depth--;
  return node;
}

static RgNode *parse_variable(Parser *self) {
  if (self->at->type == RG_TOKEN_NAME)
    g_hash_table_add(self->variables, g_strdup((const char *)self->at->text.data));
  else
    refuse_token(self, "the name of a variable");
  return node_new(self, RG_NODE_NAME, take(self));
}

/* ---- Literals ---- */

static RgNode *parse_number(Parser *self, gboolean negative) {
  const RgToken *token = take(self);
  RgNode *node = node_new(self, RG_NODE_INTEGER, token);
  const char *problem = rg_number_read_literal(node, negative);
  if (problem != NULL)
    note_fault(self, token->place, "`%.40s` %s", rg_node_name(node), problem);
  return node;
}

static RgNode *parse_string(Parser *self) {
  if (self->at->type == RG_TOKEN_STRING)
    return node_new(self, RG_NODE_STRING, take(self));
  RgNode *node = node_new(self, RG_NODE_TEMPLATE, self->at);
  while (self->at->type == RG_TOKEN_PIECE) {
    add(self, node, node_new(self, RG_NODE_STRING, take(self)));
    take(self);
    add(self, node, descend(self, parse_sequence, FALSE));
    expect(self, "}", "`}`");
  }
  return add(self, node, node_new(self, RG_NODE_STRING, take(self)));
}

static RgNode *parse_words(Parser *self) {
  const RgToken *token = take(self);
  RgNode *array = node_new(self, RG_NODE_ARRAY, token);
  for (gsize start = 0, end = 0; end <= token->text.len && self->fault == NULL; end++) {
    if (end < token->text.len && !g_ascii_isspace(token->text.data[end]))
      continue;
    if (end > start)
      add(self, array, node_new(self, RG_NODE_STRING, token))->last_child->text =
          rg_slice(token->text.data + start, end - start);
    if (array->n_children > RG_MAX_STATEMENT_TOKENS)
      note_fault(self, token->place, "%%w can hold at most %d words", RG_MAX_STATEMENT_TOKENS);
    start = end + 1;
  }
  return array;
}

/* Adds one item to a list. Pairs gather in a hash, which is the list itself or its last item. */
static void parse_item(Parser *self, RgNode *list, RgNode **pairs, gboolean do_is_taken) {
  const RgToken *start = self->at;
  gboolean is_label = start->type == RG_TOKEN_LABEL;
  RgNode *item = is_label ? node_new(self, RG_NODE_STRING, take(self)) : descend(self, parse_expression, do_is_taken);
  if (!is_label && !accept(self, "=>")) {
    if (*pairs == list)
      refuse_token(self, "`=>`");
    *pairs = NULL;
    add(self, list, item);
    return;
  }
  skip_breaks(self);
  if (*pairs == NULL)
    *pairs = add(self, list, node_new(self, RG_NODE_HASH, start))->last_child;
  add(self, add(self, *pairs, item), descend(self, parse_expression, do_is_taken));
  if (*pairs != list)
    rise_above(self, list, *pairs);
}

static RgNode *parse_items(Parser *self, RgNode *list, const char *closer) {
  RgNode *pairs = list->type == RG_NODE_HASH ? list : NULL;
  char expected[] = "`,` or `?`";
  *strchr(expected, '?') = *closer;
  do {
    skip_breaks(self);
    if (rg_token_is(self->at, closer))
      break;
    parse_item(self, list, &pairs, FALSE);
    skip_breaks(self);
  } while (accept(self, ","));
  expect(self, closer, expected);
  return list;
}

/* ---- Calls ---- */

static gboolean opens_hash(const RgToken *token) {
  return rg_token_is(token, "{") && token[1].type != RG_TOKEN_END &&
         (token[1].type == RG_TOKEN_LABEL || rg_token_is(&token[2], "=>"));
}

/* Whether a call without parentheses has its first argument here. */
static gboolean starts_argument(const RgToken *token, gboolean after_variable) {
  if (token->type != RG_TOKEN_MARK)
    return token->type > RG_TOKEN_MARK;
  if (rg_token_is_any(token, " true false nil ") || opens_hash(token))
    return TRUE;
  if (after_variable || !token->after_space)
    return FALSE;
  return rg_token_is_any(token, " ( [ ") || (rg_token_is_any(token, " - ! / ") && !token[1].after_space);
}

/* `put ('t', 'r', ...)` has its arguments in parentheses, and `puts (1..3).size` only starts with one. */
static gboolean opens_arguments(const RgToken *token) {
  if (!rg_token_is(token, "("))
    return FALSE;
  if (!token->after_space)
    return TRUE;
  for (guint depth = 0; token->type != RG_TOKEN_END; token++) {
    depth += rg_token_is_any(token, " ( [ { #{ ") - rg_token_is_any(token, " ) ] } ");
    if (depth == 0)
      return token[1].type <= RG_TOKEN_BREAK;
  }
  return FALSE;
}

static RgNode *parse_block(Parser *self) {
  gboolean braced = rg_token_is(self->at, "{");
  RgNode *block = node_new(self, RG_NODE_BLOCK, take(self));
  skip_breaks(self);
  if (accept(self, "|")) {
    do
      add(self, block, parse_variable(self));
    while (accept(self, ","));
    expect(self, "|", "`|`");
  }
  add(self, block, descend(self, parse_sequence, FALSE));
  expect(self, braced ? "}" : "end", braced ? "`}`" : "`end`");
  return block;
}

/* Adds the arguments and the block to @call. Returns whether there were any, or at least parentheses. */
static gboolean parse_call(Parser *self, RgNode *call, gboolean is_variable) {
  const RgToken *start = self->at;
  gboolean is_bare = FALSE;
  if (opens_arguments(self->at)) {
    take(self);
    parse_items(self, call, ")");
  } else if (starts_argument(self->at, is_variable)) {
    RgNode *pairs = NULL;
    is_bare = TRUE;
    do
      parse_item(self, call, &pairs, TRUE);
    while (accept(self, ","));
  }
  if ((rg_token_is(self->at, "{") && !is_bare) || (rg_token_is(self->at, "do") && !self->do_is_taken)) {
    call->block = parse_block(self);
    rise_above(self, call, call->block);
  }
  return self->at != start;
}

static RgNode *parse_name(Parser *self) {
  gboolean is_constant = self->at->type == RG_TOKEN_CONSTANT;
  RgNode *node = node_new(self, is_constant ? RG_NODE_CONSTANT : RG_NODE_NAME, take(self));
  if (is_constant && (!rg_token_is(self->at, "(") || self->at->after_space))
    return node;
  if (parse_call(self, node, g_hash_table_contains(self->variables, rg_node_name(node))))
    node->type = RG_NODE_FUNCTION;
  return node;
}

/* ---- Control ---- */

static RgNode *parse_test(Parser *self, const RgToken *keyword, gboolean do_is_taken) {
  RgNode *test = descend(self, parse_condition, do_is_taken);
  return rg_token_is_any(keyword, " unless until ") ? wrap(self, RG_NODE_NOT, keyword, test) : test;
}

static void parse_body(Parser *self, RgNode *node, const char *opener, const char *expected) {
  if (self->at->type != RG_TOKEN_BREAK)
    expect(self, opener, expected);
  add(self, node, descend(self, parse_sequence, FALSE));
}

static RgNode *parse_if(Parser *self) {
  const RgToken *keyword = take(self);
  RgNode *node = wrap(self, RG_NODE_IF, keyword, parse_test(self, keyword, FALSE));
  parse_body(self, node, "then", "`then` or a new line");
  if (rg_token_is(self->at, "elsif"))
    return add(self, node, descend(self, parse_if, FALSE));
  if (accept(self, "else"))
    add(self, node, descend(self, parse_sequence, FALSE));
  expect(self, "end", "`end`");
  return node;
}

static RgNode *parse_loop(Parser *self) {
  const RgToken *keyword = take(self);
  RgNode *node = node_new(self, rg_token_is(keyword, "for") ? RG_NODE_FOR : RG_NODE_WHILE, keyword);
  if (node->type == RG_NODE_FOR) {
    add(self, node, parse_variable(self));
    expect(self, "in", "`in`");
  }
  add(self, node, parse_test(self, keyword, TRUE));
  parse_body(self, node, "do", "`do` or a new line");
  expect(self, "end", "`end`");
  return node;
}

/* ---- Expressions ---- */

static RgNode *parse_marked(Parser *self) {
  static const struct {
    const char *keyword;
    RgNodeType type;
  } leaves[] = {{"nil", RG_NODE_NIL},
                {"true", RG_NODE_TRUE},
                {"false", RG_NODE_FALSE},
                {"break", RG_NODE_BREAK},
                {"next", RG_NODE_NEXT}};
  const RgToken *token = self->at;
  for (gsize i = 0; i < G_N_ELEMENTS(leaves); i++) {
    if (accept(self, leaves[i].keyword))
      return node_new(self, leaves[i].type, token);
  }
  if (rg_token_is_any(token, " if unless "))
    return parse_if(self);
  if (rg_token_is_any(token, " for while until "))
    return parse_loop(self);
  if (accept(self, "["))
    return parse_items(self, node_new(self, RG_NODE_ARRAY, token), "]");
  if (accept(self, "{"))
    return parse_items(self, node_new(self, RG_NODE_HASH, token), "}");
  expect(self, "(", "a value");
  RgNode *inner = descend(self, parse_sequence, FALSE);
  expect(self, ")", "`)`");
  return inner;
}

static RgNode *parse_primary(Parser *self) {
  switch (self->at->type) {
    case RG_TOKEN_NUMBER:
      return parse_number(self, FALSE);
    case RG_TOKEN_STRING:
    case RG_TOKEN_PIECE:
      return parse_string(self);
    case RG_TOKEN_WORDS:
      return parse_words(self);
    case RG_TOKEN_NAME:
    case RG_TOKEN_CONSTANT:
      return parse_name(self);
    default:
      return parse_marked(self);
  }
}

static RgNode *parse_postfix(Parser *self, RgNode *node) {
  for (;;) {
    if (rg_token_is(self->at, "[") && (!self->at->after_space || node->type == RG_NODE_NAME)) {
      node = parse_items(self, wrap(self, RG_NODE_METHOD, take(self), node), "]");
      node->text = rg_slice_of_text("[]");
    } else if (accept(self, ".") || accept(self, "::")) {
      gboolean is_constant = self->at->type == RG_TOKEN_CONSTANT;
      if (self->at->type != RG_TOKEN_NAME && !is_constant)
        refuse_token(self, "the name of a method");
      node = wrap(self, RG_NODE_METHOD, take(self), node);
      if (!is_constant)
        parse_call(self, node, FALSE);
    } else {
      return node;
    }
  }
}

static RgNode *parse_unary(Parser *self) {
  const RgToken *token = self->at;
  if (accept(self, "!"))
    return wrap(self, RG_NODE_NOT, token, descend(self, parse_unary, self->do_is_taken));
  gboolean negative = accept(self, "-");
  if (negative && (self->at->type != RG_TOKEN_NUMBER || rg_token_is(self->at + 1, "**"))) {
    RgNode *node = wrap(self, RG_NODE_METHOD, token, descend(self, parse_unary, self->do_is_taken));
    node->text = rg_slice_of_text("-@");
    return node;
  }
  RgNode *node = parse_postfix(self, negative ? parse_number(self, TRUE) : parse_primary(self));
  if (!rg_token_is(self->at, "**"))
    return node;
  node = wrap(self, RG_NODE_METHOD, take(self), node);
  return add(self, node, descend(self, parse_unary, self->do_is_taken));
}

/* From the loosest to the tightest. */
static const struct {
  const char *marks;
  RgNodeType type;
} operators[] = {
    {" .. ... ", RG_NODE_RANGE},     {" || ", RG_NODE_OR},     {" && ", RG_NODE_AND},     {" == != ", RG_NODE_METHOD},
    {" < <= > >= ", RG_NODE_METHOD}, {" << ", RG_NODE_METHOD}, {" + - ", RG_NODE_METHOD}, {" * / % ", RG_NODE_METHOD}};

static RgNode *parse_binary(Parser *self, gsize loosest) {
  RgNode *node = parse_unary(self);
  for (gsize level = G_N_ELEMENTS(operators); level-- > loosest;) {
    while (rg_token_is_any(self->at, operators[level].marks)) {
      node = wrap(self, operators[level].type, take(self), node);
      add(self, node, parse_binary(self, level + 1));
    }
  }
  return node;
}

static RgNode *parse_assignment(Parser *self, RgNode *target) {
  const RgToken *token = take(self);
  gboolean is_item = target->type == RG_NODE_METHOD && g_str_equal(rg_node_name(target), "[]");
  if (target->type == RG_NODE_NAME)
    g_hash_table_add(self->variables, g_strdup(rg_node_name(target)));
  else if (target->type != RG_NODE_CONSTANT && !(is_item && target->n_children == 2))
    note_fault(self, token->place, "only a variable, a constant or an item can be assigned to");
  return add(self, wrap(self, RG_NODE_ASSIGN, token, target), descend(self, parse_expression, self->do_is_taken));
}

static RgNode *parse_expression(Parser *self) {
  RgNode *node = parse_binary(self, 0);
  if (rg_token_is_any(self->at, " = += -= *= "))
    return parse_assignment(self, node);
  if (!rg_token_is(self->at, "?"))
    return node;
  node = wrap(self, RG_NODE_IF, take(self), node);
  add(self, node, descend(self, parse_expression, self->do_is_taken));
  expect(self, ":", "`:`");
  return add(self, node, descend(self, parse_expression, self->do_is_taken));
}

static RgNode *parse_negation(Parser *self) {
  const RgToken *token = self->at;
  if (accept(self, "not"))
    return wrap(self, RG_NODE_NOT, token, descend(self, parse_negation, self->do_is_taken));
  return parse_expression(self);
}

static RgNode *parse_condition(Parser *self) {
  RgNode *node = parse_negation(self);
  while (rg_token_is_any(self->at, " and or ")) {
    const RgToken *token = take(self);
    node = wrap(self, rg_token_is(token, "and") ? RG_NODE_AND : RG_NODE_OR, token, node);
    add(self, node, parse_negation(self));
  }
  return node;
}

static RgNode *parse_statement(Parser *self) {
  RgNode *node = parse_condition(self);
  while (rg_token_is_any(self->at, " if unless while until ")) {
    const RgToken *keyword = take(self);
    RgNodeType type = rg_token_is_any(keyword, " if unless ") ? RG_NODE_IF : RG_NODE_WHILE;
    node = add(self, wrap(self, type, keyword, parse_test(self, keyword, FALSE)), node);
  }
  return node;
}

static gboolean at_closer(const Parser *self) {
  return self->at->type == RG_TOKEN_END || rg_token_is_any(self->at, CLOSERS);
}

static RgNode *parse_sequence(Parser *self) {
  RgNode *sequence = node_new(self, RG_NODE_SEQUENCE, self->at);
  for (skip_breaks(self); !at_closer(self); skip_breaks(self)) {
    add(self, sequence, parse_statement(self));
    if (self->at->type != RG_TOKEN_BREAK && !at_closer(self))
      refuse_token(self, "`,` or the end of the statement");
  }
  return sequence;
}

const RgNode *rg_parse(const RgToken *tokens, GHashTable *variables, RgArena *arena, RgPlace *fault_place,
                       GError **error) {
  Parser self = {.at = tokens, .variables = variables, .arena = arena};
  const RgNode *sequence = parse_sequence(&self);
  if (self.at->type != RG_TOKEN_END)
    note_fault(&self, self.at->place, "this `%s` closes nothing", (const char *)self.at->text.data);
  if (self.fault == NULL)
    return sequence;
  *fault_place = self.fault_place;
  g_propagate_error(error, self.fault);
  return NULL;
}
