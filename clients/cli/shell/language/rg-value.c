#include "clients/cli/shell/language/rg-value.h"

enum { BYTES_PER_VALUE = 96 }; /* with what the allocator and a GString or GPtrArray add */

static _Thread_local gsize values_bytes;

gsize rg_values_bytes(void) {
  return values_bytes;
}

static RgValue *value_new(RgValue value) {
  values_bytes += BYTES_PER_VALUE;
  value.refs = 1;
  return g_memdup2(&value, sizeof value);
}

RgValue *rg_value_new_nil(void) {
  return value_new((RgValue){.type = RG_VALUE_NIL});
}

RgValue *rg_value_new_boolean(gboolean boolean) {
  return value_new((RgValue){.type = RG_VALUE_BOOLEAN, .boolean = boolean != FALSE});
}

RgValue *rg_value_new_integer(gint64 integer) {
  return value_new((RgValue){.type = RG_VALUE_INTEGER, .integer = integer});
}

RgValue *rg_value_new_float(double real) {
  return value_new((RgValue){.type = RG_VALUE_FLOAT, .real = real});
}

static RgValue *wrap_string(GString *string) {
  values_bytes += string->allocated_len;
  return value_new((RgValue){.type = RG_VALUE_STRING, .string = string});
}

RgValue *rg_value_new_string(RgSlice bytes) {
  GString *string = g_string_sized_new(bytes.len);
  rg_string_append(string, bytes);
  return wrap_string(string);
}

RgValue *rg_value_new_text(const char *text) {
  return rg_value_new_string(rg_slice_of_text(text));
}

RgValue *rg_value_take_string(GString *string, GError **error) {
  if (string->len <= RG_MAX_STRING_BYTES)
    return wrap_string(string);
  g_string_free(string, TRUE);
  return rg_raise(error, RG_SCRIPT_LIMIT, "a string can hold at most %d bytes", RG_MAX_STRING_BYTES);
}

static RgValue *collection_new(RgValueType type) {
  GPtrArray *items = g_ptr_array_new_with_free_func((GDestroyNotify)rg_value_unref);
  return value_new((RgValue){.type = type, .depth = 1, .items = items});
}

RgValue *rg_value_new_array(void) {
  return collection_new(RG_VALUE_ARRAY);
}

RgValue *rg_value_new_hash(void) {
  return collection_new(RG_VALUE_HASH);
}

RgValue *rg_value_new_range(RgValue *first, RgValue *last, gboolean exclusive, GError **error) {
  if (first->type != last->type || (first->type != RG_VALUE_INTEGER && first->type != RG_VALUE_STRING))
    return rg_raise(error, RG_SCRIPT_TYPE, "a range needs two integers or two strings, not %s and %s",
                    rg_value_kind(first), rg_value_kind(last));
  return value_new((RgValue){.type = RG_VALUE_RANGE, .range = {rg_value_ref(first), rg_value_ref(last), exclusive}});
}

RgValue *rg_value_new_object(const RgClass *of, const char *label, void *data) {
  values_bytes += strlen(label);
  return value_new((RgValue){.type = RG_VALUE_OBJECT, .object = {of, g_strdup(label), data}});
}

RgValue *rg_value_ref(RgValue *self) {
  self->refs++;
  return self;
}

void rg_value_unref(RgValue *self) {
  if (--self->refs > 0)
    return;
  values_bytes -= BYTES_PER_VALUE;
  if (self->type == RG_VALUE_STRING) {
    values_bytes -= self->string->allocated_len;
    g_string_free(self->string, TRUE);
  } else if (self->type == RG_VALUE_ARRAY || self->type == RG_VALUE_HASH) {
    values_bytes -= self->items->len * sizeof(gpointer);
    g_ptr_array_unref(self->items);
  } else if (self->type == RG_VALUE_RANGE) {
    rg_value_unref(self->range.first);
    rg_value_unref(self->range.last);
  } else if (self->type == RG_VALUE_OBJECT) {
    values_bytes -= strlen(self->object.label);
    g_free(self->object.label);
    if (self->object.of->free_data)
      self->object.of->free_data(self->object.data);
  }
  g_free(self);
}

const char *rg_value_kind(const RgValue *self) {
  static const char *const kinds[] = {"nil",      "a boolean", "an integer", "a float",
                                      "a string", "an array",  "a hash",     "a range"};
  return self->type == RG_VALUE_OBJECT ? self->object.of->name : kinds[self->type];
}

