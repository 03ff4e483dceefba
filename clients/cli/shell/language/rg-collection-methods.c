/* Arrays, hashes and ranges. */
#include "clients/cli/shell/language/rg-methods.h"

/* ---- Visiting ---- */

static gboolean visit_new(RgValue *item, RgHost *host, RgVisit visit, void *data, GError **error) {
  g_autoptr(RgValue) owned = item;
  return rg_host_check(host, error) && visit(owned, data, error);
}

/* Counts up as an odometer does: 'az' gives 'ba', '09' gives '10' and 'zz' gives 'aaa'. */
static void step_string(GString *text) {
  for (gsize i = text->len; i-- > 0;) {
    const char *wrap = text->str[i] ? strchr("9zZ", text->str[i]) : NULL;
    if (wrap == NULL) {
      text->str[i] = (char)((guint8)text->str[i] + 1);
      return;
    }
    text->str[i] = *wrap == '9' ? '0' : *wrap == 'z' ? 'a' : 'A';
    if (i == 0 || !g_ascii_isalnum(text->str[i - 1])) {
      g_string_insert_c(text, (gssize)i, *wrap == '9' ? '1' : text->str[i]);
      return;
    }
  }
}

static gboolean visit_strings(const RgValue *range, RgHost *host, RgVisit visit, void *data, GError **error) {
  RgSlice last = rg_value_bytes(range->range.last);
  g_autoptr(GString) text = g_string_new(NULL);
  rg_string_append(text, rg_value_bytes(range->range.first));
  gboolean is_one_byte = text->len == 1 && last.len == 1;
  while (text->len > 0 && text->len <= last.len) {
    int order = text->len < last.len ? -1 : rg_slice_compare(rg_slice_of_string(text), last);
    if (order > 0 || (order == 0 && range->range.exclusive))
      break;
    if (!visit_new(rg_value_new_string(rg_slice_of_string(text)), host, visit, data, error))
      return FALSE;
    if (order == 0)
      break;
    if (is_one_byte)
      text->str[0] = (char)((guint8)text->str[0] + 1);
    else
      step_string(text);
  }
  return TRUE;
}

static gboolean visit_integers(const RgValue *range, RgHost *host, RgVisit visit, void *data, GError **error) {
  gint64 number = range->range.first->integer, last = range->range.last->integer;
  for (; number < last; number++) {
    if (!visit_new(rg_value_new_integer(number), host, visit, data, error))
      return FALSE;
  }
  return number > last || range->range.exclusive || visit_new(rg_value_new_integer(last), host, visit, data, error);
}

static RgValue *pair_at(const RgValue *hash, guint index) {
  RgValue *pair = rg_value_new_array();
  rg_value_add(pair, rg_value_ref(rg_value_at(hash, index)));
  rg_value_add(pair, rg_value_ref(rg_value_at(hash, index + 1)));
  return pair;
}

gboolean rg_value_visit(RgValue *collection, RgHost *host, RgVisit visit, void *data, GError **error) {
  if (collection->type == RG_VALUE_RANGE)
    return (collection->range.first->type == RG_VALUE_STRING ? visit_strings : visit_integers)(collection, host, visit,
                                                                                               data, error);
  gboolean is_hash = collection->type == RG_VALUE_HASH;
  if (!is_hash && collection->type != RG_VALUE_ARRAY)
    return rg_refuse(error, RG_SCRIPT_TYPE, "a loop needs an array, a hash or a range, not %s",
                     rg_value_kind(collection));
  for (guint i = 0; i < collection->items->len; i += is_hash ? 2 : 1) {
    if (!visit_new(is_hash ? pair_at(collection, i) : rg_value_ref(rg_value_at(collection, i)), host, visit, data,
                   error))
      return FALSE;
  }
  return TRUE;
}

static gboolean push_item(RgValue *item, void *array, GError **error) {
  return rg_value_push(array, item, error);
}

RgValue *rg_value_to_array(RgValue *collection, RgHost *host, GError **error) {
  g_autoptr(RgValue) array = rg_value_new_array();
  return rg_value_visit(collection, host, push_item, array, error) ? g_steal_pointer(&array) : NULL;
}

