#include "clients/cli/shell/language/rg-value.h"

static RgValue *value_new(RgValue value) {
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
  return value_new((RgValue){.type = type, .items = items});
}

RgValue *rg_value_new_array(void) {
  return collection_new(RG_VALUE_ARRAY);
}

RgValue *rg_value_new_hash(void) {
  return collection_new(RG_VALUE_HASH);
}

RgValue *rg_value_new_object(const RgClass *of, const char *label, void *data) {
  return value_new((RgValue){.type = RG_VALUE_OBJECT, .object = {of, g_strdup(label), data}});
}

RgValue *rg_value_ref(RgValue *self) {
  self->refs++;
  return self;
}

void rg_value_unref(RgValue *self) {
  if (--self->refs > 0)
    return;
  if (self->type == RG_VALUE_STRING) {
    g_string_free(self->string, TRUE);
  } else if (self->type == RG_VALUE_ARRAY || self->type == RG_VALUE_HASH) {
    g_ptr_array_unref(self->items);
  } else if (self->type == RG_VALUE_OBJECT) {
    g_free(self->object.label);
    if (self->object.of->free_data)
      self->object.of->free_data(self->object.data);
  }
  g_free(self);
}

const char *rg_value_kind(const RgValue *self) {
  static const char *const kinds[] = {"nil", "a boolean", "an integer", "a float", "a string", "an array", "a hash"};
  return self->type == RG_VALUE_OBJECT ? self->object.of->name : kinds[self->type];
}

void rg_value_add(RgValue *array, RgValue *item) {
  g_ptr_array_add(array->items, item);
}

void rg_value_add_field(RgValue *hash, const char *key, RgValue *item) {
  rg_value_add(hash, rg_value_new_text(key));
  rg_value_add(hash, item);
}

RgValue *rg_value_field(const RgValue *hash, const char *key) {
  for (guint i = hash->items->len; i > 0; i -= 2) {
    const RgValue *name = rg_value_at(hash, i - 2);
    if (name->type == RG_VALUE_STRING && rg_slice_equal(rg_value_bytes(name), rg_slice_of_text(key)))
      return rg_value_at(hash, i - 1);
  }
  return NULL;
}
