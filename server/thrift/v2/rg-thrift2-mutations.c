/* Decodes TPut, TDelete, TIncrement, TAppend and TRowMutations into the store's RgBatch. */
#include "server/thrift/v2/rg-thrift2-private.h"

/* The ids that differ between the four structs; 0 if a struct lacks the field. All have TPut's row and column ids. */
typedef struct {
  gint16 timestamp;
  gint16 delete_type;
  gint16 attributes;
  gint16 durability;
  gint16 visibility;
  gint16 return_results;
} FieldIds;

static const FieldIds field_ids[] = {
    [PUT] = {.timestamp = HB2_TPUT_TIMESTAMP,
             .attributes = HB2_TPUT_ATTRIBUTES,
             .durability = HB2_TPUT_DURABILITY,
             .visibility = HB2_TPUT_CELL_VISIBILITY},
    [DELETE] = {.timestamp = HB2_TDELETE_TIMESTAMP,
                .delete_type = HB2_TDELETE_DELETE_TYPE,
                .attributes = HB2_TDELETE_ATTRIBUTES,
                .durability = HB2_TDELETE_DURABILITY},
    [INCREMENT] = {.attributes = HB2_TINCREMENT_ATTRIBUTES,
                   .durability = HB2_TINCREMENT_DURABILITY,
                   .visibility = HB2_TINCREMENT_CELL_VISIBILITY,
                   .return_results = HB2_TINCREMENT_RETURN_RESULTS},
    [APPEND] = {.attributes = HB2_TAPPEND_ATTRIBUTES,
                .durability = HB2_TAPPEND_DURABILITY,
                .visibility = HB2_TAPPEND_CELL_VISIBILITY,
                .return_results = HB2_TAPPEND_RETURN_RESULTS},
};

/* The decoded fields of one such struct. Cells go directly into the batch, except those of a delete. */
typedef struct {
  RgSlice row;
  gboolean has_columns;
  RgWireReader delete_columns;
  gint64 timestamp;
  gint32 delete_type;
  RgAttributes attributes;
  RgDurability durability;
  RgSlice visibility;
  gboolean has_return_results, return_results;
} Change;

static void read_values(RgWireReader *in, RgBatch *batch, RgCellType type) {
  for (guint n = rg_wire_read_list(in, T_STRUCT); n > 0 && !in->fault; n--) {
    RgCell cell = rg_result_read_cell(in);
    cell.type = type;
    cell.has_ttl = FALSE;
    if (type == RG_CELL_APPEND)
      cell.timestamp = RG_NOW; /* as in HBase's gateway */
    rg_batch_add_cell(batch, &cell);
  }
}

static void read_increment(RgWireReader *in, RgBatch *batch) {
  RgColumn column = {0};
  gint64 amount = 1;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TCOLUMN_INCREMENT_FAMILY, T_STRING))
      column.family = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_INCREMENT_QUALIFIER, T_STRING))
      column.qualifier = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_INCREMENT_AMOUNT, T_I64))
      amount = rg_wire_read_i64(in);
    else
      rg_wire_skip_field(in, &field);
  }
  RG_READ_REQUIRE(in, column.family.data, "family", "TColumnIncrement");
  RG_READ_REQUIRE(in, column.qualifier.data, "qualifier", "TColumnIncrement");
  rg_batch_add_increment(batch, column, amount);
}

static void read_columns(RgWireReader *in, RgBatch *batch, guint role, Change *change) {
  change->has_columns = TRUE;
  if (role == DELETE) {
    change->delete_columns = rg_read_deferred(in, T_LIST);
  } else if (role == INCREMENT) {
    for (guint n = rg_wire_read_list(in, T_STRUCT); n > 0 && !in->fault; n--)
      read_increment(in, batch);
  } else {
    read_values(in, batch, role == PUT ? RG_CELL_PUT : RG_CELL_APPEND);
  }
}

