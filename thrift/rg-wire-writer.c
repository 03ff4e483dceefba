#include "thrift/rg-wire-writer.h"

enum { MIN_CAPACITY = 256, HEAD_BYTES = 2 + RG_WIRE_MAX_SIZE_BYTES };

void rg_wire_writer_clear(RgWireWriter *self) {
  if (self->grow == NULL)
    g_free(self->data);
  *self = (RgWireWriter){.compact = self->compact};
}

void rg_wire_writer_grow(RgWireWriter *self, gsize size) {
  if (self->grow != NULL) {
    self->grow(self, size);
    return;
  }
  self->capacity = MAX(self->len + size, 2 * self->capacity + MIN_CAPACITY);
  self->data = g_realloc(self->data, self->capacity);
}

void rg_wire_write_header(RgWireWriter *self, const RgWireHeader *header) {
  guint8 *at = rg_wire_writer_reserve(self, header->method.len + (gsize)2 * HEAD_BYTES);
  if (self->compact) {
    *at++ = RG_WIRE_COMPACT_MARK;
    *at++ = (guint8)(header->type << RG_WIRE_COMPACT_VERSION_BITS | RG_WIRE_VERSION);
    at = rg_varint_put(at, (guint32)header->sequence);
    at = rg_wire_put_bytes(at, TRUE, header->method);
  } else {
    *at++ = RG_WIRE_BINARY_MARK;
    *at++ = RG_WIRE_VERSION;
    at = rg_wire_put_fixed(at, header->type, sizeof(gint16));
    at = rg_wire_put_bytes(at, FALSE, header->method);
    at = rg_wire_put_fixed(at, (guint32)header->sequence, sizeof(gint32));
  }
  rg_wire_writer_commit(self, at);
  self->depth = 0;
  rg_wire_write_struct_begin(self);
}

void rg_wire_write_exception(RgWireWriter *self, const RgWireHeader *call, gint32 type, const char *message) {
  rg_wire_write_header(self, &(RgWireHeader){call->method, T_EXCEPTION, call->sequence});
  rg_wire_write_bytes_field(self, RG_WIRE_EXCEPTION_MESSAGE, rg_slice_of_text(message));
  rg_wire_write_i32_field(self, RG_WIRE_EXCEPTION_TYPE, type);
  rg_wire_write_struct_end(self);
}

void rg_wire_write_struct_begin(RgWireWriter *self) {
  g_assert(self->depth + 1 < RG_WIRE_MAX_DEPTH);
  self->last_ids[++self->depth] = 0;
}

void rg_wire_write_struct_end(RgWireWriter *self) {
  g_assert(self->depth > 0);
  self->depth--;
  rg_wire_write_byte(self, T_STOP);
}

void rg_wire_write_field(RgWireWriter *self, gint16 id, ThriftType type) {
  guint8 *at = rg_wire_writer_reserve(self, RG_WIRE_MAX_FIELD_BYTES);
  rg_wire_writer_commit(self, rg_wire_put_field(at, self->compact, type, id, self->last_ids[self->depth]));
  self->last_ids[self->depth] = id;
}

void rg_wire_write_bool_field(RgWireWriter *self, gint16 id, gboolean flag) {
  guint8 *at = rg_wire_writer_reserve(self, RG_WIRE_MAX_FIELD_BYTES);
  rg_wire_writer_commit(self, rg_wire_put_bool_field(at, self->compact, flag, id, self->last_ids[self->depth]));
  self->last_ids[self->depth] = id;
}

void rg_wire_write_bool(RgWireWriter *self, gboolean flag) {
  rg_wire_writer_commit(self, rg_wire_put_bool(rg_wire_writer_reserve(self, 1), self->compact, flag));
}

void rg_wire_write_byte(RgWireWriter *self, guint8 byte) {
  *rg_wire_writer_reserve(self, 1) = byte;
  self->len++;
}

