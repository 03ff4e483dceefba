/* Thrift 1's handlers for puts, deletes, increments, appends and checkAndPut. */
#include "server/thrift/v1/rg-thrift1-private.h"

typedef struct {
  gboolean is_delete;
  RgDurability durability; /* as in HBase, a row's last put decides for its puts, and its last delete for its deletes */
  RgSlice column;
  RgSlice value;
} Mutation;

RG_WIRE_INLINE Mutation read_mutation(RgWireReader *in) {
  Mutation mutation = {.durability = RG_SYNC_WAL, .value = rg_slice("", 0)};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB1_MUTATION_COLUMN, T_STRING))
      mutation.column = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB1_MUTATION_VALUE, T_STRING))
      mutation.value = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB1_MUTATION_IS_DELETE, T_BOOL))
      mutation.is_delete = field.flag;
    else if (rg_wire_field_is(&field, HB1_MUTATION_WRITE_TO_WAL, T_BOOL))
      mutation.durability = field.flag ? RG_SYNC_WAL : RG_SKIP_WAL;
    else
      rg_wire_skip_field(in, &field);
  }
  return mutation;
}

static gboolean fail_missing(const char *what, GError **error) {
  return rg_thrift_fail(error, RG_THRIFT_ERROR_INTERNAL, "%s is missing", what);
}

static gboolean fail_unqualified(RgSlice text, GError **error) {
  if (!rg_slice_is_set(text))
    return fail_missing("The column", error);
  g_autofree char *shown = rg_slice_show(text);
  return rg_thrift_fail(error, RG_THRIFT_ERROR_INTERNAL, "The column '%s' has no colon: write it as family:qualifier",
                        shown);
}

static inline gboolean parse_qualified(RgSlice text, RgColumn *column, GError **error) {
  *column = rg_column_parse(text);
  return rg_slice_is_set(column->qualifier) || fail_unqualified(text, error);
}

static inline void add_cell(RgBatch *batch, RgCellType type, RgColumn column, RgSlice value, gint64 timestamp) {
  RgCell cell = {column.family, column.qualifier, value, timestamp, .type = type};
  rg_batch_add_cell(batch, &cell);
}

static gboolean add_delete(RgBatch *batch, RgSlice text, gint64 timestamp, GError **error) {
  RgColumn column = rg_column_parse(text);
  RgCellType type = rg_slice_is_set(column.qualifier) ? RG_CELL_DELETE_COLUMN : RG_CELL_DELETE_FAMILY;
  return rg_thrift_add_delete(batch, type, column, timestamp, error);
}

static gint64 write_timestamp(const RgThriftCall *call) {
  return rg_arg_is_declared(call, TIMESTAMP) ? rg_arg_number(call, TIMESTAMP, 0) : RG_NOW;
}

static gboolean apply_attributes(RgThriftCall *call, RgBatch *batch, RgMutationOptions *options, GError **error) {
  RgAttributes attributes;
  if (!rg_thrift1_read_attributes(call, &attributes, error))
    return FALSE;
  options->attributes = attributes.others;
  return rg_attributes_apply_to_cells(&attributes, batch, 0, error);
}

/* ---- Puts and deletes ---- */

gboolean rg_thrift1_mutate_row(RgThriftCall *call, GError **error) {
  gint64 timestamp = write_timestamp(call);
  if (!rg_row_key_check(call->net->row, error) || !rg_thrift_check_timestamp(timestamp, error))
    return FALSE;
  RgBatch *batch = &call->scratch->batch;
  RgMutationOptions options = {0};
  rg_batch_add_row(batch, call->net->row)->puts_follow_deletes = TRUE;
  batch->mutations[0].options = &options;
  RgWireReader in = rg_arg_reader(call, MUTATIONS);
  for (guint n = rg_wire_read_list(&in, T_STRUCT); n > 0; n--) {
    Mutation mutation = read_mutation(&in);
    if (!rg_slice_is_set(mutation.column))
      return fail_missing("A mutation's column", error);
    *(mutation.is_delete ? &options.delete_durability : &options.durability) = mutation.durability;
    RgColumn column = rg_column_parse(mutation.column);
    if (mutation.is_delete && !add_delete(batch, mutation.column, timestamp, error))
      return FALSE;
    if (!mutation.is_delete && rg_slice_is_set(column.qualifier))
      add_cell(batch, RG_CELL_PUT, column, mutation.value, timestamp);
  }
  rg_batch_end_delete(batch, 0);
  if (!rg_read_check(&in, error) || !apply_attributes(call, batch, &options, error))
    return FALSE;
  if (batch->n_cells == 0)
    return rg_table_name_check(call->net->table, error);
  return rg_store_write(call->store, call->net->table, batch, error);
}

/* A BatchMutation becomes a mutation in the batch of puts, one in that of deletes, both or neither. */
typedef struct {
  RgBatch *puts;
  RgBatch *deletes;
  const RgMutationOptions *logged, *unlogged;
  gint64 timestamp;
  gboolean has_puts;
  gboolean has_deletes;
} RowChange;

