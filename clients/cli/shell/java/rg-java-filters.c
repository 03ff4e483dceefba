/* The constructors of HBase's filter and comparator classes. */
#include "clients/cli/shell/java/rg-java.h"

const RgClass rg_filter_class = {"a filter", (GDestroyNotify)rg_filter_unref};
static const RgClass comparator_class = {"a comparator", g_free};

typedef struct {
  const RgInvocation *call;
  RgFilterSpec spec;
  RgArena *arena;
  GError **error;
} Builder;

static gboolean refuse(const Builder *self, const RgValue *value, const char *expected) {
  g_autofree char *shown = rg_value_show(value);
  return rg_refuse(self->error, RG_SCRIPT_TYPE, "%s needs %s, not %s", self->call->name, expected, shown);
}

static gboolean read_bytes(const Builder *self, const RgValue *value, RgSlice *bytes) {
  if (value->type == RG_VALUE_STRING)
    *bytes = rg_value_bytes(value);
  return value->type == RG_VALUE_STRING || refuse(self, value, "bytes");
}

static gboolean read_integer(const Builder *self, const RgValue *value, gint64 *integer) {
  if (value->type == RG_VALUE_INTEGER)
    *integer = value->integer;
  return value->type == RG_VALUE_INTEGER || refuse(self, value, "an integer");
}

static gboolean read_flag(const Builder *self, const RgValue *value, gboolean *flag) {
  *flag = rg_value_is_true(value);
  return value->type == RG_VALUE_BOOLEAN || refuse(self, value, "true or false");
}

/* Gives the index of @value among @names, which end in NULL; else -1. */
static int find_name(const RgValue *value, const char *const *names) {
  for (int i = 0; value->type == RG_VALUE_STRING && names[i]; i++) {
    if (g_str_equal(value->string->str, names[i]))
      return i;
  }
  return -1;
}

static gboolean read_op(Builder *self, const RgValue *value) {
  int op = find_name(value, rg_compare_op_names);
  self->spec.op = (RgCompareOp)MAX(op, 0);
  return op >= 0 || refuse(self, value, "an operator such as CompareOperator::EQUAL");
}

static gboolean read_comparator(Builder *self, const RgValue *value) {
  if (rg_value_is_a(value, &comparator_class))
    self->spec.comparator = *(const RgComparator *)value->object.data;
  else if (value->type == RG_VALUE_STRING)
    self->spec.comparator = (RgComparator){.kind = RG_COMPARATOR_BINARY, .operand = rg_value_bytes(value)};
  else
    return refuse(self, value, "a comparator");
  return TRUE;
}

/* Adds to the members that the filter has. */
static gboolean add_members(Builder *self, RgValue *const *filters, guint n_filters) {
  RgFilter **members = rg_arena_new(self->arena, RgFilter *, self->spec.n_items + n_filters + 1);
  for (guint i = 0; i < self->spec.n_items; i++)
    members[i] = self->spec.members[i];
  self->spec.members = members;
  for (guint i = 0; i < n_filters; i++) {
    if (!rg_value_is_a(filters[i], &rg_filter_class))
      return refuse(self, filters[i], "a filter");
    filters[i]->is_member = TRUE;
    members[self->spec.n_items++] = filters[i]->object.data;
  }
  return TRUE;
}

/* Returns: (transfer none) (nullable): the array of the tuple's parts. */
static const RgValue *read_tuple(const Builder *self, const RgValue *value, guint size, const char *expected) {
  const RgValue *parts = rg_value_is_a(value, &rg_tuple_class) ? value->object.data : NULL;
  return (parts && parts->items->len == size) || refuse(self, value, expected) ? parts : NULL;
}

static gboolean read_end(const Builder *self, const RgValue *value, RgSlice *end) {
  return value->type == RG_VALUE_NIL || read_bytes(self, value, end);
}

static gboolean read_row_range(const Builder *self, const RgValue *value, RgFilterRange *range) {
  const RgValue *parts = read_tuple(self, value, 4, "a RowRange");
  *range = (RgFilterRange){0};
  return parts && read_end(self, rg_value_at(parts, 0), &range->start) &&
         read_flag(self, rg_value_at(parts, 1), &range->start_inclusive) &&
         read_end(self, rg_value_at(parts, 2), &range->stop) &&
         read_flag(self, rg_value_at(parts, 3), &range->stop_inclusive);
}

static gboolean read_fuzzy_key(const Builder *self, const RgValue *value, RgFuzzyKey *key) {
  const RgValue *parts = read_tuple(self, value, 2, "a Pair");
  return parts && read_bytes(self, rg_value_at(parts, 0), &key->pattern) &&
         read_bytes(self, rg_value_at(parts, 1), &key->mask);
}

