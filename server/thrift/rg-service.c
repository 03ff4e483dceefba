#include "server/thrift/rg-service.h"

G_DEFINE_QUARK(rg - thrift - error - quark, rg_thrift_error)

/* Returns: the argument's id, or 0 if the method has no such argument. */
static guint id_of(const RgThriftCall *call, guint role) {
  for (guint i = 0; i < G_N_ELEMENTS(call->method->roles); i++) {
    if (call->method->roles[i] == role)
      return i + 1;
  }
  return 0;
}

static const RgMessageField *find_field(const RgThriftCall *call, guint role) {
  guint id = id_of(call, role);
  const RgMessageField *field = &call->message->fields[id];
  return id > 0 && field->type == call->service->arguments[role].type ? field : NULL;
}

static RgWireReader reader_at(const RgThriftCall *call, const RgMessageField *field) {
  return rg_wire_reader(call->request + field->offset, call->message->len - field->offset, call->message->compact);
}

gboolean rg_arg_is_declared(const RgThriftCall *call, guint role) {
  return id_of(call, role) > 0;
}

gboolean rg_arg_is_set(const RgThriftCall *call, guint role) {
  return find_field(call, role) != NULL;
}

RgSlice rg_arg_bytes(const RgThriftCall *call, guint role) {
  const RgMessageField *field = find_field(call, role);
  if (field == NULL)
    return rg_slice(NULL, 0);
  RgWireReader in = reader_at(call, field);
  return rg_wire_read_bytes(&in);
}

gint64 rg_arg_number(const RgThriftCall *call, guint role, gint64 fallback) {
  const RgMessageField *field = find_field(call, role);
  if (field == NULL)
    return fallback;
  RgWireReader in = reader_at(call, field);
  return field->type == T_I64 ? rg_wire_read_i64(&in) : rg_wire_read_i32(&in);
}

gboolean rg_arg_flag(const RgThriftCall *call, guint role) {
  const RgMessageField *field = find_field(call, role);
  return field && field->flag;
}

RgWireReader rg_arg_reader(const RgThriftCall *call, guint role) {
  static const guint8 empty[6] = {0}; /* the longest empty value is a map */
  const RgMessageField *field = find_field(call, role);
  return field ? reader_at(call, field) : rg_wire_reader(empty, sizeof empty, FALSE);
}

gpointer rg_arg_object(const RgThriftCall *call, guint role, GType type, GError **error) {
  RgWireReader in = rg_arg_reader(call, role);
  return rg_generated_read(&in, type, error);
}

GPtrArray *rg_arg_objects(const RgThriftCall *call, guint role, GType type, GError **error) {
  RgWireReader in = rg_arg_reader(call, role);
  guint count = rg_wire_read_list(&in, T_STRUCT);
  if (call->message->n_elements > RG_GENERATED_MAX_ELEMENTS)
    rg_wire_reader_fail(&in, RG_GENERATED_TOO_MANY);
  if (!rg_read_check(&in, error))
    return NULL;
  g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_object_unref);
  for (; count > 0; count--) {
    gpointer object = rg_generated_read(&in, type, error);
    if (object == NULL)
      return NULL;
    g_ptr_array_add(objects, object);
  }
  return g_steal_pointer(&objects);
}

gboolean rg_read_check(const RgWireReader *in, GError **error) {
  if (G_LIKELY(in->fault == NULL))
    return TRUE;
  g_set_error(error, THRIFT_PROTOCOL_ERROR, THRIFT_PROTOCOL_ERROR_INVALID_DATA, "The message %s", in->fault);
  return FALSE;
}

gboolean rg_return_bool(RgThriftCall *call, gboolean flag) {
  rg_wire_write_bool_field(&call->out, RG_WIRE_RESULT, flag);
  return TRUE;
}

gboolean rg_return_i32(RgThriftCall *call, gint32 number) {
  rg_wire_write_i32_field(&call->out, RG_WIRE_RESULT, number);
  return TRUE;
}

gboolean rg_return_i64(RgThriftCall *call, gint64 number) {
  rg_wire_write_i64_field(&call->out, RG_WIRE_RESULT, number);
  return TRUE;
}

gboolean rg_return_object(RgThriftCall *call, gpointer object) {
  rg_wire_write_field(&call->out, RG_WIRE_RESULT, T_STRUCT);
  rg_generated_write(&call->out, object);
  return TRUE;
}

void rg_return_list(RgThriftCall *call, ThriftType element, guint count) {
  rg_wire_write_list_field(&call->out, RG_WIRE_RESULT, element, count);
}

/* An object's size is known only once it is encoded, so encode it separately, and then reserve reply memory. */
gboolean rg_return_element(RgThriftCall *call, gpointer object, GError **error) {
  g_auto(RgWireWriter) element = {.compact = call->out.compact};
  rg_generated_write(&element, object);
  g_object_unref(object);
  return rg_return_encoded(call, &element, error);
}

gboolean rg_return_encoded(RgThriftCall *call, const RgWireWriter *value, GError **error) {
  rg_thrift_call_release(call);
  gboolean fits = rg_call_reserve(call->net, value->len, error);
  if (fits)
    rg_buffer_append(call->net->out, value->data, value->len);
  rg_thrift_call_resume(call);
  return fits;
}

static void grow_reply(RgWireWriter *writer, gsize size) {
  RgThriftCall *call = (RgThriftCall *)writer;
  rg_thrift_call_release(call);
  rg_buffer_grow(call->net->out, size);
  rg_thrift_call_resume(call);
}

void rg_thrift_call_release(RgThriftCall *call) {
  call->net->out->len = call->out.len;
}

void rg_thrift_call_resume(RgThriftCall *call) {
  const RgBuffer *buffer = call->net->out;
  call->out.data = buffer->data;
  call->out.len = buffer->len;
  call->out.capacity = buffer->capacity;
  call->out.grow = grow_reply;
}
