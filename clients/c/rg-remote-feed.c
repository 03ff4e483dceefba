#include "clients/c/rg-remote-feed.h"

#include "clients/c/rg-remote-private.h"

typedef struct {
  RgWireReader in;
  RgChangePage *page;
  const char *name; /* of the change before */
  GError *failure;
} Decoder;

static void require(Decoder *self, gboolean holds, const char *fault) {
  if (!holds)
    rg_wire_reader_fail(&self->in, fault);
}

static const char *read_text(Decoder *self) {
  return rg_arena_text(&self->page->arena, rg_wire_read_bytes(&self->in));
}

static void read_position(Decoder *self, RgPosition *position) {
  require(self, rg_position_parse(rg_wire_read_bytes(&self->in), position, NULL), "has a malformed position");
}

/* Returns: (transfer none): zeroed room for the structs of a list. The reader has checked that their bytes are there.
 */
static void *read_list(Decoder *self, gsize item_bytes, guint *count) {
  *count = rg_wire_read_list(&self->in, T_STRUCT);
  return *count > 0 ? memset(rg_arena_alloc(&self->page->arena, *count * item_bytes), 0, *count * item_bytes) : NULL;
}

/* ---- Rows ---- */

static void read_cell(Decoder *self, RgCell *cell) {
  RgWireReader *in = &self->in;
  gboolean is_transient = FALSE;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    switch (rg_wire_field_key(&field)) {
      case RG_WIRE_KEY(ADM_CHANGED_CELL_QUALIFIER, T_STRING):
        cell->qualifier = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGED_CELL_VALUE, T_STRING):
        cell->value = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGED_CELL_TIMESTAMP, T_I64):
        cell->timestamp = rg_wire_read_i64(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGED_CELL_TYPE, T_BYTE):
        cell->type = (RgCellType)rg_wire_read_byte(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGED_CELL_TTL_MS, T_I64):
        cell->ttl_ms = rg_wire_read_i64(in);
        cell->has_ttl = TRUE;
        break;
      case RG_WIRE_KEY(ADM_CHANGED_CELL_HIDDEN, T_BOOL):
      case RG_WIRE_KEY(ADM_CHANGED_CELL_ERASES_ONLY, T_BOOL):
        is_transient |= field.flag;
        break;
      default:
        rg_wire_skip_field(in, &field);
    }
  }
  gboolean is_stored = cell->type == RG_CELL_PUT || cell->type == RG_CELL_DELETE_VERSION ||
                       cell->type == RG_CELL_DELETE_COLUMN || rg_cell_is_family_marker(cell);
  require(self, is_stored && rg_slice_is_set(cell->qualifier) && cell->timestamp >= 0 && cell->timestamp != RG_NOW,
          "has a malformed cell");
  cell->type = (RgCellType)(cell->type | (is_transient ? RG_CELL_TRANSIENT : 0));
}

static void read_family(Decoder *self, RgChangedFamily *family) {
  RgWireReader *in = &self->in;
  RgCell *cells = NULL;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, ADM_CHANGED_FAMILY_NAME, T_STRING)) {
      family->name = rg_wire_read_bytes(in);
    } else if (rg_wire_field_is(&field, ADM_CHANGED_FAMILY_CELLS, T_LIST)) {
      family->cells = cells = read_list(self, sizeof *cells, &family->n_cells);
      for (guint i = 0; i < family->n_cells; i++)
        read_cell(self, &cells[i]);
    } else if (rg_wire_field_is(&field, ADM_CHANGED_FAMILY_STAMP, T_I64)) {
      family->stamp = rg_wire_read_i64(in);
    } else if (rg_wire_field_is(&field, ADM_CHANGED_FAMILY_DELETED_AT_STAMP, T_BOOL)) {
      family->deleted_at_stamp = field.flag;
    } else if (rg_wire_field_is(&field, ADM_CHANGED_FAMILY_MARKS_HIDDEN_PUTS, T_BOOL)) {
      family->marks_hidden_puts = field.flag;
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  for (guint i = 0; cells != NULL && i < family->n_cells; i++)
    cells[i].family = family->name;
}

static void read_families(Decoder *self, RgChange *change) {
  RgChangedFamily *families = read_list(self, sizeof *families, &change->n_families);
  for (guint i = 0; i < change->n_families; i++)
    read_family(self, &families[i]);
  change->families = families;
}

/* ---- Schemas. They are rare, so each field is looked for by itself. ---- */

static gint64 find_number(RgWireReader in, gint16 id, ThriftType type) {
  RgWireReader value = rg_remote_find_field(in, id, type);
  return type == T_I64 ? rg_wire_read_i64(&value) : rg_wire_read_i32(&value);
}

