#include "thrift/rg-wire-protocol.h"

#include "thrift/rg-generated.h"

/* c_glib fixes these signatures, and no call here uses its name or error. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A struct or a container that is being read. */
typedef struct {
  RgWireField field;   /* of a struct: the current one */
  ThriftType types[2]; /* of a container: what its values must be, in turn; T_STOP for a struct */
  guint n_read;
} Level;

typedef struct {
  ThriftProtocol parent;

  RgWireReader *in;
  gsize elements_left;
  guint depth;
  Level levels[RG_WIRE_MAX_DEPTH + 2]; /* the first is the top level; the last is shared by all excess levels */

  RgWireWriter *out;
  gboolean in_bool_field; /* the compact protocol puts a bool's value in its header, so that is written late */
  gint16 bool_id;
} RgWireProtocol;

typedef ThriftProtocolClass RgWireProtocolClass;

static GType rg_wire_protocol_get_type(void);
G_DEFINE_TYPE(RgWireProtocol, rg_wire_protocol, THRIFT_TYPE_PROTOCOL)

/* ---- Reading ---- */

static Level *current_level(ThriftProtocol *protocol) {
  RgWireProtocol *self = (RgWireProtocol *)protocol;
  return &self->levels[MIN(self->depth, RG_WIRE_MAX_DEPTH + 1)];
}

/* Generated code checks the types of fields, but not those of elements. Returns: the reader. */
static RgWireReader *expect(ThriftProtocol *protocol, ThriftType type) {
  RgWireReader *in = ((RgWireProtocol *)protocol)->in;
  Level *level = current_level(protocol);
  if (level->types[0] != T_STOP && level->types[level->n_read++ & 1] != type)
    rg_wire_reader_fail(in, "has elements of the wrong type");
  return in;
}

/* Returns: @count, or 0 after a fault. */
static guint enter(ThriftProtocol *protocol, ThriftType first, ThriftType second, guint count) {
  RgWireProtocol *self = (RgWireProtocol *)protocol;
  if (++self->depth > RG_WIRE_MAX_DEPTH)
    rg_wire_reader_fail(self->in, RG_WIRE_TOO_DEEP);
  if (count > 0 && (first == T_STOP || second == T_STOP))
    rg_wire_reader_fail(self->in, "has elements of an unknown type");
  if (count > self->elements_left)
    rg_wire_reader_fail(self->in, RG_GENERATED_TOO_MANY);
  *current_level(protocol) = (Level){.types = {first, second}};
  if (self->in->fault)
    return 0;
  self->elements_left -= count;
  return count;
}

static gint32 leave(ThriftProtocol *protocol, GError **error) {
  ((RgWireProtocol *)protocol)->depth--;
  return 0;
}

static gint32 do_nothing(ThriftProtocol *protocol, GError **error) {
  return 0;
}

static gint32 read_struct_begin(ThriftProtocol *protocol, gchar **name, GError **error) {
  expect(protocol, T_STRUCT);
  enter(protocol, T_STOP, T_STOP, 0);
  *name = NULL;
  return 0;
}

static gint32 read_field_begin(ThriftProtocol *protocol, gchar **name, ThriftType *type, gint16 *id, GError **error) {
  RgWireField *field = &current_level(protocol)->field;
  *type = rg_wire_read_field(((RgWireProtocol *)protocol)->in, field) ? field->type : T_STOP;
  *id = field->id;
  *name = NULL;
  return 0;
}

static gint32 read_map_begin(ThriftProtocol *protocol, ThriftType *key, ThriftType *value, guint32 *size,
                             GError **error) {
  guint count = rg_wire_read_any_map(expect(protocol, T_MAP), key, value);
  *size = enter(protocol, *key, *value, count);
  return 0;
}

static gint32 read_list_begin(ThriftProtocol *protocol, ThriftType *element, guint32 *size, GError **error) {
  guint count = rg_wire_read_any_list(expect(protocol, T_LIST), element);
  *size = enter(protocol, *element, *element, count);
  return 0;
}

static gint32 read_set_begin(ThriftProtocol *protocol, ThriftType *element, guint32 *size, GError **error) {
  guint count = rg_wire_read_any_list(expect(protocol, T_SET), element);
  *size = enter(protocol, *element, *element, count);
  return 0;
}

static gint32 read_bool(ThriftProtocol *protocol, gboolean *flag, GError **error) {
  const Level *level = current_level(protocol);
  *flag = level->types[0] == T_STOP ? level->field.flag : rg_wire_read_bool(expect(protocol, T_BOOL));
  return 0;
}

static gint32 read_byte(ThriftProtocol *protocol, gint8 *number, GError **error) {
  *number = (gint8)rg_wire_read_byte(expect(protocol, T_BYTE));
  return 0;
}

static gint32 read_i16(ThriftProtocol *protocol, gint16 *number, GError **error) {
  *number = rg_wire_read_i16(expect(protocol, T_I16));
  return 0;
}

static gint32 read_i32(ThriftProtocol *protocol, gint32 *number, GError **error) {
  *number = rg_wire_read_i32(expect(protocol, T_I32));
  return 0;
}

static gint32 read_i64(ThriftProtocol *protocol, gint64 *number, GError **error) {
  *number = rg_wire_read_i64(expect(protocol, T_I64));
  return 0;
}

static gint32 read_double(ThriftProtocol *protocol, gdouble *number, GError **error) {
  *number = rg_wire_read_double(expect(protocol, T_DOUBLE));
  return 0;
}