/* ---- Methods of all three ---- */

typedef enum { KEEP_NOTHING, KEEP_RESULTS, KEEP_CHOSEN, KEEP_OTHERS } Keep;

typedef struct {
  const RgInvocation *call;
  Keep keep;
  RgValue *kept;
  gint64 index; /* negative: the block is not given one */
} Loop;

static gboolean yield_item(RgValue *item, void *data, GError **error) {
  Loop *loop = data;
  g_autoptr(RgValue) index = loop->index >= 0 ? rg_value_new_integer(loop->index++) : NULL;
  g_autoptr(RgValue) result = rg_invocation_yield(loop->call, (RgValue *[]){item, index}, index ? 2 : 1, error);
  if (result == NULL || loop->keep == KEEP_NOTHING)
    return result != NULL;
  if (loop->keep == KEEP_RESULTS)
    return rg_value_push(loop->kept, result, error);
  return rg_value_is_true(result) != (loop->keep == KEEP_CHOSEN) || rg_value_push(loop->kept, item, error);
}

static RgValue *run_loop(const RgInvocation *call, Keep keep, gint64 first_index, GError **error) {
  g_autoptr(RgValue) kept = rg_value_new_array();
  if (!rg_value_visit(call->receiver, call->host, yield_item, &(Loop){call, keep, kept, first_index}, error))
    return NULL;
  return rg_value_ref(keep == KEEP_NOTHING ? call->receiver : kept);
}

static RgValue *collection_each(const RgInvocation *call, GError **error) {
  return run_loop(call, KEEP_NOTHING, g_str_equal(call->name, "each") ? -1 : 0, error);
}

static RgValue *collection_map(const RgInvocation *call, GError **error) {
  return run_loop(call, KEEP_RESULTS, -1, error);
}

static RgValue *collection_select(const RgInvocation *call, GError **error) {
  return run_loop(call, g_str_equal(call->name, "select") ? KEEP_CHOSEN : KEEP_OTHERS, -1, error);
}

static RgValue *collection_to_a(const RgInvocation *call, GError **error) {
  return rg_value_to_array(call->receiver, call->host, error);
}

static RgValue *collection_size(const RgInvocation *call, GError **error) {
  g_autoptr(RgValue) items =
      call->receiver->type == RG_VALUE_RANGE ? collection_to_a(call, error) : rg_value_ref(call->receiver);
  if (items == NULL)
    return NULL;
  guint size = items->items->len / (items->type == RG_VALUE_HASH ? 2 : 1);
  return g_str_equal(call->name, "empty?") ? rg_value_new_boolean(size == 0) : rg_value_new_integer(size);
}

const RgScriptMethod rg_collection_methods[] = {
    {"each", "&", collection_each},     {"each_with_index", "&", collection_each},
    {"map", "&", collection_map},       {"collect", "&", collection_map},
    {"select", "&", collection_select}, {"reject", "&", collection_select},
    {"to_a", "", collection_to_a},      {"size", "", collection_size},
    {"length", "", collection_size},    {"count", "", collection_size},
    {"empty?", "", collection_size},    {0},
};

/* ---- Arrays ---- */

static RgValue *array_push(const RgInvocation *call, GError **error) {
  return rg_value_push(call->receiver, call->args[0], error) ? rg_value_ref(call->receiver) : NULL;
}

static RgValue *array_add(const RgInvocation *call, GError **error) {
  g_autoptr(RgValue) sum = collection_to_a(call, error);
  return sum && rg_value_visit(call->args[0], call->host, push_item, sum, error) ? g_steal_pointer(&sum) : NULL;
}

static RgValue *array_slice(const RgInvocation *call, GError **error) {
  gsize start = 0, count = 0;
  if (!rg_invocation_span(call, call->receiver->items->len, &start, &count, error))
    return *error ? NULL : rg_value_new_nil();
  if (call->n_args == 1 && call->args[0]->type == RG_VALUE_INTEGER)
    return rg_value_ref(rg_value_at(call->receiver, (guint)start));
  RgValue *part = rg_value_new_array();
  for (gsize i = start; i < start + count; i++)
    rg_value_add(part, rg_value_ref(rg_value_at(call->receiver, (guint)i)));
  return part;
}

