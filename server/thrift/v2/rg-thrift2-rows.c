/* Thrift 2's handlers for reading and writing rows. */
#include "server/scanners/rg-scan-reply.h"
#include "server/thrift/rg-thrift-scanner.h"
#include "server/thrift/v2/rg-thrift2-private.h"
#include "store/filter/rg-filter.h"
#include "store/rg-strict.h"

/* ---- Gets ---- */

typedef struct {
  RgSink sink;
  gboolean found;
} Existence;

static gboolean record_existence(RgSink *sink, const RgRow *row, G_GNUC_UNUSED GError **error) {
  ((Existence *)sink)->found = row->n_cells > 0;
  return TRUE;
}

static guint put_existence(guint8 **at, gboolean compact, const RgRow *row) {
  *at = rg_wire_put_bool(*at, compact, row->n_cells > 0);
  return 1;
}

/* Reads up to @count gets, which is 1 to RG_GET_BATCH_SIZE, and runs them. Returns: how many; 0 for a failure. */
static guint run_gets(RgThriftCall *call, RgWireReader *in, guint count, RgSink *sink, GError **error) {
  enum { MAX_FILTER_BYTES = 4 * 1024 * 1024 };
  RgGet gets[RG_GET_BATCH_SIZE];
  gboolean ok;
  guint n_read = 0;
  gsize filter_bytes = 0;
  do {
    RgGet *get = &gets[n_read++];
    ok = rg_thrift2_read_get(call, in, get, error) &&
         (!get->first_cell_only || call->method->variant == IN_BRIEF ||
          rg_strict_allows("existence_only in a get", RG_ERROR_ILLEGAL_ARGUMENT, error));
    get->first_cell_only |= call->method->variant == IN_BRIEF;
    call->net->row = get->row;
    filter_bytes += rg_filter_held_bytes(get->query.filter);
  } while (ok && n_read < count && filter_bytes < MAX_FILTER_BYTES);
  if (ok)
    ok = rg_store_get(call->store, call->net->table, gets, n_read, sink, error);
  else
    call->n_actions = 0; /* HBase would not have begun its batch */
  for (guint i = 0; i < n_read; i++)
    rg_filter_unref(gets[i].query.filter);
  return ok ? n_read : 0;
}

gboolean rg_thrift2_get(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, GET);
  if (call->method->variant == IN_BRIEF) {
    Existence existence = {{record_existence}, FALSE};
    return run_gets(call, &in, 1, &existence.sink, error) && rg_return_bool(call, existence.found);
  }
  RgRowList result = rg_row_list_single(call, rg_result_put);
  if (!run_gets(call, &in, 1, &result.sink, error))
    return FALSE;
  rg_thrift_call_resume(call);
  return TRUE;
}

gboolean rg_thrift2_get_multiple(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, GETS);
  guint left = rg_wire_read_list(&in, T_STRUCT);
  if (!rg_read_check(&in, error) || !rg_table_name_check(call->net->table, error))
    return FALSE;
  call->n_actions = left > 1 ? left : 0;
  RgRowList list = call->method->variant == IN_BRIEF ? rg_row_list_begin(call, RG_WIRE_RESULT, T_BOOL, put_existence)
                                                     : rg_row_list_begin(call, RG_WIRE_RESULT, T_STRUCT, rg_result_put);
  gint64 next_check_us = 0;
  while (left > 0) {
    guint n_run = run_gets(call, &in, MIN(left, RG_GET_BATCH_SIZE), &list.sink, error);
    left -= n_run;
    if (n_run == 0 || (left > 0 && !rg_call_check_abandoned(call->net, &next_check_us, error)))
      return FALSE;
  }
  rg_row_list_end(&list);
  return TRUE;
}

/* ---- Writes ---- */

/* Reads the method's one mutation into the call's batch. */
static gboolean read_mutation(RgThriftCall *call, gboolean *wants_results, GError **error) {
  guint role = (guint)call->method->variant;
  RgWireReader in = rg_arg_reader(call, role);
  if (!rg_thrift2_read_mutation(call, &in, role, wants_results, error))
    return FALSE;
  call->n_actions = role == ROW_MUTATIONS; /* HBase sends it as a batch of one */
  return TRUE;
}

