/* rg-wire-writer.h: writes Thrift's binary or compact protocol.
 *
 * There are two levels. rg_wire_write_* grow the buffer and track field ids. rg_wire_put_* do neither, and are for
 * loops over cells: reserve space for a whole row with rg_wire_writer_reserve(), fill it, and commit it.
 * Threads: one at a time. */
#pragma once

#include "thrift/rg-wire.h"

G_BEGIN_DECLS

/* The most that any one rg_wire_put_* takes, besides the bytes of a binary. */
enum { RG_WIRE_MAX_FIELD_BYTES = 4, RG_WIRE_MAX_SIZE_BYTES = 5, RG_WIRE_MAX_NUMBER_BYTES = RG_MAX_VARINT_BYTES };

RG_WIRE_INLINE guint8 *rg_wire_put_fixed(guint8 *at, guint64 number, gsize size) {
  guint64 bits = GUINT64_TO_BE(number << (64 - 8 * size));
  memcpy(at, &bits, size);
  return at + size;
}

/* An i16, i32 or i64, by its @size in bytes. */
RG_WIRE_INLINE guint8 *rg_wire_put_integer(guint8 *at, gboolean compact, gint64 number, gsize size) {
  if (compact)
    return rg_varint_put(at, ((guint64)number << 1) ^ (number < 0 ? G_MAXUINT64 : 0));
  return rg_wire_put_fixed(at, (guint64)number, size);
}

RG_WIRE_INLINE guint8 *rg_wire_put_size(guint8 *at, gboolean compact, gsize size) {
  return compact ? rg_varint_put(at, size) : rg_wire_put_fixed(at, size, sizeof(gint32));
}

RG_WIRE_INLINE guint8 *rg_wire_put_raw(guint8 *at, RgSlice bytes) {
  if (bytes.len > 0)
    memcpy(at, bytes.data, bytes.len);
  return at + bytes.len;
}

RG_WIRE_INLINE guint8 *rg_wire_put_bytes(guint8 *at, gboolean compact, RgSlice bytes) {
  return rg_wire_put_raw(rg_wire_put_size(at, compact, bytes.len), bytes);
}

RG_WIRE_INLINE guint8 rg_wire_compact_code(ThriftType type) {
  static const guint8 codes[16] = {0, 0, 1, 3, 7, 0, 4, 0, 5, 0, 6, 8, 12, 11, 10, 9};
  return codes[type];
}

RG_WIRE_INLINE guint8 *rg_wire_put_compact_field(guint8 *at, guint8 code, gint16 id, gint16 last_id) {
  gboolean is_delta = id > last_id && id - last_id < 16;
  *at = (guint8)(is_delta ? (id - last_id) << 4 | code : code);
  return is_delta ? at + 1 : rg_wire_put_integer(at + 1, TRUE, id, sizeof id);
}

/* The header of any field but a bool. @last_id is that of the struct's previous field, or 0. */
RG_WIRE_INLINE guint8 *rg_wire_put_field(guint8 *at, gboolean compact, ThriftType type, gint16 id, gint16 last_id) {
  if (compact)
    return rg_wire_put_compact_field(at, rg_wire_compact_code(type), id, last_id);
  *at = (guint8)type;
  return rg_wire_put_fixed(at + 1, (guint16)id, sizeof id);
}

RG_WIRE_INLINE guint8 *rg_wire_put_bytes_field(guint8 *at, gboolean compact, RgSlice bytes, gint16 id, gint16 last_id) {
  return rg_wire_put_bytes(rg_wire_put_field(at, compact, T_STRING, id, last_id), compact, bytes);
}

RG_WIRE_INLINE guint8 *rg_wire_put_i64_field(guint8 *at, gboolean compact, gint64 number, gint16 id, gint16 last_id) {
  return rg_wire_put_integer(rg_wire_put_field(at, compact, T_I64, id, last_id), compact, number, sizeof number);
}

RG_WIRE_INLINE guint8 *rg_wire_put_bool_field(guint8 *at, gboolean compact, gboolean flag, gint16 id, gint16 last_id) {
  if (compact)
    return rg_wire_put_compact_field(at, flag ? RG_WIRE_COMPACT_TRUE : RG_WIRE_COMPACT_FALSE, id, last_id);
  at = rg_wire_put_field(at, FALSE, T_BOOL, id, last_id);
  *at = flag ? 1 : 0;
  return at + 1;
}

/* A bool in a container. */
RG_WIRE_INLINE guint8 *rg_wire_put_bool(guint8 *at, gboolean compact, gboolean flag) {
  guint8 no = compact ? RG_WIRE_COMPACT_FALSE : 0;
  *at = flag ? 1 : no;
  return at + 1;
}