static gint32 read_string(ThriftProtocol *protocol, gchar **text, GError **error) {
  RgWireReader *in = expect(protocol, T_STRING);
  RgSlice bytes = rg_wire_read_bytes(in);
  if (memchr(bytes.data, 0, bytes.len))
    rg_wire_reader_fail(in, "has a zero byte in a string");
  *text = g_strndup((const char *)bytes.data, bytes.len);
  return 0;
}

static gint32 read_binary(ThriftProtocol *protocol, gpointer *data, guint32 *len, GError **error) {
  RgSlice bytes = rg_wire_read_bytes(expect(protocol, T_STRING));
  *data = g_memdup2(bytes.data, bytes.len);
  *len = (guint32)bytes.len;
  return 0;
}

/* ---- Writing ---- */

static RgWireWriter *writer(ThriftProtocol *protocol) {
  return ((RgWireProtocol *)protocol)->out;
}

static gint32 write_struct_begin(ThriftProtocol *protocol, const gchar *name, GError **error) {
  rg_wire_write_struct_begin(writer(protocol));
  return 0;
}

static gint32 write_struct_end(ThriftProtocol *protocol, GError **error) {
  rg_wire_write_struct_end(writer(protocol));
  return 0;
}

static gint32 write_field_begin(ThriftProtocol *protocol, const gchar *name, ThriftType type, gint16 id,
                                GError **error) {
  RgWireProtocol *self = (RgWireProtocol *)protocol;
  self->in_bool_field = type == T_BOOL;
  self->bool_id = id;
  if (!self->in_bool_field)
    rg_wire_write_field(self->out, id, type);
  return 0;
}

static gint32 write_map_begin(ThriftProtocol *protocol, ThriftType key, ThriftType value, guint32 size,
                              GError **error) {
  rg_wire_write_map(writer(protocol), key, value, size);
  return 0;
}

static gint32 write_list_begin(ThriftProtocol *protocol, ThriftType element, guint32 size, GError **error) {
  rg_wire_write_list(writer(protocol), element, size);
  return 0;
}

static gint32 write_bool(ThriftProtocol *protocol, gboolean flag, GError **error) {
  RgWireProtocol *self = (RgWireProtocol *)protocol;
  if (self->in_bool_field)
    rg_wire_write_bool_field(self->out, self->bool_id, flag);
  else
    rg_wire_write_bool(self->out, flag);
  self->in_bool_field = FALSE;
  return 0;
}

static gint32 write_byte(ThriftProtocol *protocol, gint8 number, GError **error) {
  rg_wire_write_byte(writer(protocol), (guint8)number);
  return 0;
}

static gint32 write_i16(ThriftProtocol *protocol, gint16 number, GError **error) {
  rg_wire_write_i16(writer(protocol), number);
  return 0;
}

static gint32 write_i32(ThriftProtocol *protocol, gint32 number, GError **error) {
  rg_wire_write_i32(writer(protocol), number);
  return 0;
}

static gint32 write_i64(ThriftProtocol *protocol, gint64 number, GError **error) {
  rg_wire_write_i64(writer(protocol), number);
  return 0;
}

static gint32 write_double(ThriftProtocol *protocol, gdouble number, GError **error) {
  rg_wire_write_double(writer(protocol), number);
  return 0;
}

static gint32 write_string(ThriftProtocol *protocol, const gchar *text, GError **error) {
  rg_wire_write_bytes(writer(protocol), rg_slice_of_text(text));
  return 0;
}

static gint32 write_binary(ThriftProtocol *protocol, gpointer data, guint32 len, GError **error) {
  rg_wire_write_bytes(writer(protocol), rg_slice(data, len));
  return 0;
}

/* ---- The class. Message headers are left to rg_wire_read_header(). ---- */

static void rg_wire_protocol_init(RgWireProtocol *self) {}

static void rg_wire_protocol_class_init(RgWireProtocolClass *cls) {
  cls->read_struct_begin = read_struct_begin;
  cls->read_field_begin = read_field_begin;
  cls->read_map_begin = read_map_begin;
  cls->read_list_begin = read_list_begin;
  cls->read_set_begin = read_set_begin;
  cls->read_struct_end = cls->read_map_end = cls->read_list_end = cls->read_set_end = leave;
  cls->read_field_end = do_nothing;
  cls->read_bool = read_bool;
  cls->read_byte = read_byte;
  cls->read_i16 = read_i16;
  cls->read_i32 = read_i32;
  cls->read_i64 = read_i64;
  cls->read_double = read_double;
  cls->read_string = read_string;
  cls->read_binary = read_binary;

  cls->write_struct_begin = write_struct_begin;
  cls->write_struct_end = write_struct_end;
  cls->write_field_begin = write_field_begin;
  cls->write_map_begin = write_map_begin;
  cls->write_list_begin = cls->write_set_begin = write_list_begin;
  cls->write_field_end = cls->write_field_stop = do_nothing;
  cls->write_map_end = cls->write_list_end = cls->write_set_end = do_nothing;
  cls->write_bool = write_bool;
  cls->write_byte = write_byte;
  cls->write_i16 = write_i16;
  cls->write_i32 = write_i32;
  cls->write_i64 = write_i64;
  cls->write_double = write_double;
  cls->write_string = write_string;
  cls->write_binary = write_binary;
}

ThriftProtocol *rg_wire_protocol_new_reading(RgWireReader *in) {
  RgWireProtocol *self = g_object_new(rg_wire_protocol_get_type(), NULL);
  self->in = in;
  self->elements_left = RG_GENERATED_MAX_ELEMENTS;
  return &self->parent;
}

ThriftProtocol *rg_wire_protocol_new_writing(RgWireWriter *out) {
  RgWireProtocol *self = g_object_new(rg_wire_protocol_get_type(), NULL);
  self->out = out;
  return &self->parent;
}
