#include "store/cluster/admin/rg-master.h"

enum { TIMEOUT_MINUTES = 10 }; /* that of HBase's own client */
enum { META_CONSISTENCY_TIMEOUT_MS = 10000 };
enum { PROCEDURE_NOT_FOUND = 0, PROCEDURE_RUNNING = 1 };

void *rg_master_call(RgMaster *self, const char *method, const void *request,
                     const ProtobufCMessageDescriptor *reply_type, GError **error) {
  static const Rpc__EmptyMsg nothing = RPC__EMPTY_MSG__INIT;
  RgClusterCall call = {.method = method, .request = request ? request : &nothing, .reply_type = reply_type};
  return rg_cluster_call_master(self->cluster, &call, &self->arena, error);
}

static void set_number(ProtobufCMessage *message, const char *name, guint64 value) {
  const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
  G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = TRUE;
  G_STRUCT_MEMBER(guint64, message, field->offset) = value;
}

void *rg_master_start(RgMaster *self, const char *method, void *request, const ProtobufCMessageDescriptor *reply_type,
                      GError **error) {
  set_number(request, "nonce_group", self->cluster->nonce_group);
  set_number(request, "nonce", rg_cluster_new_nonce(self->cluster));
  RgClusterCall call = {.method = method, .request = request, .reply_type = reply_type, .has_nonce = TRUE};
  return rg_cluster_call_master(self->cluster, &call, &self->arena, error);
}

gboolean rg_master_run(RgMaster *self, const char *method, void *request, GError **error) {
  const Rpc__CreateTableResponse *started =
      rg_master_start(self, method, request, &rpc__create_table_response__descriptor, error);
  return started != NULL && (!started->has_proc_id || rg_master_await_procedure(self, method, started->proc_id, error));
}

/* ---- Waiting ---- */

static gboolean fail_outcome_unknown(const char *what, const char *why, GError **error) {
  return rg_fail(error, RG_ERROR_OUTCOME_UNKNOWN, "%s has started, but its outcome is unknown: %s", what, why);
}

gboolean rg_master_await(RgMaster *self, const char *what, RgProbe *probe, void *data, GError **error) {
  gint64 started_us = g_get_monotonic_time();
  RgRetry retry = rg_retry_begin(&self->cluster->context);
  retry.deadline_us = started_us + TIMEOUT_MINUTES * G_TIME_SPAN_MINUTE;
  do {
    g_auto(RgArena) arena = {0};
    g_autoptr(GError) failure = NULL;
    gboolean done = FALSE;
    if (!probe(self->cluster, data, &arena, &done, &failure))
      return rg_error_can_retry(failure) ? fail_outcome_unknown(what, failure->message, error)
                                         : rg_fail_with(error, g_steal_pointer(&failure));
    if (done)
      return TRUE;
    /* Poll at about an eighth of the elapsed time, rather than doubling the pause, to notice the end soon. */
    retry.n_pauses = g_bit_storage((gulong)((g_get_monotonic_time() - started_us) / (32 * G_TIME_SPAN_MILLISECOND)));
  } while (rg_retry_pause(&retry));
  return fail_outcome_unknown(what, "it was still running in the cluster when the wait for it ended", error);
}

static gboolean report_late_failure(const Rpc__ForeignExceptionMessage *failure, GError **error) {
  const Rpc__GenericExceptionMessage *cause = failure->generic_exception;
  if (cause == NULL || cause->class_name == NULL)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The master gave the change up, and does not say why");
  return rg_fail_with(
      error, rg_java_exception_to_error(rg_slice_of_text(cause->class_name), rg_slice_of_text(cause->message)));
}

static gboolean probe_procedure(RgCluster *cluster, void *id, RgArena *arena, gboolean *done, GError **error) {
  RgClusterCall call = {.method = "getProcedureResult", .request = id, &rpc__get_procedure_result_response__descriptor};
  const Rpc__GetProcedureResultResponse *result = rg_cluster_call_master(cluster, &call, arena, error);
  if (result == NULL)
    return FALSE;
  if (result->state == PROCEDURE_NOT_FOUND)
    return rg_fail(error, RG_ERROR_IO, "the master no longer knows its procedure");
  *done = result->state != PROCEDURE_RUNNING;
  return result->exception == NULL || report_late_failure(result->exception, error);
}

gboolean rg_master_await_procedure(RgMaster *self, const char *what, guint64 id, GError **error) {
  Rpc__GetProcedureResultRequest request = RPC__GET_PROCEDURE_RESULT_REQUEST__INIT;
  request.proc_id = id;
  return rg_master_await(self, what, probe_procedure, &request, error);
}

/* ---- Tables ---- */

static gboolean cover_all_keys(const GPtrArray *locations) {
  RgSlice next = {0};
  for (guint i = 0; i < locations->len; i++) {
    const RgLocation *location = locations->pdata[i];
    if (!rg_slice_equal(location->start, next) || (location->end.len == 0) != (i + 1 == locations->len))
      return FALSE;
    next = location->end;
  }
  return locations->len > 0;
}

GPtrArray *rg_master_locate(RgMaster *self, const char *table, RgTableState *state, GError **error) {
  RgRetry retry = rg_retry_begin(&self->cluster->context);
  rg_retry_shorten_deadline(&retry, META_CONSISTENCY_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND);
  for (;;) {
    if (!rg_cluster_table_state(self->cluster, table, state, error))
      return NULL;
    g_autoptr(GPtrArray) locations = rg_locator_list(&self->cluster->locator, table, error);
    if (locations == NULL || cover_all_keys(locations))
      return g_steal_pointer(&locations);
    if (!rg_retry_pause(&retry)) {
      g_set_error(error, RG_ERROR, RG_ERROR_BUSY, "The regions of %s in hbase:meta leave a gap or overlap", table);
      return NULL;
    }
  }
}

gboolean rg_master_explain(const char *table, GError **error) {
  static const struct {
    RgErrorCode code;
    const char *ending;
  } sentences[] = {
      {RG_ERROR_TABLE_NOT_FOUND, ": there is no such table"},
      {RG_ERROR_TABLE_EXISTS, ": the table already exists"},
      {RG_ERROR_TABLE_NOT_ENABLED, " is disabled."},
      {RG_ERROR_TABLE_NOT_DISABLED, " is enabled. Disable it first."},
  };
  for (gsize i = 0; error != NULL && i < G_N_ELEMENTS(sentences); i++) {
    if (g_error_matches(*error, RG_ERROR, sentences[i].code)) {
      g_clear_error(error);
      return rg_fail(error, sentences[i].code, "%s%s", table, sentences[i].ending);
    }
  }
  return FALSE;
}
