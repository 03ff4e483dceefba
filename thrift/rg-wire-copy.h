/* rg-wire-copy.h: translates between the binary and the compact protocol.
 * Threads: any. */
#pragma once

#include "thrift/rg-wire-reader.h"
#include "thrift/rg-wire-writer.h"

G_BEGIN_DECLS

/* Copies one value. Its depth is not checked, so pass only values that rowgate encoded. An empty compact map does
 * not name its types, and so has none in the copy. */
void rg_wire_copy(RgWireReader *in, RgWireWriter *out, ThriftType type);

G_END_DECLS
