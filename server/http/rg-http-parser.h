/* rg-http-parser.h: hides the differences between llhttp and its archived predecessor http-parser, which is used only
 * where the system lacks llhttp. Both have the same callbacks, HTTP_METHOD_MAP, and the parser fields `data`, `method`,
 * `http_major`, `http_minor`, `flags` and `content_length`. Size limits are left to rg-http-reader.c.
 * Only llhttp refuses some malformed requests: a folded header, a space before a colon, or a tab in the target.
 *
 * rg_http_parser_execute() returns the number of bytes consumed. If the input is malformed or a callback returned -1,
 * it sets @failure to a static string, and the parser must be initialised again before further use.
 * Threads: one at a time for each parser. */
#pragma once

#include <glib.h>

#ifdef RG_HAVE_LLHTTP
#include <llhttp.h>

typedef llhttp_t RgHttpParser;
typedef llhttp_settings_t RgHttpCallbacks;
#define RG_HTTP_HAS_CONTENT_LENGTH F_CONTENT_LENGTH
#define rg_http_parser_method_name llhttp_method_name
#define rg_http_parser_should_keep_alive llhttp_should_keep_alive

/* The lenient options accept what http-parser accepts, such as a request typed into netcat. */
static inline void rg_http_parser_init(RgHttpParser *self, const RgHttpCallbacks *callbacks) {
  llhttp_init(self, HTTP_REQUEST, callbacks);
  llhttp_set_lenient_version(self, TRUE);
  llhttp_set_lenient_spaces_after_chunk_size(self, TRUE);
  llhttp_set_lenient_optional_cr_before_lf(self, TRUE);
}

/* Chunks must be framed with CRLF, or a proxy could disagree with us about where the request ends. */
static inline void rg_http_parser_begin_body(RgHttpParser *self) {
  llhttp_set_lenient_optional_cr_before_lf(self, (self->flags & F_CHUNKED) == 0);
}

static inline gsize rg_http_parser_execute(RgHttpParser *self, G_GNUC_UNUSED const RgHttpCallbacks *callbacks,
                                           const char *data, gsize len, const char **failure) {
  if (llhttp_execute(self, data, len) == HPE_OK)
    return len;
  *failure = llhttp_get_error_reason(self);
  return (gsize)(llhttp_get_error_pos(self) - data);
}

#else
#include <http_parser.h>

typedef http_parser RgHttpParser;
typedef http_parser_settings RgHttpCallbacks;
#define RG_HTTP_HAS_CONTENT_LENGTH F_CONTENTLENGTH
#define rg_http_parser_method_name http_method_str
#define rg_http_parser_should_keep_alive http_should_keep_alive

/* The library's own limit is process-wide, and lower than ours. */
__attribute__((constructor)) static void rg_http_parser_lift_limit(void) {
  http_parser_set_max_header_size(G_MAXINT32);
}

static inline void rg_http_parser_init(RgHttpParser *self, G_GNUC_UNUSED const RgHttpCallbacks *callbacks) {
  http_parser_init(self, HTTP_REQUEST);
}

static inline void rg_http_parser_begin_body(G_GNUC_UNUSED RgHttpParser *self) {}

static inline gsize rg_http_parser_execute(RgHttpParser *self, const RgHttpCallbacks *callbacks, const char *data,
                                           gsize len, const char **failure) {
  gsize consumed = http_parser_execute(self, callbacks, data, len);
  if (HTTP_PARSER_ERRNO(self) != HPE_OK)
    *failure = http_errno_description(HTTP_PARSER_ERRNO(self));
  return consumed;
}
#endif