static gboolean read_row_mutations(RgWireReader *in, RowChange *change, GError **error) {
  for (guint n = rg_wire_read_list(in, T_STRUCT); n > 0; n--) {
    Mutation mutation = read_mutation(in);
    if (!rg_slice_is_set(mutation.column))
      return fail_missing("A mutation's column", error);
    RgBatch *batch = mutation.is_delete ? change->deletes : change->puts;
    gboolean *started = mutation.is_delete ? &change->has_deletes : &change->has_puts;
    if (!*started)
      rg_batch_add_row(batch, rg_slice(NULL, 0)); /* the key may come after the list */
    *started = TRUE;
    batch->mutations[batch->n_mutations - 1].options =
        mutation.durability == RG_SKIP_WAL ? change->unlogged : change->logged;

    RgColumn column;
    if (mutation.is_delete) {
      if (!add_delete(batch, mutation.column, change->timestamp, error))
        return FALSE;
    } else if (parse_qualified(mutation.column, &column, error)) {
      add_cell(batch, RG_CELL_PUT, column, mutation.value, change->timestamp);
    } else {
      return FALSE;
    }
  }
  return rg_read_check(in, error);
}

static gboolean read_batch_mutation(RgWireReader *in, RowChange change, GError **error) {
  RgSlice row = {0};
  gboolean has_list = FALSE;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB1_BATCH_MUTATION_ROW, T_STRING)) {
      row = rg_wire_read_bytes(in);
    } else if (rg_wire_field_is(&field, HB1_BATCH_MUTATION_MUTATIONS, T_LIST)) {
      has_list = TRUE;
      if (!read_row_mutations(in, &change, error))
        return FALSE;
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  if (change.has_puts)
    change.puts->mutations[change.puts->n_mutations - 1].row = row;
  if (change.has_deletes) {
    RgMutation *deletes = &change.deletes->mutations[change.deletes->n_mutations - 1];
    deletes->row = row;
    rg_batch_end_delete(change.deletes, deletes->first_cell);
  }
  return rg_row_key_check(row, error) && rg_thrift_check_timestamp(change.timestamp, error) &&
         (has_list || fail_missing("A row's list of mutations", error));
}

gboolean rg_thrift1_mutate_rows(RgThriftCall *call, GError **error) {
  RgMutationOptions logged = {.durability = RG_SYNC_WAL}, unlogged = {.durability = RG_SKIP_WAL};
  RowChange change = {&call->scratch->batch, &call->scratch->second_batch, &logged, &unlogged,
                      .timestamp = write_timestamp(call)};
  RgWireReader in = rg_arg_reader(call, BATCHES);
  for (guint n = rg_wire_read_list(&in, T_STRUCT); n > 0; n--) {
    if (!read_batch_mutation(&in, change, error))
      return FALSE;
  }
  if (!rg_read_check(&in, error) || !apply_attributes(call, change.puts, &logged, error))
    return FALSE;
  unlogged.attributes = logged.attributes;
  /* Validate the deletes first, so that nothing is written unless everything is valid. The write validates the puts. */
  return rg_batch_check(change.deletes, error) && rg_thrift_write_actions(call, change.puts, error) &&
         (change.deletes->n_mutations == 0 || rg_thrift_write_actions(call, change.deletes, error));
}

gboolean rg_thrift1_delete(RgThriftCall *call, GError **error) {
  RgBatch *batch = &call->scratch->batch;
  RgAttributes attributes;
  if (!rg_thrift1_read_attributes(call, &attributes, error))
    return FALSE;
  rg_batch_add_row(batch, call->net->row);
  rg_batch_set_options(batch, 0, attributes.others, RG_DEFAULT_DURABILITY);
  if (!rg_arg_is_declared(call, COLUMN))
    rg_batch_add_delete(batch, RG_CELL_DELETE_ROW, (RgColumn){0}, write_timestamp(call));
  else if (!add_delete(batch, rg_arg_bytes(call, COLUMN), write_timestamp(call), error))
    return FALSE;
  return rg_store_write(call->store, call->net->table, batch, error);
}

/* ---- Counters ---- */

gboolean rg_thrift1_atomic_increment(RgThriftCall *call, GError **error) {
  RgColumn column = rg_column_parse(rg_arg_bytes(call, COLUMN));
  if (!rg_slice_is_set(column.qualifier))
    column.qualifier = rg_slice("", 0);
  RgBatch *batch = &call->scratch->batch;
  static const RgMutationOptions logged = {.durability = RG_SYNC_WAL}; /* as Java's incrementColumnValue() */
  rg_batch_add_row(batch, call->net->row)->options = &logged;
  rg_batch_add_increment(batch, column, rg_arg_number(call, AMOUNT, 0));
  return rg_store_write(call->store, call->net->table, batch, error) &&
         rg_return_i64(call, rg_counter_decode(batch->mutations[0].result->cells[0].value.data));
}

