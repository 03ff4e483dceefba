/* The remote store's write. It sends a batch in as few calls as preserve its order: consecutive puts share one call,
 * and so do consecutive deletes. */
#include "clients/c/rg-remote-private.h"
#include "thrift/rg-generated.h"

enum {
  CELL_OVERHEAD_BYTES = 4 * RG_WIRE_MAX_FIELD_BYTES + 3 * RG_WIRE_MAX_SIZE_BYTES + RG_WIRE_MAX_NUMBER_BYTES + 1,
};

typedef enum { KIND_PUT, KIND_DELETE, KIND_INCREMENT, KIND_APPEND, KIND_MIXED, KIND_UNSUPPORTED } Kind;

/* Cells that fit into one TPut, TDelete, TIncrement or TAppend. */
typedef struct {
  RgSlice row;
  const RgCell *cells;
  guint n_cells;
  gboolean sync;
  const RgMutationOptions *options; /* nullable; the commands give a mutation only one, and only for attributes */
} Part;

static gboolean same_part(const RgCell *a, const RgCell *b) {
  if (a->type != b->type || a->type == RG_CELL_DELETE_ROW)
    return FALSE;
  if (a->type == RG_CELL_DELETE_FAMILY) /* in one TDelete, a family's second marker would replace its first */
    return rg_slice_compare(a->family, b->family) < 0;
  return rg_cell_is_marker(a) || (a->has_ttl == b->has_ttl && (!a->has_ttl || a->ttl_ms == b->ttl_ms));
}

static Part part_at(const RgBatch *batch, const RgMutation *mutation, guint first) {
  Part part = {mutation->row, rg_batch_cells_of(batch, mutation) + first, 1, batch->sync, mutation->options};
  while (first + part.n_cells < mutation->n_cells &&
         same_part(&part.cells[part.n_cells - 1], &part.cells[part.n_cells]))
    part.n_cells++;
  return part;
}

static Kind kind_of_cell(const RgCell *cell) {
  if (rg_cell_is_marker(cell))
    return KIND_DELETE;
  return cell->type == RG_CELL_PUT ? KIND_PUT : cell->type == RG_CELL_INCREMENT ? KIND_INCREMENT : KIND_APPEND;
}

static Kind kind_of(const RgBatch *batch, const RgMutation *mutation) {
  Part first = part_at(batch, mutation, 0);
  if (first.n_cells == mutation->n_cells && mutation->condition == NULL)
    return kind_of_cell(first.cells);
  gboolean seen[KIND_MIXED] = {FALSE};
  for (guint i = 0; i < mutation->n_cells; i++)
    seen[kind_of_cell(&first.cells[i])] = TRUE;
  gboolean ordered = mutation->puts_follow_deletes && seen[KIND_PUT] && seen[KIND_DELETE];
  return seen[KIND_INCREMENT] || seen[KIND_APPEND] || ordered ? KIND_UNSUPPORTED : KIND_MIXED;
}

/* A TColumnValue. A bulk load spends its time here. */
RG_WIRE_INLINE void write_value(RgWireWriter *out, gboolean compact, const RgCell *cell) {
  guint8 *at =
      rg_wire_writer_reserve(out, CELL_OVERHEAD_BYTES + cell->family.len + cell->qualifier.len + cell->value.len);
  at = rg_wire_put_bytes_field(at, compact, cell->family, HB2_TCOLUMN_VALUE_FAMILY, 0);
  at = rg_wire_put_bytes_field(at, compact, cell->qualifier, HB2_TCOLUMN_VALUE_QUALIFIER, HB2_TCOLUMN_VALUE_FAMILY);
  at = rg_wire_put_bytes_field(at, compact, cell->value, HB2_TCOLUMN_VALUE_VALUE, HB2_TCOLUMN_VALUE_QUALIFIER);
  if (cell->timestamp != RG_NOW && cell->type == RG_CELL_PUT)
    at = rg_wire_put_i64_field(at, compact, cell->timestamp, HB2_TCOLUMN_VALUE_TIMESTAMP, HB2_TCOLUMN_VALUE_VALUE);
  rg_wire_writer_commit(out, rg_wire_put_stop(at));
}

