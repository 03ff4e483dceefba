/* Stores and lists cells of any bytes. Usage: hex_cells HOST:PORT put|scan TABLE
 *
 * A cell is a line ROW,QUALIFIER,VALUE in hexadecimal, and belongs to family f. */
#include <stdio.h>

#include "gateway.h"

#define FAMILY "f:"

/* Returns: (transfer full): @prefix, then the bytes that @hex spells. */
static GByteArray *parse_hex(const char *prefix, const char *hex) {
  GByteArray *bytes = gateway_bytes(prefix);
  for (; *hex != '\0'; hex += 2) {
    if (!g_ascii_isxdigit(hex[0]) || !g_ascii_isxdigit(hex[1])) {
      g_printerr("Not a hexadecimal byte: %.2s\n", hex);
      exit(EXIT_FAILURE);
    }
    guint8 byte = g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
    g_byte_array_append(bytes, &byte, 1);
  }
  return bytes;
}

static void put_lines(Hb1HbaseIf *client, GByteArray *table) {
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
    g_auto(GStrv) parts = g_strsplit(g_strchomp(line), ",", 0);
    if (g_strv_length(parts) != 3) {
      g_printerr("A line must be ROW,QUALIFIER,VALUE\n");
      exit(EXIT_FAILURE);
    }
    g_autoptr(GByteArray) row = parse_hex("", parts[0]);
    g_autoptr(GByteArray) column = parse_hex(FAMILY, parts[1]);
    g_autoptr(GByteArray) value = parse_hex("", parts[2]);
    gateway_put(client, table, row, column, value);
  }
  free(line);
}

static void print_hex(const GByteArray *bytes, guint start, char end) {
  for (guint i = start; i < bytes->len; i++)
    printf("%02x", bytes->data[i]);
  putchar(end);
}

static void print_cell(const GByteArray *row, const GByteArray *column, const GByteArray *value) {
  print_hex(row, 0, ',');
  print_hex(column, strlen(FAMILY), ',');
  print_hex(value, 0, '\n');
}

int main(int argc, char **argv) {
  if (argc != 4 || !(g_str_equal(argv[2], "put") || g_str_equal(argv[2], "scan"))) {
    g_printerr("Usage: hex_cells HOST:PORT put|scan TABLE\n");
    return EXIT_FAILURE;
  }
  Hb1HbaseIf *client = gateway_connect(argv[1]);
  g_autoptr(GByteArray) table = gateway_bytes(argv[3]);
  if (g_str_equal(argv[2], "put"))
    put_lines(client, table);
  else
    gateway_scan(client, table, print_cell);
  g_object_unref(client);
  return EXIT_SUCCESS;
}
