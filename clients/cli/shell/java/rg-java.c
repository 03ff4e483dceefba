#include "clients/cli/shell/java/rg-java.h"

const RgClass rg_tuple_class = {"a Pair or a RowRange", (GDestroyNotify)rg_value_unref};

static const char *const classes[] = {"Arrays",          "BitwiseOp", "Bytes", "CompareFilter", "CompareOp",
                                      "CompareOperator", "Operator",  "Pair",  "RowRange",      NULL};
/* A constant of these enums evaluates to its name, as a string. */
static const char *const enums[] = {"BitwiseOp", "CompareOp", "CompareOperator", "Operator", NULL};

void rg_java_list_names(GPtrArray *names) {
  for (const char *const *name = classes; *name; name++)
    g_ptr_array_add(names, (gpointer)*name);
  for (RgFilterKind kind = RG_FILTER_OR; kind < RG_N_FILTER_KINDS; kind++)
    g_ptr_array_add(names, (gpointer)rg_filter_kind_name(kind));
  for (RgComparatorKind kind = RG_COMPARATOR_NONE + 1; kind < RG_N_COMPARATOR_KINDS; kind++)
    g_ptr_array_add(names, (gpointer)rg_comparator_kind_name(kind));
}

static RgValue *bytes_to_bytes(const RgInvocation *call, GError **error) {
  RgValue *value = call->args[0];
  if (value->type == RG_VALUE_BOOLEAN)
    return rg_value_new_string(rg_slice(value->boolean ? "\xFF" : "", 1));
  if (!rg_value_is_number(value))
    return rg_invocation_check_type(call, 0, RG_VALUE_STRING, error) ? rg_value_ref(value) : NULL;
  guint8 bytes[sizeof value->integer];
  rg_counter_encode(value->integer, bytes); /* for a float, this reads its bits through the union */
  return rg_value_new_string(rg_slice(bytes, sizeof bytes));
}

static RgValue *bytes_to_bytes_binary(const RgInvocation *call, GError **error) {
  GString *bytes = g_string_new(NULL);
  rg_slice_append_unescaped(rg_value_bytes(call->args[0]), bytes);
  return rg_value_take_string(bytes, error);
}

static RgValue *bytes_add(const RgInvocation *call, GError **error) {
  GString *bytes = g_string_new(NULL);
  for (guint i = 0; i < call->n_args; i++)
    rg_value_append_text(call->args[i], bytes);
  return rg_value_take_string(bytes, error);
}

static RgValue *make_list(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  if (call->n_args == 1 && call->args[0]->type == RG_VALUE_ARRAY)
    return rg_value_ref(call->args[0]);
  RgValue *list = rg_value_new_array();
  for (guint i = 0; i < call->n_args; i++)
    rg_value_add(list, rg_value_ref(call->args[i]));
  return list;
}

static RgValue *make_tuple(const RgInvocation *call, GError **error) {
  for (guint i = 0; i < call->n_args; i++) {
    if (call->args[i]->type > RG_VALUE_STRING)
      return rg_raise(error, RG_SCRIPT_TYPE, "%s cannot hold %s", call->name, rg_value_kind(call->args[i]));
  }
  return rg_value_new_object(&rg_tuple_class, call->n_args == 2 ? "#<Pair>" : "#<RowRange>", make_list(call, error));
}

static const RgScriptMethod static_methods[] = {
    {"Bytes.toBytes", "v", bytes_to_bytes},
    {"Bytes.toBytesBinary", "s", bytes_to_bytes_binary},
    {"Bytes.add", "ss|s", bytes_add},
    {"Arrays.asList", "*", make_list},
    {"Pair.new", "ss", make_tuple},
    {"RowRange.new", "vvvv", make_tuple},
    {0},
};

static RgValue *invoke_static(const char *class_name, const RgInvocation *call, GError **error) {
  g_autofree char *full_name = g_strconcat(class_name, ".", call->name, NULL);
  RgInvocation named = *call;
  named.name = full_name;
  const RgConverter *converter =
      g_str_equal(class_name, "Bytes") ? rg_converter_find(rg_slice_of_text(call->name)) : NULL;
  if (converter != NULL)
    return rg_signature_check("s", &named, error) ? rg_converter_apply(converter, rg_value_bytes(call->args[0]), error)
                                                  : NULL;
  if (g_strv_contains(enums, class_name) && g_str_equal(call->name, "valueOf"))
    return rg_signature_check("s", &named, error) ? rg_value_ref(call->args[0]) : NULL;
  if (g_strv_contains(enums, class_name) && g_ascii_isupper(*call->name))
    return rg_value_new_text(call->name);
  RgValue *value = rg_methods_invoke(static_methods, &named, error);
  if (value == NULL && *error == NULL && g_str_equal(call->name, "new"))
    return rg_java_filter_new(class_name, &named, error);
  return value;
}

RgValue *rg_java_invoke(const RgInvocation *call, GError **error) {
  return call->receiver->type == RG_VALUE_STRING ? invoke_static(call->receiver->string->str, call, error)
                                                 : rg_java_filter_invoke(call, error);
}
