/* Thrift 2's handlers for namespaces, region locations and the slow log. */
#include "server/thrift/v2/rg-thrift2-private.h"

/* ---- Namespaces ---- */

gboolean rg_thrift2_create_namespace(RgThriftCall *call, GError **error) {
  g_autoptr(RgNamespace) space = rg_thrift2_namespace_argument(call, error);
  return space && rg_store_create_namespace(call->store, space, error);
}

gboolean rg_thrift2_modify_namespace(RgThriftCall *call, GError **error) {
  g_autoptr(RgNamespace) space = rg_thrift2_namespace_argument(call, error);
  return space && rg_store_replace_namespace(call->store, space, error);
}

gboolean rg_thrift2_delete_namespace(RgThriftCall *call, GError **error) {
  return rg_store_delete_namespace(call->store, rg_arg_bytes(call, NAMESPACE), error);
}

gboolean rg_thrift2_get_namespace(RgThriftCall *call, GError **error) {
  g_autoptr(RgNamespace) space = rg_store_describe_namespace(call->store, rg_arg_bytes(call, NAMESPACE), error);
  if (space == NULL)
    return FALSE;
  RG_AUTO_OBJECT Hb2TNamespaceDescriptor *descriptor = rg_thrift2_describe_namespace(space);
  return rg_return_object(call, descriptor);
}

gboolean rg_thrift2_list_namespaces(RgThriftCall *call, GError **error) {
  gboolean names_only = call->method->variant == IN_BRIEF;
  g_autoptr(GPtrArray) spaces =
      (names_only ? rg_store_list_namespaces_in_brief : rg_store_list_namespaces)(call->store, error);
  if (spaces == NULL)
    return FALSE;
  rg_return_list(call, names_only ? T_STRING : T_STRUCT, spaces->len);
  for (guint i = 0; i < spaces->len; i++) {
    const RgNamespace *space = spaces->pdata[i];
    if (names_only)
      rg_wire_write_bytes(&call->out, rg_slice_of_text(space->name));
    else if (!rg_return_element(call, rg_thrift2_describe_namespace(space), error))
      return FALSE;
  }
  return TRUE;
}

/* ---- Regions. Without a cluster, their location is the address that the client connected to. ---- */

/* HBase's start code: clients detect a restart of the server by it. */
static gint64 start_code_ms;

__attribute__((constructor)) static void record_start_code(void) {
  start_code_ms = g_get_real_time() / 1000;
}

static Hb2THRegionLocation *location_of(const RgThriftCall *call, const char *table, const RgRegionInfo *region) {
  Hb2THRegionLocation *location = g_object_new(HB2_TYPE_T_H_REGION_LOCATION, NULL);
  g_object_set(location->serverName, "hostName", region->host ? region->host : call->net->local->host, "port",
               (gint)(region->host ? region->port : call->net->local->port), "startCode", start_code_ms, NULL);
  g_autoptr(GByteArray) name = rg_slice_to_array(rg_slice_of_text(table));
  g_autoptr(GByteArray) start = rg_slice_to_array(rg_slice_of_bytes(region->start));
  g_autoptr(GByteArray) end = rg_slice_to_array(rg_slice_of_bytes(region->end));
  g_object_set(location->regionInfo, "tableName", name, "startKey", start, "endKey", end, "offline", FALSE, "split",
               FALSE, "replicaId", 0, NULL);
  return location;
}

gboolean rg_thrift2_locate_region(RgThriftCall *call, GError **error) {
  g_autofree char *table = rg_table_name_parse(call->net->table, error);
  g_autoptr(GPtrArray) regions = table ? rg_store_list_regions(call->store, call->net->table, error) : NULL;
  if (regions == NULL)
    return FALSE;
  guint index = regions->len - 1;
  while (rg_slice_compare(rg_slice_of_bytes(((RgRegionInfo *)regions->pdata[index])->start), call->net->row) > 0)
    index--;
  RG_AUTO_OBJECT Hb2THRegionLocation *location = location_of(call, table, regions->pdata[index]);
  return rg_return_object(call, location);
}

gboolean rg_thrift2_locate_regions(RgThriftCall *call, GError **error) {
  g_autofree char *table = rg_table_name_parse(call->net->table, error);
  g_autoptr(GPtrArray) regions = table ? rg_thrift_list_regions(call, call->net->table, error) : NULL;
  if (regions == NULL)
    return FALSE;
  rg_return_list(call, T_STRUCT, regions->len);
  for (guint i = 0; i < regions->len; i++) {
    if (!rg_return_element(call, location_of(call, table, regions->pdata[i]), error))
      return FALSE;
  }
  return TRUE;
}

