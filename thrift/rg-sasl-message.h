/* rg-sasl-message.h: the header of a Thrift SASL message: a status byte and the big-endian length of the payload.
 * Threads: any. */
#pragma once

#include "thrift/rg-wire-reader.h"
#include "thrift/rg-wire-writer.h"

typedef enum { RG_SASL_START = 1, RG_SASL_OK, RG_SASL_BAD, RG_SASL_ERROR, RG_SASL_COMPLETE } RgSaslStatus;

enum { RG_SASL_LENGTH_BYTES = 4, RG_SASL_HEAD_BYTES = 1 + RG_SASL_LENGTH_BYTES };

static inline void rg_sasl_write_head(guint8 head[RG_SASL_HEAD_BYTES], RgSaslStatus status, gsize payload_size) {
  head[0] = (guint8)status;
  rg_wire_put_fixed(head + 1, payload_size, RG_SASL_LENGTH_BYTES);
}

static inline gsize rg_sasl_payload_size(const void *head) {
  RgWireReader in = rg_wire_reader((const guint8 *)head + 1, RG_SASL_LENGTH_BYTES, FALSE);
  return rg_wire_read_fixed(&in, RG_SASL_LENGTH_BYTES);
}
