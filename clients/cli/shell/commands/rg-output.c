#include "clients/cli/shell/commands/rg-output.h"

#include <jansson.h>
#include <math.h>
#include <sys/ioctl.h>

#include "clients/cli/shell/language/rg-utf8-text.h"

enum { DEFAULT_WIDTH = 80, MAX_LEFT_WIDTH = 32 };

guint rg_output_width(const RgOutput *self) {
  struct winsize size;
  return ioctl(fileno(self->results), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_WIDTH;
}

/* Escapes unprintable characters. The bytes in @specials are escaped if @escape is set, and otherwise copied. */
static void append_readable(RgSlice text, const char *specials, gboolean escape, GString *out) {
  for (gsize i = 0; i < text.len;) {
    RgSlice character = rg_text_character_at(text, i);
    if (text.data[i] == '\0' || strchr(specials, text.data[i]) == NULL)
      rg_text_append_readable(character, out);
    else if (escape)
      rg_slice_append_escaped(character, out);
    else
      rg_string_append(out, character);
    i += character.len;
  }
}

void rg_output_append_bytes(const RgOutput *self, RgSlice bytes, GString *out) {
  if (self->style == RG_OUTPUT_TERMINAL)
    append_readable(bytes, "\\", TRUE, out);
  else
    rg_slice_append_escaped(bytes, out);
}

char *rg_output_show(const RgOutput *self, RgSlice bytes) {
  GString *shown = g_string_new(NULL);
  rg_output_append_bytes(self, bytes, shown);
  return g_string_free(shown, FALSE);
}

static void write_line(FILE *file, RgSlice text, gboolean makes_readable) {
  g_autoptr(GString) readable = makes_readable ? g_string_new(NULL) : NULL;
  if (makes_readable) {
    append_readable(text, "\n\t", FALSE, readable);
    text = rg_slice_of_string(readable);
  }
  fwrite(text.data, 1, text.len, file);
  fputc('\n', file);
}

static void write_result(RgOutput *self, RgSlice text) {
  if (self->style != RG_OUTPUT_JSON)
    write_line(self->results, text, self->style == RG_OUTPUT_TERMINAL);
}

static void write_note(RgOutput *self, RgSlice text) {
  fflush(self->results);
  write_line(self->notes, text, TRUE);
}

G_GNUC_PRINTF(3, 0)
static void write_formatted(RgOutput *self, gboolean is_note, const char *format, va_list arguments) {
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  (is_note ? write_note : write_result)(self, rg_slice_of_text(text));
}

void rg_output_line(RgOutput *self, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_formatted(self, FALSE, format, arguments);
  va_end(arguments);
}

void rg_output_note(RgOutput *self, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_formatted(self, TRUE, format, arguments);
  va_end(arguments);
}

void rg_output_warn(RgOutput *self, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  write_formatted(self, self->style == RG_OUTPUT_JSON, format, arguments);
  va_end(arguments);
}

static gsize left_width(const RgOutput *self) {
  return self->style == RG_OUTPUT_TERMINAL ? MIN(rg_output_width(self) / 5, MAX_LEFT_WIDTH) : 0;
}

void rg_output_heading(RgOutput *self, const char *left, const char *right) {
  rg_output_line(self, "%-*s  %s", (int)left_width(self), left, right);
}

void rg_output_pair(RgOutput *self, RgSlice left, RgSlice right) {
  g_autoptr(GString) line = g_string_new(" ");
  gsize width = left_width(self), used = width ? rg_text_width(left) : 0;
  rg_string_append(line, left);
  if (used < width)
    g_string_append_printf(line, "%*s", (int)(width - used), "");
  rg_string_append(g_string_append_c(line, ' '), right);
  write_result(self, rg_slice_of_string(line));
}

void rg_output_count(RgOutput *self, guint64 n_rows) {
  rg_output_line(self, "%" G_GUINT64_FORMAT " row(s)", n_rows);
}

void rg_output_names(RgOutput *self, const char *heading, const RgValue *names) {
  rg_output_line(self, "%s", heading);
  for (guint i = 0; i < names->items->len; i++)
    write_result(self, rg_value_bytes(rg_value_at(names, i)));
  rg_output_count(self, names->items->len);
}

/* ---- JSON ---- */

static json_t *json_of_bytes(RgSlice bytes) {
  json_t *text = json_stringn((const char *)bytes.data, bytes.len);
  g_autofree char *base64 = text ? NULL : g_base64_encode(bytes.data, bytes.len);
  return text ? text : json_pack("{ss}", "base64", base64);
}

static json_t *json_of_message(const char *message) {
  g_autofree char *valid = g_utf8_make_valid(message, -1);
  return json_string(valid);
}

/* For the values that commands give: the keys of hashes are strings. */
static json_t *json_of_value(const RgValue *value) {
  json_t *json = NULL;
  switch (value->type) {
    case RG_VALUE_BOOLEAN:
      return json_boolean(value->boolean);
    case RG_VALUE_INTEGER:
      return json_integer(value->integer);
    case RG_VALUE_FLOAT:
      return isfinite(value->real) ? json_real(value->real) : json_null();
    case RG_VALUE_STRING:
      return json_of_bytes(rg_value_bytes(value));
    case RG_VALUE_ARRAY:
      json = json_array();
      for (guint i = 0; i < value->items->len; i++)
        json_array_append_new(json, json_of_value(rg_value_at(value, i)));
      return json;
    case RG_VALUE_HASH:
      json = json_object();
      for (guint i = 0; i < value->items->len; i += 2) {
        g_autoptr(GString) key = g_string_new(NULL);
        rg_text_append_readable(rg_value_bytes(rg_value_at(value, i)), key);
        json_object_set_new(json, key->str, json_of_value(rg_value_at(value, i + 1)));
      }
      return json;
    default:
      return json_null();
  }
}

/* Takes @json. */
static void write_json(RgOutput *self, const char *before, json_t *json, const char *after) {
  fputs(before, self->results);
  json_dumpf(json, self->results, JSON_COMPACT | JSON_ENCODE_ANY);
  fputs(after, self->results);
  json_decref(json);
}

void rg_output_print(RgOutput *self, RgSlice text) {
  if (self->style == RG_OUTPUT_JSON)
    write_json(self, "{\"output\":", json_of_bytes(text), "}\n");
  else
    fwrite(text.data, 1, text.len, self->results);
}

void rg_output_begin(RgOutput *self, const char *command) {
  self->started_us = g_get_monotonic_time();
  self->has_result = self->has_items = FALSE;
  if (self->style == RG_OUTPUT_JSON)
    write_json(self, "{\"command\":", json_string(command), "");
}

void rg_output_result(RgOutput *self, const RgValue *result) {
  if (self->style == RG_OUTPUT_JSON)
    write_json(self, ",\"result\":", json_of_value(result), "");
  self->has_result = TRUE;
}

void rg_output_begin_items(RgOutput *self) {
  if (self->style == RG_OUTPUT_JSON)
    fputs(",\"result\":[", self->results);
  self->has_items = TRUE;
}

void rg_output_item(RgOutput *self, const RgValue *item) {
  if (self->style == RG_OUTPUT_JSON)
    write_json(self, self->has_result ? "," : "", json_of_value(item), "");
  self->has_result = TRUE;
}

void rg_output_end(RgOutput *self, const RgValue *value, const char *failure) {
  if (self->started_us != 0)
    rg_output_line(self, "Took %.4f seconds", (double)(g_get_monotonic_time() - self->started_us) / G_USEC_PER_SEC);
  if (self->style == RG_OUTPUT_JSON) {
    if (self->has_items)
      fputc(']', self->results);
    else if (value && !self->has_result)
      rg_output_result(self, value);
    if (failure)
      write_json(self, ",\"error\":", json_of_message(failure), "");
    fputs("}\n", self->results);
  }
  fflush(self->results);
}

void rg_output_fault(RgOutput *self, const char *failure, RgScriptPosition place) {
  if (self->style == RG_OUTPUT_JSON)
    write_json(self, "",
               json_pack("{sosisi}", "error", json_of_message(failure), "line", place.line, "column", place.column),
               "\n");
}
