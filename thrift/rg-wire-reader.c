#include "thrift/rg-wire-reader.h"

guint rg_wire_read_map(RgWireReader *self, ThriftType key, ThriftType value) {
  ThriftType found_key, found_value;
  guint count = rg_wire_read_any_map(self, &found_key, &found_value);
  if (count > 0 && (found_key != key || found_value != value))
    rg_wire_reader_fail(self, "has a map with keys or values of the wrong type");
  return self->fault ? 0 : count;
}

gdouble rg_wire_read_double(RgWireReader *self) {
  guint64 bits = rg_wire_read_fixed(self, sizeof bits);
  if (self->compact)
    bits = GUINT64_SWAP_LE_BE(bits);
  gdouble number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

static void skip(RgWireReader *self, ThriftType type, guint depth) {
  ThriftType key, value;
  if (depth > RG_WIRE_MAX_DEPTH) {
    rg_wire_reader_fail(self, RG_WIRE_TOO_DEEP);
  } else if (type == T_STRUCT) {
    for (RgWireField field = {0}; rg_wire_read_field(self, &field);) {
      if (field.type != T_BOOL)
        skip(self, field.type, depth + 1);
    }
  } else if (type == T_LIST || type == T_SET) {
    for (guint n = rg_wire_read_any_list(self, &value); n > 0 && !self->fault; n--)
      skip(self, value, depth + 1);
  } else if (type == T_MAP) {
    for (guint n = rg_wire_read_any_map(self, &key, &value); n > 0 && !self->fault; n--) {
      skip(self, key, depth + 1);
      skip(self, value, depth + 1);
    }
  } else {
    rg_wire_skip_scalar(self, type);
  }
}

void rg_wire_skip(RgWireReader *self, ThriftType type) {
  skip(self, type, 0);
}

/* Checks the length before waiting for that many bytes: plain text would otherwise look like a very long name. */
static RgSlice read_method(RgWireReader *self) {
  RgWireReader peek = *self;
  if ((self->compact ? rg_wire_read_varint(&peek) : rg_wire_read_fixed(&peek, 4)) > RG_WIRE_MAX_METHOD_BYTES)
    rg_wire_reader_fail(self, "does not start as a Thrift message does");
  return rg_wire_read_bytes(self);
}

static void check_version(RgWireReader *self, guint version) {
  if (version != RG_WIRE_VERSION)
    rg_wire_reader_fail(self, "has an unknown protocol version");
}

RgWireHeader rg_wire_read_header(RgWireReader *self) {
  RgWireHeader header = {0};
  guint8 mark = rg_wire_reader_has(self, 1) ? *self->at : 0;
  self->compact = mark == RG_WIRE_COMPACT_MARK;
  if (self->compact) {
    guint8 byte = (guint8)rg_wire_read_fixed(self, 2);
    check_version(self, byte & ((1U << RG_WIRE_COMPACT_VERSION_BITS) - 1));
    header.type = byte >> RG_WIRE_COMPACT_VERSION_BITS;
    header.sequence = (gint32)rg_wire_read_varint(self);
    header.method = read_method(self);
  } else if (mark == RG_WIRE_BINARY_MARK) {
    check_version(self, (guint8)rg_wire_read_fixed(self, 2));
    header.type = (guint8)rg_wire_read_fixed(self, 2);
    header.method = read_method(self);
    header.sequence = rg_wire_read_i32(self);
  } else {
    header.method = read_method(self);
    header.type = rg_wire_read_byte(self);
    header.sequence = rg_wire_read_i32(self);
  }
  return header;
}

gint32 rg_wire_read_exception(RgWireReader *self, RgSlice *message) {
  gint32 type = 0;
  *message = rg_slice("", 0);
  for (RgWireField field = {0}; rg_wire_read_field(self, &field);) {
    if (rg_wire_field_is(&field, RG_WIRE_EXCEPTION_MESSAGE, T_STRING))
      *message = rg_wire_read_bytes(self);
    else if (rg_wire_field_is(&field, RG_WIRE_EXCEPTION_TYPE, T_I32))
      type = rg_wire_read_i32(self);
    else
      rg_wire_skip_field(self, &field);
  }
  return type;
}
