/* rg-wire-protocol.h: a ThriftProtocol, binary or compact, that lets generated code use RgWireReader and RgWireWriter.
 *
 * c_glib's own protocols allocate whatever length a peer claims, nest without limit and trust element types, and its
 * memory transport loops for ever on a truncated message. This protocol's methods never fail, because the generated
 * error paths leak. Bad input sets the reader's @fault instead, after which every struct and container reads as ended.
 * Threads: one at a time. */
#pragma once

#include "thrift/rg-wire-reader.h"
#include "thrift/rg-wire-writer.h"

G_BEGIN_DECLS

/* Returns: (transfer full): a protocol that borrows @in. */
ThriftProtocol *rg_wire_protocol_new_reading(RgWireReader *in);

/* Returns: (transfer full): a protocol that borrows @out. */
ThriftProtocol *rg_wire_protocol_new_writing(RgWireWriter *out);

G_END_DECLS
