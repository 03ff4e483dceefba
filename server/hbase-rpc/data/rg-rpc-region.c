#include "server/hbase-rpc/data/rg-rpc-region.h"

#include "store/hbase-wire/rg-meta-view.h"

enum { MAX_ID_DIGITS = 18 };

/* Reads `<table>,<start key>,<id>.<hash>.`; the hash follows from the rest. */
static gboolean parse_name(RgSlice name, RgSlice *table, RgSlice *start, gint64 *id) {
  const guint8 *first = memchr(name.data, ',', name.len), *last = memrchr(name.data, ',', name.len);
  if (first == last)
    return FALSE;
  *table = rg_slice(name.data, (gsize)(first - name.data));
  *start = rg_slice(first + 1, (gsize)(last - first - 1));
  *id = 0;
  gsize n_bytes = MIN((gsize)(name.data + name.len - last - 1), (gsize)MAX_ID_DIGITS);
  for (gsize i = 1; i <= n_bytes && g_ascii_isdigit(last[i]); i++)
    *id = *id * 10 + (last[i] - '0');
  return TRUE;
}

static gboolean refuse(RgSlice name, GError **error) {
  g_autofree char *shown = rg_slice_show(name);
  return rg_rpc_fail(error, RG_RPC_ERROR_NOT_SERVING, "%s is not online: it may have been split or merged", shown);
}

gboolean rg_rpc_region_find(RgRpcRegion *self, RgRpcCall *call, const Rpc__RegionSpecifier *name, GError **error) {
  *self = (RgRpcRegion){0};
  if (rg_rpc_field_is(name->value, RG_META_REGION) || rg_rpc_field_is(name->value, RG_META_REGION_HASH)) {
    self->table = call->net->table = rg_slice_of_text(RG_META_TABLE);
    self->is_meta = TRUE;
    return TRUE;
  }
  if (name->type == RG_RPC_HASHED_NAME && memchr(rg_slice_of_field(name->value).data, ',', name->value.len) == NULL)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "A read or a write needs its region's full name, not the encoded one");
  RgSlice text = rg_slice_of_field(name->value), start;
  gint64 id;
  if (!parse_name(text, &self->table, &start, &id))
    return refuse(text, error);
  call->net->table = self->table;
  if (!rg_store_find_region(call->store, self->table, start, &call->arena, &self->range, error))
    return rg_rpc_error_to_not_serving(error);
  return (self->range.id == id && rg_slice_equal(self->range.start, start)) || refuse(text, error);
}

static gboolean is_below(const RgRpcRegion *self, RgSlice row) {
  return rg_slice_compare(row, self->range.start) < 0;
}

static gboolean is_above(const RgRpcRegion *self, RgSlice row) {
  return self->range.end.len > 0 && rg_slice_compare(row, self->range.end) >= 0;
}

gboolean rg_rpc_region_check_row(const RgRpcRegion *self, RgSlice row, RgRpcErrorCode code, GError **error) {
  if (!is_below(self, row) && !is_above(self, row))
    return TRUE;
  g_autofree char *shown = rg_slice_show(row);
  return rg_rpc_fail(error, code, "Requested row out of range: '%s' is not in the region that the call names", shown);
}

void rg_rpc_region_clip(const RgRpcRegion *self, RgScan *scan) {
  RgSlice *low = scan->reversed ? &scan->stop : &scan->start;
  RgSlice *high = scan->reversed ? &scan->start : &scan->stop;
  if (is_below(self, *low)) {
    *low = self->range.start;
    *(scan->reversed ? &scan->stop_inclusive : &scan->start_inclusive) = TRUE;
  }
  if (self->range.end.len > 0 && (high->len == 0 || is_above(self, *high))) {
    *high = self->range.end;
    *(scan->reversed ? &scan->start_inclusive : &scan->stop_inclusive) = FALSE;
  }
}
