#include "store/hbase-wire/rg-rpc-frame.h"

#include "base/rg-varint.h"

static gsize delimited_size(const void *message) {
  if (message == NULL)
    return 0;
  guint8 prefix[RG_MAX_VARINT_BYTES];
  gsize size = protobuf_c_message_get_packed_size(message);
  return (gsize)(rg_varint_put(prefix, size) - prefix) + size;
}

static guint8 *write_delimited(guint8 *out, const void *message) {
  if (message == NULL)
    return out;
  out = rg_varint_put(out, protobuf_c_message_get_packed_size(message));
  return out + protobuf_c_message_pack(message, out);
}

gsize rg_rpc_frame_head_size(const void *header, const void *message) {
  return sizeof(guint32) + delimited_size(header) + delimited_size(message);
}

void rg_rpc_frame_write_head(guint8 *out, const void *header, const void *message, gsize block_size) {
  guint8 *rest = out + sizeof(guint32);
  guint8 *end = write_delimited(write_delimited(rest, header), message);
  rg_rpc_store_u32(out, (guint32)(end - rest + block_size));
}

void *rg_rpc_frame_take(RgSlice *frame, const ProtobufCMessageDescriptor *type, const char *what, RgArena *arena,
                        gsize max_arena_bytes, GError **error) {
  RgSlice bytes;
  if (rg_varint_take_bytes(frame, &bytes))
    return rg_protobuf_unpack(type, bytes, what, arena, max_arena_bytes, error);
  g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "The frame ends before %s does", what);
  return NULL;
}
