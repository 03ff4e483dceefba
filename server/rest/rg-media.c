/* Content negotiation: the Accept, Accept-Encoding and Content-Type headers. */
#include "server/rest/rg-exchange.h"

typedef struct {
  const char *name;
  RgBodyFormat format;
} Media;

/* The usual name of a format comes first. */
static const Media all_media[] = {
    {"application/json", RG_JSON},
    {"text/xml", RG_XML},
    {"application/xml", RG_XML},
    {"application/x-protobuf", RG_PROTOBUF},
    {"application/protobuf", RG_PROTOBUF},
    {"application/octet-stream", RG_RAW},
    {"text/plain", RG_TEXT},
};

/* Returns the quality value (q=) in @parameters, in thousandths. */
static int read_quality(RgSlice parameters) {
  while (parameters.len > 0) {
    RgSlice value = rg_slice_cut(&parameters, ';');
    if (!rg_http_text_is(rg_slice_trim(rg_slice_cut(&value, '=')), "q"))
      continue;
    char digits[8] = "";
    for (gsize i = 0; i < MIN(value.len, sizeof digits - 1); i++)
      digits[i] = (char)value.data[i];
    double quality = g_ascii_strtod(digits, NULL);
    return quality > 0 ? (int)(MIN(quality, 1) * 1000) : 0;
  }
  return 1000;
}

/* Returns 3 if the media range is exactly @type, 2 for a wildcard subtype, 1 for a full wildcard, and 0 for no
 * match. */
static int specificity(RgSlice range, const char *type) {
  if (rg_http_text_is(range, type))
    return 3;
  RgSlice main_type = rg_slice_cut(&range, '/');
  if (rg_slice_is(main_type, "*"))
    return 1;
  gboolean same_main_type = main_type.len == strcspn(type, "/") &&
                            g_ascii_strncasecmp((const char *)main_type.data, type, main_type.len) == 0;
  return same_main_type && rg_slice_is(range, "*") ? 2 : 0;
}

/* Scores @type against an Accept header; 0 means not acceptable. The most specific matching range gives the quality.
 * Ties are broken by specificity, and then by position in the header. */
static int accept_score(RgSlice accept, const char *type) {
  int best_specificity = 0;
  int score = 0;
  for (int position = 0; accept.len > 0; position = MIN(position + 1, 99)) {
    RgSlice parameters = rg_slice_cut(&accept, ',');
    int range_specificity = specificity(rg_slice_trim(rg_slice_cut(&parameters, ';')), type);
    if (range_specificity > best_specificity) {
      int quality = read_quality(parameters);
      best_specificity = range_specificity;
      score = quality > 0 ? quality * 1000 + range_specificity * 100 - position : 0;
    }
  }
  return score;
}

static gboolean refuse_media(RgExchange *self, guint status, const char *header, const char *formats) {
  g_autoptr(GString) names = g_string_new(NULL);
  for (const char *format = formats; *format != '\0'; format++) {
    const Media *media = all_media;
    while (media->format != (RgBodyFormat)*format)
      media++;
    g_string_append_printf(names, "%s%s", format == formats ? "" : format[1] ? ", " : " or ", media->name);
  }
  return rg_exchange_fail(self, status, "Here the header %s must name %s, not '%s'", header, names->str,
                          rg_exchange_show(self, rg_http_request_header(self->request, header)));
}

gboolean rg_exchange_choose_reply(RgExchange *self, const char *formats) {
  RgSlice accept = rg_http_request_header(self->request, "Accept");
  int best_score = 0;
  for (const char *format = formats; *format != '\0'; format++) {
    for (const Media *media = all_media; media < all_media + G_N_ELEMENTS(all_media); media++) {
      int score = media->format != (RgBodyFormat)*format ? 0 : accept.len > 0 ? accept_score(accept, media->name) : 1;
      if (score > best_score) {
        best_score = score;
        self->reply_format = media->format;
        self->reply->content_type = media->name;
      }
    }
  }
  return best_score > 0 ? rg_exchange_ok(self) : refuse_media(self, 406, "Accept", formats);
}

gboolean rg_exchange_check_body(RgExchange *self, const char *formats) {
  RgSlice content_type = rg_http_request_header(self->request, "Content-Type");
  RgSlice name = rg_slice_trim(rg_slice_cut(&content_type, ';'));
  for (const Media *media = all_media; media < all_media + G_N_ELEMENTS(all_media); media++) {
    if (rg_http_text_is(name, media->name) && strchr(formats, (int)media->format) != NULL) {
      self->body_format = media->format;
      return rg_exchange_ok(self);
    }
  }
  return refuse_media(self, 415, "Content-Type", formats);
}

gboolean rg_exchange_accepts_gzip(const RgExchange *self) {
  for (RgSlice codings = rg_http_request_header(self->request, "Accept-Encoding"); codings.len > 0;) {
    RgSlice parameters = rg_slice_cut(&codings, ',');
    if (rg_http_text_is(rg_slice_trim(rg_slice_cut(&parameters, ';')), "gzip"))
      return read_quality(parameters) > 0;
  }
  return FALSE;
}