static gboolean read_list(Builder *self, const RgValue *list) {
  if (list->type != RG_VALUE_ARRAY)
    return refuse(self, list, "an array");
  RgFilterSpec *spec = &self->spec;
  RgFilterArguments arguments = rg_filter_kind_arguments(spec->kind);
  spec->n_items = list->items->len;
  void *items = rg_arena_new(self->arena, RgFilterRange, spec->n_items + 1); /* the largest kind of item */
  gboolean succeeded = TRUE;
  for (guint i = 0; succeeded && i < spec->n_items; i++) {
    const RgValue *item = rg_value_at(list, i);
    if (arguments == RG_ARGS_TIMESTAMPS) {
      spec->timestamps = items;
      succeeded = read_integer(self, item, (gint64 *)items + i);
    } else if (arguments == RG_ARGS_ROW_RANGES) {
      spec->ranges = items;
      succeeded = read_row_range(self, item, (RgFilterRange *)items + i);
    } else if (arguments == RG_ARGS_FUZZY_KEYS) {
      spec->fuzzy_keys = items;
      succeeded = read_fuzzy_key(self, item, (RgFuzzyKey *)items + i);
    } else {
      spec->qualifiers = items;
      succeeded = read_bytes(self, item, (RgSlice *)items + i);
    }
  }
  return succeeded;
}

static gboolean read_argument(Builder *self, char letter, RgValue *value) {
  RgFilterSpec *spec = &self->spec;
  switch (letter) {
    case 'b':
      return read_bytes(self, value, &spec->bytes);
    case 'f':
      return read_bytes(self, value, &spec->column.family);
    case 'q':
      return read_bytes(self, value, &spec->column.qualifier);
    case 'o':
      return read_op(self, value);
    case 'c':
      return read_comparator(self, value);
    case 'n':
      return read_integer(self, value, &spec->limit);
    case 'O':
      return value->type == RG_VALUE_STRING ? read_bytes(self, value, &spec->bytes)
                                            : read_integer(self, value, &spec->offset);
    case 's':
    case 'e':
      return read_end(self, value, letter == 's' ? &spec->range.start : &spec->range.stop);
    case 'S':
    case 'E':
      return read_flag(self, value, letter == 'S' ? &spec->range.start_inclusive : &spec->range.stop_inclusive);
    case 'k':
      return read_flag(self, value, &spec->length_as_value);
    case 'm':
      return read_flag(self, value, &spec->filter_if_missing);
    case 'l':
      return read_flag(self, value, &spec->latest_version_only);
    case 'd':
      return read_flag(self, value, &spec->drop_column);
    case 'r':
      spec->chance = rg_value_is_number(value) ? (float)CLAMP(rg_value_real(value), -1, 2) : 0;
      return rg_value_is_number(value) || refuse(self, value, "a number");
    case 'F':
      return add_members(self, &value, 1);
    default:
      return read_list(self, value);
  }
}

/* FilterList.new([operator,] filter... or [filters]) */
static gboolean read_filter_list(Builder *self) {
  RgValue *const *args = self->call->args;
  guint n_args = self->call->n_args;
  int list_op = n_args ? find_name(args[0], (const char *const[]){"MUST_PASS_ALL", "MUST_PASS_ONE", NULL}) : -1;
  self->spec.kind = list_op == 1 ? RG_FILTER_OR : RG_FILTER_AND;
  for (guint i = list_op >= 0; i < n_args; i++) {
    gboolean is_list = args[i]->type == RG_VALUE_ARRAY;
    if (!add_members(self, is_list ? (RgValue **)args[i]->items->pdata : &args[i], is_list ? args[i]->items->len : 1))
      return FALSE;
  }
  return TRUE;
}

/* Reads one argument for each of @letters; read_argument() says what they mean. */
static gboolean read_each(Builder *self, const char *letters) {
  gboolean succeeded =
      rg_invocation_check_count(self->call, (guint)strlen(letters), (guint)strlen(letters), self->error);
  for (guint i = 0; succeeded && i < self->call->n_args; i++)
    succeeded = read_argument(self, letters[i], self->call->args[i]);
  return succeeded;
}

static gboolean read_arguments(Builder *self) {
  guint n_args = self->call->n_args;
  switch (rg_filter_kind_arguments(self->spec.kind)) {
    case RG_ARGS_MEMBERS:
      return read_filter_list(self);
    case RG_ARGS_NONE:
      return read_each(self, "");
    case RG_ARGS_ONE_MEMBER:
      return read_each(self, "F");
    case RG_ARGS_COMPARISON:
      return read_each(self, "oc");
    case RG_ARGS_ROW_KEY:
    case RG_ARGS_QUALIFIER:
      return read_each(self, "b");
    case RG_ARGS_ROW_RANGES:
    case RG_ARGS_FUZZY_KEYS:
    case RG_ARGS_QUALIFIERS:
    case RG_ARGS_TIMESTAMPS:
      return read_each(self, "L");
    case RG_ARGS_CHANCE:
      return read_each(self, "r");
    case RG_ARGS_ROW_LIMIT:
    case RG_ARGS_COLUMN_LIMIT:
      return read_each(self, "n");
    case RG_ARGS_COLUMN_RANGE:
      return read_each(self, "sSeE");
    case RG_ARGS_COLUMN_PAGE:
      return read_each(self, "nO");
    case RG_ARGS_LENGTH_AS_VALUE:
      return read_each(self, n_args == 0 ? "" : "k");
    case RG_ARGS_COLUMN_COMPARISON:
      return read_each(self, "fqoc");
    case RG_ARGS_ROW_CONDITION:
      return read_each(self, n_args <= 4 ? "fqoc" : "fqocml");
    case RG_ARGS_REFERENCE_COLUMN:
      return read_each(self, n_args <= 2 ? "fq" : n_args == 3 ? "fqd" : "fqdoc");
  }
  g_assert_not_reached();
}

