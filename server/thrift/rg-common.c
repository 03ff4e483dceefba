#include "server/thrift/rg-common.h"

/* HBase's gateway escapes the name. */
static void add_other(RgAttributeList *others, RgSlice key, RgSlice value, guint n_left, RgArena *arena) {
  if (others->items == NULL)
    others->items = rg_arena_new(arena, RgAttribute, n_left);
  g_autoptr(GString) name = g_string_new(NULL);
  rg_slice_append_escaped(key, name);
  others->items[others->count++] =
      (RgAttribute){name->len == key.len ? key : rg_arena_copy(arena, rg_slice_of_string(name)), value};
}

RgAttributes rg_attributes_read(RgThriftCall *call, RgWireReader *in) {
  RgAttributes self = {0};
  for (guint n = rg_wire_read_map(in, T_STRING, T_STRING); n > 0; n--) {
    RgSlice key = rg_wire_read_bytes(in);
    RgSlice value = rg_wire_read_bytes(in);
    if (rg_slice_equal(key, rg_slice_of_text("_ttl")))
      self.ttl = value;
    else if (rg_slice_equal(key, rg_slice_of_text("_raw_")))
      self.raw = value;
    else if (rg_slice_equal(key, rg_slice_of_text("_even_disabled_")))
      self.even_disabled = value;
    else if (rg_slice_equal(key, rg_slice_of_text("_snapshot_")))
      self.snapshot = value;
    else if (rg_slice_equal(key, rg_slice_of_text("_rr_")))
      self.return_results = value;
    else
      add_other(&self.others, key, value, n, &call->scratch->arena);
  }
  return self;
}

gboolean rg_attributes_apply_to_cells(const RgAttributes *self, RgBatch *batch, guint first_cell, GError **error) {
  if (!rg_slice_is_set(self->ttl))
    return TRUE;
  if (self->ttl.len != sizeof(gint64))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "The attribute _ttl takes milliseconds as 8 big-endian bytes, not %zu bytes", self->ttl.len);
  gint64 ttl_ms = rg_counter_decode(self->ttl.data);
  for (guint i = first_cell; i < batch->n_cells && ttl_ms != G_MAXINT64; i++) {
    batch->cells[i].has_ttl = !rg_cell_is_marker(&batch->cells[i]);
    batch->cells[i].ttl_ms = ttl_ms;
  }
  return TRUE;
}

static gboolean read_flag(const char *name, RgSlice value, gboolean *flag, GError **error) {
  if (rg_slice_is_set(value) && value.len != 1)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The attribute %s takes one byte, not %zu", name, value.len);
  *flag = value.len == 1 && value.data[0] != 0;
  return TRUE;
}

gboolean rg_attributes_want_results(const RgAttributes *self, gboolean *wanted, GError **error) {
  *wanted = TRUE;
  return !rg_slice_is_set(self->return_results) || read_flag("_rr_", self->return_results, wanted, error);
}

gboolean rg_attributes_apply_to_query(const RgAttributes *self, RgQuery *query, GError **error) {
  if (rg_slice_is_set(self->snapshot))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Only a scan takes the attribute _snapshot_");
  return read_flag("_raw_", self->raw, &query->raw, error);
}

gboolean rg_attributes_apply_to_scan(const RgAttributes *self, RgScan *scan, GError **error) {
  scan->snapshot = self->snapshot;
  return read_flag("_raw_", self->raw, &scan->query.raw, error) &&
         read_flag("_even_disabled_", self->even_disabled, &scan->even_disabled, error);
}

gboolean rg_thrift_check_timestamp(gint64 timestamp, GError **error) {
  return timestamp >= 0 ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Timestamp cannot be negative. ts=%" G_GINT64_FORMAT, timestamp);
}

gboolean rg_thrift_check_versions(gint32 max_versions, GError **error) {
  return max_versions > 0 || rg_fail(error, RG_ERROR_IO, "versions must be positive, not %d", max_versions);
}

gboolean rg_thrift_add_delete(RgBatch *batch, RgCellType type, RgColumn column, gint64 timestamp, GError **error) {
  if (!rg_thrift_check_timestamp(timestamp, error))
    return FALSE;
  gboolean of_column = type == RG_CELL_DELETE_COLUMN || type == RG_CELL_DELETE_VERSION;
  if (!of_column || !rg_slice_is_set(column.qualifier))
    column.qualifier = rg_slice("", 0);
  rg_batch_add_delete(batch, type, column, timestamp);
  return TRUE;
}

gboolean rg_thrift_write_actions(RgThriftCall *call, RgBatch *batch, GError **error) {
  if (rg_store_write(call->store, call->net->table, batch, error))
    return TRUE;
  for (guint i = 0; i < batch->n_mutations; i++)
    call->n_actions += !batch->mutations[i].applied;
  call->must_not_repeat = !rg_batch_can_repeat(batch);
  return FALSE;
}

gboolean rg_thrift_ignore_error(GError **error, RgErrorCode code) {
  if (!g_error_matches(*error, RG_ERROR, (gint)code))
    return FALSE;
  g_clear_error(error);
  return TRUE;
}

GPtrArray *rg_thrift_list_tables(RgThriftCall *call, gboolean in_brief, gboolean with_system, GError **error) {
  GPtrArray *tables = (in_brief ? rg_store_list_tables_in_brief : rg_store_list_tables)(call->store, error);
  for (guint i = tables && !with_system ? tables->len : 0; i-- > 0;) {
    if (g_str_has_prefix(((RgSchema *)tables->pdata[i])->name, RG_SYSTEM_NAMESPACE ":"))
      g_ptr_array_remove_index(tables, i);
  }
  return tables;
}

GPtrArray *rg_thrift_list_regions(RgThriftCall *call, RgSlice table, GError **error) {
  GPtrArray *regions = rg_store_list_regions(call->store, table, error);
  return regions == NULL && rg_thrift_ignore_error(error, RG_ERROR_TABLE_NOT_FOUND) ? g_ptr_array_new() : regions;
}

gboolean rg_thrift_get_server_type(RgThriftCall *call, G_GNUC_UNUSED GError **error) {
  gboolean one = call->service->api == RG_API_THRIFT1;
  return rg_return_i32(call, one ? HB2_T_THRIFT_SERVER_TYPE_ONE : HB2_T_THRIFT_SERVER_TYPE_TWO);
}

gboolean rg_thrift_get_cluster_id(RgThriftCall *call, GError **error) {
  g_autoptr(RgStoreStatus) status = rg_store_get_status(call->store, error);
  if (status == NULL)
    return FALSE;
  rg_wire_write_bytes_field(&call->out, RG_WIRE_RESULT, rg_slice_of_text(status->cluster_id));
  return TRUE;
}
