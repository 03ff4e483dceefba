#include "server/thrift/admin/rg-admin-feed.h"

#include "base/rg-error.h"
#include "thrift/generated/field_ids.h"

/* ---- Requests ---- */

const char *rg_admin_read_name(RgWireReader *in, RgArena *arena) {
  RgSlice bytes = rg_wire_read_bytes(in);
  if (bytes.len > 0 && memchr(bytes.data, 0, bytes.len) != NULL)
    rg_wire_reader_fail(in, "has a zero byte in a name");
  return rg_arena_text(arena, bytes);
}

static const char *const *read_tables(RgWireReader *in, RgArena *arena) {
  guint count = rg_wire_read_list(in, T_STRING);
  if (count > RG_MAX_FEED_TABLES) {
    rg_wire_reader_fail(in, "names more than 10,000 tables");
    return NULL;
  }
  const char **tables = rg_arena_new(arena, const char *, count + 1);
  for (guint i = 0; i < count; i++)
    tables[i] = rg_admin_read_name(in, arena);
  tables[count] = NULL;
  return tables;
}

gboolean rg_admin_read_change_request(RgWireReader *in, RgChangeRequest *request, RgArena *arena, GError **error) {
  RgSlice since = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, ADM_CHANGE_REQUEST_SINCE, T_STRING))
      since = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, ADM_CHANGE_REQUEST_FOLLOWER, T_STRING))
      request->follower = rg_admin_read_name(in, arena);
    else if (rg_wire_field_is(&field, ADM_CHANGE_REQUEST_TABLES, T_LIST))
      request->tables = read_tables(in, arena);
    else if (rg_wire_field_is(&field, ADM_CHANGE_REQUEST_SYNC, T_BOOL))
      request->sync = field.flag;
    else if (rg_wire_field_is(&field, ADM_CHANGE_REQUEST_BASE, T_STRING))
      request->base = rg_admin_read_name(in, arena);
    else
      rg_wire_skip_field(in, &field);
  }
  request->from_now = rg_slice_is(since, RG_POSITION_NOW);
  return !rg_slice_is_set(since) || request->from_now || rg_position_parse(since, &request->since, error);
}

/* ---- Replies ---- */

static void write_text(RgWireWriter *out, gint16 id, const char *text) {
  if (text != NULL)
    rg_wire_write_bytes_field(out, id, rg_slice_of_text(text));
}

static void write_position(RgWireWriter *out, gint16 id, RgPosition position) {
  RgPositionText shown = rg_position_show(position);
  write_text(out, id, rg_position_is_set(position) ? shown.text : NULL);
}

static void write_flag(RgWireWriter *out, gint16 id, gboolean is_set) {
  if (is_set)
    rg_wire_write_bool_field(out, id, TRUE);
}

static void write_settings(RgWireWriter *out, gint16 id, const RgSettings *settings) {
  rg_wire_write_map_field(out, id, T_STRING, T_STRING, rg_settings_count(settings));
  for (guint i = 0; i < rg_settings_count(settings); i++) {
    rg_wire_write_bytes(out, rg_settings_key_at(settings, i));
    rg_wire_write_bytes(out, rg_settings_value_at(settings, i));
  }
}

void rg_admin_write_schema(RgWireWriter *out, const RgSchema *schema) {
  rg_wire_write_list_field(out, ADM_TABLE_LAYOUT_FAMILIES, T_STRUCT, schema->families->len);
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    rg_wire_write_struct_begin(out);
    write_text(out, ADM_FAMILY_NAME, family->name);
    write_settings(out, ADM_FAMILY_ATTRIBUTES, family->attributes);
    write_settings(out, ADM_FAMILY_CONFIGURATION, family->configuration);
    rg_wire_write_struct_end(out);
  }
  write_settings(out, ADM_TABLE_LAYOUT_ATTRIBUTES, schema->attributes);
}

static void write_layout(RgWireWriter *out, const RgChange *change) {
  rg_wire_write_struct_field(out, ADM_CHANGE_LAYOUT);
  rg_admin_write_schema(out, change->schema);
  rg_wire_write_bool_field(out, ADM_TABLE_LAYOUT_ENABLED, change->schema->enabled);
  rg_wire_write_list_field(out, ADM_TABLE_LAYOUT_SPLITS, T_STRUCT, change->n_splits);
  for (guint i = 0; i < change->n_splits; i++) {
    rg_wire_write_struct_begin(out);
    rg_wire_write_bytes_field(out, ADM_SPLIT_KEY, change->splits[i].key);
    rg_wire_write_i32_field(out, ADM_SPLIT_CAUSE, (gint32)change->splits[i].boundary);
    rg_wire_write_struct_end(out);
  }
  rg_wire_write_struct_end(out);
}

