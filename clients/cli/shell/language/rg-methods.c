/* Finding a method and checking its arguments; and the methods that all values have. */
#include "clients/cli/shell/language/rg-methods.h"

gboolean rg_invocation_check_count(const RgInvocation *call, guint least, guint most, GError **error) {
  if (call->n_args >= least && call->n_args <= most)
    return TRUE;
  g_autofree char *more = most == RG_ANY_NUMBER ? g_strdup("+") : g_strdup_printf("..%u", most);
  return rg_refuse(error, RG_SCRIPT_ARGUMENT, "wrong number of arguments (given %u, expected %u%s)", call->n_args,
                   least, least == most ? "" : more);
}

gboolean rg_invocation_check_type(const RgInvocation *call, guint index, RgValueType type, GError **error) {
  const RgValue *arg = call->args[index];
  if (arg->type == type || (type == RG_VALUE_FLOAT && rg_value_is_number(arg)))
    return TRUE;
  g_autofree char *shown = rg_value_show(arg);
  const char *wanted = type == RG_VALUE_FLOAT ? "a number" : rg_value_kind(&(RgValue){.type = type});
  return rg_refuse(error, RG_SCRIPT_TYPE, "`%s' needs %s, not %s", call->name, wanted, shown);
}

gboolean rg_signature_check(const char *signature, const RgInvocation *call, GError **error) {
  static const char letters[] = "insah";
  static const RgValueType types[] = {RG_VALUE_INTEGER, RG_VALUE_FLOAT, RG_VALUE_STRING, RG_VALUE_ARRAY, RG_VALUE_HASH};
  guint least = (guint)strcspn(signature, "|*&"), most = (guint)strcspn(signature, "*&") - (signature[least] == '|');
  if (!rg_invocation_check_count(call, least, strchr(signature, '*') ? RG_ANY_NUMBER : most, error))
    return FALSE;
  for (guint i = 0; i < MIN(call->n_args, most); i++) {
    const char *letter = strchr(letters, signature[i < least ? i : i + 1]);
    if (letter && !rg_invocation_check_type(call, i, types[letter - letters], error))
      return FALSE;
  }
  if (g_str_has_suffix(signature, "&") && call->block == NULL)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "`%s' needs a block: { |x| ... }", call->name);
  if (strchr(signature, '&') == NULL && call->block != NULL)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "`%s' takes no block", call->name);
  return TRUE;
}

RgValue *rg_methods_invoke(const RgScriptMethod *methods, const RgInvocation *call, GError **error) {
  for (; methods->name != NULL; methods++) {
    if (*methods->name == *call->name && g_str_equal(methods->name, call->name))
      return rg_signature_check(methods->signature, call, error) ? methods->run(call, error) : NULL;
  }
  return NULL;
}

void rg_methods_list(const RgScriptMethod *methods, GPtrArray *names) {
  for (; methods->name != NULL; methods++)
    g_ptr_array_add(names, (gpointer)methods->name);
}

gboolean rg_value_compare(const RgValue *a, const RgValue *b, int *order, GError **error) {
  if (a->type == RG_VALUE_STRING && b->type == RG_VALUE_STRING)
    *order = rg_slice_compare(rg_value_bytes(a), rg_value_bytes(b));
  else if (a->type == RG_VALUE_INTEGER && b->type == RG_VALUE_INTEGER)
    *order = (a->integer > b->integer) - (a->integer < b->integer);
  else if (rg_value_is_number(a) && rg_value_is_number(b))
    *order = (rg_value_real(a) > rg_value_real(b)) - (rg_value_real(a) < rg_value_real(b));
  else
    return rg_refuse(error, RG_SCRIPT_TYPE, "%s cannot be compared with %s", rg_value_kind(a), rg_value_kind(b));
  return TRUE;
}

static RgValue *any_equals(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_boolean(rg_value_equal(call->receiver, call->args[0]) == (*call->name == '='));
}