static void require_fields(RgWireReader *in, guint role, const Change *change) {
  if (role == PUT) {
    RG_READ_REQUIRE(in, change->row.data, "row", "TPut");
    RG_READ_REQUIRE(in, change->has_columns, "columnValues", "TPut");
  } else if (role == DELETE) {
    RG_READ_REQUIRE(in, change->row.data, "row", "TDelete");
  } else if (role == INCREMENT) {
    RG_READ_REQUIRE(in, change->row.data, "row", "TIncrement");
    RG_READ_REQUIRE(in, change->has_columns, "columns", "TIncrement");
  } else {
    RG_READ_REQUIRE(in, change->row.data, "row", "TAppend");
    RG_READ_REQUIRE(in, change->has_columns, "columns", "TAppend");
  }
}

static RgDurability read_durability(RgWireReader *in) {
  guint32 number = (guint32)rg_wire_read_i32(in);
  return number <= RG_FSYNC_WAL ? (RgDurability)number : RG_DEFAULT_DURABILITY;
}

/* A missing expression is an empty one, which a cluster with labels refuses. */
static RgSlice read_visibility(RgWireReader *in) {
  RgSlice expression = rg_slice("", 0);
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TCELL_VISIBILITY_EXPRESSION, T_STRING))
      expression = rg_wire_read_bytes(in);
    else
      rg_wire_skip_field(in, &field);
  }
  return expression;
}

static inline gboolean is_field(const RgWireField *field, gint16 id, ThriftType type) {
  return id != 0 && rg_wire_field_is(field, id, type);
}

static void read_fields(RgThriftCall *call, RgWireReader *in, guint role, Change *change) {
  const FieldIds *ids = &field_ids[role];
  *change = (Change){.timestamp = RG_NOW, .delete_type = HB2_T_DELETE_TYPE_DELETE_COLUMNS};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (is_field(&field, HB2_TPUT_ROW, T_STRING))
      change->row = rg_wire_read_bytes(in);
    else if (is_field(&field, HB2_TPUT_COLUMN_VALUES, T_LIST))
      read_columns(in, &call->scratch->batch, role, change);
    else if (is_field(&field, ids->timestamp, T_I64))
      change->timestamp = rg_wire_read_i64(in);
    else if (is_field(&field, ids->delete_type, T_I32))
      change->delete_type = rg_wire_read_i32(in);
    else if (is_field(&field, ids->attributes, T_MAP))
      change->attributes = rg_attributes_read(call, in);
    else if (is_field(&field, ids->durability, T_I32))
      change->durability = read_durability(in);
    else if (is_field(&field, ids->visibility, T_STRUCT))
      change->visibility = read_visibility(in);
    else if (is_field(&field, ids->return_results, T_BOOL))
      change->return_results = field.flag;
    else
      rg_wire_skip_field(in, &field);
    change->has_return_results |= is_field(&field, ids->return_results, T_BOOL);
  }
  require_fields(in, role, change);
}

static gboolean add_markers(RgThriftCall *call, Change *change, GError **error) {
  static const RgCellType types[] = {RG_CELL_DELETE_VERSION, RG_CELL_DELETE_COLUMN, RG_CELL_DELETE_FAMILY,
                                     RG_CELL_DELETE_FAMILY_VERSION};
  RgBatch *batch = &call->scratch->batch;
  RgWireReader *in = &change->delete_columns;
  guint first_cell = batch->n_cells;
  guint count = change->has_columns ? rg_wire_read_list(in, T_STRUCT) : 0;
  if (count == 0)
    return rg_read_check(in, error) && rg_thrift_add_delete(batch, RG_CELL_DELETE_ROW, (RgColumn){0},
                                                            change->has_columns ? RG_NOW : change->timestamp, error);
  if ((guint32)change->delete_type >= G_N_ELEMENTS(types))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "There is no deleteType %d", change->delete_type);

  RgCellType type = types[change->delete_type];
  for (; count > 0; count--) {
    RgThrift2Column entry = rg_thrift2_read_column(in);
    if (!rg_read_check(in, error))
      return FALSE;
    if (type == RG_CELL_DELETE_FAMILY_VERSION && !entry.has_timestamp)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "DELETE_FAMILY_VERSION needs a timestamp in each column");
    if (!rg_thrift_add_delete(batch, type, entry.column, entry.has_timestamp ? entry.timestamp : RG_NOW, error))
      return FALSE;
  }
  rg_batch_end_delete(batch, first_cell);
  return TRUE;
}

