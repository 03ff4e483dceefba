/* rg-rpc-frame.h: the frame of a call or a reply.
 *
 *   frame := u32 length of the rest, varint length, header, [varint length, message], [cell block]
 *
 * Threads: any. */
#pragma once

#include "store/hbase-wire/rg-rpc-message.h"

G_BEGIN_DECLS

/* The last byte of a connection's preamble, and the number that starts each of a server's answers during SASL. */
enum { RG_RPC_SIMPLE_AUTHENTICATION = 0x50, RG_RPC_KERBEROS = 0x51 };
enum { RG_RPC_SASL_SUCCESS, RG_RPC_SASL_ERROR };

/* The size of a frame up to its cell block. @message may be NULL. */
gsize rg_rpc_frame_head_size(const void *header, const void *message);

/* Writes that much to @out, for a cell block of @block_size bytes to follow. */
void rg_rpc_frame_write_head(guint8 *out, const void *header, const void *message, gsize block_size);

/* Takes a header or a message off the front of @frame. Fails, and returns, as rg_protobuf_unpack() does. */
void *rg_rpc_frame_take(RgSlice *frame, const ProtobufCMessageDescriptor *type, const char *what, RgArena *arena,
                        gsize max_arena_bytes, GError **error);

G_END_DECLS
