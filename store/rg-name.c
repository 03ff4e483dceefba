#include "store/rg-name.h"

#include "base/rg-error.h"

enum { HASH_DIGITS = 32 };

static gboolean is_text(RgSlice name, const char *text) {
  return rg_slice_equal(name, rg_slice_of_text(text));
}

/* Java's isAlphabetic() and isDigit(), which HBase applies to UTF-16 units. GLib lacks Unicode's Alphabetic property,
 * which includes most vowel signs, so PCRE is asked about marks and symbols. */
static gboolean is_letter_or_digit(const char *at) {
  gunichar c = g_utf8_get_char(at);
  if (c < 0x80 || c > 0xFFFF)
    return c < 0x80 && g_ascii_isalnum(c);
  static GRegex *alphabetic;
  if (g_unichar_isalpha(c) || g_unichar_isdigit(c))
    return TRUE;
  if (g_once_init_enter(&alphabetic))
    g_once_init_leave(&alphabetic, g_regex_new("\\p{Alphabetic}", 0, 0, NULL));
  return g_regex_match_full(alphabetic, at, g_utf8_next_char(at) - at, 0, 0, NULL, NULL);
}

/* Returns: (transfer none) (nullable): what is wrong with a namespace or, given @is_qualifier, a table qualifier. */
static const char *fault_in_word(RgSlice word, gboolean is_qualifier) {
  const char *text = (const char *)word.data;
  if (word.len == 0)
    return "must not be empty";
  if (word.len > RG_MAX_NAME_BYTES)
    return "must not be longer than 1024 bytes";
  if (!g_utf8_validate_len(text, word.len, NULL))
    return "must be UTF-8 text without zero bytes";
  if (is_text(word, "zookeeper"))
    return "must not be 'zookeeper', which is reserved";
  if (is_qualifier && (text[0] == '-' || text[0] == '.'))
    return "must not start with '-' or '.'";
  for (const char *at = text; at < text + word.len; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (!is_letter_or_digit(at) && c != '_' && !(is_qualifier && (c == '-' || c == '.')))
      return is_qualifier ? "may hold only letters, digits, '_', '-' and '.'" : "may hold only letters, digits and '_'";
  }
  return NULL;
}

static gboolean check(const char *fault, const char *what, RgSlice name, RgErrorCode code, GError **error) {
  if (fault == NULL)
    return TRUE;
  g_autofree char *shown = rg_slice_show(name);
  return rg_fail(error, code, "Illegal %s '%s': it %s", what, shown, fault);
}

static gboolean check_parts(RgSlice space, RgSlice qualifier, GError **error) {
  return check(fault_in_word(space, FALSE), "namespace", space, RG_ERROR_ILLEGAL_TABLE_NAME, error) &&
         check(fault_in_word(qualifier, TRUE), "table name", qualifier, RG_ERROR_ILLEGAL_TABLE_NAME, error);
}

static void split_table_name(RgSlice name, RgSlice *space, RgSlice *qualifier) {
  const guint8 *colon = name.len ? memchr(name.data, ':', name.len) : NULL;
  *space = colon ? rg_slice(name.data, colon - name.data) : rg_slice_of_text(RG_DEFAULT_NAMESPACE);
  *qualifier = colon ? rg_slice(colon + 1, name.len - space->len - 1) : name;
}

gboolean rg_table_name_check(RgSlice name, GError **error) {
  RgSlice space, qualifier;
  split_table_name(name, &space, &qualifier);
  return check_parts(space, qualifier, error);
}

char *rg_table_name_parse(RgSlice name, GError **error) {
  RgSlice space, qualifier;
  split_table_name(name, &space, &qualifier);
  return check_parts(space, qualifier, error) ? rg_table_name_join(space, qualifier, error) : NULL;
}

