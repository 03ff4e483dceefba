#include "clients/cli/shell/language/rg-evaluator.h"

#include "clients/cli/shell/language/rg-methods.h"

/* The top level, or one run of a block. */
typedef struct Scope {
  GHashTable *values;
  struct Scope *outer;
} Scope;

struct RgEvaluator {
  RgHost *host;
  Scope top;
  Scope *scope;
  GHashTable *variable_names;
  RgScriptPosition fault_place; /* of the innermost node that failed; zero while none has */
};

static RgValue *evaluate(RgEvaluator *self, const RgSyntaxNode *node, GError **error);

static GHashTable *values_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)rg_value_unref);
}

RgEvaluator *rg_evaluator_new(RgHost *host) {
  RgEvaluator *self = g_new0(RgEvaluator, 1);
  self->host = host;
  self->top.values = values_new();
  self->scope = &self->top;
  self->variable_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void rg_evaluator_free(RgEvaluator *self) {
  g_hash_table_unref(self->top.values);
  g_hash_table_unref(self->variable_names);
  g_free(self);
}

gboolean rg_host_check(RgHost *host, GError **error) {
  if (rg_values_bytes() > RG_MAX_VALUES_BYTES)
    return rg_refuse(error, RG_SCRIPT_LIMIT, "a script's values can take at most %d MiB", RG_MAX_VALUES_BYTES >> 20);
  return host->may_go_on(host, error);
}

/* ---- Variables ---- */

static void define_in(Scope *scope, const char *name, RgValue *value) {
  g_hash_table_insert(scope->values, g_strdup(name), rg_value_ref(value));
}

void rg_evaluator_define(RgEvaluator *self, const char *name, RgValue *value) {
  define_in(&self->top, name, value);
}

RgValue *rg_evaluator_lookup(const RgEvaluator *self, const char *name) {
  return g_hash_table_lookup(self->top.values, name);
}

static Scope *find_scope(const RgEvaluator *self, const char *name) {
  Scope *scope = self->scope;
  while (scope && !g_hash_table_contains(scope->values, name))
    scope = scope->outer;
  return scope;
}

static void assign(RgEvaluator *self, const char *name, RgValue *value) {
  Scope *scope = g_ascii_isupper(*name) ? &self->top : find_scope(self, name);
  define_in(scope ? scope : self->scope, name, value);
}

static RgValue *refuse_name(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  const char *name = rg_syntax_node_name(node);
  if (node->type == RG_SYNTAX_CONSTANT)
    g_set_error(error, RG_SCRIPT_ERROR, RG_SCRIPT_NAME, "uninitialized constant %.80s", name);
  else if (node->type == RG_SYNTAX_NAME)
    g_set_error(error, RG_SCRIPT_ERROR, RG_SCRIPT_NAME,
                "undefined local variable or method `%.80s' (text needs quotes)", name);
  else
    g_set_error(error, RG_SCRIPT_ERROR, RG_SCRIPT_NO_METHOD, "undefined method `%.80s'", name);

  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (Scope *scope = self->scope; scope && node->type != RG_SYNTAX_FUNCTION; scope = scope->outer) {
    GHashTableIter iter;
    gpointer variable = NULL;
    for (g_hash_table_iter_init(&iter, scope->values); g_hash_table_iter_next(&iter, &variable, NULL);)
      g_ptr_array_add(names, variable);
  }
  self->host->list_names(self->host, names);
  rg_script_error_suggest(error, name, names);
  return NULL;
}

/* ---- Calls ---- */

/* Whether @fault is this jump; if so, it ends here. */
static gboolean catch_jump(RgEvaluator *self, GError **fault, RgScriptErrorCode jump) {
  if (!g_error_matches(*fault, RG_SCRIPT_ERROR, jump))
    return FALSE;
  g_clear_error(fault);
  self->fault_place.line = 0;
  return TRUE;
}

static RgValue *run_turn(RgEvaluator *self, const RgSyntaxNode *body, GError **error) {
  RgValue *value = evaluate(self, body, error);
  return value == NULL && catch_jump(self, error, RG_SCRIPT_NEXT) ? rg_value_new_nil() : value;
}

RgValue *rg_invocation_yield(const RgInvocation *call, RgValue *const *args, guint n_args, GError **error) {
  RgEvaluator *self = call->evaluator;
  if (n_args == 1 && args[0]->type == RG_VALUE_ARRAY && call->block->n_children > 2) {
    n_args = args[0]->items->len;
    args = (RgValue *const *)args[0]->items->pdata;
  }
  g_autoptr(GHashTable) values = values_new();
  g_autoptr(RgValue) nil = rg_value_new_nil();
  Scope scope = {values, self->scope};
  guint index = 0;
  for (const RgSyntaxNode *parameter = call->block->first_child; parameter->next; parameter = parameter->next, index++)
    define_in(&scope, rg_syntax_node_name(parameter), index < n_args ? args[index] : nil);
  self->scope = &scope;
  RgValue *value = run_turn(self, call->block->last_child, error);
  self->scope = scope.outer;
  return value;
}

static RgValue *invoke_method(const RgInvocation *call, GError **error) {
  RgValue *value = rg_builtin_invoke(call, error);
  if (value == NULL && *error == NULL && call->receiver->type == RG_VALUE_OBJECT)
    value = call->host->invoke(call, error);
  if (value != NULL || *error != NULL)
    return value;

  g_autofree char *shown = rg_value_show(call->receiver);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_set_error(error, RG_SCRIPT_ERROR, RG_SCRIPT_NO_METHOD, "undefined method `%.80s' for %s", call->name, shown);
  rg_builtin_list(call->receiver, names);
  rg_script_error_suggest(error, call->name, names);
  return NULL;
}

static GPtrArray *evaluate_children(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  g_autoptr(GPtrArray) values = g_ptr_array_new_full(node->n_children + 1, (GDestroyNotify)rg_value_unref);
  for (const RgSyntaxNode *child = node->first_child; child; child = child->next) {
    RgValue *value = evaluate(self, child, error);
    if (value == NULL)
      return NULL;
    g_ptr_array_add(values, value);
  }
  return g_steal_pointer(&values);
}

static RgValue *evaluate_call(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  g_autoptr(GPtrArray) values = evaluate_children(self, node, error);
  if (values == NULL || !rg_host_check(self->host, error))
    return NULL;
  RgInvocation call = {
      self->host, rg_syntax_node_name(node), NULL, (RgValue *const *)values->pdata, values->len, node->block, self};
  if (node->type == RG_SYNTAX_METHOD) {
    call.receiver = *call.args++;
    call.n_args--;
  }
  RgValue *value = call.receiver ? invoke_method(&call, error) : self->host->invoke(&call, error);
  if (value == NULL && node->block && catch_jump(self, error, RG_SCRIPT_BREAK))
    return rg_value_new_nil();
  return value != NULL || *error != NULL ? value : refuse_name(self, node, error);
}

static RgValue *evaluate_name(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  const char *name = rg_syntax_node_name(node);
  const Scope *scope = find_scope(self, name);
  if (scope != NULL)
    return rg_value_ref(g_hash_table_lookup(scope->values, name));
  if (node->type == RG_SYNTAX_NAME)
    return evaluate_call(self, node, error);
  RgValue *value = self->host->get_constant(self->host, name);
  return value ? value : refuse_name(self, node, error);
}

static RgValue *call_operator(RgEvaluator *self, const char *name, RgValue *const *operands, guint n_operands,
                              GError **error) {
  RgInvocation call = {self->host, name, operands[0], operands + 1, n_operands - 1, NULL, self};
  return invoke_method(&call, error);
}

static RgValue *evaluate_assignment(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  const RgSyntaxNode *target = node->first_child;
  gboolean is_item = target->type == RG_SYNTAX_METHOD, is_update = node->text.len > 1;
  g_autoptr(GPtrArray) item = evaluate_children(self, target, error); /* the collection and the key, if any */
  if (item == NULL)
    return NULL;
  g_autoptr(RgValue) old = NULL;
  if (is_update) {
    old = is_item ? call_operator(self, "[]", (RgValue **)item->pdata, 2, error) : evaluate(self, target, error);
    if (old == NULL)
      return NULL;
  }
  g_autoptr(RgValue) given = evaluate(self, node->last_child, error);
  if (given == NULL)
    return NULL;
  const char sign[] = {*rg_syntax_node_name(node), '\0'};
  RgValue *value = is_update ? call_operator(self, sign, (RgValue *[]){old, given}, 2, error) : rg_value_ref(given);
  if (value == NULL)
    return NULL;
  if (!is_item) {
    assign(self, rg_syntax_node_name(target), value);
    return value;
  }
  g_ptr_array_add(item, value);
  return call_operator(self, "[]=", (RgValue **)item->pdata, 3, error);
}

/* ---- Literals ---- */

static RgValue *evaluate_literal(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  g_autoptr(GPtrArray) parts = evaluate_children(self, node, error);
  if (parts == NULL || !rg_host_check(self->host, error))
    return NULL;
  RgValue **part = (RgValue **)parts->pdata;
  if (node->type == RG_SYNTAX_RANGE)
    return rg_value_new_range(part[0], part[1], node->text.len == strlen("..."), error);
  if (node->type == RG_SYNTAX_TEMPLATE) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < parts->len; i++)
      rg_value_append_text(part[i], text);
    return rg_value_take_string(text, error);
  }
  gboolean is_hash = node->type == RG_SYNTAX_HASH;
  g_autoptr(RgValue) collection = is_hash ? rg_value_new_hash() : rg_value_new_array();
  for (guint i = 0; i < parts->len; i += is_hash ? 2 : 1) {
    if (!(is_hash ? rg_value_store(collection, part[i], part[i + 1], error)
                  : rg_value_push(collection, part[i], error)))
      return NULL;
  }
  return g_steal_pointer(&collection);
}

