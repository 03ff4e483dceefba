#include "thrift/rg-generated.h"

#include "thrift/rg-wire-protocol.h"

gpointer rg_generated_read(RgWireReader *in, GType type, GError **error) {
  g_autoptr(GObject) protocol = G_OBJECT(rg_wire_protocol_new_reading(in));
  g_autoptr(GObject) object = g_object_new(type, NULL);
  g_autoptr(GError) missing = NULL;
  thrift_struct_read(THRIFT_STRUCT(object), THRIFT_PROTOCOL(protocol), &missing);
  if (in->fault != NULL) {
    g_set_error(error, THRIFT_PROTOCOL_ERROR, THRIFT_PROTOCOL_ERROR_INVALID_DATA, "The message %s", in->fault);
    return NULL;
  }
  if (missing != NULL) {
    g_propagate_error(error, g_steal_pointer(&missing));
    return NULL;
  }
  return g_steal_pointer(&object);
}

void rg_generated_write(RgWireWriter *out, gpointer object) {
  g_autoptr(GObject) protocol = G_OBJECT(rg_wire_protocol_new_writing(out));
  thrift_struct_write(THRIFT_STRUCT(object), THRIFT_PROTOCOL(protocol), NULL);
}

GByteArray *rg_slice_to_array(RgSlice bytes) {
  return g_byte_array_append(g_byte_array_sized_new((guint)bytes.len), bytes.data, (guint)bytes.len);
}

RgSlice rg_slice_of_array(const GByteArray *array) {
  if (array == NULL)
    return rg_slice(NULL, 0);
  return array->len ? rg_slice(array->data, array->len) : rg_slice("", 0);
}

void rg_generated_clear(void *object_pointer) {
  GObject *object;
  memcpy((void *)&object, object_pointer, sizeof(GObject *));
  if (object != NULL)
    g_object_unref(object);
}
