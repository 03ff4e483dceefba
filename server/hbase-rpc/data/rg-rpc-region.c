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

/* An encoded name does not tell its table, so all regions are listed. That is done once for a whole batch. */
static GHashTable *index_encoded_names(RgStore *store, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables_in_brief(store, error);
  if (schemas == NULL)
    return NULL;
  GHashTable *names =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_bytes_unref);
  for (guint i = 0; i < schemas->len; i++) {
    RgSlice table = rg_slice_of_text(((const RgSchema *)schemas->pdata[i])->name);
    g_autoptr(GPtrArray) regions = rg_store_list_regions(store, table, NULL); /* it may just have been dropped */
    for (guint j = 0; regions != NULL && j < regions->len; j++) {
      GBytes *name = ((const RgRegionInfo *)regions->pdata[j])->name;
      g_hash_table_insert(names, rg_slice_to_bytes(rg_region_name_hash(rg_slice_of_bytes(name))), g_bytes_ref(name));
    }
  }
  return names;
}

/* Replaces @name by the full name of the region that has it as its encoded name, if there is one. */
static gboolean expand_encoded_name(RgRpcCall *call, RgSlice *name, GError **error) {
  if (call->full_names == NULL && (call->full_names = index_encoded_names(call->store, error)) == NULL)
    return FALSE;
  g_autoptr(GBytes) key = g_bytes_new_static(name->data, name->len);
  GBytes *full_name = g_hash_table_lookup(call->full_names, key);
  if (full_name != NULL)
    *name = rg_slice_of_bytes(full_name);
  return TRUE;
}

static gboolean use_view(RgRpcRegion *self, RgSlice table) {
  *self = (RgRpcRegion){table, .range.id = 1, .is_view = TRUE};
  return TRUE;
}

gboolean rg_rpc_region_find(RgRpcRegion *self, RgRpcCall *call, const Rpc__RegionSpecifier *name, GError **error) {
  *self = (RgRpcRegion){0};
  if (rg_rpc_field_is(name->value, RG_META_REGION) || rg_rpc_field_is(name->value, RG_META_REGION_HASH))
    return use_view(self, call->net->table = rg_slice_of_text(RG_META_TABLE));
  if (call->client.has_attributes && !rg_store_supports(call->store, RG_STORE_LOCAL_DATA))
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "The attributes of a connection or a request cannot be passed on to the cluster: set them on the "
                   "Get, Scan or Mutation");
  RgSlice text = rg_slice_of_field(name->value), start;
  gboolean is_encoded = name->type == RG_RPC_HASHED_NAME && memchr(text.data, ',', text.len) == NULL;
  if (is_encoded && !expand_encoded_name(call, &text, error))
    return FALSE;
  gint64 id;
  if (!parse_name(text, &self->table, &start, &id))
    return refuse(text, error);
  call->net->table = self->table;
  g_autoptr(GError) failure = NULL;
  if (!rg_store_find_region(call->store, self->table, start, &call->arena, &self->range, &failure)) {
    if (rg_namespace_view_applies(self->table, failure))
      return use_view(self, self->table);
    g_propagate_error(error, g_steal_pointer(&failure));
    return rg_rpc_error_to_not_serving(error);
  }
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