static RgValue *wrap(const RgClass *of, const char *class_name, void *data) {
  g_autofree char *label = g_strdup_printf("#<%s>", class_name);
  return data ? rg_value_new_object(of, label, data) : NULL;
}

static RgValue *comparator_new(RgComparatorKind kind, const RgInvocation *call, GError **error) {
  static const char *const signatures[RG_N_COMPARATOR_KINDS] = {[RG_COMPARATOR_BINARY_COMPONENT] = "si",
                                                                [RG_COMPARATOR_LONG] = "i",
                                                                [RG_COMPARATOR_BIT] = "ss",
                                                                [RG_COMPARATOR_NULL] = "",
                                                                [RG_COMPARATOR_REGEX] = "s|i"};
  if (kind == RG_COMPARATOR_BIG_DECIMAL)
    return rg_raise(error, RG_SCRIPT_UNSUPPORTED, "this shell has no BigDecimal to compare with");
  if (!rg_signature_check(signatures[kind] ? signatures[kind] : "s", call, error))
    return NULL;
  guint8 encoded[sizeof(gint64)] = {0};
  if (kind == RG_COMPARATOR_LONG)
    rg_counter_encode(call->args[0]->integer, encoded);
  gboolean has_bytes = call->n_args > 0 && kind != RG_COMPARATOR_LONG;
  RgSlice operand = has_bytes ? rg_value_bytes(call->args[0]) : rg_slice(encoded, call->n_args * sizeof encoded);

  RgComparator *self = g_malloc(sizeof *self + operand.len);
  *self = (RgComparator){.kind = kind, .operand = rg_slice(memcpy(self + 1, operand.data, operand.len), operand.len)};
  if (kind == RG_COMPARATOR_REGEX)
    self->regex_flags = call->n_args > 1 ? (guint32)call->args[1]->integer : RG_REGEX_DOTALL;
  else if (kind == RG_COMPARATOR_BINARY_COMPONENT)
    self->offset = (guint32)call->args[1]->integer;
  else if (kind == RG_COMPARATOR_BIT)
    self->bit_op = (RgBitOp)(RG_BIT_AND + find_name(call->args[1], (const char *const[]){"AND", "OR", "XOR", NULL}));
  return wrap(&comparator_class, rg_comparator_kind_name(kind), self);
}

RgValue *rg_java_filter_new(const char *class_name, const RgInvocation *call, GError **error) {
  RgComparatorKind kind = RG_COMPARATOR_NONE;
  if (g_str_has_suffix(class_name, "Comparator"))
    return rg_comparator_kind_parse(rg_slice_of_text(class_name), &kind, error) ? comparator_new(kind, call, error)
                                                                                : NULL;
  g_auto(RgArena) arena = {0};
  Builder self = {call, {.latest_version_only = TRUE}, &arena, error};
  if (!strstr(class_name, "Filter") || !rg_filter_kind_parse(rg_slice_of_text(class_name), &self.spec.kind, error) ||
      !read_arguments(&self))
    return NULL;
  return wrap(&rg_filter_class, class_name, rg_filter_new(&self.spec, error));
}

/* A filter never changes, so a setter puts a changed copy in its place. */
RgValue *rg_java_filter_invoke(const RgInvocation *call, GError **error) {
  if (!rg_value_is_a(call->receiver, &rg_filter_class))
    return NULL;
  g_auto(RgArena) arena = {0};
  Builder self = {call, *rg_filter_spec(call->receiver->object.data), &arena, error};
  RgFilterArguments arguments = rg_filter_kind_arguments(self.spec.kind);
  gboolean tests_column = arguments == RG_ARGS_ROW_CONDITION;
  char letter = tests_column && g_str_equal(call->name, "setFilterIfMissing")          ? 'm'
                : tests_column && g_str_equal(call->name, "setLatestVersionOnly")      ? 'l'
                : arguments == RG_ARGS_MEMBERS && g_str_equal(call->name, "addFilter") ? 'F'
                                                                                       : '\0';
  if (letter == '\0' || !rg_signature_check("v", call, error))
    return NULL;
  if (call->receiver->is_member)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "call %s before the filter goes into a list", call->name);
  RgFilter *changed = read_argument(&self, letter, call->args[0]) ? rg_filter_new(&self.spec, error) : NULL;
  if (changed == NULL)
    return NULL;
  rg_filter_unref(call->receiver->object.data);
  call->receiver->object.data = changed;
  return rg_value_new_nil();
}
