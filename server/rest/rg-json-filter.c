/* Parses the filter of a REST scanner. It is always a JSON object, even inside an XML or protobuf body. */
#include "server/rest/rg-document.h"
#include "server/rest/rg-routes.h"
#include "store/filter/rg-filter.h"

typedef struct {
  RgExchange *exchange;
  guint depth;
  gsize held_bytes; /* by the filters read so far */
} Reader;

static json_t *require(RgExchange *self, json_t *object, const char *field) {
  json_t *value = json_object_get(object, field);
  if (value == NULL || json_is_null(value))
    rg_exchange_fail(self, 400, "The field '%s' is missing", field);
  return value;
}

static RgSlice require_text(RgExchange *self, json_t *object, const char *field) {
  return rg_document_text(self, require(self, object, field), field);
}

static RgSlice require_bytes(RgExchange *self, json_t *object, const char *field) {
  return rg_document_bytes(self, require(self, object, field), field);
}

static gint64 require_count(RgExchange *self, json_t *object, const char *field) {
  return rg_exchange_number(self, require_text(self, object, field), field, 0, G_MAXINT64);
}

/* The index of the object's `op` in @words, which ends in NULL. */
static guint require_op(RgExchange *self, json_t *object, const char *const *words) {
  RgSlice op = require_text(self, object, "op");
  for (guint i = 0; words[i] != NULL; i++) {
    if (rg_slice_is(op, words[i]))
      return i;
  }
  g_autofree char *list = g_strjoinv(" or ", (char **)words);
  return rg_exchange_refuse(self, "op", list, op);
}

static void read_comparator(RgExchange *self, json_t *object, RgComparator *comparator) {
  static const char *const fields[] = {"type", "value", "op", NULL};
  static const char *const bit_ops[] = {"AND", "OR", "XOR", NULL};
  RgSlice type = rg_document_check_object(self, object, "A comparator", fields) ? require_text(self, object, "type")
                                                                                : (RgSlice){0};
  if (!rg_exchange_ok(self) || !rg_comparator_kind_parse(type, &comparator->kind, &self->error))
    return;
  comparator->regex_flags = RG_REGEX_DOTALL;
  if (comparator->kind == RG_COMPARATOR_BIT)
    comparator->bit_op = RG_BIT_AND + require_op(self, object, bit_ops);
  if (comparator->kind == RG_COMPARATOR_REGEX || comparator->kind == RG_COMPARATOR_SUBSTRING)
    comparator->operand = require_text(self, object, "value");
  else if (comparator->kind != RG_COMPARATOR_NULL)
    comparator->operand = require_bytes(self, object, "value");
}

static void read_comparison(RgExchange *self, json_t *object, RgFilterSpec *spec) {
  spec->op = require_op(self, object, rg_compare_op_names);
  read_comparator(self, require(self, object, "comparator"), &spec->comparator);
}

static void read_column_comparison(RgExchange *self, json_t *object, RgFilterSpec *spec) {
  spec->column = (RgColumn){require_bytes(self, object, "family"), rg_document_bytes_at(self, object, "qualifier")};
  spec->filter_if_missing = rg_document_flag_at(self, object, "ifMissing", FALSE);
  spec->latest_version_only = rg_document_flag_at(self, object, "latestVersion", TRUE);
  spec->drop_column = rg_document_flag_at(self, object, "dropDependentColumn", FALSE);
  if (rg_filter_kind_arguments(spec->kind) != RG_ARGS_REFERENCE_COLUMN ||
      rg_document_count(json_object_get(object, "comparator")) > 0)
    read_comparison(self, object, spec);
}

/* ---- Lists. Each reader fills one @item. ---- */

static void read_qualifier(RgExchange *self, json_t *value, void *item) {
  *(RgSlice *)item = rg_document_bytes(self, value, "A prefix");
}

