/* rg-wire-reader.h: reads Thrift's binary or compact protocol from a buffer, without allocating.
 *
 * Every read is bounds-checked. Errors are sticky: after the first, numbers read as 0, binaries as empty, containers
 * have no elements and structs no fields. So decode a whole value, and then check @fault once:
 *
 *   for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
 *     if (rg_wire_field_is(&field, HB2_TGET_ROW, T_STRING))
 *       row = rg_wire_read_bytes(in);
 *     else
 *       rg_wire_skip_field(in, &field);
 *   }
 *
 * Threads: one at a time. Copy a reader to save its position. */
#pragma once

#include "thrift/rg-wire.h"

G_BEGIN_DECLS

typedef struct {
  const guint8 *at;
  const guint8 *end;
  gboolean compact;
  const char *fault; /* nullable, static: what was wrong, to follow "the message " */
  gsize missing;     /* if the fault is that the buffer ended: at least this many more bytes were needed */
} RgWireReader;

#define RG_WIRE_TOO_DEEP "is nested more than 64 deep"

/* Start each struct with a zeroed one. */
typedef struct {
  gint16 id;
  ThriftType type;
  gboolean flag; /* a bool field's value, which is read with its header */
} RgWireField;

/* For `switch (rg_wire_field_key(&field))`, with `case RG_WIRE_KEY(HB2_TGET_ROW, T_STRING):` */
#define RG_WIRE_KEY(id, type) ((id)*256 + (int)(type))

static inline int rg_wire_field_key(const RgWireField *field) {
  return RG_WIRE_KEY(field->id, field->type);
}

static inline gboolean rg_wire_field_is(const RgWireField *field, gint16 id, ThriftType type) {
  return field->id == id && field->type == type;
}

static inline RgWireReader rg_wire_reader(const void *data, gsize len, gboolean compact) {
  RgWireReader reader = {(const guint8 *)data, (const guint8 *)data + len, compact, NULL, 0};
  return reader;
}

RG_WIRE_INLINE void rg_wire_reader_fail(RgWireReader *self, const char *fault) {
  if (self->fault == NULL)
    self->fault = fault;
  self->at = self->end;
}

/* Whether @size more bytes are there. If not, that is a fault. */
RG_WIRE_INLINE gboolean rg_wire_reader_has(RgWireReader *self, gsize size) {
  gsize left = (gsize)(self->end - self->at);
  if (G_LIKELY(size <= left))
    return TRUE;
  if (self->fault == NULL)
    self->missing = size - left;
  rg_wire_reader_fail(self, "ends too soon");
  return FALSE;
}

RG_WIRE_INLINE guint8 rg_wire_read_byte(RgWireReader *self) {
  return rg_wire_reader_has(self, 1) ? *self->at++ : 0;
}

/* A big-endian number of @size bytes. */
RG_WIRE_INLINE guint64 rg_wire_read_fixed(RgWireReader *self, gsize size) {
  guint64 bits = 0;
  if (!rg_wire_reader_has(self, size))
    return 0;
  memcpy(&bits, self->at, size);
  self->at += size;
  return GUINT64_FROM_BE(bits) >> (64 - 8 * size);
}

RG_WIRE_INLINE guint64 rg_wire_read_varint(RgWireReader *self) {
  RgSlice rest = rg_slice(self->at, (gsize)(self->end - self->at));
  guint64 number;
  if (G_LIKELY(rg_varint_take(&rest, &number))) {
    self->at = rest.data;
    return number;
  }
  if (rg_wire_reader_has(self, MIN((gsize)(rest.data - self->at) + 1, RG_MAX_VARINT_BYTES)))
    rg_wire_reader_fail(self, "has a number of more than ten bytes");
  return 0;
}

RG_WIRE_INLINE guint64 rg_wire_read_integer(RgWireReader *self, gsize size) {
  if (!self->compact)
    return rg_wire_read_fixed(self, size);
  guint64 zigzag = rg_wire_read_varint(self);
  return (zigzag >> 1) ^ -(zigzag & 1);
}

RG_WIRE_INLINE gint16 rg_wire_read_i16(RgWireReader *self) {
  return (gint16)rg_wire_read_integer(self, sizeof(gint16));
}

RG_WIRE_INLINE gint32 rg_wire_read_i32(RgWireReader *self) {
  return (gint32)rg_wire_read_integer(self, sizeof(gint32));
}

RG_WIRE_INLINE gint64 rg_wire_read_i64(RgWireReader *self) {
  return (gint64)rg_wire_read_integer(self, sizeof(gint64));
}

/* A bool in a container. That of a field is RgWireField.flag. */
RG_WIRE_INLINE gboolean rg_wire_read_bool(RgWireReader *self) {
  return rg_wire_read_byte(self) == 1;
}

/* A length or a count. Every element takes a byte or more, so neither can exceed what is left of the buffer. */
RG_WIRE_INLINE guint rg_wire_read_size(RgWireReader *self) {
  guint64 size = self->compact ? rg_wire_read_varint(self) : rg_wire_read_fixed(self, sizeof(gint32));
  if (G_UNLIKELY(size > G_MAXINT32)) {
    rg_wire_reader_fail(self, "has a negative length or count");
    return 0;
  }
  return rg_wire_reader_has(self, size) ? (guint)size : 0;
}

