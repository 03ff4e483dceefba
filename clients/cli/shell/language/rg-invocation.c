#include "clients/cli/shell/language/rg-invocation.h"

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
  if (strchr(signature, '&') == NULL && call->has_block)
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
