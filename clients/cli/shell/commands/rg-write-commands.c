/* The commands that write: put, incr, append, delete and deleteall. */
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-selection.h"

static gboolean write_batch(const RgInvocation *call, RgBatch *batch, GError **error) {
  return rg_store_write(rg_store_of(call), rg_argument(call, 0), batch, error);
}

static RgCell cell_of(const RgInvocation *call, RgCellType type) {
  RgColumn column = rg_argument_column(call, 2);
  return (RgCell){column.family, column.qualifier, .timestamp = RG_NOW, .type = type};
}

/* Reads the arguments from @index on: a number if @number is not NULL, then options if @cell is not NULL. */
static gboolean read_tail(const RgInvocation *call, guint index, const char *what, gint64 least, gint64 *number,
                          RgCell *cell, GError **error) {
  const RgValue *last = call->args[call->n_args - 1];
  const RgValue *options = cell && call->n_args > index && last->type == RG_VALUE_HASH ? last : NULL;
  guint n_plain = call->n_args - (options != NULL);
  if (n_plain > index && call->args[index]->type != RG_VALUE_NIL &&
      !rg_value_get_integer(call->args[index], what, least, G_MAXINT64, number, error))
    return FALSE;
  if (n_plain > index + 1)
    return rg_value_refuse(last, "The last argument", "a hash of options", error);
  if (options == NULL)
    return TRUE;
  cell->has_ttl = rg_option(options, "TTL") != NULL;
  return rg_options_check(options, "TTL ATTRIBUTES", error) &&
         rg_option_integer(options, "TTL", 0, G_MAXINT64, &cell->ttl_ms, error);
}

static gboolean write_cell(const RgInvocation *call, const RgCell *cell, RgBatch *batch, GError **error) {
  const RgValue *last = call->args[call->n_args - 1];
  RgAttributeList attributes = {0};
  if (last->type == RG_VALUE_HASH && !rg_option_attributes(last, &batch->arena, &attributes, error))
    return FALSE;
  rg_batch_add_row(batch, rg_argument(call, 1));
  rg_batch_set_options(batch, 0, attributes, RG_DEFAULT_DURABILITY);
  rg_batch_add_cell(batch, cell);
  return write_batch(call, batch, error);
}

/* The new value of the cell that an increment or an append changed. */
static gboolean read_new_value(const RgBatch *batch, RgSlice *value, GError **error) {
  const RgRow *row = batch->mutations[0].result;
  if (row == NULL || row->n_cells == 0)
    return rg_fail(error, RG_ERROR_IO, "The server did not send the new value");
  *value = row->cells[0].value;
  return TRUE;
}

static RgValue *run_put(const RgInvocation *call, GError **error) {
  g_auto(RgBatch) batch = {0};
  RgCell cell = cell_of(call, RG_CELL_PUT);
  cell.value = rg_argument(call, 3);
  return rg_nil_if(read_tail(call, 4, "A put writes one cell; its timestamp", 0, &cell.timestamp, &cell, error) &&
                   write_cell(call, &cell, &batch, error));
}

static RgValue *run_incr(const RgInvocation *call, GError **error) {
  g_auto(RgBatch) batch = {0};
  RgCell cell = cell_of(call, RG_CELL_INCREMENT);
  gint64 amount = 1;
  guint8 encoded[sizeof amount];
  if (!read_tail(call, 3, "The amount", G_MININT64, &amount, &cell, error))
    return NULL;
  rg_counter_encode(amount, encoded);
  cell.value = rg_slice(encoded, sizeof encoded);
  RgSlice new_value;
  return rg_nil_if(write_cell(call, &cell, &batch, error) && read_new_value(&batch, &new_value, error) &&
                   rg_print_counter(call, new_value, error));
}

static RgValue *run_append(const RgInvocation *call, GError **error) {
  g_auto(RgBatch) batch = {0};
  RgCell cell = cell_of(call, RG_CELL_APPEND);
  cell.value = rg_argument(call, 3);
  RgSlice new_value;
  if (!read_tail(call, 4, NULL, 0, NULL, &cell, error) || !write_cell(call, &cell, &batch, error) ||
      !read_new_value(&batch, &new_value, error))
    return NULL;
  g_autofree char *shown = rg_output_show(rg_output_of(call), new_value);
  g_autoptr(RgValue) result = rg_value_new_string(new_value);
  rg_output_line(rg_output_of(call), "CURRENT VALUE = %s", shown);
  rg_output_result(rg_output_of(call), result);
  return rg_value_new_nil();
}

/* ---- Deletes ---- */

typedef struct {
  RgScanSink scan_sink;
  const RgInvocation *call;
  RgCellType type;
  RgColumn column;
  gint64 timestamp;
  RgBatch *batch;
} Deleter;

static gboolean add_delete(RgSink *sink, const RgRow *row, G_GNUC_UNUSED GError **error) {
  Deleter *self = (Deleter *)sink;
  rg_batch_add_row(self->batch, rg_arena_copy(&self->batch->arena, row->key));
  rg_batch_add_delete(self->batch, self->type, self->column, self->timestamp);
  return TRUE;
}