/* Returns: (transfer none): a binary or a string, borrowed from the buffer; never unset. */
RG_WIRE_INLINE RgSlice rg_wire_read_bytes(RgWireReader *self) {
  guint len = rg_wire_read_size(self);
  self->at += len;
  return rg_slice(self->at - len, len);
}

/* The type with this @code in the reader's protocol. T_STOP stands for a code that no value has. */
RG_WIRE_INLINE ThriftType rg_wire_type_of(const RgWireReader *self, guint8 code) {
  static const guint8 types[2][16] = {
      {0, 0, T_BOOL, T_BYTE, T_DOUBLE, 0, T_I16, 0, T_I32, 0, T_I64, T_STRING, T_STRUCT, T_MAP, T_SET, T_LIST},
      {0, T_BOOL, T_BOOL, T_BYTE, T_I16, T_I32, T_I64, T_DOUBLE, T_STRING, T_LIST, T_SET, T_MAP, T_STRUCT}};
  return code < 16 ? (ThriftType)types[self->compact ? 1 : 0][code] : T_STOP;
}

/* Reads the next field's header into @field, which must hold the previous one. Returns FALSE at the struct's end. */
RG_WIRE_INLINE gboolean rg_wire_read_field(RgWireReader *self, RgWireField *field) {
  guint8 head = rg_wire_read_byte(self);
  if (head == T_STOP)
    return FALSE;
  guint8 code = self->compact ? head & 15 : head, id_delta = self->compact ? head >> 4 : 0;
  field->type = rg_wire_type_of(self, code);
  if (G_UNLIKELY(field->type == T_STOP))
    rg_wire_reader_fail(self, "has a field of an unknown type");
  field->id = (gint16)(id_delta ? field->id + id_delta : rg_wire_read_i16(self));
  if (field->type == T_BOOL)
    field->flag = self->compact ? code == RG_WIRE_COMPACT_TRUE : rg_wire_read_bool(self);
  return self->fault == NULL;
}

/* The header of a list or a set of any type. Returns: the count. */
RG_WIRE_INLINE guint rg_wire_read_any_list(RgWireReader *self, ThriftType *element) {
  guint8 head = rg_wire_read_byte(self);
  *element = rg_wire_type_of(self, self->compact ? head & 15 : head);
  return self->compact && head >> 4 != 15 ? (guint)head >> 4 : rg_wire_read_size(self);
}

/* The header of a map of any types. Returns: the number of pairs. */
RG_WIRE_INLINE guint rg_wire_read_any_map(RgWireReader *self, ThriftType *key, ThriftType *value) {
  if (!self->compact) {
    *key = rg_wire_type_of(self, rg_wire_read_byte(self));
    *value = rg_wire_type_of(self, rg_wire_read_byte(self));
    return rg_wire_read_size(self);
  }
  guint count = rg_wire_read_size(self);
  guint8 codes = count ? rg_wire_read_byte(self) : 0;
  *key = rg_wire_type_of(self, codes >> 4);
  *value = rg_wire_type_of(self, codes & 15);
  return count;
}

/* The header of a list or a set whose elements must be of type @element. Returns: the count. */
RG_WIRE_INLINE guint rg_wire_read_list(RgWireReader *self, ThriftType element) {
  ThriftType found;
  guint count = rg_wire_read_any_list(self, &found);
  if (G_UNLIKELY(count > 0 && found != element))
    rg_wire_reader_fail(self, "has a list with elements of the wrong type");
  return self->fault ? 0 : count;
}

guint rg_wire_read_map(RgWireReader *self, ThriftType key, ThriftType value);
gdouble rg_wire_read_double(RgWireReader *self);

/* Skips a value that is neither a struct nor a container. */
RG_WIRE_INLINE void rg_wire_skip_scalar(RgWireReader *self, ThriftType type) {
  if (type == T_STRING)
    rg_wire_read_bytes(self);
  else if (type == T_I64)
    rg_wire_read_i64(self);
  else if (type == T_I32)
    rg_wire_read_i32(self);
  else if (type == T_I16)
    rg_wire_read_i16(self);
  else if (type == T_BYTE || type == T_BOOL)
    rg_wire_read_byte(self);
  else if (type == T_DOUBLE)
    rg_wire_read_fixed(self, sizeof(gdouble));
  else
    rg_wire_reader_fail(self, "has elements of an unknown type");
}

/* Skips one value, nested at most RG_WIRE_MAX_DEPTH deep. */
void rg_wire_skip(RgWireReader *self, ThriftType type);

static inline void rg_wire_skip_field(RgWireReader *self, const RgWireField *field) {
  if (field->type != T_BOOL)
    rg_wire_skip(self, field->type);
}

/* Reads a message's header, versioned or not, and sets the reader's protocol from its first byte. */
RgWireHeader rg_wire_read_header(RgWireReader *self);

/* Reads a TApplicationException. Returns: its type. */
gint32 rg_wire_read_exception(RgWireReader *self, RgSlice *message);

G_END_DECLS