char *rg_table_name_join(RgSlice space, RgSlice qualifier, GError **error) {
  if (space.len == 0)
    space = rg_slice_of_text(RG_DEFAULT_NAMESPACE);
  if (!check_parts(space, qualifier, error))
    return NULL;
  if (is_text(space, RG_DEFAULT_NAMESPACE))
    return g_strndup((const char *)qualifier.data, qualifier.len);
  return g_strdup_printf("%.*s:%.*s", (int)space.len, space.data, (int)qualifier.len, qualifier.data);
}

RgSlice rg_table_name_namespace(const char *name) {
  RgSlice space, qualifier;
  split_table_name(rg_slice_of_text(name), &space, &qualifier);
  return space;
}

RgSlice rg_table_name_qualifier(const char *name) {
  RgSlice space, qualifier;
  split_table_name(rg_slice_of_text(name), &space, &qualifier);
  return qualifier;
}

int rg_table_name_compare(const char *a, const char *b) {
  g_autofree char *full_a = g_strconcat(strchr(a, ':') ? "" : RG_DEFAULT_NAMESPACE ":", a, NULL);
  g_autofree char *full_b = g_strconcat(strchr(b, ':') ? "" : RG_DEFAULT_NAMESPACE ":", b, NULL);
  return strcmp(full_a, full_b);
}

gboolean rg_namespace_name_check(RgSlice name, GError **error) {
  return check(fault_in_word(name, FALSE), "namespace", name, RG_ERROR_ILLEGAL_ARGUMENT, error);
}

gboolean rg_snapshot_name_check(RgSlice name, GError **error) {
  return check(fault_in_word(name, TRUE), "snapshot name", name, RG_ERROR_ILLEGAL_ARGUMENT, error);
}

static const char *fault_in_family(RgSlice name) {
  if (name.len == 0)
    return "must not be empty";
  if (name.len > RG_MAX_FAMILY_NAME_BYTES)
    return "must not be longer than 127 bytes";
  if (name.data[0] == '.')
    return "must not start with '.'";
  if (is_text(name, "recovered.edits"))
    return "is reserved";
  for (gsize i = 0; i < name.len; i++) {
    if (g_ascii_iscntrl(name.data[i]) || strchr(":/\\", name.data[i]))
      return "must not hold control characters, colons, slashes or backslashes";
  }
  return NULL;
}

gboolean rg_family_name_check(RgSlice name, GError **error) {
  return check(fault_in_family(name), "family name", name, RG_ERROR_ILLEGAL_ARGUMENT, error);
}

GBytes *rg_region_name_new(const char *table, RgSlice start, gint64 id) {
  GString *name = g_string_new(table);
  g_string_append_c(name, ',');
  rg_string_append(name, start);
  g_string_append_printf(name, ",%" G_GINT64_FORMAT, id);
  g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)name->str, name->len);
  g_string_append_printf(name, ".%s.", hash);
  return g_string_free_to_bytes(name);
}

RgSlice rg_region_name_hash(RgSlice name) {
  return name.len > HASH_DIGITS ? rg_slice(name.data + name.len - HASH_DIGITS - 1, HASH_DIGITS) : name;
}

/* The table ends at the first comma and the id starts after the last, as the start key may hold commas. */
static void split_region_name(RgSlice name, RgSlice parts[3]) {
  const guint8 *first = name.len ? memchr(name.data, ',', name.len) : NULL;
  parts[0] = first ? rg_slice(name.data, first - name.data) : name;
  RgSlice rest = first ? rg_slice(first + 1, name.len - parts[0].len - 1) : rg_slice("", 0);
  const guint8 *last = memrchr(rest.data, ',', rest.len);
  parts[1] = last ? rg_slice(rest.data, last - rest.data) : rest;
  parts[2] = last ? rg_slice(last + 1, rest.len - parts[1].len - 1) : rg_slice("", 0);
}

int rg_region_name_compare(RgSlice a, RgSlice b) {
  RgSlice parts_a[3], parts_b[3];
  split_region_name(a, parts_a);
  split_region_name(b, parts_b);
  int order = 0;
  for (int i = 0; i < 3 && order == 0; i++)
    order = rg_slice_compare(parts_a[i], parts_b[i]);
  return order;
}