/* Ends a struct. */
RG_WIRE_INLINE guint8 *rg_wire_put_stop(guint8 *at) {
  *at = T_STOP;
  return at + 1;
}

/* The header of a list or a set. */
RG_WIRE_INLINE guint8 *rg_wire_put_list(guint8 *at, gboolean compact, ThriftType element, guint count) {
  *at = (guint8)(compact ? MIN(count, 15) << 4 | rg_wire_compact_code(element) : (guint)element);
  return compact && count < 15 ? at + 1 : rg_wire_put_size(at + 1, compact, count);
}

RG_WIRE_INLINE guint8 *rg_wire_put_map(guint8 *at, gboolean compact, ThriftType key, ThriftType value, guint count) {
  if (!compact) {
    at[0] = (guint8)key;
    at[1] = (guint8)value;
    return rg_wire_put_size(at + 2, FALSE, count);
  }
  at = rg_varint_put(at, count);
  if (count > 0)
    *at++ = (guint8)(rg_wire_compact_code(key) << 4 | rg_wire_compact_code(value));
  return at;
}

/* A zeroed writer is empty, writes the binary protocol, and owns its bytes. */
typedef struct RgWireWriter RgWireWriter;
struct RgWireWriter {
  guint8 *data;
  gsize len;
  gsize capacity;
  gboolean compact;
  /* Set it to write into memory of your own. It must make @capacity at least @len + @size. */
  void (*grow)(RgWireWriter *self, gsize size);

  guint depth;
  gint16 last_ids[RG_WIRE_MAX_DEPTH];
};

/* Frees the bytes of a writer without @grow, and leaves it empty. */
void rg_wire_writer_clear(RgWireWriter *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgWireWriter, rg_wire_writer_clear)

void rg_wire_writer_grow(RgWireWriter *self, gsize size);

/* Returns: (transfer none): space for @size bytes at the end. Growing may move @data: keep offsets, not pointers. */
static inline guint8 *rg_wire_writer_reserve(RgWireWriter *self, gsize size) {
  if (G_UNLIKELY(self->capacity - self->len < size))
    rg_wire_writer_grow(self, size);
  return self->data + self->len;
}

/* Adds the reserved bytes up to @end to the output. */
static inline void rg_wire_writer_commit(RgWireWriter *self, const guint8 *end) {
  self->len = (gsize)(end - self->data);
}

/* Writes a header, and begins the struct that follows it. End that with rg_wire_write_struct_end(). */
void rg_wire_write_header(RgWireWriter *self, const RgWireHeader *header);

/* A whole TApplicationException message, in answer to @call. */
void rg_wire_write_exception(RgWireWriter *self, const RgWireHeader *call, gint32 type, const char *message);

void rg_wire_write_struct_begin(RgWireWriter *self);
void rg_wire_write_struct_end(RgWireWriter *self);

/* A field's header; its value follows. Not for a bool. */
void rg_wire_write_field(RgWireWriter *self, gint16 id, ThriftType type);

/* Values, alone. */
void rg_wire_write_bool(RgWireWriter *self, gboolean flag);
void rg_wire_write_byte(RgWireWriter *self, guint8 byte);
void rg_wire_write_i16(RgWireWriter *self, gint16 number);
void rg_wire_write_i32(RgWireWriter *self, gint32 number);
void rg_wire_write_i64(RgWireWriter *self, gint64 number);
void rg_wire_write_double(RgWireWriter *self, gdouble number);
void rg_wire_write_bytes(RgWireWriter *self, RgSlice bytes);
void rg_wire_write_list(RgWireWriter *self, ThriftType element, guint count);
void rg_wire_write_map(RgWireWriter *self, ThriftType key, ThriftType value, guint count);

/* Whole fields. */
void rg_wire_write_bool_field(RgWireWriter *self, gint16 id, gboolean flag);
void rg_wire_write_i32_field(RgWireWriter *self, gint16 id, gint32 number);
void rg_wire_write_i64_field(RgWireWriter *self, gint16 id, gint64 number);
void rg_wire_write_bytes_field(RgWireWriter *self, gint16 id, RgSlice bytes);

/* The start of a struct, list or map field. The caller then writes its fields or elements. */
void rg_wire_write_struct_field(RgWireWriter *self, gint16 id);
void rg_wire_write_list_field(RgWireWriter *self, gint16 id, ThriftType element, guint count);
void rg_wire_write_map_field(RgWireWriter *self, gint16 id, ThriftType key, ThriftType value, guint count);

/* For a list whose count is known only at its end. Returns: the offset to give to rg_wire_close_list(), which must come
 * right after the last element. In the binary protocol closing moves no bytes. */
gsize rg_wire_open_list(RgWireWriter *self, ThriftType element);
void rg_wire_close_list(RgWireWriter *self, gsize offset, ThriftType element, guint count);

G_END_DECLS