static void read_timestamp(RgExchange *self, json_t *value, void *item) {
  *(gint64 *)item =
      rg_exchange_number(self, rg_document_text(self, value, "A timestamp"), "A timestamp", 0, G_MAXINT64);
}

static void read_row_range(RgExchange *self, json_t *value, void *item) {
  static const char *const fields[] = {"startRow", "startRowInclusive", "stopRow", "stopRowInclusive", NULL};
  rg_document_check_object(self, value, "A range", fields);
  *(RgFilterRange *)item =
      (RgFilterRange){rg_document_bytes_at(self, value, "startRow"), rg_document_bytes_at(self, value, "stopRow"),
                      rg_document_flag_at(self, value, "startRowInclusive", TRUE),
                      rg_document_flag_at(self, value, "stopRowInclusive", FALSE)};
}

static void read_fuzzy_key(RgExchange *self, json_t *value, void *item) {
  *(RgFuzzyKey *)item = (RgFuzzyKey){require_bytes(self, value, "key"), require_bytes(self, value, "mask")};
}

static void *read_list(RgExchange *self, json_t *list, gsize item_size,
                       void (*read_item)(RgExchange *self, json_t *value, void *item), RgFilterSpec *spec) {
  guint8 *items = rg_arena_alloc(&self->arena, rg_document_count(list) * item_size);
  for (; spec->n_items < rg_document_count(list) && rg_exchange_ok(self); spec->n_items++)
    read_item(self, rg_document_item(list, spec->n_items), items + spec->n_items * item_size);
  return items;
}

/* ---- Filters ---- */

static float read_chance(RgExchange *self, json_t *object) {
  RgSlice text = require_text(self, object, "chance");
  char *end;
  double chance = g_ascii_strtod(rg_exchange_show(self, text), &end);
  if (*end != '\0' || text.len == 0)
    rg_exchange_refuse(self, "chance", "a number", text);
  return (float)CLAMP(chance, 0, 1);
}

static void read_fields(RgExchange *self, json_t *object, RgFilterSpec *spec) {
  switch (rg_filter_kind_arguments(spec->kind)) {
    case RG_ARGS_COMPARISON:
      read_comparison(self, object, spec);
      break;
    case RG_ARGS_COLUMN_COMPARISON:
    case RG_ARGS_ROW_CONDITION:
    case RG_ARGS_REFERENCE_COLUMN:
      read_column_comparison(self, object, spec);
      break;
    case RG_ARGS_ROW_KEY:
    case RG_ARGS_QUALIFIER:
      spec->bytes = require_bytes(self, object, "value");
      break;
    case RG_ARGS_ROW_LIMIT:
      spec->limit = require_count(self, object, "value");
      break;
    case RG_ARGS_COLUMN_LIMIT:
    case RG_ARGS_COLUMN_PAGE:
      spec->limit = require_count(self, object, "limit");
      spec->offset = rg_document_number_at(self, object, "offset", 0, G_MAXINT32, 0);
      break;
    case RG_ARGS_COLUMN_RANGE:
      spec->range = (RgFilterRange){rg_document_bytes_at(self, object, "minColumn"),
                                    rg_document_bytes_at(self, object, "maxColumn"),
                                    rg_document_flag_at(self, object, "minColumnInclusive", FALSE),
                                    rg_document_flag_at(self, object, "maxColumnInclusive", FALSE)};
      break;
    case RG_ARGS_QUALIFIERS:
      spec->qualifiers = read_list(self, require(self, object, "prefixes"), sizeof(RgSlice), read_qualifier, spec);
      break;
    case RG_ARGS_TIMESTAMPS:
      spec->timestamps = read_list(self, require(self, object, "timestamps"), sizeof(gint64), read_timestamp, spec);
      break;
    case RG_ARGS_ROW_RANGES:
      spec->ranges = read_list(self, require(self, object, "ranges"), sizeof(RgFilterRange), read_row_range, spec);
      break;
    case RG_ARGS_FUZZY_KEYS:
      spec->fuzzy_keys = read_list(self, require(self, object, "fuzzyKeys"), sizeof(RgFuzzyKey), read_fuzzy_key, spec);
      break;
    case RG_ARGS_CHANCE:
      spec->chance = read_chance(self, object);
      break;
    case RG_ARGS_NONE:
    case RG_ARGS_LENGTH_AS_VALUE:
    case RG_ARGS_MEMBERS:
    case RG_ARGS_ONE_MEMBER:
      break;
  }
}

