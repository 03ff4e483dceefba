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

/* The parser reports a word in pieces if it arrives so. */
static void extend(RgHttpExtent *span, gsize start, gsize len) {
  if (span->end == 0)
    span->start = start;
  span->end = start + len;
}

static int on_target(http_parser *parser, const char *at, size_t len) {
  RgHttpReader *self = parser->data;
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

static int on_name(http_parser *parser, const char *at, size_t len) {
  return on_field(parser->data, TRUE, at, len);
}

static int on_value(http_parser *parser, const char *at, size_t len) {
  return on_field(parser->data, FALSE, at, len);
}

static int on_head(http_parser *parser) {
  RgHttpReader *self = parser->data;
  self->has_head = TRUE;
  if ((parser->flags & F_CONTENTLENGTH) && parser->content_length > RG_MAX_REQUEST_BYTES)
    return refuse(self, 413, BODY_TOO_LARGE);
  return PROCEED;
}

static int on_chunk(http_parser *parser) {
  RgHttpReader *self = parser->data;
  if (parser->content_length > RG_MAX_REQUEST_BYTES - (self->body.end - self->body.start))
    return refuse(self, 413, BODY_TOO_LARGE);
  return PROCEED;
}

static int on_body(http_parser *parser, const char *at, size_t len) {
  RgHttpReader *self = parser->data;
  if (self->body.end == 0)
    self->body.start = self->body.end = offset_of(self, at);
  if (offset_of(self, at) != self->body.end)
    memmove(self->input + self->body.end, at, len);
  self->body.end += len;
  return PROCEED;
}

static int on_end(http_parser *parser) {
  RgHttpReader *self = parser->data;
  self->is_complete = TRUE;
  http_parser_pause(parser, 1);
  return PROCEED;
}

static const http_parser_settings callbacks = {
    .on_url = on_target,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_chunk_header = on_chunk,
    .on_body = on_body,
    .on_message_complete = on_end,
};

/* The library has one limit for the whole process. */
__attribute__((constructor)) static void limit_head_size(void) {
  http_parser_set_max_header_size(RG_MAX_HTTP_HEAD_BYTES);
}

void rg_http_reader_reset(RgHttpReader *self) {
  g_free(self->fields);
  *self = (RgHttpReader){0};
  http_parser_init(&self->parser, HTTP_REQUEST);
  self->parser.data = self;
}

void rg_http_reader_feed(RgHttpReader *self, RgReceived *input) {
  self->input = input->data;
  if (self->is_complete || input->len == self->parsed) /* to the parser, no bytes would mean the connection's end */
    return;
  self->parsed += http_parser_execute(&self->parser, &callbacks, (const char *)input->data + self->parsed,
                                      input->len - self->parsed);
  enum http_errno fault = HTTP_PARSER_ERRNO(&self->parser);
  if (self->is_complete || self->refusal_status != 0)
    return;
  if (fault == HPE_HEADER_OVERFLOW)
    refuse(self, 431, "The request's line and headers are larger than the limit of 256 KiB.");
  else if (fault != HPE_OK)
    refuse(self, 400, http_errno_description(fault));
  else if (self->body.end > 0) /* drop the chunks' framing */
    input->len = self->parsed = self->body.end;
}

static RgSlice slice_of(const RgHttpReader *self, RgHttpExtent span) {
  return rg_slice(self->input + span.start, span.end - span.start);
}

static RgSlice trim_end(RgSlice text) {
  while (text.len > 0 && g_ascii_isspace(text.data[text.len - 1]))
    text.len--;
  return text;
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
      .method = http_method_str(self->parser.method),
      .path = without_authority(slice_of(self, self->target)),
      .body = slice_of(self, self->body),
      .headers = headers,
      .n_headers = self->n_fields / 2,
  };
  const guint8 *mark = memchr(request.path.data, '?', request.path.len);
  if (mark != NULL) {
    gsize path_len = (gsize)(mark - request.path.data);
    request.query = rg_slice(mark + 1, request.path.len - path_len - 1);
    request.path.len = path_len;
  }
  if (request.path.len == 0)
    request.path = rg_slice_of_text("/");
  for (gsize i = 0; i < request.n_headers; i++)
    headers[i] = (RgHttpHeader){slice_of(self, self->fields[2 * i]), trim_end(slice_of(self, self->fields[2 * i + 1]))};
  return request;
}
