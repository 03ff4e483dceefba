/* rg-http-reader.h: gathers one HTTP request, which stays where it was received: a chunked body is joined in place.
 * Threads: one at a time. */
#pragma once

#include <http_parser.h>

#include "server/http/rg-http.h"

/* Bytes of the input, which may move. */
typedef struct {
  gsize start;
  gsize end;
} RgHttpExtent;

typedef struct {
  http_parser parser;
  guint8 *input;
  gsize parsed;
  RgHttpExtent target;
  RgHttpExtent body;
  RgHttpExtent *fields; /* names and values in turn */
  guint n_fields;

  gboolean has_head;
  gboolean is_complete;
  guint refusal_status; /* not 0 once the request is known to be bad */
  const char *refusal;  /* static */
} RgHttpReader;

/* Readies a zeroed or used reader for a request. */
void rg_http_reader_reset(RgHttpReader *self);

/* Reads on, as far as the end of one request. The request then has @parsed bytes. */
void rg_http_reader_feed(RgHttpReader *self, RgReceived *input);

/* Returns the request so far, valid until the input moves. @headers has room for RG_MAX_HTTP_HEADERS. */
RgHttpRequest rg_http_reader_request(const RgHttpReader *self, RgHttpHeader *headers);
