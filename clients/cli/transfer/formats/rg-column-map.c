#include "clients/cli/transfer/formats/rg-column-map.h"

#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-key-template.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "store/rg-query.h"

typedef enum { ROLE_TEXT, ROLE_INTEGER, ROLE_KEY, ROLE_TIMESTAMP, ROLE_TTL, ROLE_IGNORED, ROLE_UNNAMED } Role;

typedef struct {
  Role role;
  RgColumn column;
  guint8 integer[sizeof(gint64)];
} Field;

struct RgColumnMap {
  const RgReadOptions *options;
  RgReader *reader;
  RgArena names_arena, values_arena; /* for what the exact form escapes */
  char **names;
  Field *fields;
  guint n_fields;
  guint n_needed; /* the number of fields up to and including the last named one */
  RgKeyTemplate *template;
  RgCell *cells;
  const Field *first_stored;
};

void rg_column_map_free(RgColumnMap *self) {
  g_strfreev(self->names);
  rg_arena_clear(&self->names_arena);
  rg_arena_clear(&self->values_arena);
  g_free(self->fields);
  g_clear_pointer(&self->template, rg_key_template_free);
  g_free(self->cells);
  g_free(self);
}

static Role role_of(const char *name, gboolean from_header) {
  if (g_str_equal(name, RG_ROW_KEY_COLUMN))
    return ROLE_KEY;
  if (g_str_equal(name, RG_TIMESTAMP_COLUMN))
    return ROLE_TIMESTAMP;
  if (g_str_equal(name, RG_TTL_COLUMN))
    return ROLE_TTL;
  if (*name == '\0')
    return from_header ? ROLE_UNNAMED : ROLE_IGNORED;
  return ROLE_TEXT;
}

static gboolean has_name(const RgColumnMap *self, const char *name) {
  return g_strv_contains((const char *const *)self->names, name);
}

static gboolean read_key_option(RgColumnMap *self, const char *key, GError **error) {
  if (strchr(key, '{') != NULL && !has_name(self, key)) {
    self->template = rg_key_template_parse(key, self->names, error);
    return self->template != NULL;
  }
  guint index;
  if (!rg_find_column(self->names, key, &index, error))
    return FALSE;
  if (self->fields[index].role != ROLE_KEY && has_name(self, RG_ROW_KEY_COLUMN))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "another column is called " RG_ROW_KEY_COLUMN);
  self->fields[index].role = ROLE_KEY;
  return TRUE;
}

/* The default is the first column, even if the header leaves it unnamed, as data frames do with their index. */
static gboolean choose_key(RgColumnMap *self, GError **error) {
  if (self->options->key != NULL) {
    gboolean ok = read_key_option(self, self->options->key, error);
    g_prefix_error(error, "--key: ");
    return ok;
  }
  if (has_name(self, RG_ROW_KEY_COLUMN))
    return TRUE;
  for (guint i = 0; i < self->n_fields; i++) {
    if (self->fields[i].role == ROLE_TEXT || self->fields[i].role == ROLE_UNNAMED) {
      self->fields[i].role = ROLE_KEY;
      break;
    }
  }
  return TRUE;
}

static gboolean mark_integers(RgColumnMap *self, GError **error) {
  for (char **name = self->options->integer_columns; name != NULL && *name != NULL; name++) {
    guint index;
    gboolean is_optional = self->reader->format == RG_FORMAT_JSON_RECORDS; /* each line has its own members */
    if (!rg_find_column(self->names, *name, &index, is_optional ? NULL : error)) {
      if (is_optional)
        continue;
      g_prefix_error(error, "--int64: ");
      return FALSE;
    }
    if (self->fields[index].role > ROLE_INTEGER)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                     "--int64: '%s' is not stored as a cell. For a row key, say --key '{%s|int64}'", *name, *name);
    self->fields[index].role = ROLE_INTEGER;
  }
  return TRUE;
}

static const char *family_for_bare_names(const RgReadOptions *options) {
  if (options->family != NULL || options->table == NULL)
    return options->family ? options->family : RG_DEFAULT_FAMILY;
  const GPtrArray *families = options->table->families;
  return families->len == 1 ? ((const RgFamily *)families->pdata[0])->name : NULL;
}

/* Whether the colon in @column is punctuation, as in `Start (hh:mm)`, `Note: late` or a URL. */
static gboolean is_prose(RgColumn column) {
  for (gsize i = 0; i < column.family.len; i++) {
    guint8 byte = column.family.data[i];
    if (byte < 0x80 && !g_ascii_isalnum(byte) && strchr("_-.", byte) == NULL)
      return TRUE;
  }
  return column.family.len == 0 || (column.qualifier.len > 0 && strchr(" /", column.qualifier.data[0]) != NULL);
}