/* ---- The slow log ---- */

static gboolean matches_filter(const Hb2TLogQueryFilter *filter, const RgSlowCall *slow) {
  const char *port = strrchr(slow->client, ':'); /* a client of the Unix socket has none */
  g_autofree char *host = port ? g_strndup(slow->client, (gsize)(port - slow->client)) : NULL;
  const struct {
    const char *asked;
    gboolean holds;
  } tests[] = {
      {filter->tableName, g_strcmp0(filter->tableName, slow->table) == 0},
      {filter->clientAddress,
       !g_strcmp0(filter->clientAddress, slow->client) || !g_strcmp0(filter->clientAddress, host)},
      {filter->regionName, FALSE}, /* the log knows neither regions nor users */
      {filter->userName, FALSE},
  };
  guint n_asked = 0, n_held = 0;
  for (gsize i = 0; i < G_N_ELEMENTS(tests); i++) {
    gboolean asked = tests[i].asked != NULL && *tests[i].asked != '\0';
    n_asked += asked;
    n_held += asked && tests[i].holds;
  }
  return n_held == n_asked || (n_held > 0 && filter->filterByOperator != HB2_T_FILTER_BY_OPERATOR_AND);
}

static Hb2TOnlineLogRecord *record_of(const RgSlowCall *slow) {
  Hb2TOnlineLogRecord *record = g_object_new(HB2_TYPE_T_ONLINE_LOG_RECORD, NULL);
  record->startTime = slow->started_ms;
  record->processingTime = (gint32)(slow->duration_us / 1000);
  record->responseSize = (gint64)slow->reply_bytes;
  record->clientAddress = g_strdup(slow->client);
  record->serverClass = g_strdup(slow->front_end);
  record->methodName = g_strdup(slow->method);
  record->callDetails = g_strdup_printf("%s.%s%s", slow->front_end, slow->method, slow->failed ? " (failed)" : "");
  record->param = g_strdup_printf("table=%s, row=%s", slow->table, slow->row);
  return record;
}

gboolean rg_thrift2_get_slow_log(RgThriftCall *call, GError **error) {
  if (!rg_call_check(call->net, RG_INTENT_READ, RG_PERMISSION_ADMIN, RG_GLOBAL_SCOPE, error))
    return FALSE;
  g_autoptr(GPtrArray) servers = rg_arg_objects(call, SERVERS, HB2_TYPE_T_SERVER_NAME, error);
  RG_AUTO_OBJECT Hb2TLogQueryFilter *filter =
      servers ? rg_arg_object(call, LOG_FILTER, HB2_TYPE_T_LOG_QUERY_FILTER, error) : NULL;
  if (filter == NULL)
    return FALSE;
  gint32 limit = servers->len > 0 && filter->logType != HB2_T_LOG_TYPE_LARGE_LOG ? filter->limit : 0;
  g_autoptr(GPtrArray) calls = rg_slow_log_list(call->net->slow_log);
  g_autoptr(GPtrArray) wanted = g_ptr_array_new();
  for (guint i = 0; i < calls->len && (gint32)wanted->len < limit; i++) {
    if (matches_filter(filter, calls->pdata[i]))
      g_ptr_array_add(wanted, calls->pdata[i]);
  }
  rg_return_list(call, T_STRUCT, wanted->len);
  for (guint i = 0; i < wanted->len; i++) {
    if (!rg_return_element(call, record_of(wanted->pdata[i]), error))
      return FALSE;
  }
  return TRUE;
}

gboolean rg_thrift2_clear_slow_log(RgThriftCall *call, GError **error) {
  g_autoptr(GPtrArray) servers = rg_arg_objects(call, SERVERS, HB2_TYPE_T_SERVER_NAME, error);
  if (servers == NULL || !rg_call_check(call->net, RG_INTENT_MODIFY, RG_PERMISSION_ADMIN, RG_GLOBAL_SCOPE, error))
    return FALSE;
  if (servers->len > 0)
    rg_slow_log_clear(call->net->slow_log);
  rg_return_list(call, T_BOOL, servers->len);
  for (guint i = 0; i < servers->len; i++)
    rg_wire_write_bool(&call->out, TRUE);
  return TRUE;
}