RG_WIRE_INLINE void write_integer(RgWireWriter *self, gint64 number, gsize size) {
  guint8 *at = rg_wire_writer_reserve(self, RG_WIRE_MAX_NUMBER_BYTES);
  rg_wire_writer_commit(self, rg_wire_put_integer(at, self->compact, number, size));
}

void rg_wire_write_i16(RgWireWriter *self, gint16 number) {
  write_integer(self, number, sizeof number);
}

void rg_wire_write_i32(RgWireWriter *self, gint32 number) {
  write_integer(self, number, sizeof number);
}

void rg_wire_write_i64(RgWireWriter *self, gint64 number) {
  write_integer(self, number, sizeof number);
}

void rg_wire_write_double(RgWireWriter *self, gdouble number) {
  guint64 bits;
  memcpy(&bits, &number, sizeof bits);
  guint8 *at = rg_wire_writer_reserve(self, sizeof bits);
  rg_wire_writer_commit(self, rg_wire_put_fixed(at, self->compact ? GUINT64_SWAP_LE_BE(bits) : bits, sizeof bits));
}

void rg_wire_write_bytes(RgWireWriter *self, RgSlice bytes) {
  guint8 *at = rg_wire_writer_reserve(self, RG_WIRE_MAX_SIZE_BYTES + bytes.len);
  rg_wire_writer_commit(self, rg_wire_put_bytes(at, self->compact, bytes));
}

void rg_wire_write_list(RgWireWriter *self, ThriftType element, guint count) {
  guint8 *at = rg_wire_writer_reserve(self, HEAD_BYTES);
  rg_wire_writer_commit(self, rg_wire_put_list(at, self->compact, element, count));
}

void rg_wire_write_map(RgWireWriter *self, ThriftType key, ThriftType value, guint count) {
  guint8 *at = rg_wire_writer_reserve(self, HEAD_BYTES);
  rg_wire_writer_commit(self, rg_wire_put_map(at, self->compact, key, value, count));
}

void rg_wire_write_i32_field(RgWireWriter *self, gint16 id, gint32 number) {
  rg_wire_write_field(self, id, T_I32);
  rg_wire_write_i32(self, number);
}

void rg_wire_write_i64_field(RgWireWriter *self, gint16 id, gint64 number) {
  rg_wire_write_field(self, id, T_I64);
  rg_wire_write_i64(self, number);
}

void rg_wire_write_bytes_field(RgWireWriter *self, gint16 id, RgSlice bytes) {
  rg_wire_write_field(self, id, T_STRING);
  rg_wire_write_bytes(self, bytes);
}

void rg_wire_write_struct_field(RgWireWriter *self, gint16 id) {
  rg_wire_write_field(self, id, T_STRUCT);
  rg_wire_write_struct_begin(self);
}

void rg_wire_write_list_field(RgWireWriter *self, gint16 id, ThriftType element, guint count) {
  rg_wire_write_field(self, id, T_LIST);
  rg_wire_write_list(self, element, count);
}

void rg_wire_write_map_field(RgWireWriter *self, gint16 id, ThriftType key, ThriftType value, guint count) {
  rg_wire_write_field(self, id, T_MAP);
  rg_wire_write_map(self, key, value, count);
}

gsize rg_wire_open_list(RgWireWriter *self, ThriftType element) {
  gsize offset = self->len;
  rg_wire_write_list(self, element, 0);
  return offset;
}

void rg_wire_close_list(RgWireWriter *self, gsize offset, ThriftType element, guint count) {
  guint8 head[HEAD_BYTES];
  gsize old_size = (gsize)(rg_wire_put_list(head, self->compact, element, 0) - head);
  gsize new_size = (gsize)(rg_wire_put_list(head, self->compact, element, count) - head);
  if (new_size > old_size) {
    rg_wire_writer_reserve(self, new_size - old_size);
    memmove(self->data + offset + new_size, self->data + offset + old_size, self->len - offset - old_size);
    self->len += new_size - old_size;
  }
  memcpy(self->data + offset, head, new_size);
}
