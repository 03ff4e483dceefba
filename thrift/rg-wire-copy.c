#include "thrift/rg-wire-copy.h"

static void copy_struct(RgWireReader *in, RgWireWriter *out) {
  rg_wire_write_struct_begin(out);
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (field.type == T_BOOL) {
      rg_wire_write_bool_field(out, field.id, field.flag);
    } else {
      rg_wire_write_field(out, field.id, field.type);
      rg_wire_copy(in, out, field.type);
    }
  }
  rg_wire_write_struct_end(out);
}

static void copy_list(RgWireReader *in, RgWireWriter *out) {
  ThriftType element;
  guint count = rg_wire_read_any_list(in, &element);
  rg_wire_write_list(out, element, count);
  for (; count > 0; count--)
    rg_wire_copy(in, out, element);
}

static void copy_map(RgWireReader *in, RgWireWriter *out) {
  ThriftType key, value;
  guint count = rg_wire_read_any_map(in, &key, &value);
  rg_wire_write_map(out, key, value, count);
  for (; count > 0; count--) {
    rg_wire_copy(in, out, key);
    rg_wire_copy(in, out, value);
  }
}

void rg_wire_copy(RgWireReader *in, RgWireWriter *out, ThriftType type) {
  if (type == T_STRUCT) {
    copy_struct(in, out);
  } else if (type == T_LIST || type == T_SET) {
    copy_list(in, out);
  } else if (type == T_MAP) {
    copy_map(in, out);
  } else if (type == T_STRING) {
    rg_wire_write_bytes(out, rg_wire_read_bytes(in));
  } else if (type == T_I64) {
    rg_wire_write_i64(out, rg_wire_read_i64(in));
  } else if (type == T_I32) {
    rg_wire_write_i32(out, rg_wire_read_i32(in));
  } else if (type == T_I16) {
    rg_wire_write_i16(out, rg_wire_read_i16(in));
  } else if (type == T_DOUBLE) {
    rg_wire_write_double(out, rg_wire_read_double(in));
  } else if (type == T_BOOL) {
    rg_wire_write_bool(out, rg_wire_read_bool(in));
  } else {
    rg_wire_write_byte(out, rg_wire_read_byte(in));
  }
}
