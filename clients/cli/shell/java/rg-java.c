#include "clients/cli/shell/java/rg-java.h"

#include "clients/cli/shell/language/rg-utf8-text.h"

/* A package or a class; its label is its dotted name. */
static const RgClass name_class = {"a Java class", NULL};

const RgClass rg_tuple_class = {"a Pair or a RowRange", (GDestroyNotify)rg_value_unref};

static const char *const packages[] = {"org", "java", "com", NULL};
static const char *const classes[] = {"Arrays", "Bytes",      "CompareFilter", "CompareOp", "CompareOperator",
                                      "Digest", "HConstants", "Integer",       "Java",      "Long",
                                      "Pair",   "RowRange",   "System",        "Time",      NULL};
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

RgValue *rg_java_find(const char *name) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  rg_java_list_names(names);
  gboolean is_known =
      g_strv_contains(packages, name) || g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
  return is_known ? rg_value_new_object(&name_class, name, NULL) : NULL;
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

static RgValue *make_list(const RgInvocation *call, GError **error) {
  if (call->n_args == 1 && call->args[0]->type == RG_VALUE_ARRAY)
    return rg_value_ref(call->args[0]);
  g_autoptr(RgValue) list = rg_value_new_array();
  for (guint i = 0; i < call->n_args; i++) {
    if (!rg_value_push(list, call->args[i], error))
      return NULL;
  }
  return g_steal_pointer(&list);
}

static RgValue *make_tuple(const RgInvocation *call, GError **error) {
  for (guint i = 0; i < call->n_args; i++) {
    if (call->args[i]->type > RG_VALUE_STRING)
      return rg_raise(error, RG_SCRIPT_TYPE, "%s cannot hold %s", call->name, rg_value_kind(call->args[i]));
  }
  return rg_value_new_object(&rg_tuple_class, call->n_args == 2 ? "#<Pair>" : "#<RowRange>", make_list(call, error));
}

static RgValue *largest_number(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_integer(g_str_has_prefix(call->name, "Long") ? G_MAXINT64 : G_MAXINT32);
}

/* A time is its seconds as a float, which has the to_i and to_f that scripts use. */
static RgValue *time_now(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  gint64 now_us = g_get_real_time();
  return g_str_has_prefix(call->name, "Time") ? rg_value_new_float((double)now_us / G_USEC_PER_SEC)
                                              : rg_value_new_integer(now_us / 1000);
}

static RgValue *md5_hexdigest(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgSlice bytes = rg_value_bytes(call->args[0]);
  g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes.data, bytes.len);
  return rg_value_new_text(digest);
}

static const RgScriptMethod static_methods[] = {
    {"Bytes.toBytes", "v", bytes_to_bytes},
    {"Bytes.toBytesBinary", "s", bytes_to_bytes_binary},
    {"Bytes.add", "ss|s", bytes_add},
    {"Arrays.asList", "*", make_list},
    {"Pair.new", "ss", make_tuple},
    {"RowRange.new", "vvvv", make_tuple},
    {"Long.MAX_VALUE", "", largest_number},
    {"Integer.MAX_VALUE", "", largest_number},
    {"HConstants.FOREVER", "", largest_number},
    {"HConstants.ALL_VERSIONS", "", largest_number},
    {"Time.now", "", time_now},
    {"System.currentTimeMillis", "", time_now},
    {"MD5.hexdigest", "s", md5_hexdigest},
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
  if (!rg_value_is_a(call->receiver, &name_class))
    return rg_java_filter_invoke(call, error);
  const char *path = call->receiver->object.label, *last = strrchr(path, '.') ? strrchr(path, '.') + 1 : path;
  RgValue *value = invoke_static(last, call, error);
  gboolean names_member = g_ascii_islower(*last) || g_ascii_isupper(*call->name);
  if (value != NULL || *error != NULL || call->n_args > 0 || !names_member || strlen(path) > RG_MAX_NESTING)
    return value;
  g_autofree char *longer = g_strconcat(path, ".", call->name, NULL);
  return rg_value_new_object(&name_class, longer, NULL);
}