static void read_splits(Decoder *self, RgChange *change) {
  RgSplitKey *splits = read_list(self, sizeof *splits, &change->n_splits);
  for (guint i = 0; i < change->n_splits; i++) {
    splits[i].key = rg_remote_find_bytes(self->in, ADM_SPLIT_KEY);
    splits[i].boundary = (RgBoundary)MIN((guint)find_number(self->in, ADM_SPLIT_CAUSE, T_I32), RG_BOUNDARY_EARLY);
    rg_wire_skip(&self->in, T_STRUCT);
    require(self, rg_slice_compare(i > 0 ? splits[i - 1].key : rg_slice("", 0), splits[i].key) < 0,
            "has split keys that are out of order");
  }
  change->splits = splits;
}

static void read_layout(Decoder *self, RgChange *change) {
  RgSchema *schema = rg_remote_read_schema(self->in, change->name ? change->name : "", NULL);
  change->schema = rg_change_page_keep_schema(self->page, schema);
  require(self, schema != NULL, "has a malformed schema");
  for (RgWireField field = {0}; schema != NULL && rg_wire_read_field(&self->in, &field);) {
    if (rg_wire_field_is(&field, ADM_TABLE_LAYOUT_ENABLED, T_BOOL))
      schema->enabled = field.flag;
    else if (rg_wire_field_is(&field, ADM_TABLE_LAYOUT_SPLITS, T_LIST))
      read_splits(self, change);
    else
      rg_wire_skip_field(&self->in, &field);
  }
}

static void read_snapshot(Decoder *self, RgChange *change) {
  RgWireReader in = self->in;
  RgSnapshotOptions *options = rg_arena_new(&self->page->arena, RgSnapshotOptions, 1);
  *options = (RgSnapshotOptions){
      .ttl_s = find_number(in, ADM_SNAPSHOT_TTL_SECONDS, T_I64),
      .created_ms = find_number(in, ADM_SNAPSHOT_CREATED_MS, T_I64),
      .type = (RgSnapshotType)MIN((guint)find_number(in, ADM_SNAPSHOT_TYPE, T_I32), RG_SNAPSHOT_OF_DISABLED),
      .owner = rg_remote_find_bytes(in, ADM_SNAPSHOT_OWNER),
      .max_file_bytes = find_number(in, ADM_SNAPSHOT_MAX_FILE_BYTES, T_I64),
  };
  change->snapshot = rg_arena_text(&self->page->arena, rg_remote_find_bytes(in, ADM_SNAPSHOT_NAME));
  change->options = change->kind == RG_CHANGE_TAKE_SNAPSHOT ? options : NULL;
  rg_wire_skip(&self->in, T_STRUCT);
}

static void read_configuration(Decoder *self, RgChange *change) {
  RgNamespace *space = rg_namespace_new(rg_slice_of_text(change->name), NULL);
  change->space = rg_change_page_keep_namespace(self->page, space);
  require(self, space != NULL, "has a malformed namespace");
  if (space != NULL)
    rg_remote_read_settings(&self->in, space->configuration);
}

/* ---- Pages ---- */

static gboolean is_complete(const RgChange *change) {
  RgChangeKind kind = change->kind;
  return change->name != NULL && (kind != RG_CHANGE_ROW || change->row.len > 0) &&
         rg_change_has_schema(kind) == (change->schema != NULL) &&
         (change->schema == NULL || g_str_equal(change->schema->name, change->name)) &&
         (change->space == NULL || g_str_equal(change->space->name, change->name)) &&
         rg_change_is_of_snapshot(kind) == (change->snapshot != NULL) &&
         (kind == RG_CHANGE_TAKE_SNAPSHOT) == (change->options != NULL) &&
         (kind == RG_CHANGE_CREATE_NAMESPACE || kind == RG_CHANGE_ALTER_NAMESPACE) == (change->space != NULL);
}

static const char *read_name(Decoder *self) {
  RgSlice name = rg_wire_read_bytes(&self->in);
  if (self->name == NULL || !rg_slice_is(name, self->name))
    self->name = rg_arena_text(&self->page->arena, name);
  return self->name;
}

static void read_change(Decoder *self, RgChange *change) {
  RgWireReader *in = &self->in;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    switch (rg_wire_field_key(&field)) {
      case RG_WIRE_KEY(ADM_CHANGE_KIND, T_I32):
        change->kind = (RgChangeKind)rg_wire_read_i32(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_POSITION, T_STRING):
        read_position(self, &change->position);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_TIME_MS, T_I64):
        change->time_ms = rg_wire_read_i64(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_NAME, T_STRING):
        change->name = read_name(self);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_ROW, T_STRING):
        change->row = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_FAMILIES, T_LIST):
        read_families(self, change);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_END_ROW, T_STRING):
        change->end = rg_wire_read_bytes(in);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_LAYOUT, T_STRUCT):
        read_layout(self, change);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_SNAPSHOT, T_STRUCT):
        read_snapshot(self, change);
        break;
      case RG_WIRE_KEY(ADM_CHANGE_CONFIGURATION, T_MAP):
        read_configuration(self, change);
        break;
      default:
        rg_wire_skip_field(in, &field);
    }
  }
  if ((guint)change->kind >= RG_N_CHANGE_KINDS && in->fault == NULL)
    g_set_error(&self->failure, RG_ERROR, RG_ERROR_UNSUPPORTED, "A change is of kind %d, which needs a newer rowgate",
                (int)change->kind);
  require(self, self->failure == NULL && is_complete(change), "has an incomplete change");
}