static gboolean write_deletes(RgScanSink *sink, GError **error) {
  Deleter *self = (Deleter *)sink;
  gboolean succeeded = write_batch(self->call, self->batch, error);
  rg_batch_reset(self->batch);
  return succeeded;
}

static gboolean delete_range(Deleter *self, const RgValue *options, GError **error) {
  g_autoptr(RgSelection) selection = rg_selection_new();
  if (!rg_options_check(options, "ROWPREFIXFILTER STARTROW STOPROW ENDROW CACHE", error))
    return FALSE;
  gboolean is_bounded = FALSE;
  for (const char *const *key = (const char *const[]){"ROWPREFIXFILTER", "STARTROW", "STOPROW", "ENDROW", NULL}; *key;
       key++) {
    RgSlice bound = {0};
    if (!rg_option_bytes(options, *key, &selection->arena, &bound, error))
      return FALSE;
    if (bound.len == 0 && rg_value_field(options, *key)) /* an unset variable must not widen the range */
      return rg_refuse(error, RG_SCRIPT_ARGUMENT, "%s is empty; leave it out, or to delete all rows, truncate", *key);
    is_bounded |= bound.len > 0;
  }
  if (!is_bounded)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT,
                     "Give ROWPREFIXFILTER, STARTROW or STOPROW; to delete all rows, truncate");
  if (!rg_selection_read_options(selection, options, error))
    return FALSE;
  rg_selection_keep_keys_only(selection);
  return rg_selection_scan(selection, self->call, &self->scan_sink, error);
}

static gboolean choose_marker(Deleter *self, gboolean all_versions, GError **error) {
  gboolean is_column = rg_slice_is_set(self->column.qualifier), is_row = !is_column && self->column.family.len == 0;
  if (all_versions)
    self->type = is_column ? RG_CELL_DELETE_COLUMN : is_row ? RG_CELL_DELETE_ROW : RG_CELL_DELETE_FAMILY;
  else
    self->type = is_column ? RG_CELL_DELETE_VERSION : RG_CELL_DELETE_FAMILY_VERSION;
  if (all_versions || is_column || (!is_row && self->timestamp != RG_NOW))
    return TRUE;
  return rg_refuse(error, RG_SCRIPT_ARGUMENT,
                   "delete needs 'family:qualifier', or a family and a timestamp; deleteall takes a family or a row");
}

static RgValue *run_delete(const RgInvocation *call, GError **error) {
  g_auto(RgBatch) batch = {0};
  Deleter self = {{{add_delete}, write_deletes}, call, 0, rg_column_parse(rg_argument(call, 2)), RG_NOW, &batch};
  if (!read_tail(call, 3, "The timestamp", 0, &self.timestamp, NULL, error) ||
      !choose_marker(&self, g_str_equal(call->name, "deleteall"), error))
    return NULL;
  if (call->args[1]->type == RG_VALUE_HASH)
    return rg_nil_if(delete_range(&self, call->args[1], error));
  RgRow row = {0};
  return rg_nil_if(rg_value_get_bytes(call->args[1], "A row", &batch.arena, &row.key, error) &&
                   add_delete(&self.scan_sink.sink, &row, error) && write_batch(call, &batch, error));
}

const RgCommand rg_write_commands[] = {
    {"put", "tkkx|vv", run_put, RG_COMMAND_OF_TABLE,
     "Writes one cell, at the given time in milliseconds or else now.\n"
     "put 't', 'r', 'f:q', 'value'\n"
     "put 't', 'r', 'f:q', \"\\x00\\xFF\", 1700000000000\n"
     "put 't', 'r', 'f:q', 'gone in a minute', {TTL => 60000}"},
    {"incr", "tkk|vh", run_incr, RG_COMMAND_OF_TABLE,
     "Adds 1, or the given amount, to a counter of 8 bytes.\n"
     "incr 't', 'r', 'f:hits'\n"
     "incr 't', 'r', 'f:hits', -10"},
    {"append", "tkkx|h", run_append, RG_COMMAND_OF_TABLE,
     "Adds bytes to the end of a value.\n"
     "append 't', 'r', 'f:log', 'more'"},
    {"delete", "tkk|v", run_delete, RG_COMMAND_OF_TABLE,
     "Deletes one version of a column: the newest, or that of the given time. An older one then shows again.\n"
     "delete 't', 'r', 'f:q'\n"
     "delete 't', 'r', 'f:q', 1700000000000"},
    {"deleteall", "tv|kv", run_delete, RG_COMMAND_OF_TABLE,
     "Deletes every version of a row, a family or a column, up to the given time.\n"
     "deleteall 't', 'r'\n"
     "deleteall 't', 'r', 'f:q', 1700000000000\n"
     "deleteall 't', {ROWPREFIXFILTER => 'user1|'}\n"
     "deleteall 't', {STARTROW => 'a', STOPROW => 'm'}"},
    {0},
};
