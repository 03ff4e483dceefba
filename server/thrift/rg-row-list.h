/* rg-row-list.h: an RgSink that encodes rows directly into a list in the reply, as the store produces them.
 * Threads: the worker that runs the call. */
#pragma once

#include "server/thrift/rg-service.h"

G_BEGIN_DECLS

/* Encodes @row at *@at, which has rg_row_max_encoded_size() bytes, and advances it. Returns: the number of list
 * elements. */
typedef guint (*RgPutRow)(guint8 **at, gboolean compact, const RgRow *row);

/* An upper bound on a row's encoded size, in any API and protocol. */
static inline gsize rg_row_max_encoded_size(const RgRow *row) {
  enum { ROW_FRAMING_BYTES = 32, CELL_FRAMING_BYTES = 48 };
  gsize size = ROW_FRAMING_BYTES + row->key.len + (gsize)row->n_cells * CELL_FRAMING_BYTES;
  for (guint i = 0; i < row->n_cells; i++)
    size += row->cells[i].family.len + row->cells[i].qualifier.len + row->cells[i].value.len;
  return size;
}

typedef struct {
  RgSink sink;
  RgThriftCall *call;
  RgPutRow put;
  ThriftType element;
  guint count;
  gsize offset;
} RgRowList;

/* Begins the list as field @id of the struct being written. The call's writer is released until the list ends; a
 * handler that fails need not end it. */
RgRowList rg_row_list_begin(RgThriftCall *call, gint16 id, ThriftType element, RgPutRow put);
void rg_row_list_end(RgRowList *self);

/* Like rg_row_list_begin(), for a result that is one row and not a list. End it with rg_thrift_call_resume(). */
RgRowList rg_row_list_single(RgThriftCall *call, RgPutRow put);

/* Adds the result of a write even over the memory budget: an error now would hide that the write was applied. */
void rg_row_list_add_written(RgRowList *self, const RgRow *row);

G_END_DECLS