/* @is_free_text: the name is from a file that was not written for HBase. */
static gboolean parse_column(RgColumnMap *self, const char *name, gboolean is_free_text, RgColumn *column,
                             GError **error) {
  const RgReadOptions *options = self->options;
  RgSlice text = rg_slice_of_text(name);
  *column = rg_column_parse(self->reader->is_exact ? rg_arena_unescape(&self->names_arena, text) : text);
  gboolean has_colon = rg_slice_is_set(column->qualifier);
  gboolean names_family = options->table != NULL && rg_schema_find_family(options->table, column->family);
  if (has_colon && (names_family || !is_free_text || !is_prose(*column)))
    return TRUE;
  if (has_colon && options->family == NULL)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "its colon does not seem to follow a family. Say --family to keep the whole name in that family, or "
                   "name the columns anew with --header --columns");
  if (names_family && options->family == NULL) /* as in ImportTsv */
    column->qualifier = rg_slice("", 0);
  else
    *column = (RgColumn){rg_slice_of_text(family_for_bare_names(options)), text};
  return TRUE;
}

static gboolean resolve_column(RgColumnMap *self, Field *field, const char *name, gboolean is_free_text,
                               GError **error) {
  const RgReadOptions *options = self->options;
  RgSchema *schema = self->reader->schema;
  if (g_str_equal(name, "HBASE_CELL_VISIBILITY") || g_str_equal(name, "HBASE_ATTRIBUTES_KEY"))
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "visibility labels and attributes are not supported. An empty name in --columns skips the field");
  if (!parse_column(self, name, is_free_text, &field->column, error))
    return FALSE;
  RgSlice family = field->column.family;
  if (!rg_slice_is_set(family))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "table %s has several families: choose one with --family",
                   options->table->name);
  if (options->table != NULL && !rg_schema_find_family(options->table, family)) {
    g_autofree char *shown = rg_text_show(family);
    return rg_fail(error, RG_ERROR_NO_SUCH_FAMILY,
                   "table %s has no family '%s'. Add the family, or name the columns anew with --header --columns",
                   options->table->name, shown);
  }
  if (rg_schema_find_family(schema, family))
    return TRUE;
  if (is_free_text && options->table == NULL && field->column.qualifier.len < strlen(name)) {
    g_autofree char *shown = rg_text_show(rg_slice_of_text(name));
    g_ptr_array_add(self->reader->warnings,
                    g_strdup_printf("the column '%s' is read as family:qualifier, and makes a family", shown));
  }
  RgFamily *added = rg_family_new(family, error);
  return added != NULL && rg_schema_add_family(schema, added, error);
}

static gboolean resolve_columns(RgColumnMap *self, GError **error) {
  gboolean is_free_text = !self->options->columns && !self->reader->is_exact && !has_name(self, RG_ROW_KEY_COLUMN);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < self->n_fields; i++) {
    Field *field = &self->fields[i];
    if (field->role >= ROLE_IGNORED)
      continue;
    self->n_needed = i + 1;
    gboolean stored = field->role <= ROLE_INTEGER;
    g_autofree char *shown = rg_text_show(rg_slice_of_text(self->names[i]));
    if (stored && !resolve_column(self, field, self->names[i], is_free_text, error)) {
      g_prefix_error(error, "column '%s': ", shown);
      return FALSE;
    }
    if (stored && self->first_stored == NULL)
      self->first_stored = field;
    RgColumn column = field->column;
    char *full = stored && !self->reader->is_exact
                     ? g_strdup_printf("%.*s:%s", (int)column.family.len, column.family.data, column.qualifier.data)
                     : g_strdup(self->names[i]);
    if (!g_hash_table_add(seen, full))
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                     "two columns are called '%s'. Name the columns anew with --header --columns", shown);
  }
  if (self->first_stored == NULL && self->reader->format == RG_FORMAT_JSON_RECORDS)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "there is no member to store beside the row key");
  return self->first_stored != NULL ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "there is no column to store beside the row key. Name the separator with --separator, or pass over "
                 "lines above the header with --skip");
}

