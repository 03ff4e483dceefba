/* rg-protobuf.h: packs and unpacks protobuf-c messages, with a limit on the memory that unpacking may take.
 * Threads: any, each with its own arena. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/rg-arena.h"
#include "base/rg-error.h"

G_BEGIN_DECLS

/* Fails with RG_ERROR_ILLEGAL_ARGUMENT if @bytes do not parse, and with RG_ERROR_DO_NOT_RETRY if @arena
 * would exceed @max_arena_bytes. @what names the bytes in the error.
 * Returns: (transfer none): a message of @type, which lives in @arena. */
void *rg_protobuf_unpack(const ProtobufCMessageDescriptor *type, RgSlice bytes, const char *what, RgArena *arena,
                         gsize max_arena_bytes, GError **error);

/* Is asked before an arena grows, with the size that it may reach before the next question. */
typedef gboolean RgProtobufCharge(gpointer data, gsize total_bytes, GError **error);

/* The same, but beyond the first 64 KiB it also needs the consent of @charge, and otherwise fails with its error. */
void *rg_protobuf_unpack_charged(const ProtobufCMessageDescriptor *type, RgSlice bytes, const char *what,
                                 RgArena *arena, gsize max_arena_bytes, RgProtobufCharge *charge, gpointer data,
                                 GError **error);

/* Returns: (transfer full): the wire form of any generated message. */
GBytes *rg_protobuf_pack(const void *message);

/* Never unset. */
static inline RgSlice rg_slice_of_field(ProtobufCBinaryData field) {
  return rg_slice(field.data ? field.data : (const guint8 *)"", field.len);
}

static inline ProtobufCBinaryData rg_slice_to_field(RgSlice self) {
  ProtobufCBinaryData field = {self.len, (guint8 *)(self.data ? self.data : (const guint8 *)"")};
  return field;
}

G_END_DECLS