/* A TColumn of a delete, or a TColumnIncrement: they differ only in what their number means. */
static void write_column(RgWireWriter *out, const RgCell *cell) {
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, HB2_TCOLUMN_FAMILY, cell->family);
  rg_wire_write_bytes_field(out, HB2_TCOLUMN_QUALIFIER, cell->qualifier);
  if (cell->type == RG_CELL_INCREMENT)
    rg_wire_write_i64_field(out, HB2_TCOLUMN_INCREMENT_AMOUNT, rg_counter_decode(cell->value.data));
  else if (cell->timestamp != RG_NOW)
    rg_wire_write_i64_field(out, HB2_TCOLUMN_TIMESTAMP, cell->timestamp);
  rg_wire_write_struct_end(out);
}

static gint32 delete_type(RgCellType type) {
  return type == RG_CELL_DELETE_VERSION ? 0 : type == RG_CELL_DELETE_COLUMN ? 1 : type == RG_CELL_DELETE_FAMILY ? 2 : 3;
}

static void write_part(RgWireWriter *out, Part part) {
  /* All four structs have TPut's row and column ids, and in each the durability's id follows that of the attributes. */
  static const gint16 attribute_ids[] = {[KIND_PUT] = HB2_TPUT_ATTRIBUTES,
                                         [KIND_DELETE] = HB2_TDELETE_ATTRIBUTES,
                                         [KIND_INCREMENT] = HB2_TINCREMENT_ATTRIBUTES,
                                         [KIND_APPEND] = HB2_TAPPEND_ATTRIBUTES};
  const RgCell *first = part.cells;
  Kind kind = kind_of_cell(first);
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, HB2_TPUT_ROW, part.row);
  if (first->type != RG_CELL_DELETE_ROW) {
    rg_wire_write_list_field(out, HB2_TPUT_COLUMN_VALUES, T_STRUCT, part.n_cells);
    for (guint i = 0; i < part.n_cells; i++) {
      if (kind == KIND_PUT || kind == KIND_APPEND)
        write_value(out, out->compact, &part.cells[i]);
      else
        write_column(out, &part.cells[i]);
    }
    if (kind == KIND_DELETE)
      rg_wire_write_i32_field(out, HB2_TDELETE_DELETE_TYPE, delete_type(first->type));
  } else if (first->timestamp != RG_NOW) {
    rg_wire_write_i64_field(out, HB2_TDELETE_TIMESTAMP, first->timestamp);
  }
  gboolean has_ttl = first->has_ttl && kind != KIND_DELETE;
  RgAttributeList others = part.options ? part.options->attributes : (RgAttributeList){0};
  if (has_ttl || others.count > 0)
    rg_wire_write_map_field(out, attribute_ids[kind], T_STRING, T_STRING, others.count + (has_ttl ? 1 : 0));
  rg_remote_write_attributes(out, others);
  if (has_ttl) {
    guint8 ttl[sizeof(gint64)];
    rg_counter_encode(first->ttl_ms, ttl);
    rg_wire_write_bytes(out, rg_slice_of_text("_ttl"));
    rg_wire_write_bytes(out, rg_slice(ttl, sizeof ttl));
  }
  if (part.sync)
    rg_wire_write_i32_field(out, (gint16)(attribute_ids[kind] + 1), HB2_T_DURABILITY_FSYNC_WAL);
  rg_wire_write_struct_end(out);
}

