#include "server/thrift/rg-row-list.h"

static inline void encode_row(RgRowList *self, const RgRow *row) {
  RgBuffer *out = self->call->net->out;
  guint8 *at = out->data + out->len;
  self->count += self->put(&at, self->call->out.compact, row);
  out->len = (gsize)(at - out->data);
}

static gboolean take_row(RgSink *sink, const RgRow *row, GError **error) {
  RgRowList *self = (RgRowList *)sink;
  if (!rg_call_reserve(self->call->net, rg_row_max_encoded_size(row), error))
    return FALSE;
  encode_row(self, row);
  return TRUE;
}

void rg_row_list_add_written(RgRowList *self, const RgRow *row) {
  rg_buffer_room(self->call->net->out, rg_row_max_encoded_size(row));
  encode_row(self, row);
}

RgRowList rg_row_list_begin(RgThriftCall *call, gint16 id, ThriftType element, RgPutRow put) {
  rg_wire_write_field(&call->out, id, T_LIST);
  gsize offset = rg_wire_open_list(&call->out, element);
  rg_thrift_call_release(call);
  return (RgRowList){{take_row}, call, put, element, 0, offset};
}

void rg_row_list_end(RgRowList *self) {
  rg_thrift_call_resume(self->call);
  rg_wire_close_list(&self->call->out, self->offset, self->element, self->count);
}

RgRowList rg_row_list_single(RgThriftCall *call, RgPutRow put) {
  rg_wire_write_field(&call->out, RG_WIRE_RESULT, T_STRUCT);
  rg_thrift_call_release(call);
  return (RgRowList){.sink = {take_row}, .call = call, .put = put};
}
