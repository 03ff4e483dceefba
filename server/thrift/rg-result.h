/* rg-result.h: Thrift 2's TResult and TColumnValue, and Admin's RawRow and RawCell, which extend them.
 * Threads: any. */
#pragma once

#include "server/thrift/rg-row-list.h"

G_BEGIN_DECLS

/* Each is an RgPutRow. */
guint rg_result_put(guint8 **at, gboolean compact, const RgRow *row);
guint rg_result_put_raw(guint8 **at, gboolean compact, const RgRow *row);

/* The timestamp of a decoded cell that was sent without one. */
#define RG_NO_TIMESTAMP G_MININT64

/* Reads a TColumnValue or a RawCell. Its type is as it was sent, or 0: the caller must set it or check it. */
RgCell rg_result_read_cell(RgWireReader *in);

G_END_DECLS
