#include "clients/cli/transfer/formats/rg-jsonl-text.h"

#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "clients/cli/transfer/formats/rg-writer.h"

static void add_string(GString *out, RgSlice text) {
  g_string_append_c(out, '"');
  gsize start = 0;
  for (gsize i = 0; i < text.len; i++) {
    guint8 byte = text.data[i];
    if (byte >= ' ' && byte != '"' && byte != '\\')
      continue;
    rg_string_append(out, rg_slice(text.data + start, i - start));
    g_string_append_c(out, '\\');
    g_string_append_c(out, byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == '\t' ? 't' : (char)byte);
    start = i + 1;
  }
  if (start < text.len)
    rg_string_append(out, rg_slice(text.data + start, text.len - start));
  g_string_append_c(out, '"');
}

void rg_jsonl_add_bytes(GString *out, const char *before, RgSlice bytes) {
  g_string_append(out, before);
  if (rg_text_is_printable(bytes)) {
    add_string(out, bytes);
    return;
  }
  g_autofree char *encoded = g_base64_encode(bytes.data, bytes.len);
  g_string_append(out, "{\"base64\":\"");
  g_string_append(out, encoded);
  g_string_append(out, "\"}");
}

void rg_jsonl_add_number(GString *out, const char *before, gint64 number) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
  g_string_append(g_string_append(out, before), digits);
}

void rg_jsonl_add_settings(GString *out, const char *name, const RgSettings *settings) {
  g_string_append_printf(out, ",\"%s\":[", name);
  for (guint i = 0; i < rg_settings_count(settings); i++) {
    rg_jsonl_add_bytes(out, i > 0 ? ",[" : "[", rg_settings_key_at(settings, i));
    rg_jsonl_add_bytes(out, ",", rg_settings_value_at(settings, i));
    g_string_append_c(out, ']');
  }
  g_string_append_c(out, ']');
}

void rg_jsonl_add_schema(GString *out, const RgSchema *schema) {
  rg_jsonl_add_settings(out, "attributes", schema->attributes);
  g_string_append(out, ",\"families\":[");
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    rg_jsonl_add_bytes(out, i > 0 ? ",{\"name\":" : "{\"name\":", rg_slice_of_text(family->name));
    rg_jsonl_add_settings(out, "attributes", family->attributes);
    rg_jsonl_add_settings(out, "configuration", family->configuration);
    g_string_append_c(out, '}');
  }
  g_string_append_c(out, ']');
}

void rg_jsonl_add_cell(GString *out, const RgCell *cell, GString *scratch) {
  rg_jsonl_add_bytes(out, "{\"column\":", rg_cell_column_name(cell, scratch));
  rg_jsonl_add_number(out, ",\"timestamp\":", cell->timestamp);
  if (cell->has_ttl)
    rg_jsonl_add_number(out, ",\"ttl\":", cell->ttl_ms);
  if (rg_cell_is_marker(cell))
    rg_jsonl_add_bytes(out, ",\"delete\":", rg_slice_of_text(rg_jsonl_marker_name(cell->type)));
  else
    rg_jsonl_add_bytes(out, ",\"value\":", cell->value);
}
