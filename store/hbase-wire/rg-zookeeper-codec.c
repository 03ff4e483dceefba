#include "store/hbase-wire/rg-zookeeper-codec.h"

enum { PASSWORD_BYTES = 16 };

void rg_zk_put_i32(GString *out, gint32 number) {
  guint8 bytes[sizeof number];
  rg_rpc_store_u32(bytes, (guint32)number);
  rg_string_append(out, rg_slice(bytes, sizeof bytes));
}

void rg_zk_put_zeros(GString *out, gsize count) {
  while (count-- > 0)
    g_string_append_c(out, 0);
}

void rg_zk_put_buffer(GString *out, RgSlice bytes) {
  rg_zk_put_i32(out, (gint32)bytes.len);
  rg_string_append(out, bytes);
}

void rg_zk_put_session(GString *out, gint32 timeout_ms, gint32 session_id) {
  rg_zk_put_i32(out, timeout_ms);
  rg_zk_put_i32(out, 0); /* the upper half of the id */
  rg_zk_put_i32(out, session_id);
  rg_zk_put_i32(out, PASSWORD_BYTES);
  rg_zk_put_zeros(out, PASSWORD_BYTES + 1);
}

void rg_zk_put_znode(GString *out, const void *message) {
  static const char head[] = "\xFF\0\0\0\7rowgatePBUF";
  g_autoptr(GBytes) bytes = rg_protobuf_pack(message);
  g_string_append_len(out, head, sizeof head - 1);
  rg_string_append(out, rg_slice_of_bytes(bytes));
}

void *rg_zk_unpack_znode(const ProtobufCMessageDescriptor *type, RgSlice data, RgArena *arena) {
  RgSlice skipped;
  if (data.len > 0 && data.data[0] == 0xFF && !(rg_rpc_take(&data, 1, &skipped) && rg_rpc_take_sized(&data, &skipped)))
    return NULL;
  return rg_rpc_unpack_marked(type, data, arena);
}