gboolean rg_thrift2_mutate(RgThriftCall *call, GError **error) {
  RgBatch *batch = &call->scratch->batch;
  gboolean wants_results = FALSE;
  if (!read_mutation(call, &wants_results, error))
    return FALSE;
  call->net->row = batch->mutations[0].row;
  if (!rg_store_write(call->store, call->net->table, batch, error))
    return FALSE;
  if (call->method->variant == INCREMENT || call->method->variant == APPEND) {
    RgRowList result = rg_row_list_single(call, rg_result_put);
    rg_row_list_add_written(&result, wants_results ? batch->mutations[0].result : &(RgRow){0});
    rg_thrift_call_resume(call);
  }
  return TRUE;
}

gboolean rg_thrift2_mutate_multiple(RgThriftCall *call, GError **error) {
  guint role = (guint)call->method->variant;
  RgWireReader in = rg_arg_reader(call, role == PUT ? PUTS : DELETES);
  for (guint n = rg_wire_read_list(&in, T_STRUCT); n > 0; n--) {
    if (!rg_thrift2_read_mutation(call, &in, role, NULL, error))
      return FALSE;
  }
  if (!rg_read_check(&in, error) || !rg_thrift_write_actions(call, &call->scratch->batch, error))
    return FALSE;
  if (role == DELETE)
    rg_return_list(call, T_STRUCT, 0);
  return TRUE;
}

gboolean rg_thrift2_check_and_mutate(RgThriftCall *call, GError **error) {
  gint64 op = rg_arg_number(call, COMPARE_OP, RG_COMPARE_EQUAL);
  if (op < RG_COMPARE_LESS || op > RG_COMPARE_NO_OP)
    return rg_read_check(&(RgWireReader){.fault = "has an unknown compareOp"}, error);
  if (call->method->variant == ROW_MUTATIONS && !rg_arg_is_set(call, VALUE) &&
      !rg_strict_allows("checkAndMutate without a value", RG_ERROR_ILLEGAL_ARGUMENT, error))
    return FALSE;
  RgBatch *batch = &call->scratch->batch;
  if (!read_mutation(call, NULL, error))
    return FALSE;
  if (!rg_slice_equal(batch->mutations[0].row, call->net->row))
    return rg_batch_check(batch, error) &&
           rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The row of the mutation must match the row that is checked");

  RgCondition condition = {
      {rg_arg_bytes(call, FAMILY), rg_arg_bytes(call, QUALIFIER)}, (RgCompareOp)op, .value = rg_arg_bytes(call, VALUE)};
  batch->mutations[0].condition = &condition;
  return rg_store_write(call->store, call->net->table, batch, error) &&
         rg_return_bool(call, batch->mutations[0].applied);
}

/* ---- Scans ---- */

static gint32 rows_asked_for(const RgThriftCall *call) {
  return (gint32)rg_arg_number(call, N_ROWS, 1);
}

gboolean rg_thrift2_scan(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, SCAN);
  RgScan scan;
  gboolean read = rg_thrift2_read_scan(call, &in, &scan, error);
  G_GNUC_UNUSED g_autoptr(RgFilter) filter = scan.query.filter;
  call->net->row = scan.start;
  if (!read)
    return FALSE;
  if (rg_arg_is_declared(call, N_ROWS))
    return rg_thrift_scan_once(call, &scan, rows_asked_for(call), rg_result_put, error);
  return rg_thrift_scanner_open(call, &scan, rg_result_put, error);
}

gboolean rg_thrift2_fetch(RgThriftCall *call, GError **error) {
  return rg_thrift_scanner_fetch(call, (gint32)rg_arg_number(call, SCANNER, 0), rows_asked_for(call), error);
}

gboolean rg_thrift2_close(RgThriftCall *call, G_GNUC_UNUSED GError **error) {
  rg_thrift_scanner_close(call, (gint32)rg_arg_number(call, SCANNER, 0));
  return TRUE;
}
