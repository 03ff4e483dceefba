#include "gateway.h"

#include <gio/gio.h>
#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/transport/thrift_buffered_transport.h>
#include <thrift/c_glib/transport/thrift_socket.h>

enum { DEFAULT_PORT = 9090, PAGE_ROWS = 1000 };

void gateway_check(const GError *error, const Hb1IOError *io, const Hb1IllegalArgument *illegal) {
  if (error == NULL)
    return;
  g_printerr("%s\n", io ? io->message : illegal ? illegal->message : error->message);
  exit(EXIT_FAILURE);
}

Hb1HbaseIf *gateway_connect(const char *address) {
  GError *error = NULL;
  g_autoptr(GSocketConnectable) parsed = g_network_address_parse(address, DEFAULT_PORT, &error);
  gateway_check(error, NULL, NULL);
  GNetworkAddress *server = G_NETWORK_ADDRESS(parsed);

  /* These three last as long as the program. */
  ThriftSocket *socket = g_object_new(THRIFT_TYPE_SOCKET, "hostname", g_network_address_get_hostname(server), "port",
                                      (guint)g_network_address_get_port(server), NULL);
  ThriftTransport *transport = g_object_new(THRIFT_TYPE_BUFFERED_TRANSPORT, "transport", socket, NULL);
  ThriftProtocol *protocol = g_object_new(THRIFT_TYPE_BINARY_PROTOCOL, "transport", transport, NULL);
  thrift_transport_open(transport, &error);
  gateway_check(error, NULL, NULL);
  return g_object_new(HB1_TYPE_HBASE_CLIENT, "input_protocol", protocol, "output_protocol", protocol, NULL);
}

GByteArray *gateway_bytes(const char *text) {
  return g_byte_array_new_take((guint8 *)g_strdup(text), strlen(text));
}

void gateway_put(Hb1HbaseIf *client, GByteArray *table, GByteArray *row, GByteArray *column, GByteArray *value) {
  g_autoptr(GPtrArray) mutations = g_ptr_array_new_with_free_func(g_object_unref);
  g_ptr_array_add(mutations, g_object_new(HB1_TYPE_MUTATION, "column", column, "value", value, NULL));
  Hb1IOError *io = NULL;
  Hb1IllegalArgument *illegal = NULL;
  GError *error = NULL;
  hb1_hbase_if_mutate_row(client, table, row, mutations, NULL, &io, &illegal, &error);
  gateway_check(error, io, illegal);
}

void gateway_scan(Hb1HbaseIf *client, GByteArray *table, GatewayVisit visit) {
  Hb1IOError *io = NULL;
  Hb1IllegalArgument *illegal = NULL;
  GError *error = NULL;
  gint32 scanner = 0;

  /* sortColumns returns a row's cells as a list. The default, a map, can lose cells in c_glib: see README.md. */
  Hb1TScan *scan = g_object_new(HB1_TYPE_T_SCAN, "sortColumns", TRUE, NULL);
  hb1_hbase_if_scanner_open_with_scan(client, &scanner, table, scan, NULL, &io, &error);
  g_object_unref(scan);
  gateway_check(error, io, NULL);

  g_autoptr(GPtrArray) page = g_ptr_array_new_with_free_func(g_object_unref);
  do {
    g_ptr_array_set_size(page, 0);
    hb1_hbase_if_scanner_get_list(client, &page, scanner, PAGE_ROWS, &io, &illegal, &error);
    gateway_check(error, io, illegal);
    for (guint r = 0; r < page->len; r++) {
      const Hb1TRowResult *row = page->pdata[r];
      for (guint c = 0; c < row->sortedColumns->len; c++) {
        const Hb1TColumn *column = row->sortedColumns->pdata[c];
        visit(row->row, column->columnName, column->cell->value);
      }
    }
  } while (page->len > 0);
  hb1_hbase_if_scanner_close(client, scanner, &io, &illegal, &error);
  gateway_check(error, io, illegal);
}