RgColumnMap *rg_column_map_new(char **names, const RgReadOptions *options, RgReader *reader, GError **error) {
  g_autoptr(RgColumnMap) self = g_new(RgColumnMap, 1);
  guint count = g_strv_length(names);
  *self = (RgColumnMap){.options = options,
                        .reader = reader,
                        .names = g_strdupv(names),
                        .fields = g_new0(Field, count),
                        .n_fields = count,
                        .cells = g_new(RgCell, count)};
  for (guint i = 0; i < count; i++)
    self->fields[i].role = role_of(names[i], options->columns == NULL);
  if (!choose_key(self, error) || !mark_integers(self, error) || !resolve_columns(self, error))
    return NULL;
  return g_steal_pointer(&self);
}

static gboolean check_width(const RgColumnMap *self, const RgCsvRecord *record, GError **error) {
  const char *source = self->options->columns ? "--columns" : "the header";
  if (record->width > self->n_fields)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "it has %u fields, but %s has %u. A value with the separator in it needs quotes, and lines above "
                   "the header need --skip",
                   record->width, source, self->n_fields);
  if (record->n_fields < self->n_needed && !self->options->short_lines)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "it has only %u of the %u fields of %s. If the missing ones are just empty, say --short-lines",
                   record->n_fields, self->n_needed, source);
  return TRUE;
}

static void add_cell(RgColumnMap *self, RgRow *row, const Field *field, RgSlice value) {
  self->cells[row->n_cells++] =
      (RgCell){.family = field->column.family, .qualifier = field->column.qualifier, .value = value};
}

static inline RgSlice unescape(RgColumnMap *self, RgSlice text) {
  if (!self->reader->is_exact)
    return text;
  return rg_slice_equal(text, rg_slice_of_text(RG_EXACT_EMPTY)) ? rg_slice("", 0)
                                                                : rg_arena_unescape(&self->values_arena, text);
}

/* @shared receives the timestamp and TTL, which apply to all cells of the line. */
static gboolean take_field(RgColumnMap *self, Field *field, RgSlice text, RgRow *row, RgCell *shared, GError **error) {
  gint64 number;
  switch (field->role) {
    case ROLE_TEXT:
      if (text.len > 0 || (self->options->keep_empty && rg_slice_is_set(text)))
        add_cell(self, row, field, unescape(self, text));
      return TRUE;
    case ROLE_INTEGER:
      if (text.len == 0)
        return TRUE;
      if (!rg_text_parse_integer(text, &number, error))
        return FALSE;
      rg_counter_encode(number, field->integer);
      add_cell(self, row, field, rg_slice(field->integer, sizeof field->integer));
      return TRUE;
    case ROLE_KEY:
      row->key = unescape(self, text);
      return text.len > 0 || self->template != NULL ||
             rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "the row key is empty; --key chooses another column");
    case ROLE_TIMESTAMP:
      return rg_text_parse_time(text, &shared->timestamp, error);
    case ROLE_TTL:
      shared->has_ttl = text.len > 0;
      return text.len == 0 ||
             (rg_text_parse_integer(text, &shared->ttl_ms, error) &&
              (shared->ttl_ms > 0 || rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it must be positive")));
    case ROLE_UNNAMED:
      return rg_slice_trim(text).len == 0 ||
             rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                     "it has a value, but no name in the header. Name the columns with --header --columns, or pass "
                     "over lines above the header with --skip");
    default:
      return TRUE;
  }
}

gboolean rg_column_map_apply(RgColumnMap *self, const RgCsvRecord *record, RgRow *row, GError **error) {
  if (!check_width(self, record, error))
    return FALSE;
  if (self->reader->is_exact)
    rg_arena_reset(&self->values_arena);
  *row = (RgRow){.cells = self->cells};
  RgCell shared = {.timestamp = RG_NOW};
  for (guint i = 0; i < self->n_fields; i++) {
    RgSlice text = i < record->n_fields ? record->fields[i] : rg_slice("", 0);
    if (!take_field(self, &self->fields[i], text, row, &shared, error)) {
      g_autofree char *name = rg_text_show(rg_slice_of_text(self->names[i]));
      g_prefix_error(error, *name ? "field %u (%s): " : "field %u%s: ", i + 1, name);
      return FALSE;
    }
  }
  if (row->n_cells == 0) /* a row exists only through its cells, and the key must not be lost */
    add_cell(self, row, self->first_stored, rg_slice("", 0));
  for (guint i = 0; i < row->n_cells; i++) {
    RgCell *cell = &self->cells[i];
    cell->type = RG_CELL_PUT;
    cell->timestamp = shared.timestamp;
    cell->ttl_ms = shared.ttl_ms;
    cell->has_ttl = shared.has_ttl;
  }
  return self->template == NULL ||
         rg_key_template_apply(self->template, record->fields, record->n_fields, &row->key, error);
}
