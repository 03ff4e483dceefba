/* rg-exchange.h: one REST request and its reply.
 *
 * The exchange records the first error, which becomes the reply. A function that parses part of the request returns
 * a harmless default on error, so parse all parts first, and check rg_exchange_ok() before acting on them. Returned
 * slices live as long as the exchange.
 * Threads: only the thread that handles the request. RgRest is shared by all threads. */
#pragma once

#include <jansson.h>

#include "base/rg-lock.h"
#include "server/rest/rg-rest.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum { RG_MAX_PATH_SEGMENTS = 4 };

/* The values are letters, so that a list of formats can be written as a string, in order of preference. */
typedef enum { RG_JSON = 'j', RG_XML = 'x', RG_PROTOBUF = 'p', RG_RAW = 'r', RG_TEXT = 't' } RgBodyFormat;
#define RG_CELL_FORMATS "jxp"
#define RG_METADATA_FORMATS "tjxp"

typedef struct {
  RgHttpHandler handler;
  RgLeases *leases;
  gint64 started_ms;
  RgLock compressors_lock; /* no other lock is taken while this one is held */
  GQueue idle_compressors; /* of GConverter, under @compressors_lock */
} RgRest;

typedef struct {
  RgRest *rest;
  RgCall *call;
  const RgHttpRequest *request;
  RgHttpReply *reply;
  RgSlice path[RG_MAX_PATH_SEGMENTS]; /* still percent-encoded; empty if absent */
  RgSlice table;
  RgBodyFormat body_format;
  RgBodyFormat reply_format;
  gboolean base64_keys;
  gboolean in_filter; /* the document being read is the JSON filter of a scanner */
  RgArena arena;
  GString *inflated;   /* nullable */
  gsize parser_bytes;  /* an estimate of what the parser and its tree take */
  gsize batch_bytes;   /* of the mutations read so far */
  gsize charged_bytes; /* to the memory budget, for the four above */
  GError *error;       /* in RG_ERROR, or in RG_HTTP_ERROR with the status as its code */
} RgExchange;

#define RG_HTTP_ERROR (rg_http_error_quark())
GQuark rg_http_error_quark(void);

static inline gboolean rg_exchange_ok(const RgExchange *self) {
  return self->error == NULL;
}

/* These record an error unless there is one, and return FALSE. The second uses status 400, and the message "@what
 * must be @wanted, not '@given'". */
gboolean rg_exchange_fail(RgExchange *self, guint status, const char *format, ...) G_GNUC_PRINTF(3, 4);
gboolean rg_exchange_refuse(RgExchange *self, const char *what, const char *wanted, RgSlice given);

/* Returns: (transfer none): @bytes made safe for a message. */
const char *rg_exchange_show(RgExchange *self, RgSlice bytes);

/* Returns: (transfer full): the URL of the request without its query, followed by @suffix. */
char *rg_exchange_url(const RgExchange *self, const char *suffix);

/* Answers 201, with rg_exchange_url() as the Location. */
void rg_exchange_created(RgExchange *self, const char *suffix);

/* Charges the memory budget for what the body has become so far. Call it as that grows; it may wait, or fail. */
gboolean rg_exchange_charge(RgExchange *self);

/* Call it once the parser and its tree have been freed. It frees the inflated body, and lowers the charge. */
void rg_exchange_end_parsing(RgExchange *self);

/* Frees what is left after rg_exchange_end_parsing(). */
void rg_exchange_clear(RgExchange *self);

/* Appends to the reply, if the budget allows. */
void rg_exchange_send(RgExchange *self, RgSlice bytes);

static inline gboolean rg_exchange_method_is(const RgExchange *self, const char *method) {
  return g_str_equal(self->request->method, method);
}

/* ---- rg-media.c ---- */

/* Sets the reply's format and Content-Type to the one of @formats that Accept ranks highest, or fails with 406. */
gboolean rg_exchange_choose_reply(RgExchange *self, const char *formats);

/* Sets the body's format to the one of @formats that Content-Type names, or fails with 415. */
gboolean rg_exchange_check_body(RgExchange *self, const char *formats);

gboolean rg_exchange_accepts_gzip(const RgExchange *self);

/* ---- rg-gzip.c ---- */

/* The body, inflated if it came compressed. */
RgSlice rg_exchange_body(RgExchange *self);

/* Compresses the buffered reply, and any chunks that its stream produces later. */
void rg_exchange_gzip_reply(RgExchange *self);

/* ---- rg-url.c ---- */

/* Undoes percent-encoding, with + for a space. A % that starts no escape stands for itself. */
RgSlice rg_exchange_unescape(RgExchange *self, RgSlice text);

/* These decode base64. For the second, padding is optional. */
RgSlice rg_exchange_base64(RgExchange *self, RgSlice text, const char *what);
RgSlice rg_exchange_unpadded_base64(RgExchange *self, RgSlice text, const char *what);

gboolean rg_exchange_asks_for_base64_keys(RgExchange *self);

/* A row key or column from the URL: unescaped, and with @base64_keys decoded. */
RgSlice rg_exchange_key(RgExchange *self, RgSlice text);

/* The same for a column. One with a colon is not in base64, whatever the keys are. */
RgColumn rg_exchange_column(RgExchange *self, RgSlice text);

gint64 rg_exchange_number(RgExchange *self, RgSlice text, const char *what, gint64 min, gint64 max);
gboolean rg_exchange_flag(RgExchange *self, RgSlice text, const char *what);

/* Returns the value, still percent-encoded, of the next parameter called @name, and advances @query past it. Returns
 * the unset slice if there is none. */
RgSlice rg_query_string_next(RgSlice *query, const char *name);

/* The same for the first one in the request. */
RgSlice rg_exchange_parameter(const RgExchange *self, const char *name);
gint64 rg_exchange_number_parameter(RgExchange *self, const char *name, gint64 min, gint64 max, gint64 fallback);
gboolean rg_exchange_flag_parameter(RgExchange *self, const char *name);

/* Adds the columns of a list with commas to those of @query. */
void rg_exchange_columns(RgExchange *self, RgSlice list, RgQuery *query);

/* Sets the time range of @query from `end` or `start,end`, unless @text is empty. */
void rg_exchange_time_range(RgExchange *self, RgSlice text, RgQuery *query);

/* Returns: (transfer full) (nullable): the filter in the parameter `filter` or `filter_b64`. */
RgFilter *rg_exchange_filter_parameter(RgExchange *self);
