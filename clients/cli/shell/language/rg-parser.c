/* A recursive-descent parser. After the first error the parser sees only the end of the input, so every loop ends, and
 * no function has to check its callees. */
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
  RgScriptPosition fault_place;
} Parser;

static RgSyntaxNode *parse_sequence(Parser *self);
static RgSyntaxNode *parse_condition(Parser *self);
static RgSyntaxNode *parse_expression(Parser *self);

G_GNUC_PRINTF(3, 4) static void note_fault(Parser *self, RgScriptPosition place, const char *format, ...) {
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

static RgSyntaxNode *node_new(Parser *self, RgSyntaxType type, const RgToken *token) {
  RgSyntaxNode *node = rg_arena_new(self->arena, RgSyntaxNode, 1);
  *node = (RgSyntaxNode){.type = type, .place = token->place, .text = token->text};
  return node;
}

static void refuse_depth(Parser *self, RgScriptPosition place) {
  note_fault(self, place, "an expression can nest or chain at most %d deep", RG_MAX_NESTING);
}

static void rise_above(Parser *self, RgSyntaxNode *node, const RgSyntaxNode *child) {
  node->height = MAX(node->height, child->height + 1);
  if (node->height > RG_MAX_NESTING)
    refuse_depth(self, node->place);
}

static RgSyntaxNode *add(Parser *self, RgSyntaxNode *node, RgSyntaxNode *child) {
  *(node->last_child ? &node->last_child->next : &node->first_child) = child;
  node->last_child = child;
  node->n_children++;
  rise_above(self, node, child);
  return node;
}

static RgSyntaxNode *wrap(Parser *self, RgSyntaxType type, const RgToken *token, RgSyntaxNode *child) {
  return add(self, node_new(self, type, token), child);
}

/* All recursion passes through here. */
static RgSyntaxNode *descend(Parser *self, RgSyntaxNode *(*parse)(Parser *), gboolean do_is_taken) {
  gboolean outer = self->do_is_taken;
  if (++self->depth > RG_MAX_NESTING)
    refuse_depth(self, self->at->place);
  self->do_is_taken = do_is_taken;
  RgSyntaxNode *node = self->fault ? node_new(self, RG_SYNTAX_NIL, self->at) : parse(self);
  self->do_is_taken = outer;
  self->depth--;
  return node;
}

static RgSyntaxNode *parse_variable(Parser *self) {
  if (self->at->type == RG_TOKEN_NAME)
    g_hash_table_add(self->variables, g_strdup((const char *)self->at->text.data));
  else
    refuse_token(self, "the name of a variable");
  return node_new(self, RG_SYNTAX_NAME, take(self));
}

/* ---- Literals ---- */

static RgSyntaxNode *parse_number(Parser *self, gboolean negative) {
  const RgToken *token = take(self);
  RgSyntaxNode *node = node_new(self, RG_SYNTAX_INTEGER, token);
  const char *problem = rg_number_read_literal(node, negative);
  if (problem != NULL)
    note_fault(self, token->place, "`%.40s` %s", rg_syntax_node_name(node), problem);
  return node;
}

static RgSyntaxNode *parse_string(Parser *self) {
  if (self->at->type == RG_TOKEN_STRING)
    return node_new(self, RG_SYNTAX_STRING, take(self));
  RgSyntaxNode *node = node_new(self, RG_SYNTAX_TEMPLATE, self->at);
  while (self->at->type == RG_TOKEN_PIECE) {
    add(self, node, node_new(self, RG_SYNTAX_STRING, take(self)));
    take(self);
    add(self, node, descend(self, parse_sequence, FALSE));
    expect(self, "}", "`}`");
  }
  return add(self, node, node_new(self, RG_SYNTAX_STRING, take(self)));
}

static RgSyntaxNode *parse_words(Parser *self) {
  const RgToken *token = take(self);
  RgSyntaxNode *array = node_new(self, RG_SYNTAX_ARRAY, token);
  for (gsize start = 0, end = 0; end <= token->text.len && self->fault == NULL; end++) {
    if (end < token->text.len && !g_ascii_isspace(token->text.data[end]))
      continue;
    if (end > start)
      add(self, array, node_new(self, RG_SYNTAX_STRING, token))->last_child->text =
          rg_slice(token->text.data + start, end - start);
    if (array->n_children > RG_MAX_STATEMENT_TOKENS)
      note_fault(self, token->place, "%%w can hold at most %d words", RG_MAX_STATEMENT_TOKENS);
    start = end + 1;
  }
  return array;
}

/* Adds one item to a list. Pairs gather in a hash, which is the list itself or its last item. */
static void parse_item(Parser *self, RgSyntaxNode *list, RgSyntaxNode **pairs, gboolean do_is_taken) {
  const RgToken *start = self->at;
  gboolean is_label = start->type == RG_TOKEN_LABEL;
  RgSyntaxNode *item =
      is_label ? node_new(self, RG_SYNTAX_STRING, take(self)) : descend(self, parse_expression, do_is_taken);
  if (!is_label && !accept(self, "=>")) {
    if (*pairs == list)
      refuse_token(self, "`=>`");
    *pairs = NULL;
    add(self, list, item);
    return;
  }
  skip_breaks(self);
  if (*pairs == NULL)
    *pairs = add(self, list, node_new(self, RG_SYNTAX_HASH, start))->last_child;
  add(self, add(self, *pairs, item), descend(self, parse_expression, do_is_taken));
  if (*pairs != list)
    rise_above(self, list, *pairs);
}

static RgSyntaxNode *parse_items(Parser *self, RgSyntaxNode *list, const char *closer) {
  RgSyntaxNode *pairs = list->type == RG_SYNTAX_HASH ? list : NULL;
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

static RgSyntaxNode *parse_block(Parser *self) {
  gboolean braced = rg_token_is(self->at, "{");
  RgSyntaxNode *block = node_new(self, RG_SYNTAX_BLOCK, take(self));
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
static gboolean parse_call(Parser *self, RgSyntaxNode *call, gboolean is_variable) {
  const RgToken *start = self->at;
  gboolean is_bare = FALSE;
  if (opens_arguments(self->at)) {
    take(self);
    parse_items(self, call, ")");
  } else if (starts_argument(self->at, is_variable)) {
    RgSyntaxNode *pairs = NULL;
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

static RgSyntaxNode *parse_name(Parser *self) {
  gboolean is_constant = self->at->type == RG_TOKEN_CONSTANT;
  RgSyntaxNode *node = node_new(self, is_constant ? RG_SYNTAX_CONSTANT : RG_SYNTAX_NAME, take(self));
  if (is_constant && (!rg_token_is(self->at, "(") || self->at->after_space))
    return node;
  if (parse_call(self, node, g_hash_table_contains(self->variables, rg_syntax_node_name(node))))
    node->type = RG_SYNTAX_FUNCTION;
  return node;
}

/* ---- Control ---- */

static RgSyntaxNode *parse_test(Parser *self, const RgToken *keyword, gboolean do_is_taken) {
  RgSyntaxNode *test = descend(self, parse_condition, do_is_taken);
  return rg_token_is_any(keyword, " unless until ") ? wrap(self, RG_SYNTAX_NOT, keyword, test) : test;
}

static void parse_body(Parser *self, RgSyntaxNode *node, const char *opener, const char *expected) {
  if (self->at->type != RG_TOKEN_BREAK)
    expect(self, opener, expected);
  add(self, node, descend(self, parse_sequence, FALSE));
}

static RgSyntaxNode *parse_if(Parser *self) {
  const RgToken *keyword = take(self);
  RgSyntaxNode *node = wrap(self, RG_SYNTAX_IF, keyword, parse_test(self, keyword, FALSE));
  parse_body(self, node, "then", "`then` or a new line");
  if (rg_token_is(self->at, "elsif"))
    return add(self, node, descend(self, parse_if, FALSE));
  if (accept(self, "else"))
    add(self, node, descend(self, parse_sequence, FALSE));
  expect(self, "end", "`end`");
  return node;
}

static RgSyntaxNode *parse_loop(Parser *self) {
  const RgToken *keyword = take(self);
  RgSyntaxNode *node = node_new(self, rg_token_is(keyword, "for") ? RG_SYNTAX_FOR : RG_SYNTAX_WHILE, keyword);
  if (node->type == RG_SYNTAX_FOR) {
    add(self, node, parse_variable(self));
    expect(self, "in", "`in`");
  }
  add(self, node, parse_test(self, keyword, TRUE));
  parse_body(self, node, "do", "`do` or a new line");
  expect(self, "end", "`end`");
  return node;
}

/* ---- Expressions ---- */

static RgSyntaxNode *parse_marked(Parser *self) {
  static const struct {
    const char *keyword;
    RgSyntaxType type;
  } leaves[] = {{"nil", RG_SYNTAX_NIL},
                {"true", RG_SYNTAX_TRUE},
                {"false", RG_SYNTAX_FALSE},
                {"break", RG_SYNTAX_BREAK},
                {"next", RG_SYNTAX_NEXT}};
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
    return parse_items(self, node_new(self, RG_SYNTAX_ARRAY, token), "]");
  if (accept(self, "{"))
    return parse_items(self, node_new(self, RG_SYNTAX_HASH, token), "}");
  expect(self, "(", "a value");
  RgSyntaxNode *inner = descend(self, parse_sequence, FALSE);
  expect(self, ")", "`)`");
  return inner;
}

static RgSyntaxNode *parse_primary(Parser *self) {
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

static RgSyntaxNode *parse_postfix(Parser *self, RgSyntaxNode *node) {
  for (;;) {
    if (rg_token_is(self->at, "[") && (!self->at->after_space || node->type == RG_SYNTAX_NAME)) {
      node = parse_items(self, wrap(self, RG_SYNTAX_METHOD, take(self), node), "]");
      node->text = rg_slice_of_text("[]");
    } else if (accept(self, ".") || accept(self, "::")) {
      gboolean is_constant = self->at->type == RG_TOKEN_CONSTANT;
      if (self->at->type != RG_TOKEN_NAME && !is_constant)
        refuse_token(self, "the name of a method");
      node = wrap(self, RG_SYNTAX_METHOD, take(self), node);
      if (!is_constant)
        parse_call(self, node, FALSE);
    } else {
      return node;
    }
  }
}

static RgSyntaxNode *parse_unary(Parser *self) {
  const RgToken *token = self->at;
  if (accept(self, "!"))
    return wrap(self, RG_SYNTAX_NOT, token, descend(self, parse_unary, self->do_is_taken));
  gboolean negative = accept(self, "-");
  if (negative && (self->at->type != RG_TOKEN_NUMBER || rg_token_is(self->at + 1, "**"))) {
    RgSyntaxNode *node = wrap(self, RG_SYNTAX_METHOD, token, descend(self, parse_unary, self->do_is_taken));
    node->text = rg_slice_of_text("-@");
    return node;
  }
  RgSyntaxNode *node = parse_postfix(self, negative ? parse_number(self, TRUE) : parse_primary(self));
  if (!rg_token_is(self->at, "**"))
    return node;
  node = wrap(self, RG_SYNTAX_METHOD, take(self), node);
  return add(self, node, descend(self, parse_unary, self->do_is_taken));
}

/* From the loosest to the tightest. */
static const struct {
  const char *marks;
  RgSyntaxType type;
} operators[] = {{" .. ... ", RG_SYNTAX_RANGE},     {" || ", RG_SYNTAX_OR},
                 {" && ", RG_SYNTAX_AND},           {" == != ", RG_SYNTAX_METHOD},
                 {" < <= > >= ", RG_SYNTAX_METHOD}, {" << ", RG_SYNTAX_METHOD},
                 {" + - ", RG_SYNTAX_METHOD},       {" * / % ", RG_SYNTAX_METHOD}};

static RgSyntaxNode *parse_binary(Parser *self, gsize loosest) {
  RgSyntaxNode *node = parse_unary(self);
  for (gsize level = G_N_ELEMENTS(operators); level-- > loosest;) {
    while (rg_token_is_any(self->at, operators[level].marks)) {
      node = wrap(self, operators[level].type, take(self), node);
      add(self, node, parse_binary(self, level + 1));
    }
  }
  return node;
}

static RgSyntaxNode *parse_assignment(Parser *self, RgSyntaxNode *target) {
  const RgToken *token = take(self);
  gboolean is_item = target->type == RG_SYNTAX_METHOD && g_str_equal(rg_syntax_node_name(target), "[]");
  if (target->type == RG_SYNTAX_NAME)
    g_hash_table_add(self->variables, g_strdup(rg_syntax_node_name(target)));
  else if (target->type != RG_SYNTAX_CONSTANT && !(is_item && target->n_children == 2))
    note_fault(self, token->place, "only a variable, a constant or an item can be assigned to");
  return add(self, wrap(self, RG_SYNTAX_ASSIGN, token, target), descend(self, parse_expression, self->do_is_taken));
}

static RgSyntaxNode *parse_expression(Parser *self) {
  RgSyntaxNode *node = parse_binary(self, 0);
  if (rg_token_is_any(self->at, " = += -= *= "))
    return parse_assignment(self, node);
  if (!rg_token_is(self->at, "?"))
    return node;
  node = wrap(self, RG_SYNTAX_IF, take(self), node);
  add(self, node, descend(self, parse_expression, self->do_is_taken));
  expect(self, ":", "`:`");
  return add(self, node, descend(self, parse_expression, self->do_is_taken));
}

static RgSyntaxNode *parse_negation(Parser *self) {
  const RgToken *token = self->at;
  if (accept(self, "not"))
    return wrap(self, RG_SYNTAX_NOT, token, descend(self, parse_negation, self->do_is_taken));
  return parse_expression(self);
}

static RgSyntaxNode *parse_condition(Parser *self) {
  RgSyntaxNode *node = parse_negation(self);
  while (rg_token_is_any(self->at, " and or ")) {
    const RgToken *token = take(self);
    node = wrap(self, rg_token_is(token, "and") ? RG_SYNTAX_AND : RG_SYNTAX_OR, token, node);
    add(self, node, parse_negation(self));
  }
  return node;
}

static RgSyntaxNode *parse_statement(Parser *self) {
  RgSyntaxNode *node = parse_condition(self);
  while (rg_token_is_any(self->at, " if unless while until ")) {
    const RgToken *keyword = take(self);
    RgSyntaxType type = rg_token_is_any(keyword, " if unless ") ? RG_SYNTAX_IF : RG_SYNTAX_WHILE;
    node = add(self, wrap(self, type, keyword, parse_test(self, keyword, FALSE)), node);
  }
  return node;
}

static gboolean at_closer(const Parser *self) {
  return self->at->type == RG_TOKEN_END || rg_token_is_any(self->at, CLOSERS);
}

static RgSyntaxNode *parse_sequence(Parser *self) {
  RgSyntaxNode *sequence = node_new(self, RG_SYNTAX_SEQUENCE, self->at);
  for (skip_breaks(self); !at_closer(self); skip_breaks(self)) {
    add(self, sequence, parse_statement(self));
    if (self->at->type != RG_TOKEN_BREAK && !at_closer(self))
      refuse_token(self, "`,` or the end of the statement");
  }
  return sequence;
}

const RgSyntaxNode *rg_parse(const RgToken *tokens, GHashTable *variables, RgArena *arena,
                             RgScriptPosition *fault_place, GError **error) {
  Parser self = {.at = tokens, .variables = variables, .arena = arena};
  const RgSyntaxNode *sequence = parse_sequence(&self);
  if (self.at->type != RG_TOKEN_END)
    note_fault(&self, self.at->place, "this `%s` closes nothing", (const char *)self.at->text.data);
  if (self.fault == NULL)
    return sequence;
  *fault_place = self.fault_place;
  g_propagate_error(error, self.fault);
  return NULL;
}
