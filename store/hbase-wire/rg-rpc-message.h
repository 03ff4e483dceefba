/* rg-rpc-message.h: helpers to build protobuf messages in an arena, and to read and write the big-endian numbers
 * that frame them. A message borrows the bytes of its fields. Threads: one at a time for each arena. */
#pragma once

#include "base/rg-protobuf.h"
#include "store/hbase-wire/common.pb-c.h"

G_BEGIN_DECLS

#define RG_HBASE_PACKAGE "org.apache.hadoop.hbase."

/* The forms of a RegionName. */
enum { RG_RPC_FULL_NAME = 1, RG_RPC_HASHED_NAME = 2 };

/* Returns: (transfer none): a message of @type with its defaults. */
static inline void *rg_rpc_new(RgArena *arena, const ProtobufCMessageDescriptor *type) {
  void *message = rg_arena_alloc(arena, type->sizeof_message);
  protobuf_c_message_init(type, message);
  return message;
}

/* Sets an optional field that is not a message. */
#define RG_RPC_SET(message, field, value) ((message)->has_##field = TRUE, (message)->field = (value))

/* An optional bytes field as a slice, which is unset if the field is. */
#define RG_RPC_SLICE(message, field) ((message)->has_##field ? rg_slice_of_field((message)->field) : rg_slice(NULL, 0))

static inline ProtobufCBinaryData rg_rpc_copy(RgArena *arena, RgSlice bytes) {
  return rg_slice_to_field(rg_arena_copy(arena, bytes));
}

static inline char *rg_rpc_copy_text(RgArena *arena, const char *text) {
  return (char *)rg_arena_copy(arena, rg_slice(text, strlen(text) + 1)).data;
}

static inline gboolean rg_rpc_field_is(ProtobufCBinaryData field, const char *text) {
  return rg_slice_equal(rg_slice_of_field(field), rg_slice_of_text(text));
}

/* Returns: (transfer none): a list of one pair, which borrows @name and @value. */
static inline Rpc__NameBytesPair **rg_rpc_one_attribute(RgArena *arena, const char *name, RgSlice value) {
  Rpc__NameBytesPair **pairs = rg_arena_new(arena, Rpc__NameBytesPair *, 1);
  pairs[0] = (Rpc__NameBytesPair *)rg_rpc_new(arena, &rpc__name_bytes_pair__descriptor);
  pairs[0]->name = rg_slice_to_field(rg_slice_of_text(name));
  RG_RPC_SET(pairs[0], value, rg_slice_to_field(value));
  return pairs;
}

/* Returns: the value of the last pair called @name, or an unset slice. */
static inline RgSlice rg_rpc_attribute(Rpc__NameBytesPair *const *pairs, gsize n_pairs, const char *name) {
  for (gsize i = n_pairs; i-- > 0;) {
    if (rg_rpc_field_is(pairs[i]->name, name))
      return rg_slice_of_field(pairs[i]->value);
  }
  return rg_slice(NULL, 0);
}

static inline guint32 rg_rpc_load_u32(const guint8 *bytes) {
  guint32 big_endian;
  memcpy(&big_endian, bytes, sizeof big_endian);
  return GUINT32_FROM_BE(big_endian);
}

/* Returns the byte after the number. */
static inline guint8 *rg_rpc_store_u32(guint8 *out, guint32 number) {
  guint32 big_endian = GUINT32_TO_BE(number);
  memcpy(out, &big_endian, sizeof big_endian);
  return out + sizeof big_endian;
}

/* Takes @count bytes off the front of @input. Returns FALSE if it is shorter. */
static inline gboolean rg_rpc_take(RgSlice *input, gsize count, RgSlice *taken) {
  if (count > input->len)
    return FALSE;
  *taken = rg_slice(input->data, count);
  *input = rg_slice(input->data + count, input->len - count);
  return TRUE;
}

/* The same for as many bytes as the 32-bit number before them says. */
static inline gboolean rg_rpc_take_sized(RgSlice *input, RgSlice *taken) {
  RgSlice size;
  return rg_rpc_take(input, sizeof(guint32), &size) && rg_rpc_take(input, rg_rpc_load_u32(size.data), taken);
}

/* Reads a message that is stored after the mark `PBUF`. Returns: (transfer none): NULL if it is malformed. */
static inline void *rg_rpc_unpack_marked(const ProtobufCMessageDescriptor *type, RgSlice bytes, RgArena *arena) {
  enum { SLACK_BYTES = 64 * 1024 };
  RgSlice mark = rg_slice_of_text("PBUF");
  if (!rg_slice_has_prefix(bytes, mark) || !rg_rpc_take(&bytes, mark.len, &mark))
    return NULL;
  return rg_protobuf_unpack(type, bytes, "", arena, arena->bytes_taken + bytes.len + SLACK_BYTES, NULL);
}

G_END_DECLS