static void read_page(Decoder *self) {
  RgWireReader *in = &self->in;
  RgChangePage *page = self->page;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_CHANGES, T_LIST)) {
      for (guint n = rg_wire_read_list(in, T_STRUCT); n > 0 && in->fault == NULL; n--)
        read_change(self, rg_change_page_add(page));
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_POSITION, T_STRING)) {
      read_position(self, &page->position);
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_TIME_MS, T_I64)) {
      page->time_ms = rg_wire_read_i64(in);
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_NOW_MS, T_I64)) {
      page->now_ms = rg_wire_read_i64(in);
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_LAG_BYTES, T_I64)) {
      page->lag_bytes = (guint64)rg_wire_read_i64(in);
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_BASE, T_STRING)) {
      page->base = read_text(self);
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_CLUSTER_ID, T_STRING)) {
      page->cluster_id = read_text(self);
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_PARTIAL, T_BOOL)) {
      page->is_partial = field.flag;
    } else if (rg_wire_field_is(&field, ADM_CHANGE_PAGE_NEW_FOLLOWER, T_BOOL)) {
      page->is_new_follower = field.flag;
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  require(self, rg_position_is_set(page->position) && page->cluster_id != NULL, "is incomplete");
}

RgChangePage *rg_change_page_decode(RgSlice encoded, GError **error) {
  g_autoptr(RgChangePage) page = rg_change_page_new();
  page->encoded = rg_arena_copy(&page->arena, encoded);
  Decoder decoder = {rg_wire_reader(page->encoded.data, encoded.len, FALSE), .page = page};
  read_page(&decoder);
  page->encoded.len = (gsize)(decoder.in.at - page->encoded.data);
  if (decoder.failure != NULL)
    g_propagate_error(error, decoder.failure);
  else if (decoder.in.fault != NULL)
    g_set_error(error, RG_ERROR, RG_ERROR_DAMAGED, "A page of changes %s", decoder.in.fault);
  return decoder.in.fault == NULL ? g_steal_pointer(&page) : NULL;
}

/* ---- Calls ---- */

static void write_text(RgWireWriter *out, gint16 id, const char *text) {
  if (text != NULL)
    rg_wire_write_bytes_field(out, id, rg_slice_of_text(text));
}

static gboolean call_feed(RgThriftConnection *conn, ThriftType result, GError **error) {
  if (rg_thrift_connection_call(conn, result, error))
    return TRUE;
  if (conn->unknown_method)
    g_prefix_error(error, "The change feed needs rowgate 0.2 or later: ");
  return FALSE;
}

RgChangePage *rg_remote_read_changes(RgStore *store, const RgChangeRequest *request, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "getChanges", RG_NO_TABLE);
  RgWireWriter *out = &conn->out;
  RgPositionText since = rg_position_show(request->since);
  rg_wire_write_struct_field(out, ADM_GET_CHANGES_ARG_REQUEST);
  write_text(out, ADM_CHANGE_REQUEST_SINCE,
             request->from_now                    ? RG_POSITION_NOW
             : rg_position_is_set(request->since) ? since.text
                                                  : NULL);
  write_text(out, ADM_CHANGE_REQUEST_FOLLOWER, request->follower);
  guint n_tables = request->tables ? g_strv_length((char **)request->tables) : 0;
  rg_wire_write_list_field(out, ADM_CHANGE_REQUEST_TABLES, T_STRING, n_tables);
  for (guint i = 0; i < n_tables; i++)
    rg_wire_write_bytes(out, rg_slice_of_text(request->tables[i]));
  rg_wire_write_bool_field(out, ADM_CHANGE_REQUEST_SYNC, request->sync);
  write_text(out, ADM_CHANGE_REQUEST_BASE, request->base);
  rg_wire_write_struct_end(out);
  if (!call_feed(conn, T_STRUCT, error))
    return NULL;
  return rg_change_page_decode(rg_slice(conn->in.at, (gsize)(conn->in.end - conn->in.at)), error);
}

gboolean rg_remote_remove_follower(RgStore *store, const char *name, G_GNUC_UNUSED const char *owner, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "removeFollower", RG_NO_TABLE);
  write_text(&conn->out, ADM_REMOVE_FOLLOWER_ARG_NAME, name);
  return call_feed(conn, T_VOID, error);
}