/* Adds one of the four structs to the batch's last mutation. */
static gboolean read_change(RgThriftCall *call, RgWireReader *in, guint role, Change *change, GError **error) {
  RgBatch *batch = &call->scratch->batch;
  guint first_cell = batch->n_cells;
  read_fields(call, in, role, change);
  if (!rg_read_check(in, error) || !rg_row_key_check(change->row, error))
    return FALSE;
  if (rg_slice_is_set(change->visibility))
    rg_attribute_list_add_labels(&change->attributes.others, &change->visibility, 1, &call->scratch->arena);
  rg_batch_set_options(batch, first_cell, change->attributes.others, change->durability);
  if (role == DELETE)
    return add_markers(call, change, error);
  if (batch->n_cells == first_cell)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "No columns to write");
  for (guint i = first_cell; i < batch->n_cells; i++) {
    if (batch->cells[i].timestamp == RG_NO_TIMESTAMP || role != PUT)
      batch->cells[i].timestamp = change->timestamp;
  }
  return rg_thrift_check_timestamp(change->timestamp, error) &&
         rg_attributes_apply_to_cells(&change->attributes, batch, first_cell, error);
}

static gboolean fail_other_row(RgSlice row, RgSlice expected, GError **error) {
  g_autofree char *shown = rg_slice_show(row);
  g_autofree char *shown_expected = rg_slice_show(expected);
  return rg_fail(error, RG_ERROR_IO,
                 "The row in the recently added Put/Delete <%s> doesn't match the original one <%s>", shown,
                 shown_expected);
}

/* One TMutation, a union. */
static gboolean read_entry(RgThriftCall *call, RgWireReader *in, RgSlice row, GError **error) {
  guint n_changes = 0;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (field.type != T_STRUCT || (field.id != HB2_TMUTATION_PUT && field.id != HB2_TMUTATION_DELETE_SINGLE)) {
      rg_wire_skip_field(in, &field);
      continue;
    }
    Change change;
    if (!read_change(call, in, field.id == HB2_TMUTATION_PUT ? PUT : DELETE, &change, error))
      return FALSE;
    if (!rg_slice_equal(change.row, row))
      return fail_other_row(change.row, row, error);
    n_changes++;
  }
  if (n_changes != 1)
    rg_wire_reader_fail(in, "has a TMutation that is not one put or one delete");
  return rg_read_check(in, error);
}

static gboolean read_row_mutations(RgThriftCall *call, RgWireReader *in, RgSlice *row, GError **error) {
  RgWireReader entries = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TROW_MUTATIONS_ROW, T_STRING))
      *row = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TROW_MUTATIONS_MUTATIONS, T_LIST))
      entries = rg_read_deferred(in, T_LIST);
    else
      rg_wire_skip_field(in, &field);
  }
  RG_READ_REQUIRE(in, row->data, "row", "TRowMutations");
  RG_READ_REQUIRE(in, entries.at, "mutations", "TRowMutations");
  if (!rg_read_check(in, error) || !rg_row_key_check(*row, error))
    return FALSE;
  for (guint n = rg_wire_read_list(&entries, T_STRUCT); n > 0; n--) {
    if (!read_entry(call, &entries, *row, error))
      return FALSE;
  }
  return rg_read_check(&entries, error);
}

gboolean rg_thrift2_read_mutation(RgThriftCall *call, RgWireReader *in, guint role, gboolean *wants_results,
                                  GError **error) {
  RgMutation *mutation = rg_batch_add_row(&call->scratch->batch, rg_slice(NULL, 0));
  if (role == ROW_MUTATIONS)
    return read_row_mutations(call, in, &mutation->row, error);
  Change change;
  if (!read_change(call, in, role, &change, error))
    return FALSE;
  mutation->row = change.row;
  if (wants_results == NULL || (role != INCREMENT && role != APPEND))
    return TRUE;
  *wants_results = change.return_results;
  return change.has_return_results || rg_attributes_want_results(&change.attributes, wants_results, error);
}
