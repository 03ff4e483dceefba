#include "clients/c/rg-remote-slow-log.h"

#include "clients/c/rg-remote-private.h"

/* To rowgate, any server name means itself. HBase's gateway would need the real ones. */
static RgThriftConnection *begin(RgStore *store, const char *method, GError **error) {
  if (!rg_store_is_remote(store) || !((RgRemoteStore *)store)->has_admin) {
    g_set_error_literal(error, RG_ERROR, RG_ERROR_UNSUPPORTED, "The slow log needs --server with a rowgate");
    return NULL;
  }
  RgThriftConnection *conn = rg_remote_begin(store, method, RG_NO_TABLE);
  RG_AUTO_OBJECT Hb2TServerName *server = g_object_new(HB2_TYPE_T_SERVER_NAME, "hostName", "rowgate", NULL);
  rg_wire_write_field(&conn->out, HB2_GET_SLOW_LOG_RESPONSES_ARG_SERVER_NAMES, T_SET);
  rg_wire_write_list(&conn->out, T_STRUCT, 1);
  rg_generated_write(&conn->out, server);
  return conn;
}

GPtrArray *rg_remote_list_slow_calls(RgStore *store, Hb2TLogQueryFilter *filter, GError **error) {
  g_autoptr(RgThriftConnection) conn = begin(store, "getSlowLogResponses", error);
  if (conn == NULL)
    return NULL;
  rg_wire_write_field(&conn->out, HB2_GET_SLOW_LOG_RESPONSES_ARG_LOG_QUERY_FILTER, T_STRUCT);
  rg_generated_write(&conn->out, filter);
  if (!rg_thrift_connection_call(conn, T_LIST, error))
    return NULL;
  g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func(g_object_unref);
  for (guint n = rg_wire_read_list(&conn->in, T_STRUCT); n > 0 && conn->in.fault == NULL; n--) {
    gpointer record = rg_generated_read(&conn->in, HB2_TYPE_T_ONLINE_LOG_RECORD, NULL);
    if (record == NULL)
      rg_wire_reader_fail(&conn->in, "lacks a required field");
    else
      g_ptr_array_add(records, record);
  }
  return rg_thrift_connection_check_reply(conn, error) ? g_steal_pointer(&records) : NULL;
}

gboolean rg_remote_clear_slow_calls(RgStore *store, GError **error) {
  g_autoptr(RgThriftConnection) conn = begin(store, "clearSlowLogResponses", error);
  return conn != NULL && rg_thrift_connection_call(conn, T_LIST, error);
}