G_GNUC_NO_INLINE static RgFilter *read_leaf(Reader *self, json_t *object, RgFilterKind kind) {
  RgFilterSpec spec = {.kind = kind};
  read_fields(self->exchange, object, &spec);
  RgFilter *filter = rg_exchange_ok(self->exchange) ? rg_filter_new(&spec, &self->exchange->error) : NULL;
  self->held_bytes += rg_filter_held_bytes(filter);
  return filter;
}

static RgFilter *read_filter(Reader *self, json_t *object);

static RgFilter *read_members(Reader *self, json_t *object, RgFilterKind kind) {
  static const char *const list_ops[] = {"MUST_PASS_ALL", "MUST_PASS_ONE", NULL};
  RgExchange *exchange = self->exchange;
  if (kind == RG_FILTER_AND && require_op(exchange, object, list_ops) == 1)
    kind = RG_FILTER_OR;
  json_t *list = require(exchange, object, "filters");
  g_autoptr(GPtrArray) members = rg_filter_members_new();
  self->depth++;
  for (gsize i = 0; i < rg_document_count(list) && rg_exchange_ok(exchange); i++)
    g_ptr_array_add(members, read_filter(self, rg_document_item(list, i)));
  self->depth--;
  if (!rg_exchange_ok(exchange))
    return NULL;
  self->held_bytes += sizeof(RgFilterSpec);
  return rg_filter_combine(kind, (RgFilter *const *)members->pdata, members->len, &exchange->error);
}

static RgFilter *read_filter(Reader *self, json_t *object) {
  static const char *const fields[] = {"type",
                                       "op",
                                       "comparator",
                                       "value",
                                       "filters",
                                       "limit",
                                       "offset",
                                       "family",
                                       "qualifier",
                                       "ifMissing",
                                       "latestVersion",
                                       "minColumn",
                                       "minColumnInclusive",
                                       "maxColumn",
                                       "maxColumnInclusive",
                                       "dropDependentColumn",
                                       "chance",
                                       "prefixes",
                                       "ranges",
                                       "timestamps",
                                       "fuzzyKeys",
                                       NULL};
  RgExchange *exchange = self->exchange;
  if (!rg_document_check_object(exchange, object, "A filter", fields))
    return NULL;
  RgSlice type = require_text(exchange, object, "type");
  RgFilterKind kind;
  if (!rg_exchange_ok(exchange) || !rg_filter_kind_parse(type, &kind, &exchange->error) ||
      !rg_filter_check_depth(self->depth + 1, &exchange->error) ||
      !rg_filter_check_held_bytes(self->held_bytes, &exchange->error))
    return NULL;
  return rg_filter_kind_has_members(kind) ? read_members(self, object, kind) : read_leaf(self, object, kind);
}

RgFilter *rg_json_filter_parse(RgExchange *exchange, RgSlice text) {
  if (!rg_exchange_ok(exchange) || !rg_filter_check_input(text, &exchange->error))
    return NULL;
  g_autoptr(json_t) object = rg_document_from_json(exchange, text, "The filter of a scanner", NULL);
  if (object == NULL)
    return NULL;
  RgBodyFormat body_format = exchange->body_format;
  exchange->body_format = RG_JSON;
  exchange->in_filter = TRUE;
  RgFilter *filter = read_filter(&(Reader){.exchange = exchange}, object);
  exchange->in_filter = FALSE;
  exchange->body_format = body_format;
  g_prefix_error(&exchange->error, "In the scanner's filter: ");
  return filter;
}
