#include "clients/cli/transfer/formats/rg-text-parse.h"

#include "base/rg-error.h"

enum { MAX_SHOWN_BYTES = 200, MAX_NUMBER_BYTES = 64 };

/* How many leading bytes lie in [@least, 0x7F], counted eight at a time. */
static gsize ascii_prefix(RgSlice bytes, guint8 least) {
  const guint64 ones = G_MAXUINT64 / 0xFF;
  gsize at = 0;
  for (guint64 word; at + sizeof word <= bytes.len; at += sizeof word) {
    memcpy(&word, bytes.data + at, sizeof word);
    if ((word | (word - ones * least)) & (ones * 0x80))
      break;
  }
  return at;
}

gboolean rg_text_is_utf8(RgSlice bytes) {
  gsize at = ascii_prefix(bytes, 1);
  return at == bytes.len || g_utf8_validate_len((const char *)bytes.data + at, bytes.len - at, NULL);
}

gboolean rg_text_is_printable(RgSlice bytes) {
  for (gsize at = ascii_prefix(bytes, ' '); at < bytes.len; at++) {
    guint8 byte = bytes.data[at];
    if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r')
      return FALSE;
  }
  return rg_text_is_utf8(bytes);
}

gboolean rg_text_check_utf8(RgSlice bytes, GError **error) {
  if (rg_text_is_utf8(bytes))
    return TRUE;
  const char *bad;
  g_utf8_validate_len((const char *)bytes.data, bytes.len, &bad);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "byte 0x%02X is not UTF-8 text. Name the file's encoding, as in --encoding %s, or keep its bytes as "
                 "they are with --encoding binary",
                 (guint8)*bad, *bad ? "windows-1252" : "utf-16le");
}

/* Returns FALSE if @text is empty, too long, or contains a NUL, and so cannot be a number or a time. */
static gboolean copy_to_c_string(RgSlice text, char copy[MAX_NUMBER_BYTES]) {
  if (text.len == 0 || text.len >= MAX_NUMBER_BYTES || memchr(text.data, 0, text.len))
    return FALSE;
  memcpy(copy, text.data, text.len);
  copy[text.len] = '\0';
  return TRUE;
}

gboolean rg_text_is_number(RgSlice text) {
  char copy[MAX_NUMBER_BYTES], *end = NULL;
  if (!copy_to_c_string(text, copy) || strspn(copy, "0123456789+-.eE") != text.len)
    return FALSE;
  g_ascii_strtod(copy, &end);
  return *end == '\0';
}

char *rg_text_show(RgSlice text) {
  if (text.len == 0 || text.len > MAX_SHOWN_BYTES || !rg_text_is_utf8(text))
    return rg_slice_show(text);
  g_autofree char *copy = g_strndup((const char *)text.data, text.len);
  for (const char *at = copy; *at != '\0'; at = g_utf8_next_char(at)) {
    if (!g_unichar_isprint(g_utf8_get_char(at)))
      return rg_slice_show(text);
  }
  return g_steal_pointer(&copy);
}

gboolean rg_text_parse_integer(RgSlice text, gint64 *number, GError **error) {
  char copy[MAX_NUMBER_BYTES];
  if (copy_to_c_string(rg_slice_trim(text), copy) &&
      g_ascii_string_to_signed(copy, 10, G_MININT64, G_MAXINT64, number, NULL))
    return TRUE;
  g_autofree char *shown = rg_text_show(text);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "'%s' is not a whole number of 64 bits", shown);
}

/* GLib wants a time of day, with its seconds, and the zone right after them. */
static void complete_date(GString *date) {
  const gsize day_len = strlen("2024-01-31"), minute_len = strlen("2024-01-31T08:30");
  g_string_ascii_up(date);
  g_string_replace(date, " UTC", "Z", 1);
  g_string_replace(date, " +", "+", 1);
  g_string_replace(date, " -", "-", 1);
  if (date->len == day_len)
    g_string_append(date, "T00:00");
  if (date->len >= minute_len && date->str[minute_len - 3] == ':' && strchr("Z+-", date->str[minute_len]) != NULL)
    g_string_insert(date, (gssize)minute_len, ":00");
}

static gboolean parse_date(RgSlice text, gint64 *time) {
  char copy[MAX_NUMBER_BYTES];
  if (!copy_to_c_string(rg_slice_trim(text), copy))
    return FALSE;
  g_autoptr(GString) date = g_string_new(copy);
  complete_date(date);
  g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
  g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(date->str, utc);
  if (moment != NULL)
    *time = g_date_time_to_unix(moment) * 1000 + (g_date_time_get_microsecond(moment) + 1) / 1000;
  return moment != NULL;
}

gboolean rg_text_parse_time(RgSlice text, gint64 *time, GError **error) {
  if ((rg_text_parse_integer(text, time, NULL) || parse_date(text, time)) && *time >= 0)
    return TRUE;
  g_autofree char *shown = rg_text_show(text);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' is not a time from 1970 on: write milliseconds, 2024-01-31 or 2024-01-31T08:30:00Z", shown);
}
