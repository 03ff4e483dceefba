/* A phone book: createTable, mutateRow, getRow and a scan. Usage: phone_book [HOST:PORT] */
#include <stdio.h>

#include "gateway.h"

static void create_table(Hb1HbaseIf *client, GByteArray *table) {
  g_autoptr(GByteArray) name = gateway_bytes("phone");
  g_autoptr(GPtrArray) families = g_ptr_array_new_with_free_func(g_object_unref);
  g_ptr_array_add(families, g_object_new(HB1_TYPE_COLUMN_DESCRIPTOR, "name", name, NULL));
  Hb1IOError *io = NULL;
  Hb1IllegalArgument *illegal = NULL;
  Hb1AlreadyExists *exists = NULL;
  g_autoptr(GError) error = NULL;
  hb1_hbase_if_create_table(client, table, families, &io, &illegal, &exists, &error);
  if (exists != NULL)
    g_object_unref(exists); /* from an earlier run */
  else
    gateway_check(error, io, illegal);
}

static void add_number(Hb1HbaseIf *client, GByteArray *table, const char *name, const char *number) {
  g_autoptr(GByteArray) row = gateway_bytes(name);
  g_autoptr(GByteArray) column = gateway_bytes("phone:home");
  g_autoptr(GByteArray) value = gateway_bytes(number);
  gateway_put(client, table, row, column, value);
}

/* Binary fields are not NUL-terminated. */
static void print_cell(const GByteArray *row, const GByteArray *column, const GByteArray *value) {
  printf("%.*s %.*s %.*s\n", (int)row->len, row->data, (int)column->len, column->data, (int)value->len, value->data);
}

/* The rows here have one column each, so getRow's map is safe: see README.md. */
static void look_up(Hb1HbaseIf *client, GByteArray *table, const char *name) {
  g_autoptr(GByteArray) row = gateway_bytes(name);
  g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(g_object_unref);
  Hb1IOError *io = NULL;
  GError *error = NULL;
  hb1_hbase_if_get_row(client, &results, table, row, NULL, &io, &error);
  gateway_check(error, io, NULL);
  if (results->len == 0) {
    printf("%s is not listed\n", name);
    return;
  }
  GHashTableIter cells;
  g_hash_table_iter_init(&cells, ((Hb1TRowResult *)results->pdata[0])->columns);
  for (gpointer column, cell; g_hash_table_iter_next(&cells, &column, &cell);)
    print_cell(row, column, ((Hb1TCell *)cell)->value);
}

int main(int argc, char **argv) {
  Hb1HbaseIf *client = gateway_connect(argc > 1 ? argv[1] : "127.0.0.1:9090");
  g_autoptr(GByteArray) table = gateway_bytes("example_phones");
  create_table(client, table);
  add_number(client, table, "grace", "555-0102");
  add_number(client, table, "ada", "555-0101");
  look_up(client, table, "grace");
  look_up(client, table, "alan");
  puts("everyone:");
  gateway_scan(client, table, print_cell);
  g_object_unref(client);
  return EXIT_SUCCESS;
}