static RgValue *array_end(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  guint size = call->receiver->items->len;
  if (size == 0)
    return rg_value_new_nil();
  return rg_value_ref(rg_value_at(call->receiver, g_str_equal(call->name, "first") ? 0 : size - 1));
}

static RgValue *array_includes(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  gboolean found = FALSE;
  for (guint i = 0; i < call->receiver->items->len && !found; i++)
    found = rg_value_equal(rg_value_at(call->receiver, i), call->args[0]);
  return rg_value_new_boolean(found);
}

static gboolean append_joined(const RgInvocation *call, const RgValue *array, GString *out, GError **error) {
  for (guint i = 0; i < array->items->len && out->len <= RG_MAX_STRING_BYTES; i++) {
    const RgValue *item = rg_value_at(array, i);
    if (i > 0 && call->n_args > 0)
      rg_string_append(out, rg_value_bytes(call->args[0]));
    if (item->type != RG_VALUE_ARRAY)
      rg_value_append_text(item, out);
    else if (!rg_host_check(call->host, error) || !append_joined(call, item, out, error))
      return FALSE;
  }
  return TRUE;
}

static RgValue *array_join(const RgInvocation *call, GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  return append_joined(call, call->receiver, out, error) ? rg_value_take_string(g_steal_pointer(&out), error) : NULL;
}

static RgValue *array_reverse(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgValue *reversed = rg_value_new_array();
  for (guint i = call->receiver->items->len; i-- > 0;)
    rg_value_add(reversed, rg_value_ref(rg_value_at(call->receiver, i)));
  return reversed;
}

static int compare_items(gconstpointer a, gconstpointer b, gpointer data) {
  GError **error = data;
  int order = 0;
  rg_value_compare(*(RgValue *const *)a, *(RgValue *const *)b, &order, *error ? NULL : error);
  return order;
}

static RgValue *array_sort(const RgInvocation *call, GError **error) {
  g_autoptr(RgValue) sorted = collection_to_a(call, error);
  if (sorted != NULL)
    g_ptr_array_sort_with_data(sorted->items, compare_items, error);
  return *error ? NULL : g_steal_pointer(&sorted);
}

const RgScriptMethod rg_array_methods[] = {
    {"<<", "v", array_push},
    {"push", "v", array_push},
    {"+", "a", array_add},
    {"[]", "v|i", array_slice},
    {"first", "", array_end},
    {"last", "", array_end},
    {"include?", "v", array_includes},
    {"join", "|s", array_join},
    {"reverse", "", array_reverse},
    {"sort", "", array_sort},
    {0},
};

/* ---- Hashes ---- */

static RgValue *hash_get(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgValue *item = rg_value_lookup(call->receiver, call->args[0]);
  return item ? rg_value_ref(item) : rg_value_new_nil();
}

static RgValue *hash_set(const RgInvocation *call, GError **error) {
  return rg_value_store(call->receiver, call->args[0], call->args[1], error) ? rg_value_ref(call->args[1]) : NULL;
}

static RgValue *hash_has_key(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_boolean(rg_value_lookup(call->receiver, call->args[0]) != NULL);
}

static RgValue *hash_side(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgValue *side = rg_value_new_array();
  for (guint i = g_str_equal(call->name, "keys") ? 0 : 1; i < call->receiver->items->len; i += 2)
    rg_value_add(side, rg_value_ref(rg_value_at(call->receiver, i)));
  return side;
}

const RgScriptMethod rg_hash_methods[] = {
    {"[]", "v", hash_get},
    {"[]=", "vv", hash_set},
    {"key?", "v", hash_has_key},
    {"include?", "v", hash_has_key},
    {"keys", "", hash_side},
    {"values", "", hash_side},
    {0},
};
