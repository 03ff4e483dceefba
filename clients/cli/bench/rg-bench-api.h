/* rg-bench-api.h: the calls that the workloads make, implemented once for Thrift 1 and once for Thrift 2.
 * Reads pass each row to an RgBenchCheck as they decode it; the caller then looks for a mismatch. Table names must be
 * canonical, as rg_table_name_parse() returns them.
 * Threads: any, but a connection serves one thread at a time. */
#pragma once

#include "clients/c/rg-thrift-connection.h"
#include "clients/cli/bench/rg-bench-row.h"

G_BEGIN_DECLS

/* Writes the same consecutive fields in each of some consecutive rows. */
typedef struct {
  guint32 first_row, n_rows;
  guint first_field, n_fields;
  guint version;
} RgBenchPut;

/* An empty bound is open. */
typedef struct {
  RgBenchKey start, stop;
  gboolean reversed;
  gint32 page_rows;
  const char *filter; /* nullable */
} RgBenchScan;

typedef struct {
  guint number;
  gboolean (*has_table)(RgThriftConnection *conn, RgSlice table, gboolean *exists, GError **error);
  gboolean (*create_table)(RgThriftConnection *conn, RgSlice table, GError **error);
  gboolean (*put)(RgThriftConnection *conn, RgSlice table, const RgBenchPut *put, GError **error);
  gboolean (*get)(RgThriftConnection *conn, RgSlice table, guint32 row, RgBenchCheck *check, GError **error);

  /* Reads one cell. @value is valid until the next call, and must start unset; so it stays if the cell is missing. */
  gboolean (*get_cell)(RgThriftConnection *conn, RgSlice table, guint32 row, guint field, RgSlice *value,
                       GError **error);

  /* Adds 1 to the counter in @row, and sets @sum to its new value. */
  gboolean (*increment)(RgThriftConnection *conn, RgSlice table, guint32 row, gint64 *sum, GError **error);

  /* Reads only the first page, in as few calls as the API allows. */
  gboolean (*short_scan)(RgThriftConnection *conn, RgSlice table, const RgBenchScan *scan, RgBenchCheck *check,
                         GError **error);

  gboolean (*open_scanner)(RgThriftConnection *conn, RgSlice table, const RgBenchScan *scan, gint32 *id,
                           GError **error);

  /* Fetching and closing differ between the APIs only in these. */
  const char *fetch_method, *close_method;
  void (*read_row)(RgWireReader *in, RgBenchCheck *check);
} RgBenchApi;

extern const RgBenchApi rg_bench_thrift1, rg_bench_thrift2;

/* Every data call of both APIs has its table, or else its scanner, as the first argument. */
static inline void rg_bench_begin_on_table(RgThriftConnection *conn, const char *method, RgSlice table) {
  rg_thrift_connection_begin(conn, method, table);
  rg_wire_write_bytes_field(&conn->out, HB2_GET_ARG_TABLE, table);
}

static inline void rg_bench_begin_on_scanner(RgThriftConnection *conn, const char *method, gint32 id) {
  rg_thrift_connection_begin(conn, method, rg_slice_of_text(NULL));
  rg_wire_write_i32_field(&conn->out, HB1_SCANNER_GET_LIST_ARG_ID, id);
}

static inline void rg_bench_write_key(RgWireWriter *out, gint16 id, RgBenchKey key) {
  rg_wire_write_bytes_field(out, id, rg_slice_of_text(key.text));
}

static inline void rg_bench_write_value(RgWireWriter *out, gint16 id, guint32 row, guint field, guint version) {
  char value[RG_BENCH_VALUE_BYTES];
  rg_bench_value(row, field, version, value);
  rg_wire_write_bytes_field(out, id, rg_slice(value, sizeof value));
}

/* Sends a call that returns a list of rows, and has @read_row read each. */
static inline gboolean rg_bench_call_for_rows(RgThriftConnection *conn,
                                              void (*read_row)(RgWireReader *, RgBenchCheck *), RgBenchCheck *check,
                                              GError **error) {
  if (!rg_thrift_connection_call(conn, T_LIST, error))
    return FALSE;
  for (guint left = rg_wire_read_list(&conn->in, T_STRUCT); left > 0; left--)
    read_row(&conn->in, check);
  return rg_thrift_connection_check_reply(conn, error);
}

static inline gboolean rg_bench_call_for_id(RgThriftConnection *conn, gint32 *id, GError **error) {
  if (!rg_thrift_connection_call(conn, T_I32, error))
    return FALSE;
  *id = rg_wire_read_i32(&conn->in);
  return TRUE;
}

static inline gboolean rg_bench_fetch(const RgBenchApi *api, RgThriftConnection *conn, gint32 id, gint32 n_rows,
                                      RgBenchCheck *check, GError **error) {
  rg_bench_begin_on_scanner(conn, api->fetch_method, id);
  rg_wire_write_i32_field(&conn->out, HB1_SCANNER_GET_LIST_ARG_NB_ROWS, n_rows);
  return rg_bench_call_for_rows(conn, api->read_row, check, error);
}

static inline gboolean rg_bench_close_scanner(const RgBenchApi *api, RgThriftConnection *conn, gint32 id,
                                              GError **error) {
  rg_bench_begin_on_scanner(conn, api->close_method, id);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

G_END_DECLS