static gboolean run_increment(RgThriftCall *call, RgWireReader *in, GError **error) {
  RgSlice table = {0}, row = {0}, text = {0};
  gint64 amount = 0;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB1_TINCREMENT_TABLE, T_STRING))
      table = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB1_TINCREMENT_ROW, T_STRING))
      row = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB1_TINCREMENT_COLUMN, T_STRING))
      text = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB1_TINCREMENT_AMMOUNT, T_I64))
      amount = rg_wire_read_i64(in);
    else
      rg_wire_skip_field(in, &field);
  }
  call->net->table = table;
  call->net->row = row;
  RgColumn column;
  if (!parse_qualified(text, &column, error))
    return FALSE;
  RgBatch *batch = &call->scratch->batch;
  rg_batch_reset(batch);
  rg_batch_add_row(batch, row);
  rg_batch_add_increment(batch, column, amount);
  return rg_store_write(call->store, table, batch, error);
}

gboolean rg_thrift1_increment(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, INCREMENT);
  return run_increment(call, &in, error);
}

/* Increments are not idempotent: a retry would apply the earlier ones twice. */
static gboolean forbid_retry(guint n_applied, GError **error) {
  if (n_applied > 0 && rg_error_can_retry(*error) && (*error)->domain != RG_THRIFT_ERROR) {
    (*error)->domain = RG_ERROR;
    (*error)->code = RG_ERROR_DO_NOT_RETRY;
    g_prefix_error(error, "Increment %u failed, and those before it were applied: ", n_applied + 1);
  }
  return FALSE;
}

gboolean rg_thrift1_increment_rows(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, INCREMENTS);
  for (guint i = 0, count = rg_wire_read_list(&in, T_STRUCT); i < count; i++) {
    if (!run_increment(call, &in, error))
      return forbid_retry(i, error);
  }
  return rg_read_check(&in, error);
}

/* ---- Append and check ---- */

static gboolean add_appends(RgBatch *batch, RgWireReader *columns, RgWireReader *values, GError **error) {
  guint n_columns = rg_wire_read_list(columns, T_STRING), n_values = rg_wire_read_list(values, T_STRING);
  if (!rg_read_check(columns, error) || !rg_read_check(values, error))
    return FALSE;
  if (n_columns != n_values)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "An append needs a value for each column, but has %u for %u",
                   n_values, n_columns);
  for (guint i = 0; i < n_columns; i++) {
    RgColumn column;
    if (!parse_qualified(rg_wire_read_bytes(columns), &column, error))
      return FALSE;
    add_cell(batch, RG_CELL_APPEND, column, rg_wire_read_bytes(values), RG_NOW);
  }
  return TRUE;
}

gboolean rg_thrift1_append(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, APPEND), columns = {0}, values = {0};
  for (RgWireField field = {0}; rg_wire_read_field(&in, &field);) {
    if (rg_wire_field_is(&field, HB1_TAPPEND_TABLE, T_STRING))
      call->net->table = rg_wire_read_bytes(&in);
    else if (rg_wire_field_is(&field, HB1_TAPPEND_ROW, T_STRING))
      call->net->row = rg_wire_read_bytes(&in);
    else if (rg_wire_field_is(&field, HB1_TAPPEND_COLUMNS, T_LIST))
      columns = rg_read_deferred(&in, T_LIST);
    else if (rg_wire_field_is(&field, HB1_TAPPEND_VALUES, T_LIST))
      values = rg_read_deferred(&in, T_LIST);
    else
      rg_wire_skip_field(&in, &field);
  }
  if (columns.at == NULL || values.at == NULL)
    return fail_missing("The list of columns or of values", error);
  RgBatch *batch = &call->scratch->batch;
  rg_batch_add_row(batch, call->net->row);
  if (!add_appends(batch, &columns, &values, error) || !rg_store_write(call->store, call->net->table, batch, error))
    return FALSE;
  RgRowList list = rg_row_list_begin(call, RG_WIRE_RESULT, T_STRUCT, rg_thrift1_put_cells);
  rg_row_list_add_written(&list, batch->mutations[0].result);
  rg_row_list_end(&list);
  return TRUE;
}

gboolean rg_thrift1_check_and_put(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, MUTATION);
  Mutation mutation = read_mutation(&in);
  RgCondition condition = {.op = RG_COMPARE_EQUAL, .value = rg_arg_bytes(call, VALUE)};
  RgColumn column;
  if (!rg_row_key_check(call->net->row, error) || !parse_qualified(mutation.column, &column, error) ||
      !parse_qualified(rg_arg_bytes(call, COLUMN), &condition.column, error))
    return FALSE;
  RgBatch *batch = &call->scratch->batch;
  rg_batch_add_row(batch, call->net->row)->condition = &condition;
  RgMutationOptions options = {.durability = mutation.durability};
  batch->mutations[0].options = &options;
  add_cell(batch, RG_CELL_PUT, column, mutation.value, RG_NOW);
  return apply_attributes(call, batch, &options, error) &&
         rg_store_write(call->store, call->net->table, batch, error) &&
         rg_return_bool(call, batch->mutations[0].applied);
}