static void write_row_mutations(RgWireWriter *out, gint16 id, const RgBatch *batch, const RgMutation *mutation) {
  rg_wire_write_struct_field(out, id);
  rg_wire_write_bytes_field(out, HB2_TROW_MUTATIONS_ROW, mutation->row);
  rg_wire_write_field(out, HB2_TROW_MUTATIONS_MUTATIONS, T_LIST);
  gsize list = rg_wire_open_list(out, T_STRUCT);
  guint n_parts = 0;
  for (guint first = 0; first < mutation->n_cells; n_parts++) {
    Part part = part_at(batch, mutation, first);
    rg_wire_write_struct_begin(out);
    rg_wire_write_field(out, part.cells->type == RG_CELL_PUT ? HB2_TMUTATION_PUT : HB2_TMUTATION_DELETE_SINGLE,
                        T_STRUCT);
    write_part(out, part);
    rg_wire_write_struct_end(out);
    first += part.n_cells;
  }
  rg_wire_close_list(out, list, T_STRUCT, n_parts);
  rg_wire_write_struct_end(out);
}

static gboolean send_mixed(RgStore *store, RgSlice table, const RgBatch *batch, RgMutation *mutation, GError **error) {
  const RgCondition *condition = mutation->condition;
  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(store, condition ? "checkAndMutate" : "mutateRow", table);
  conn->not_idempotent = !rg_batch_is_idempotent(batch, mutation);
  if (condition != NULL) {
    rg_wire_write_bytes_field(&conn->out, HB2_CHECK_AND_MUTATE_ARG_ROW, mutation->row);
    rg_wire_write_bytes_field(&conn->out, HB2_CHECK_AND_MUTATE_ARG_FAMILY, condition->column.family);
    rg_wire_write_bytes_field(&conn->out, HB2_CHECK_AND_MUTATE_ARG_QUALIFIER, condition->column.qualifier);
    rg_wire_write_i32_field(&conn->out, HB2_CHECK_AND_MUTATE_ARG_COMPARE_OP, (gint32)condition->op);
    rg_wire_write_bytes_field(&conn->out, HB2_CHECK_AND_MUTATE_ARG_VALUE, condition->value);
  }
  write_row_mutations(&conn->out,
                      condition ? HB2_CHECK_AND_MUTATE_ARG_ROW_MUTATIONS : HB2_MUTATE_ROW_ARG_TROW_MUTATIONS, batch,
                      mutation);
  if (!rg_thrift_connection_call(conn, condition ? T_BOOL : T_VOID, error))
    return FALSE;
  mutation->applied = condition == NULL || conn->flag;
  return TRUE;
}

static gboolean send_one(RgStore *store, RgSlice table, const RgBatch *batch, RgMutation *mutation, Kind kind,
                         GError **error) {
  static const char *const methods[] = {"put", "deleteSingle", "increment", "append"};
  if (kind == KIND_MIXED)
    return send_mixed(store, table, batch, mutation, error);
  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(store, methods[kind], table);
  conn->not_idempotent = !rg_batch_is_idempotent(batch, mutation);
  rg_wire_write_field(&conn->out, HB2_PUT_ARG_TPUT, T_STRUCT);
  write_part(&conn->out, part_at(batch, mutation, 0));
  gboolean has_result = kind == KIND_INCREMENT || kind == KIND_APPEND;
  RgRow result;
  if (!rg_thrift_connection_call(conn, has_result ? T_STRUCT : T_VOID, error) ||
      (has_result && !rg_remote_read_row(conn, &result, error)))
    return FALSE;
  mutation->result = has_result ? rg_row_copy(&result) : NULL;
  mutation->applied = TRUE;
  return TRUE;
}

static gboolean send_many(RgStore *store, RgSlice table, const RgBatch *batch, RgMutation *mutations, guint count,
                          Kind kind, GError **error) {
  g_autoptr(RgThriftConnection) conn =
      rg_remote_begin_on(store, kind == KIND_PUT ? "putMultiple" : "deleteMultiple", table);
  rg_wire_write_list_field(&conn->out, HB2_PUT_MULTIPLE_ARG_TPUTS, T_STRUCT, count);
  for (const RgMutation *mutation = mutations; mutation < mutations + count; mutation++)
    write_part(&conn->out, (Part){mutation->row, rg_batch_cells_of(batch, mutation), mutation->n_cells, batch->sync,
                                  mutation->options});
  if (!rg_thrift_connection_call(conn, T_VOID, error))
    return FALSE;
  for (guint i = 0; i < count; i++)
    mutations[i].applied = TRUE;
  return TRUE;
}

