/* Reads the JSON Lines that rg-jsonl-writer.c writes. */
#include "base/rg-base64.h"
#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-json-line.h"
#include "clients/cli/transfer/formats/rg-writer.h"

#define refuse(error, ...) rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, __VA_ARGS__)

typedef struct {
  RgReader reader;
  json_t *line; /* rows borrow their text from it */
  RgArena arena;
  guint64 n_cells;
  gboolean had_bad_line;
} JsonlReader;

/* Parses the next line that is not blank into self->line. */
static RgReadResult next_line(JsonlReader *self, GError **error) {
  json_decref(g_steal_pointer(&self->line));
  rg_arena_reset(&self->arena);
  return rg_json_line_read(&self->reader, 0, &self->line, error);
}

static gboolean read_bytes(JsonlReader *self, const json_t *json, const char *what, RgSlice *bytes, GError **error) {
  if (json_is_string(json)) {
    *bytes = rg_slice(json_string_value(json), json_string_length(json));
    return TRUE;
  }
  const json_t *encoded = json_object_get(json, "base64");
  RgSlice text = rg_slice(json_string_value(encoded), json_string_length(encoded));
  *bytes = rg_slice_is_set(text) ? rg_base64_decode(text, &self->arena) : text;
  return rg_slice_is_set(*bytes) ||
         refuse(error, "\"%s\" must be a string, or {\"base64\": \"...\"} with valid base64", what);
}

static gboolean read_member(JsonlReader *self, const json_t *object, const char *name, RgSlice *bytes, GError **error) {
  return read_bytes(self, json_object_get(object, name), name, bytes, error);
}

/* An absent list is an empty one. */
static gboolean find_list(const json_t *object, const char *name, const json_t **list, GError **error) {
  *list = json_object_get(object, name);
  return *list == NULL || json_is_array(*list) || refuse(error, "\"%s\" must be a list", name);
}

static gboolean read_settings(JsonlReader *self, const json_t *object, const char *name, RgSettings *settings,
                              GError **error) {
  const json_t *pairs;
  if (!find_list(object, name, &pairs, error))
    return FALSE;
  for (gsize i = 0; i < json_array_size(pairs); i++) {
    const json_t *pair = json_array_get(pairs, i);
    RgSlice key, value;
    if (json_array_size(pair) != 2 || !read_bytes(self, json_array_get(pair, 0), name, &key, NULL) ||
        !read_bytes(self, json_array_get(pair, 1), name, &value, NULL))
      return refuse(error, "\"%s\" must be a list of [name, value] strings", name);
    rg_settings_set(settings, key, value);
  }
  return TRUE;
}

static gboolean read_family(JsonlReader *self, const json_t *json, GError **error) {
  RgSlice name;
  if (!read_member(self, json, "name", &name, error))
    return FALSE;
  g_autoptr(RgFamily) family = rg_family_new(name, error);
  return family != NULL && read_settings(self, json, "attributes", family->attributes, error) &&
         read_settings(self, json, "configuration", family->configuration, error) &&
         rg_schema_add_family(self->reader.schema, g_steal_pointer(&family), error);
}

static gboolean read_header(JsonlReader *self, GError **error) {
  const json_t *header = self->line, *families, *splits;
  if (!rg_json_line_is_header(header))
    return refuse(error,
                  "this JSON lacks the header line that `rowgate export` writes, {\"format\":\"rowgate\",...}. "
                  "For other JSON Lines, name the member that is the row key with --key");
  json_int_t version = json_integer_value(json_object_get(header, "version"));
  self->reader.has_markers = version == RG_JSONL_VERSION_WITH_MARKERS;
  if (version != RG_JSONL_VERSION && !self->reader.has_markers)
    return refuse(error, "its \"version\" is not 1 or 2, which this rowgate reads");
  if (!read_settings(self, header, "attributes", self->reader.schema->attributes, error) ||
      !find_list(header, "families", &families, error) || !find_list(header, "splits", &splits, error))
    return FALSE;
  for (gsize i = 0; i < json_array_size(families); i++) {
    if (!read_family(self, json_array_get(families, i), error))
      return FALSE;
  }
  for (gsize i = 0; i < json_array_size(splits); i++) {
    RgSlice key;
    if (!read_bytes(self, json_array_get(splits, i), "splits", &key, error))
      return FALSE;
    g_ptr_array_add(self->reader.splits, rg_slice_to_bytes(key));
  }
  return TRUE;
}