static gboolean items_equal(const RgValue *a, const RgValue *b) {
  if (a->items->len != b->items->len)
    return FALSE;
  gboolean is_hash = a->type == RG_VALUE_HASH;
  for (guint i = is_hash ? 1 : 0; i < a->items->len; i += is_hash ? 2 : 1) {
    const RgValue *other = is_hash ? rg_value_lookup(b, rg_value_at(a, i - 1)) : rg_value_at(b, i);
    if (other == NULL || !rg_value_equal(rg_value_at(a, i), other))
      return FALSE;
  }
  return TRUE;
}

gboolean rg_value_equal(const RgValue *a, const RgValue *b) {
  if (a->type != b->type)
    return rg_value_is_number(a) && rg_value_is_number(b) && rg_value_real(a) == rg_value_real(b);
  switch (a->type) {
    case RG_VALUE_NIL:
      return TRUE;
    case RG_VALUE_BOOLEAN:
      return a->boolean == b->boolean;
    case RG_VALUE_INTEGER:
      return a->integer == b->integer;
    case RG_VALUE_FLOAT:
      return a->real == b->real;
    case RG_VALUE_STRING:
      return g_string_equal(a->string, b->string);
    case RG_VALUE_RANGE:
      return a->range.exclusive == b->range.exclusive && rg_value_equal(a->range.first, b->range.first) &&
             rg_value_equal(a->range.last, b->range.last);
    case RG_VALUE_OBJECT:
      return a->object.of == b->object.of && g_str_equal(a->object.label, b->object.label);
    default:
      return a == b || items_equal(a, b);
  }
}

static RgValue *adopt(RgValue *collection, RgValue *item) {
  collection->depth = MAX(collection->depth, item->depth + 1);
  item->is_member = TRUE;
  return item;
}

void rg_value_add(RgValue *array, RgValue *item) {
  values_bytes += sizeof(gpointer);
  g_ptr_array_add(array->items, adopt(array, item));
}

void rg_value_add_field(RgValue *hash, const char *key, RgValue *item) {
  rg_value_add(hash, rg_value_new_text(key));
  rg_value_add(hash, item);
}

static gboolean check_depth(const RgValue *collection, const RgValue *item, GError **error) {
  if (item->depth >= RG_MAX_VALUE_DEPTH)
    return rg_refuse(error, RG_SCRIPT_LIMIT, "arrays and hashes can nest at most %d deep", RG_MAX_VALUE_DEPTH);
  if (item->depth >= collection->depth && (collection->is_member || item == collection))
    return rg_refuse(error, RG_SCRIPT_LIMIT, "an array or hash inside another cannot grow deeper; fill it first");
  return TRUE;
}

gboolean rg_value_push(RgValue *array, RgValue *item, GError **error) {
  if (array->items->len >= RG_MAX_ARRAY_ITEMS)
    return rg_refuse(error, RG_SCRIPT_LIMIT, "an array can hold at most %d items", RG_MAX_ARRAY_ITEMS);
  if (!check_depth(array, item, error))
    return FALSE;
  rg_value_add(array, rg_value_ref(item));
  return TRUE;
}

static gpointer *find_slot(const RgValue *hash, const RgValue *key) {
  for (guint i = 0; i < hash->items->len; i += 2) {
    if (rg_value_equal(rg_value_at(hash, i), key))
      return &hash->items->pdata[i + 1];
  }
  return NULL;
}

gboolean rg_value_store(RgValue *hash, RgValue *key, RgValue *item, GError **error) {
  if (key->depth > 0)
    return rg_refuse(error, RG_SCRIPT_TYPE, "%s cannot be the key of a hash", rg_value_kind(key));
  if (!check_depth(hash, item, error))
    return FALSE;
  gpointer *slot = find_slot(hash, key);
  if (slot != NULL) {
    G_GNUC_UNUSED g_autoptr(RgValue) replaced = *slot;
    *slot = adopt(hash, rg_value_ref(item));
    return TRUE;
  }
  if (hash->items->len / 2 >= RG_MAX_HASH_ENTRIES)
    return rg_refuse(error, RG_SCRIPT_LIMIT, "a hash can hold at most %d entries", RG_MAX_HASH_ENTRIES);
  rg_value_add(hash, rg_value_ref(key));
  rg_value_add(hash, rg_value_ref(item));
  return TRUE;
}

RgValue *rg_value_lookup(const RgValue *hash, const RgValue *key) {
  gpointer *slot = find_slot(hash, key);
  return slot ? *slot : NULL;
}

RgValue *rg_value_field(const RgValue *hash, const char *key) {
  g_autoptr(RgValue) name = rg_value_new_text(key);
  return rg_value_lookup(hash, name);
}