static RgValue *any_compare(const RgInvocation *call, GError **error) {
  int order = 0;
  if (!rg_value_compare(call->receiver, call->args[0], &order, error))
    return NULL;
  return rg_value_new_boolean(order == 0 ? call->name[1] == '=' : (order < 0) == (*call->name == '<'));
}

static RgValue *any_is_nil(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_boolean(call->receiver->type == RG_VALUE_NIL);
}

static RgValue *any_to_s(const RgInvocation *call, GError **error) {
  GString *text = g_string_new(NULL);
  rg_value_append_text(call->receiver, text);
  return rg_value_take_string(text, error);
}

static RgValue *any_inspect(const RgInvocation *call, GError **error) {
  GString *text = g_string_new(NULL);
  rg_value_append_inspected(call->receiver, text);
  return rg_value_take_string(text, error);
}

/* JRuby's conversions to Java change nothing here. */
static RgValue *any_itself(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_ref(call->receiver);
}

static const RgScriptMethod any_methods[] = {
    {"==", "v", any_equals},           {"!=", "v", any_equals},
    {"<", "v", any_compare},           {"<=", "v", any_compare},
    {">", "v", any_compare},           {">=", "v", any_compare},
    {"nil?", "", any_is_nil},          {"to_s", "", any_to_s},
    {"inspect", "", any_inspect},      {"to_java", "", any_itself},
    {"to_java_bytes", "", any_itself}, {0},
};

/* Each list ends with any_methods. */
static const RgScriptMethod *const *tables_of(const RgValue *receiver) {
  static const RgScriptMethod *const tables[][3] = {
      [RG_VALUE_NIL] = {any_methods},
      [RG_VALUE_BOOLEAN] = {any_methods},
      [RG_VALUE_INTEGER] = {rg_number_methods, rg_integer_methods, any_methods},
      [RG_VALUE_FLOAT] = {rg_number_methods, any_methods},
      [RG_VALUE_STRING] = {rg_string_methods, any_methods},
      [RG_VALUE_ARRAY] = {rg_array_methods, rg_collection_methods, any_methods},
      [RG_VALUE_HASH] = {rg_hash_methods, rg_collection_methods, any_methods},
      [RG_VALUE_RANGE] = {rg_range_methods, rg_collection_methods, any_methods},
      [RG_VALUE_OBJECT] = {any_methods},
  };
  return tables[receiver->type];
}

RgValue *rg_builtin_invoke(const RgInvocation *call, GError **error) {
  for (const RgScriptMethod *const *table = tables_of(call->receiver);; table++) {
    RgValue *value = rg_methods_invoke(*table, call, error);
    if (value != NULL || *error != NULL || *table == any_methods)
      return value;
  }
}

void rg_builtin_list(const RgValue *receiver, GPtrArray *names) {
  const RgScriptMethod *const *table = tables_of(receiver);
  do
    rg_methods_list(*table, names);
  while (*table++ != any_methods);
}

gboolean rg_invocation_span(const RgInvocation *call, gsize length, gsize *start, gsize *count, GError **error) {
  const RgValue *index = call->args[0];
  gboolean is_range = index->type == RG_VALUE_RANGE && index->range.first->type == RG_VALUE_INTEGER;
  if (!is_range && !rg_invocation_check_type(call, 0, RG_VALUE_INTEGER, error))
    return FALSE;
  gint64 size = (gint64)length, first = is_range ? index->range.first->integer : index->integer;
  gint64 wanted = call->n_args > 1 ? call->args[1]->integer : 1;
  first += first < 0 ? size : 0;
  if (first < 0 || first > size || wanted < 0 || (first == size && !is_range && call->n_args == 1))
    return FALSE;
  if (is_range) {
    gint64 last = CLAMP(index->range.last->integer, -size - 1, size);
    wanted = last + (last < 0 ? size : 0) + !index->range.exclusive - first;
  }
  *start = (gsize)first;
  *count = (gsize)CLAMP(wanted, 0, size - first);
  return TRUE;
}