static void write_snapshot(RgWireWriter *out, const RgChange *change) {
  rg_wire_write_struct_field(out, ADM_CHANGE_SNAPSHOT);
  write_text(out, ADM_SNAPSHOT_NAME, change->snapshot);
  const RgSnapshotOptions *options = change->options;
  if (options != NULL) {
    write_text(out, ADM_SNAPSHOT_TABLE, change->name);
    rg_wire_write_i64_field(out, ADM_SNAPSHOT_CREATED_MS, options->created_ms);
    rg_wire_write_i64_field(out, ADM_SNAPSHOT_TTL_SECONDS, options->ttl_s);
    rg_wire_write_i32_field(out, ADM_SNAPSHOT_TYPE, (gint32)options->type);
    if (options->owner.len > 0)
      rg_wire_write_bytes_field(out, ADM_SNAPSHOT_OWNER, options->owner);
    rg_wire_write_i64_field(out, ADM_SNAPSHOT_MAX_FILE_BYTES, options->max_file_bytes);
  }
  rg_wire_write_struct_end(out);
}

static void write_cell(RgWireWriter *out, const RgCell *cell) {
  RgCellType type = rg_changed_cell_type(cell);
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, ADM_CHANGED_CELL_QUALIFIER, cell->qualifier);
  rg_wire_write_bytes_field(out, ADM_CHANGED_CELL_VALUE, cell->value);
  rg_wire_write_i64_field(out, ADM_CHANGED_CELL_TIMESTAMP, cell->timestamp);
  rg_wire_write_field(out, ADM_CHANGED_CELL_TYPE, T_BYTE);
  rg_wire_write_byte(out, type);
  if (cell->has_ttl)
    rg_wire_write_i64_field(out, ADM_CHANGED_CELL_TTL_MS, cell->ttl_ms);
  write_flag(out, type == RG_CELL_PUT ? ADM_CHANGED_CELL_HIDDEN : ADM_CHANGED_CELL_ERASES_ONLY, type != cell->type);
  rg_wire_write_struct_end(out);
}

static void write_families(RgWireWriter *out, const RgChange *change) {
  rg_wire_write_list_field(out, ADM_CHANGE_FAMILIES, T_STRUCT, change->n_families);
  for (const RgChangedFamily *family = change->families; family < change->families + change->n_families; family++) {
    rg_wire_write_struct_begin(out);
    rg_wire_write_bytes_field(out, ADM_CHANGED_FAMILY_NAME, family->name);
    rg_wire_write_list_field(out, ADM_CHANGED_FAMILY_CELLS, T_STRUCT, family->n_cells);
    for (guint i = 0; i < family->n_cells; i++)
      write_cell(out, &family->cells[i]);
    rg_wire_write_i64_field(out, ADM_CHANGED_FAMILY_STAMP, family->stamp);
    write_flag(out, ADM_CHANGED_FAMILY_DELETED_AT_STAMP, family->deleted_at_stamp);
    write_flag(out, ADM_CHANGED_FAMILY_MARKS_HIDDEN_PUTS, family->marks_hidden_puts);
    rg_wire_write_struct_end(out);
  }
}

static void write_change(RgWireWriter *out, const RgChange *change) {
  rg_wire_write_struct_begin(out);
  rg_wire_write_i32_field(out, ADM_CHANGE_KIND, (gint32)change->kind);
  write_position(out, ADM_CHANGE_POSITION, change->position);
  rg_wire_write_i64_field(out, ADM_CHANGE_TIME_MS, change->time_ms);
  write_text(out, ADM_CHANGE_NAME, change->name);
  if (change->kind == RG_CHANGE_ROW || change->kind == RG_CHANGE_TRUNCATE_REGION)
    rg_wire_write_bytes_field(out, ADM_CHANGE_ROW, change->row);
  if (change->kind == RG_CHANGE_ROW)
    write_families(out, change);
  if (change->kind == RG_CHANGE_TRUNCATE_REGION)
    rg_wire_write_bytes_field(out, ADM_CHANGE_END_ROW, change->end);
  if (change->schema != NULL)
    write_layout(out, change);
  if (change->snapshot != NULL)
    write_snapshot(out, change);
  if (change->space != NULL)
    write_settings(out, ADM_CHANGE_CONFIGURATION, change->space->configuration);
  rg_wire_write_struct_end(out);
}

void rg_admin_write_change_page(RgWireWriter *out, const RgChangePage *page) {
  rg_wire_write_struct_begin(out);
  rg_wire_write_list_field(out, ADM_CHANGE_PAGE_CHANGES, T_STRUCT, page->changes->len);
  for (guint i = 0; i < page->changes->len; i++)
    write_change(out, rg_change_page_at(page, i));
  write_position(out, ADM_CHANGE_PAGE_POSITION, page->position);
  rg_wire_write_i64_field(out, ADM_CHANGE_PAGE_TIME_MS, page->time_ms);
  rg_wire_write_i64_field(out, ADM_CHANGE_PAGE_NOW_MS, page->now_ms);
  rg_wire_write_i64_field(out, ADM_CHANGE_PAGE_LAG_BYTES, (gint64)page->lag_bytes);
  write_text(out, ADM_CHANGE_PAGE_BASE, page->base);
  write_text(out, ADM_CHANGE_PAGE_CLUSTER_ID, page->cluster_id);
  write_flag(out, ADM_CHANGE_PAGE_PARTIAL, page->is_partial);
  write_flag(out, ADM_CHANGE_PAGE_NEW_FOLLOWER, page->is_new_follower);
  rg_wire_write_struct_end(out);
}
