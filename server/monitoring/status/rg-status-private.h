/* rg-status-private.h: the routes under /-/, and what they share. The JSON is the page's, and no API.
 * Threads: any; a request serves one. */
#pragma once

#include <jansson.h>

#include "server/monitoring/status/rg-status.h"

typedef struct {
  RgHttpHandler handler;
  RgServer *server;
  RgLeases *leases;
  gint64 started_ms;
} RgStatusHandler;

typedef struct {
  const RgStatusHandler *status;
  RgCall *call;
  const RgHttpRequest *http;
  RgHttpReply *reply;
  GHashTable *fields; /* of the query */
} RgStatusRequest;

/* Returns: (transfer none) (nullable): a field of the query. */
static inline const char *rg_status_field(const RgStatusRequest *self, const char *name) {
  return (const char *)g_hash_table_lookup(self->fields, name);
}

/* Sets @table to the field `table`, or fails. */
gboolean rg_status_require_table(const RgStatusRequest *self, RgSlice *table, GError **error);

/* ---- The routes. Each writes the body of the reply. ---- */

gboolean rg_status_show_metrics(const RgStatusRequest *request, GError **error);
gboolean rg_status_show_page(const RgStatusRequest *request, GError **error);
gboolean rg_status_show_script(const RgStatusRequest *request, GError **error);
gboolean rg_status_show_overview(const RgStatusRequest *request, GError **error);
gboolean rg_status_show_tables(const RgStatusRequest *request, GError **error);
gboolean rg_status_show_table(const RgStatusRequest *request, GError **error);
gboolean rg_status_show_rows(const RgStatusRequest *request, GError **error);
gboolean rg_status_show_value(const RgStatusRequest *request, GError **error);

/* Returns: (transfer none) (nullable): the page's script at @path. */
const char *rg_status_find_script(RgSlice path);

/* Adds `tableCount`, and `tables` with the first few and their regions. */
gboolean rg_status_add_first_tables(RgStore *store, json_t *overview, GError **error);

/* ---- JSON. Each new value is (transfer full). ---- */

/* All of @bytes, with \xNN for the backslash and for each byte that is not printable ASCII. */
json_t *rg_json_of_bytes(RgSlice bytes);

/* The nullable @text, made valid UTF-8. */
json_t *rg_json_of_text(const char *text);

/* Takes @json, and writes it as the body, within the memory budget. */
gboolean rg_status_write_json(const RgStatusRequest *request, json_t *json, GError **error);