static gboolean fits_schema(const RgBatch *batch, const RgMutation *mutation, const RgSchema *schema) {
  for (guint i = 0; i < mutation->n_cells; i++) {
    const RgCell *cell = &rg_batch_cells_of(batch, mutation)[i];
    if (cell->type != RG_CELL_DELETE_ROW && !rg_schema_find_family(schema, cell->family))
      return FALSE;
  }
  return TRUE;
}

/* The gateway does not say which rows of a call failed. If the error is an unknown family, the schema shows which. */
static void set_mutation_errors(RgStore *store, RgSlice table, const RgBatch *batch, RgMutation *mutations, guint count,
                                const GError *failure) {
  g_autoptr(RgSchema) schema =
      count > 1 && failure->code == RG_ERROR_NO_SUCH_FAMILY ? rg_store_describe_table(store, table, NULL) : NULL;
  for (guint i = 0; i < count; i++) {
    mutations[i].applied = schema != NULL && fits_schema(batch, &mutations[i], schema);
    mutations[i].error = mutations[i].applied ? NULL : g_error_copy(failure);
  }
}

static gboolean check_kinds(const RgBatch *batch, GError **error) {
  for (guint i = 0; i < batch->n_mutations; i++) {
    if (kind_of(batch, &batch->mutations[i]) == KIND_UNSUPPORTED)
      return rg_fail(error, RG_ERROR_UNSUPPORTED,
                     "Thrift 2 cannot join an increment or an append with other changes or a condition, nor order the "
                     "puts of a change after its deletes");
  }
  return TRUE;
}

/* How many mutations from @first on can share a call. One that is not idempotent goes alone, because the reply to a
 * failed call does not say which of its rows were applied. */
static guint count_shared(const RgBatch *batch, guint first, Kind kind) {
  guint end = first;
  while (end < batch->n_mutations && kind <= KIND_DELETE && kind_of(batch, &batch->mutations[end]) == kind &&
         (kind == KIND_PUT || rg_batch_is_idempotent(batch, &batch->mutations[end])))
    end++;
  return MAX(end - first, 1);
}

static void mark_unsent(RgBatch *batch, guint first, const GError *cause) {
  RgErrorCode code = cause->code == RG_ERROR_OUTCOME_UNKNOWN ? RG_ERROR_IO : (RgErrorCode)cause->code;
  for (guint i = first; i < batch->n_mutations; i++)
    batch->mutations[i].error =
        g_error_new(RG_ERROR, code, "Not sent, as an earlier change failed: %s", cause->message);
}

gboolean rg_remote_write(RgStore *store, RgSlice table, RgBatch *batch, GError **error) {
  if (!rg_table_name_check(table, error) || !check_kinds(batch, error))
    return FALSE;
  for (guint first = 0, count; first < batch->n_mutations; first += count) {
    RgMutation *mutations = batch->mutations + first;
    Kind kind = kind_of(batch, mutations);
    count = count_shared(batch, first, kind);
    g_autoptr(GError) failure = NULL;
    if (count == 1 ? send_one(store, table, batch, mutations, kind, &failure)
                   : send_many(store, table, batch, mutations, count, kind, &failure))
      continue;
    if (first == 0 && rg_error_is_table_unavailable(failure))
      return rg_fail_with(error, g_steal_pointer(&failure));
    set_mutation_errors(store, table, batch, mutations, count, failure);
    /* The failed call may yet be applied, so going on could reorder the changes to a row. */
    if (failure->code == RG_ERROR_OUTCOME_UNKNOWN || rg_error_can_retry(failure) ||
        rg_error_is_table_unavailable(failure)) {
      mark_unsent(batch, first + count, failure);
      break;
    }
  }
  return rg_batch_report(batch, error);
}