/* ---- Control ---- */

static RgValue *evaluate_sequence(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  RgValue *value = rg_value_new_nil();
  for (const RgSyntaxNode *statement = node->first_child; statement && value; statement = statement->next) {
    rg_value_unref(value);
    value = evaluate(self, statement, error);
  }
  return value;
}

static RgValue *evaluate_choice(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  g_autoptr(RgValue) test = evaluate(self, node->first_child, error);
  if (test == NULL)
    return NULL;
  gboolean holds = rg_value_is_true(test);
  if (node->type == RG_SYNTAX_NOT)
    return rg_value_new_boolean(!holds);
  const RgSyntaxNode *second = node->first_child->next;
  if (node->type != RG_SYNTAX_IF)
    return holds == (node->type == RG_SYNTAX_AND) ? evaluate(self, second, error) : g_steal_pointer(&test);
  const RgSyntaxNode *branch = holds ? second : second->next;
  return branch ? evaluate(self, branch, error) : rg_value_new_nil();
}

static RgValue *evaluate_while(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  while (rg_host_check(self->host, error)) {
    g_autoptr(RgValue) test = evaluate(self, node->first_child, error);
    if (test && !rg_value_is_true(test))
      return rg_value_new_nil();
    g_autoptr(RgValue) turn = test ? run_turn(self, node->last_child, error) : NULL;
    if (turn == NULL)
      break;
  }
  return catch_jump(self, error, RG_SCRIPT_BREAK) ? rg_value_new_nil() : NULL;
}

