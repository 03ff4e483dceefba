/* The commands for the server's slow log. They ignore which servers are named, as there is one. */
#include "clients/c/rg-remote-slow-log.h"
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-shell-command.h"

static gboolean read_filter(const RgValue *options, Hb2TLogQueryFilter *filter, GError **error) {
  static const char *const keys[][2] = {
      {"REGION_NAME", "regionName"}, {"CLIENT_IP", "clientAddress"}, {"TABLE_NAME", "tableName"}, {"USER", "userName"}};
  g_auto(RgArena) arena = {0};
  gint64 limit = filter->limit;
  RgSlice text = rg_slice_of_text("OR");
  if (!rg_options_check(options, "REGION_NAME CLIENT_IP TABLE_NAME USER LIMIT FILTER_BY_OP", error) ||
      !rg_option_integer(options, "LIMIT", 0, G_MAXINT32, &limit, error) ||
      !rg_option_bytes(options, "FILTER_BY_OP", &arena, &text, error))
    return FALSE;
  gboolean needs_all = rg_slice_equal(text, rg_slice_of_text("AND"));
  if (!needs_all && !rg_slice_equal(text, rg_slice_of_text("OR")))
    return rg_value_refuse(rg_option(options, "FILTER_BY_OP"), "FILTER_BY_OP", "'AND' or 'OR'", error);
  g_object_set(filter, "limit", (int)limit, "filterByOperator",
               needs_all ? HB2_T_FILTER_BY_OPERATOR_AND : HB2_T_FILTER_BY_OPERATOR_OR, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
    text = rg_slice(NULL, 0);
    if (!rg_option_bytes(options, keys[i][0], &arena, &text, error))
      return FALSE;
    if (rg_slice_is_set(text))
      g_object_set(filter, keys[i][1], text.data, NULL);
  }
  return TRUE;
}

static RgValue *run_get(const RgInvocation *call, GError **error) {
  RG_AUTO_OBJECT Hb2TLogQueryFilter *filter = g_object_new(HB2_TYPE_T_LOG_QUERY_FILTER, NULL);
  if (!read_filter(call->n_args > 1 ? call->args[1] : NULL, filter, error))
    return NULL;
  g_autoptr(GPtrArray) records = rg_remote_list_slow_calls(rg_store_of(call), filter, error);
  if (records == NULL)
    return NULL;
  rg_output_line(rg_output_of(call), "Retrieved SlowLog Responses from RegionServers");
  rg_output_begin_items(rg_output_of(call));
  for (guint i = 0; i < records->len; i++) {
    const Hb2TOnlineLogRecord *record = records->pdata[i];
    g_autoptr(RgValue) item = rg_value_new_hash();
    rg_value_add_field(item, "startTime", rg_value_new_integer(record->startTime));
    rg_value_add_field(item, "processingTime", rg_value_new_integer(record->processingTime));
    rg_value_add_field(item, "clientAddress", rg_value_new_text(record->clientAddress));
    rg_value_add_field(item, "methodName", rg_value_new_text(record->methodName));
    rg_value_add_field(item, "param", rg_value_new_text(record->param));
    rg_value_add_field(item, "userName", rg_value_new_text(record->userName));
    g_autoptr(GString) line = g_string_new(NULL);
    rg_value_append_inspected(item, line);
    rg_output_line(rg_output_of(call), "%s", line->str);
    rg_output_item(rg_output_of(call), item);
  }
  return rg_value_new_nil();
}

static RgValue *run_clear(const RgInvocation *call, GError **error) {
  if (!rg_remote_clear_slow_calls(rg_store_of(call), error))
    return NULL;
  rg_output_line(rg_output_of(call), "Cleared Slowlog responses from 1/1 RegionServers");
  return rg_value_new_nil();
}

const RgCommand rg_slow_log_commands[] = {
    {"get_slowlog_responses", "v|h", run_get, 0,
     "Prints the server's latest slow calls.\nget_slowlog_responses '*', {'TABLE_NAME' => 't', 'LIMIT' => 50}"},
    {"clear_slowlog_responses", "|v", run_clear, 0, "Empties the slow log.\nclear_slowlog_responses"},
    {0},
};
