/* rg-http-reader.h: parses one HTTP request incrementally, without copying it out of the connection's input buffer.
 * The chunks of a chunked body are joined in place.
 * Threads: one at a time. */
#pragma once

#include "server/http/rg-http-parser.h"
#include "server/http/rg-http.h"

/* A part of the input. It holds offsets, because the buffer may move as it grows. */
typedef struct {
  gsize start;
  gsize end;
} RgHttpExtent;

typedef struct {
  RgHttpParser parser;
  guint8 *input;
  gsize parsed;
  gsize limit; /* the offset by which the head, or the current chunk header or trailer, must have ended */
  RgHttpExtent target;
  RgHttpExtent body;
  RgHttpExtent *fields; /* names and values in turn */
  guint n_fields;

  gboolean has_request_line;
  gboolean has_head;
  gboolean is_complete;
  gboolean keep_alive;  /* set once the request is complete */
  guint refusal_status; /* not 0 once the request is known to be bad */
  const char *refusal;  /* static */
} RgHttpReader;

/* Frees what a zeroed or used reader holds, and prepares it for the next request. */
void rg_http_reader_reset(RgHttpReader *self);

/* Parses the new bytes of @input, up to the end of one request. That request is then @parsed bytes long. */
void rg_http_reader_feed(RgHttpReader *self, RgReceived *input);

/* Returns the request so far, valid until the input moves. @headers has room for RG_MAX_HTTP_HEADERS. */
RgHttpRequest rg_http_reader_request(const RgHttpReader *self, RgHttpHeader *headers);
