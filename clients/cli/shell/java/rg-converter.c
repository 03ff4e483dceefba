/* The converters that show stored bytes as numbers or text. */
#include "clients/cli/shell/java/rg-java.h"

typedef enum { TEXT, ESCAPED, HEX, BOOLEAN, INTEGER, FLOAT } Form;

struct RgConverter {
  const char *name;
  Form form;
  gsize size; /* 0: any */
};

static const RgConverter converters[] = {
    {"toString", TEXT, 0},     {"toStringBinary", ESCAPED, 0}, {"toHex", HEX, 0},
    {"toBoolean", BOOLEAN, 1}, {"toShort", INTEGER, 2},        {"toInt", INTEGER, 4},
    {"toLong", INTEGER, 8},    {"toFloat", FLOAT, 4},          {"toDouble", FLOAT, 8},
};

const RgConverter *rg_converter_find(RgSlice name) {
  const guint8 *class_end =
      rg_slice_has_prefix(name, rg_slice_of_text("c(")) ? memmem(name.data, name.len, ").", 2) : NULL;
  if (class_end != NULL)
    name = rg_slice(class_end + 2, name.len - (gsize)(class_end + 2 - name.data));
  for (gsize i = 0; i < G_N_ELEMENTS(converters); i++) {
    if (rg_slice_equal(name, rg_slice_of_text(converters[i].name)))
      return &converters[i];
  }
  return NULL;
}

void rg_converter_list_names(GPtrArray *names) {
  for (gsize i = 0; i < G_N_ELEMENTS(converters); i++)
    g_ptr_array_add(names, (gpointer)converters[i].name);
}

static RgValue *read_number(Form form, RgSlice bytes) {
  union {
    guint64 bits;
    double real;
  } wide = {bytes.data[0] & 0x80 ? G_MAXUINT64 : 0};
  for (gsize i = 0; i < bytes.len; i++)
    wide.bits = wide.bits << 8 | bytes.data[i];
  union {
    guint32 bits;
    float real;
  } narrow = {(guint32)wide.bits};
  if (form == FLOAT)
    return rg_value_new_float(bytes.len == sizeof narrow ? narrow.real : wide.real);
  return form == BOOLEAN ? rg_value_new_boolean(wide.bits != 0) : rg_value_new_integer((gint64)wide.bits);
}

RgValue *rg_converter_apply(const RgConverter *self, RgSlice bytes, GError **error) {
  if (self->size != 0 && bytes.len != self->size) {
    g_autofree char *shown = rg_slice_show(bytes);
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "Wrong length: %zu, expected %zu, for %s of '%s'", bytes.len, self->size,
                    self->name, shown);
  }
  if (self->size != 0)
    return read_number(self->form, bytes);
  if (self->form == TEXT)
    return rg_value_new_string(bytes);
  GString *text = g_string_new(NULL);
  if (self->form == ESCAPED)
    rg_slice_append_escaped(bytes, text);
  for (gsize i = 0; self->form == HEX && i < bytes.len; i++)
    g_string_append_printf(text, "%02x", bytes.data[i]);
  return rg_value_take_string(text, error);
}
