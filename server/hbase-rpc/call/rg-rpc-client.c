#include "server/hbase-rpc/call/rg-rpc-client.h"

#include "server/hbase-rpc/call/rg-rpc-error.h"
#include "store/hbase-wire/rg-cell-block.h"

/* Older clients give only a text, such as "1.2.6" or "1.2-cdh5". */
static gboolean is_at_least(const Rpc__VersionInfo *info, guint64 wanted_major, guint64 wanted_minor) {
  if (info == NULL)
    return FALSE;
  guint64 major = info->version_major, minor = info->version_minor;
  if (!info->has_version_major || !info->has_version_minor) {
    char *rest;
    major = g_ascii_strtoull(info->version, &rest, 10);
    minor = *rest == '.' ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
  }
  return major != wanted_major ? major > wanted_major : minor >= wanted_minor;
}

gboolean rg_rpc_client_init(RgRpcClient *self, const Rpc__ConnectionHeader *header, GError **error) {
  ProtobufCBinaryData codec = header->cell_block_codec_class;
  *self = (RgRpcClient){
      .reads_blocks = codec.len > 0,
      .reads_blocks_of_get = codec.len > 0 && is_at_least(header->version_info, 1, 3),
      .reads_tags = rg_rpc_field_is(codec, RG_CODEC_WITH_TAGS),
      .knows_full_batch = is_at_least(header->version_info, 1, 2),
      .calls_admin_service = rg_rpc_field_is(header->service_name, "AdminService"),
      .has_attributes = header->n_attribute > 0,
  };
  if (header->cell_block_compressor_class.len > 0)
    return rg_rpc_fail(error, RG_RPC_ERROR_BAD_CONNECTION,
                       "Compressed cell blocks are not supported: unset hbase.client.rpc.compressor");
  return !self->reads_blocks || self->reads_tags || rg_rpc_field_is(codec, RG_CODEC) ||
         rg_rpc_fail(error, RG_RPC_ERROR_BAD_CONNECTION,
                     "Only KeyValueCodec and KeyValueCodecWithTags are supported: unset hbase.client.rpc.codec");
}
