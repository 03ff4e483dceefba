#include "thrift/rg-message.h"

/* The scan advances in steps: a field's header with its scalar value, or a container's header. A step changes no state
 * until all its bytes have arrived, so a step that runs out of input is repeated on the next call. */

static inline gboolean is_nested(ThriftType type) {
  return type >= T_STRUCT;
}

/* Reads a scalar, or the start of a nested value, which @inner then describes. */
RG_WIRE_INLINE void read_value(RgWireReader *in, ThriftType type, RgMessageLevel *inner) {
  if (!is_nested(type)) {
    rg_wire_skip_scalar(in, type);
    return;
  }
  *inner = (RgMessageLevel){0};
  if (type == T_STRUCT)
    return;
  ThriftType key = T_BOOL, value;
  inner->left = type == T_MAP ? 2 * rg_wire_read_any_map(in, &key, &value) : rg_wire_read_any_list(in, &value);
  if (inner->left == 0)
    key = value = T_BOOL; /* an empty container need not name its types */
  if (key == T_STOP || value == T_STOP)
    rg_wire_reader_fail(in, "has elements of an unknown type");
  inner->types[0] = (guint8)(type == T_MAP ? key : value);
  inner->types[1] = (guint8)value;
}

RG_WIRE_INLINE void enter(RgMessage *self, RgWireReader *in, const RgMessageLevel *inner) {
  if (self->depth == RG_WIRE_MAX_DEPTH) {
    rg_wire_reader_fail(in, RG_WIRE_TOO_DEEP);
    return;
  }
  self->levels[self->depth++] = *inner;
  self->n_elements += inner->left;
}

RG_WIRE_INLINE void step_in_struct(RgMessage *self, RgWireReader *in, RgMessageLevel *level, const guint8 *start) {
  RgWireField field = {.id = level->last_id};
  if (!rg_wire_read_field(in, &field)) {
    self->depth -= in->fault == NULL;
    return;
  }
  const guint8 *value = in->at;
  RgMessageLevel inner = {0};
  if (field.type != T_BOOL)
    read_value(in, field.type, &inner);
  if (in->fault)
    return;

  guint64 bit = (guint16)field.id < 64 ? (guint64)1 << field.id : 0;
  if (G_UNLIKELY(level->seen_ids & bit))
    self->repeats_field = TRUE;
  level->seen_ids |= bit;
  level->last_id = field.id;
  if (level == self->levels && (guint16)field.id < RG_MESSAGE_FIELDS)
    self->fields[field.id] = (RgMessageField){(guint32)(value - start), (guint8)field.type, (guint8)field.flag};
  if (is_nested(field.type))
    enter(self, in, &inner);
}

RG_WIRE_INLINE void step_in_container(RgMessage *self, RgWireReader *in, RgMessageLevel *level) {
  if (level->left == 0) {
    self->depth--;
    return;
  }
  ThriftType type = level->types[level->left & 1];
  RgMessageLevel inner = {0};
  read_value(in, type, &inner);
  if (in->fault)
    return;
  level->left--;
  if (is_nested(type))
    enter(self, in, &inner);
}

/* Returns: the reader as the last step left it. */
RG_WIRE_INLINE RgWireReader scan_body(RgMessage *self, const guint8 *data, gsize len, gboolean compact) {
  RgWireReader in = rg_wire_reader(data + self->len, len - self->len, compact);
  const guint8 *committed = in.at;
  while (self->depth > 0) {
    RgMessageLevel *level = &self->levels[self->depth - 1];
    if (level->types[0] == T_STOP)
      step_in_struct(self, &in, level, data);
    else
      step_in_container(self, &in, level);
    if (in.fault)
      break;
    committed = in.at;
  }
  self->len = (gsize)(committed - data);
  return in;
}

static RgWireReader scan_header(RgMessage *self, const guint8 *data, gsize len) {
  RgWireReader in = rg_wire_reader(data, len, FALSE);
  rg_wire_read_header(&in);
  if (in.fault == NULL) {
    self->len = (gsize)(in.at - data);
    self->compact = in.compact;
    self->has_header = TRUE;
    enter(self, &in, &(RgMessageLevel){0});
  }
  return in;
}

RgMessageState rg_message_scan(RgMessage *self, const guint8 *data, gsize len, gsize max_bytes) {
  len = MIN(len, max_bytes);
  RgWireReader in = {0};
  if (!self->has_header)
    in = scan_header(self, data, len);
  if (self->has_header)
    in = self->compact ? scan_body(self, data, len, TRUE) : scan_body(self, data, len, FALSE);

  if (in.fault == NULL)
    return RG_MESSAGE_COMPLETE;
  if (in.missing > 0)
    return len + in.missing > max_bytes ? RG_MESSAGE_TOO_LARGE : RG_MESSAGE_PARTIAL;
  self->fault = in.fault;
  return RG_MESSAGE_MALFORMED;
}