typedef struct {
  RgEvaluator *evaluator;
  const RgSyntaxNode *node;
} ForLoop;

static gboolean run_for_turn(RgValue *item, void *data, GError **error) {
  const ForLoop *loop = data;
  assign(loop->evaluator, rg_syntax_node_name(loop->node->first_child), item);
  g_autoptr(RgValue) turn = run_turn(loop->evaluator, loop->node->last_child, error);
  return turn != NULL;
}

static RgValue *evaluate_for(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  g_autoptr(RgValue) collection = evaluate(self, node->first_child->next, error);
  if (collection && rg_value_visit(collection, self->host, run_for_turn, &(ForLoop){self, node}, error))
    return g_steal_pointer(&collection);
  return catch_jump(self, error, RG_SCRIPT_BREAK) ? rg_value_new_nil() : NULL;
}

static RgValue *dispatch(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  switch (node->type) {
    case RG_SYNTAX_TRUE:
    case RG_SYNTAX_FALSE:
      return rg_value_new_boolean(node->type == RG_SYNTAX_TRUE);
    case RG_SYNTAX_INTEGER:
      return rg_value_new_integer(node->integer);
    case RG_SYNTAX_FLOAT:
      return rg_value_new_float(node->real);
    case RG_SYNTAX_STRING:
      return rg_value_new_string(node->text);
    case RG_SYNTAX_TEMPLATE:
    case RG_SYNTAX_ARRAY:
    case RG_SYNTAX_HASH:
    case RG_SYNTAX_RANGE:
      return evaluate_literal(self, node, error);
    case RG_SYNTAX_NAME:
    case RG_SYNTAX_CONSTANT:
      return evaluate_name(self, node, error);
    case RG_SYNTAX_ASSIGN:
      return evaluate_assignment(self, node, error);
    case RG_SYNTAX_FUNCTION:
    case RG_SYNTAX_METHOD:
      return evaluate_call(self, node, error);
    case RG_SYNTAX_SEQUENCE:
      return evaluate_sequence(self, node, error);
    case RG_SYNTAX_AND:
    case RG_SYNTAX_OR:
    case RG_SYNTAX_NOT:
    case RG_SYNTAX_IF:
      return evaluate_choice(self, node, error);
    case RG_SYNTAX_WHILE:
      return evaluate_while(self, node, error);
    case RG_SYNTAX_FOR:
      return evaluate_for(self, node, error);
    case RG_SYNTAX_BREAK:
    case RG_SYNTAX_NEXT:
      return rg_raise(error, node->type == RG_SYNTAX_BREAK ? RG_SCRIPT_BREAK : RG_SCRIPT_NEXT,
                      "`%s` is outside any loop", rg_syntax_node_name(node));
    default:
      return rg_value_new_nil();
  }
}

/* From here down, @error is never NULL. */
static RgValue *evaluate(RgEvaluator *self, const RgSyntaxNode *node, GError **error) {
  RgValue *value = dispatch(self, node, error);
  if (value == NULL && self->fault_place.line == 0)
    self->fault_place = node->place;
  return value;
}

RgValue *rg_evaluator_run(RgEvaluator *self, const RgToken *tokens, RgScriptPosition *fault_place, GError **error) {
  g_auto(RgArena) arena = {0};
  const RgSyntaxNode *sequence = rg_parse(tokens, self->variable_names, &arena, fault_place, error);
  if (sequence == NULL)
    return NULL;
  GError *fault = NULL;
  self->fault_place.line = 0;
  RgValue *value = evaluate(self, sequence, &fault);
  if (value == NULL) {
    *fault_place = self->fault_place;
    g_propagate_error(error, fault);
  }
  return value;
}