static gboolean read_marker(const json_t *word, RgCell *cell, GError **error) {
  cell->value = rg_slice("", 0);
  for (cell->type = RG_CELL_DELETE_VERSION; json_is_string(word) && cell->type <= RG_CELL_DELETE_FAMILY; cell->type++) {
    if (g_strcmp0(json_string_value(word), rg_jsonl_marker_name(cell->type)) == 0)
      return TRUE;
  }
  return refuse(error, "\"delete\" must be version, column, family or family-version");
}

static gboolean read_cell(JsonlReader *self, const json_t *json, RgCell *cell, GError **error) {
  const json_t *timestamp = json_object_get(json, "timestamp"), *ttl = json_object_get(json, "ttl");
  *cell = (RgCell){.type = RG_CELL_PUT,
                   .timestamp = json_integer_value(timestamp),
                   .ttl_ms = json_integer_value(ttl),
                   .has_ttl = json_is_integer(ttl)};
  RgSlice name;
  const json_t *marker = json_object_get(json, "delete");
  if (!read_member(self, json, "column", &name, error) ||
      !(marker ? read_marker(marker, cell, error) : read_member(self, json, "value", &cell->value, error)))
    return FALSE;
  RgColumn column = rg_column_parse(name);
  cell->family = column.family;
  cell->qualifier = column.qualifier;
  if (column.family.len == 0 || !rg_slice_is_set(column.qualifier))
    return refuse(error, "\"column\" must be family:qualifier");
  if (!json_is_integer(timestamp) || (ttl != NULL && !json_is_null(ttl) && !cell->has_ttl))
    return refuse(error, "\"%s\" must be a whole number", json_is_integer(timestamp) ? "ttl" : "timestamp");
  return TRUE;
}

static gboolean read_row(JsonlReader *self, RgRow *row, GError **error) {
  const json_t *list = json_object_get(self->line, "cells");
  if (!read_member(self, self->line, "row", &row->key, error))
    return FALSE;
  row->n_cells = (guint)json_array_size(list);
  if (row->n_cells == 0)
    return refuse(error, "\"cells\" must be a list of one or more cells");
  RgCell *cells = rg_arena_new(&self->arena, RgCell, row->n_cells);
  row->cells = cells;
  for (guint i = 0; i < row->n_cells; i++) {
    if (!read_cell(self, json_array_get(list, i), &cells[i], error))
      return FALSE;
  }
  self->n_cells += row->n_cells;
  return TRUE;
}

static gboolean read_end(JsonlReader *self, GError **error) {
  const json_t *count = json_object_get(self->line, "cells");
  if (json_is_integer(count) && !self->had_bad_line && (guint64)json_integer_value(count) != self->n_cells)
    return refuse(error,
                  "the end mark counts %" JSON_INTEGER_FORMAT " cells, but the file has %" G_GUINT64_FORMAT
                  ". If lines were changed on purpose, make the last one {\"end\":true}",
                  json_integer_value(count), self->n_cells);
  g_autoptr(GError) problem = NULL;
  RgReadResult result = next_line(self, &problem);
  if (result == RG_READ_FAILED)
    g_propagate_error(error, g_steal_pointer(&problem));
  else if (result != RG_READ_END)
    return refuse(error, "more follows the end mark. Give each export as a file of its own");
  return result == RG_READ_END;
}

static RgReadResult next(RgReader *reader, RgRow *row, GError **error) {
  JsonlReader *self = (JsonlReader *)reader;
  RgReadResult result = next_line(self, error);
  if (result == RG_READ_END) {
    g_set_error(error, RG_ERROR, RG_ERROR_DAMAGED, "the file is cut off: its end mark is missing");
    return RG_READ_FAILED;
  }
  if (result == RG_READ_ROW && json_is_true(json_object_get(self->line, "end")))
    return read_end(self, error) ? RG_READ_END : RG_READ_FAILED;
  if (result == RG_READ_ROW && !read_row(self, row, error))
    result = RG_READ_BAD;
  self->had_bad_line |= result == RG_READ_BAD;
  return result;
}

static void clear(RgReader *reader) {
  JsonlReader *self = (JsonlReader *)reader;
  json_decref(self->line);
  rg_arena_clear(&self->arena);
}

static gboolean start(RgReader *reader, G_GNUC_UNUSED const RgReadOptions *options, GError **error) {
  JsonlReader *self = (JsonlReader *)reader;
  reader->epilogue = "{\"end\":true}\n";
  RgReadResult result = next_line(self, error);
  if (result == RG_READ_END)
    return refuse(error, "it is empty, without even a header");
  if (result != RG_READ_ROW)
    return FALSE;
  rg_string_assign(reader->prologue, reader->text);
  return read_header(self, error);
}

const RgReaderMethods rg_jsonl_reader = {sizeof(JsonlReader), start, next, NULL, clear};
