#include "server/http/rg-http-reader.h"

enum { PROCEED = 0, STOP = -1, FIELDS_AT_ONCE = 16 };

#define BODY_TOO_LARGE "The request's body is larger than the limit of 64 MiB. Send it in smaller batches."
G_STATIC_ASSERT(RG_MAX_REQUEST_BYTES == 64 << 20);

static int refuse(RgHttpReader *self, guint status, const char *reason) {
  self->refusal_status = status;
  self->refusal = reason;
  return STOP;
}

static gsize offset_of(const RgHttpReader *self, const char *at) {
  return (gsize)((const guint8 *)at - self->input);
}

/* A token that spans several reads is reported in several pieces. */
static void extend(RgHttpExtent *span, gsize start, gsize len) {
  if (span->end == 0)
    span->start = start;
  span->end = start + len;
}

static int on_target(RgHttpParser *parser, const char *at, size_t len) {
  RgHttpReader *self = parser->data;
  if (len > 0) /* otherwise @at may be the CR that parse_request_line() supplies */
    extend(&self->target, offset_of(self, at), len);
  return PROCEED;
}

static int on_field(RgHttpReader *self, gboolean is_name, const char *at, size_t len) {
  if (self->has_head) /* a trailer */
    return PROCEED;
  gboolean last_was_name = self->n_fields % 2 == 1;
  if (is_name != last_was_name) {
    if (self->n_fields == RG_MAX_HTTP_HEADERS * 2)
      return refuse(self, 431, "The request has more than 100 headers.");
    if (self->n_fields % FIELDS_AT_ONCE == 0)
      self->fields = g_renew(RgHttpExtent, self->fields, self->n_fields + FIELDS_AT_ONCE);
    self->fields[self->n_fields++] = (RgHttpExtent){0};
  }
  extend(&self->fields[self->n_fields - 1], offset_of(self, at), len);
  return PROCEED;
}

static int on_name(RgHttpParser *parser, const char *at, size_t len) {
  return on_field(parser->data, TRUE, at, len);
}

static int on_value(RgHttpParser *parser, const char *at, size_t len) {
  return on_field(parser->data, FALSE, at, len);
}

static int on_head(RgHttpParser *parser) {
  RgHttpReader *self = parser->data;
  self->has_head = TRUE;
  self->limit = (self->n_fields > 0 ? self->fields[self->n_fields - 1].end : self->target.end) + RG_MAX_HTTP_HEAD_BYTES;
  rg_http_parser_begin_body(parser);
  if ((parser->flags & RG_HTTP_HAS_CONTENT_LENGTH) && parser->content_length > RG_MAX_REQUEST_BYTES)
    return refuse(self, 413, BODY_TOO_LARGE);
  return PROCEED;
}

static int on_chunk(RgHttpParser *parser) {
  RgHttpReader *self = parser->data;
  if (parser->content_length > RG_MAX_REQUEST_BYTES - (self->body.end - self->body.start))
    return refuse(self, 413, BODY_TOO_LARGE);
  return PROCEED;
}

static int on_body(RgHttpParser *parser, const char *at, size_t len) {
  RgHttpReader *self = parser->data;
  if (self->body.end == 0)
    self->body.start = self->body.end = offset_of(self, at);
  if (offset_of(self, at) != self->body.end)
    memmove(self->input + self->body.end, at, len);
  self->body.end += len;
  self->limit = offset_of(self, at) + len + RG_MAX_HTTP_HEAD_BYTES;
  return PROCEED;
}

static int on_end(RgHttpParser *parser) {
  RgHttpReader *self = parser->data;
  self->is_complete = TRUE;
  self->keep_alive = rg_http_parser_should_keep_alive(parser);
  return STOP; /* before a pipelined request */
}

static const RgHttpCallbacks callbacks = {
    .on_url = on_target,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_chunk_header = on_chunk,
    .on_body = on_body,
    .on_message_complete = on_end,
};

void rg_http_reader_reset(RgHttpReader *self) {
  g_free(self->fields);
  *self = (RgHttpReader){.limit = RG_MAX_HTTP_HEAD_BYTES};
  rg_http_parser_init(&self->parser, &callbacks);
  self->parser.data = self;
}

static void parse_until(RgHttpReader *self, gsize end, const char **failure) {
  self->parsed += rg_http_parser_execute(&self->parser, &callbacks, (const char *)self->input + self->parsed,
                                         end - self->parsed, failure);
}

/* Parses some of the request line, and allows two things that llhttp would refuse. Non-ASCII bytes in the target, which
 * curl sends unescaped, bypass the parser; and a bare LF at the end is given its CR. */
static void parse_request_line(RgHttpReader *self, gsize end, const char **failure) {
  const guint8 *input = self->input;
  gsize stop = self->parsed + 1;
  if (self->target.end > 0 && self->target.end == self->parsed && input[self->parsed] >= 0x80) {
    self->target.end = ++self->parsed;
    return;
  }
  self->has_request_line = self->target.end > 0 && input[self->parsed] == '\n';
  if (self->has_request_line && input[self->parsed - 1] != '\r')
    rg_http_parser_execute(&self->parser, &callbacks, "\r", 1, failure);
  while (stop < end && !self->has_request_line && input[stop] != '\n' && input[stop] < 0x80)
    stop++;
  if (*failure == NULL)
    parse_until(self, stop, failure);
}

void rg_http_reader_feed(RgHttpReader *self, RgReceived *input) {
  self->input = input->data;
  const char *failure = NULL;
  while (!self->is_complete && failure == NULL && self->parsed < MIN(input->len, self->limit))
    (self->has_request_line ? parse_until : parse_request_line)(self, MIN(input->len, self->limit), &failure);
  if (self->is_complete || self->refusal_status != 0)
    return;
  if (failure != NULL) {
    refuse(self, 400, failure);
  } else if (self->parsed < input->len) {
    refuse(self, 431, "The request's line and headers are larger than the limit of 256 KiB.");
  } else if (self->body.end > 0) { /* drop the chunks' framing */
    self->limit -= self->parsed - self->body.end;
    input->len = self->parsed = self->body.end;
  }
}

static RgSlice slice_of(const RgHttpReader *self, RgHttpExtent span) {
  return rg_slice(self->input + span.start, span.end - span.start);
}

/* Clients that expect a proxy send "http://host/path". */
static RgSlice without_authority(RgSlice target) {
  const guint8 *slashes = target.len > 0 && target.data[0] != '/' ? memmem(target.data, target.len, "://", 3) : NULL;
  if (slashes == NULL)
    return target;
  gsize start = (gsize)(slashes - target.data) + 3;
  while (start < target.len && target.data[start] != '/' && target.data[start] != '?')
    start++;
  return rg_slice(target.data + start, target.len - start);
}

RgHttpRequest rg_http_reader_request(const RgHttpReader *self, RgHttpHeader *headers) {
  RgHttpRequest request = {
      .method = rg_http_parser_method_name(self->parser.method),
      .query = without_authority(slice_of(self, self->target)),
      .body = slice_of(self, self->body),
      .headers = headers,
      .n_headers = self->n_fields / 2,
  };
  request.path = rg_slice_cut(&request.query, '?');
  if (request.path.len == 0)
    request.path = rg_slice_of_text("/");
  for (gsize i = 0; i < request.n_headers; i++)
    headers[i] =
        (RgHttpHeader){slice_of(self, self->fields[2 * i]), rg_slice_trim(slice_of(self, self->fields[2 * i + 1]))};
  return request;
}
