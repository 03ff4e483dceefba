/* rg-wire.h: what the reader and the writer of Thrift's binary and compact protocols share.
 * Threads: any. */
#pragma once

#include <thrift/c_glib/protocol/thrift_protocol.h>

#include "base/rg-varint.h"

G_BEGIN_DECLS

enum { RG_WIRE_MAX_DEPTH = 64, RG_WIRE_MAX_METHOD_BYTES = 256 };

enum {
  RG_WIRE_BINARY_MARK = 0x80, /* the first byte of a message, unless its header is the old, unversioned one */
  RG_WIRE_COMPACT_MARK = 0x82,
  RG_WIRE_VERSION = 1,
  RG_WIRE_COMPACT_VERSION_BITS = 5,
  RG_WIRE_COMPACT_TRUE = 1, /* the compact protocol's two type codes for a bool field */
  RG_WIRE_COMPACT_FALSE = 2,
};

/* Field ids that Thrift itself fixes. Those of our IDL are in thrift/generated/field_ids.h: see field_ids.py. */
enum {
  RG_WIRE_RESULT = 0,            /* the return value, in a reply's struct */
  RG_WIRE_EXCEPTION_MESSAGE = 1, /* the fields of a TApplicationException */
  RG_WIRE_EXCEPTION_TYPE = 2,
};

/* For the few functions that run for every cell, so that the compiler removes the test of @compact. */
#define RG_WIRE_INLINE static inline __attribute__((always_inline))

/* The start of a message. A struct follows it: the arguments, the result, or a TApplicationException. */
typedef struct {
  RgSlice method;
  ThriftMessageType type;
  gint32 sequence;
} RgWireHeader;

G_END_DECLS
