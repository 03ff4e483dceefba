/* rg-bench-api.h: the calls that the workloads make, in either Thrift API.
 * Rows go to a check as they are decoded; the caller looks at its fault. A table's name is canonical.
 * Threads: as for the link. */
#pragma once

#include "clients/c/rg-thrift-connection.h"
#include "clients/cli/bench/rg-record.h"

G_BEGIN_DECLS

/* The same fields of consecutive rows. */
typedef struct {
  guint32 first_row, n_rows;
  guint first_field, n_fields;
  guint edition;
} RgBenchPut;

/* An empty bound is open. */
typedef struct {
  RgRecordKey start, stop;
  gboolean reversed;
  gint32 page_rows;
} RgBenchScan;

typedef struct {
  guint number;
  gboolean (*has_table)(RgThriftConnection *link, RgSlice table, gboolean *exists, GError **error);
  gboolean (*create_table)(RgThriftConnection *link, RgSlice table, GError **error);
  gboolean (*put)(RgThriftConnection *link, RgSlice table, const RgBenchPut *put, GError **error);
  gboolean (*get)(RgThriftConnection *link, RgSlice table, guint32 row, RgRecordCheck *check, GError **error);

  /* Reads only the first page, in as few calls as the API allows. */
  gboolean (*short_scan)(RgThriftConnection *link, RgSlice table, const RgBenchScan *scan, RgRecordCheck *check,
                         GError **error);

  gboolean (*open_scanner)(RgThriftConnection *link, RgSlice table, const RgBenchScan *scan, gint32 *id,
                           GError **error);

  /* Fetching and closing differ between the APIs only in these. */
  const char *fetch_method, *close_method;
  void (*read_row)(RgWireReader *in, RgRecordCheck *check);
} RgBenchApi;

extern const RgBenchApi rg_bench_thrift1, rg_bench_thrift2;

/* Begins a data call. In both APIs its first argument is the table, or else the scanner. */
static inline void rg_bench_begin_on_table(RgThriftConnection *link, const char *method, RgSlice table) {
  rg_thrift_connection_begin(link, method, table);
  rg_wire_write_bytes_field(&link->out, 1, table);
}

static inline void rg_bench_begin_on_scanner(RgThriftConnection *link, const char *method, gint32 id) {
  rg_thrift_connection_begin(link, method, rg_slice_of_text(NULL));
  rg_wire_write_i32_field(&link->out, 1, id);
}

static inline void rg_bench_write_key(RgWireWriter *out, gint16 id, RgRecordKey key) {
  rg_wire_write_bytes_field(out, id, rg_slice_of_text(key.text));
}

static inline void rg_bench_write_value(RgWireWriter *out, gint16 id, guint32 row, guint field, guint edition) {
  char value[RG_RECORD_VALUE_BYTES];
  rg_record_value(row, field, edition, value);
  rg_wire_write_bytes_field(out, id, rg_slice(value, sizeof value));
}

/* Sends a call that returns a list of rows, and has @read_row read each. */
static inline gboolean rg_bench_call_for_rows(RgThriftConnection *link,
                                              void (*read_row)(RgWireReader *, RgRecordCheck *), RgRecordCheck *check,
                                              GError **error) {
  if (!rg_thrift_connection_call(link, T_LIST, error))
    return FALSE;
  for (guint left = rg_wire_read_list(&link->in, T_STRUCT); left > 0; left--)
    read_row(&link->in, check);
  return rg_thrift_connection_check_reply(link, error);
}

static inline gboolean rg_bench_call_for_id(RgThriftConnection *link, gint32 *id, GError **error) {
  if (!rg_thrift_connection_call(link, T_I32, error))
    return FALSE;
  *id = rg_wire_read_i32(&link->in);
  return TRUE;
}

static inline gboolean rg_bench_fetch(const RgBenchApi *api, RgThriftConnection *link, gint32 id, gint32 n_rows,
                                      RgRecordCheck *check, GError **error) {
  rg_bench_begin_on_scanner(link, api->fetch_method, id);
  rg_wire_write_i32_field(&link->out, 2, n_rows);
  return rg_bench_call_for_rows(link, api->read_row, check, error);
}

static inline gboolean rg_bench_close_scanner(const RgBenchApi *api, RgThriftConnection *link, gint32 id,
                                              GError **error) {
  rg_bench_begin_on_scanner(link, api->close_method, id);
  return rg_thrift_connection_call(link, T_VOID, error);
}

G_END_DECLS
