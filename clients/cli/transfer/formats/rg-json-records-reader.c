/* Reads ordinary JSON Lines. Each object is a record whose members are its fields, as if it had its own CSV header. */
#include "base/rg-arena.h"
#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-column-map.h"
#include "clients/cli/transfer/formats/rg-json-line.h"

#define refuse(error, ...) rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, __VA_ARGS__)

typedef struct {
  RgReader reader;
  RgReadOptions options;
  RgArena arena;
  GPtrArray *names; /* of the line's members, and NULL */
  GArray *values;   /* of RgSlice */
  RgColumnMap *map; /* nullable; it serves as long as lines have the members @mapped_names */
  char **mapped_names;
  gboolean is_first_pending; /* start() has read the first line, to learn the families */
} RecordsReader;

/* Takes the next name or value off @rest, which is valid JSON. A string is decoded, and a null is unset. All else stays
 * as it is written, so that 1.50 and integers beyond 64 bits keep their digits. */
static RgSlice take_token(RecordsReader *self, RgSlice *rest) {
  while (strchr(",: \t", rest->data[0]) != NULL)
    *rest = rg_slice(rest->data + 1, rest->len - 1);
  json_error_t end;
  json_t *json = json_loadb((const char *)rest->data, rest->len,
                            JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &end);
  RgSlice token = rg_slice(rest->data, (gsize)end.position);
  *rest = rg_slice(rest->data + token.len, rest->len - token.len);
  if (json_is_string(json))
    token = rg_arena_copy(&self->arena, rg_slice(json_string_value(json), json_string_length(json)));
  else if (json_is_null(json))
    token = rg_slice(NULL, 0);
  json_decref(json);
  return token;
}

static gboolean read_members(RecordsReader *self, const json_t *object, GError **error) {
  if (!json_is_object(object))
    return refuse(error, "each line must be one JSON object, not a list");
  if (rg_json_line_is_header(object) && self->reader.position == 1)
    return refuse(error, "an export has its own keys and columns: leave out --key");
  if (json_object_size(object) > RG_MAX_CSV_FIELDS)
    return refuse(error, "it has more than %d members", RG_MAX_CSV_FIELDS);
  rg_arena_reset(&self->arena);
  g_ptr_array_set_size(self->names, 0);
  g_array_set_size(self->values, 0);
  RgSlice text = self->reader.text;
  const guint8 *start = (const guint8 *)memchr(text.data, '{', text.len) + 1;
  RgSlice rest = rg_slice(start, (gsize)(text.data + text.len - start));
  for (gsize i = 0; i < json_object_size(object); i++) {
    RgSlice name = take_token(self, &rest), value = take_token(self, &rest);
    g_ptr_array_add(self->names, g_strndup((const char *)name.data, name.len));
    g_array_append_val(self->values, value);
  }
  g_ptr_array_add(self->names, NULL);
  return TRUE;
}

static gboolean update_map(RecordsReader *self, GError **error) {
  char **names = (char **)self->names->pdata;
  if (self->map != NULL && g_strv_equal((const char *const *)names, (const char *const *)self->mapped_names))
    return TRUE;
  g_clear_pointer(&self->map, rg_column_map_free);
  g_strfreev(self->mapped_names);
  self->mapped_names = g_strdupv(names);
  self->map = rg_column_map_new(names, &self->options, &self->reader, error);
  return self->map != NULL;
}

static RgReadResult read_line(RecordsReader *self, GError **error) {
  json_t *object = NULL;
  RgReadResult result = rg_json_line_read(&self->reader, JSON_DECODE_INT_AS_REAL, &object, error);
  if (result == RG_READ_ROW && !(read_members(self, object, error) && update_map(self, error)))
    result = RG_READ_BAD;
  json_decref(object);
  return result;
}

static RgReadResult next(RgReader *reader, RgRow *row, GError **error) {
  RecordsReader *self = (RecordsReader *)reader;
  RgReadResult result = self->is_first_pending ? RG_READ_ROW : read_line(self, error);
  self->is_first_pending = FALSE;
  if (result != RG_READ_ROW)
    return result;
  RgCsvRecord record = {&g_array_index(self->values, RgSlice, 0), self->values->len, self->values->len,
                        reader->position, reader->text};
  return rg_column_map_apply(self->map, &record, row, error) ? RG_READ_ROW : RG_READ_BAD;
}

static void clear(RgReader *reader) {
  RecordsReader *self = (RecordsReader *)reader;
  g_clear_pointer(&self->map, rg_column_map_free);
  g_strfreev(self->mapped_names);
  g_ptr_array_unref(self->names);
  g_array_unref(self->values);
  rg_arena_clear(&self->arena);
}

static gboolean start(RgReader *reader, const RgReadOptions *options, GError **error) {
  RecordsReader *self = (RecordsReader *)reader;
  self->options = *options;
  self->options.keep_empty = TRUE; /* JSON has null for a missing value */
  self->names = g_ptr_array_new_with_free_func(g_free);
  self->values = g_array_new(FALSE, FALSE, sizeof(RgSlice));
  if (options->columns != NULL || options->skip_lines > 0)
    return refuse(error, "--columns and --skip are for CSV and TSV");
  RgReadResult result = read_line(self, error);
  self->is_first_pending = result == RG_READ_ROW;
  return result == RG_READ_END ? refuse(error, "it is empty") : self->is_first_pending;
}

const RgReaderMethods rg_json_records_reader = {sizeof(RecordsReader), start, next, NULL, clear};
