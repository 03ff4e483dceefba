/* The keys at which `create` splits a new table. */
#include <errno.h>
#include <stdio.h>

#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-schema-settings.h"
#include "store/rg-store.h"

enum { MAX_FILE_BYTES = 16 * 1024 * 1024 };

const char *const rg_split_options[] = {"SPLITS", "SPLITS_FILE", "NUMREGIONS", "SPLITALGO", NULL};

/* Unlike other strings, a split key has its \xNN escapes decoded even if it was in single quotes. */
static void add_escaped_key(RgSlice text, RgArena *arena, GArray *keys) {
  RgSlice key = rg_arena_unescape(arena, text);
  g_array_append_val(keys, key);
}

static gboolean read_list(const RgValue *list, RgArena *arena, GArray *keys, GError **error) {
  if (list->type != RG_VALUE_ARRAY)
    return rg_value_refuse(list, "SPLITS", "an array of keys", error);
  for (guint i = 0; i < list->items->len; i++) {
    RgSlice text;
    if (!rg_value_get_bytes(rg_value_at(list, i), "A split key", arena, &text, error))
      return FALSE;
    add_escaped_key(text, arena, keys);
  }
  return TRUE;
}

static gboolean load_file(const char *path, char *contents, gsize *size, GError **error) {
  FILE *file = fopen(path, "rbe");
  *size = file ? fread(contents, 1, MAX_FILE_BYTES + 1, file) : 0;
  int failure = file == NULL || ferror(file) ? errno : 0;
  if (file != NULL)
    fclose(file);
  if (failure != 0)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "Cannot read the splits file %s: %s", path, g_strerror(failure));
  if (*size > MAX_FILE_BYTES)
    return rg_refuse(error, RG_SCRIPT_LIMIT, "A splits file can take at most %d bytes", MAX_FILE_BYTES);
  if (memchr(contents, '\0', *size))
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "%s holds zero bytes; save it as UTF-8, and write \\x00 for one", path);
  return TRUE;
}

static gboolean read_file(const RgValue *path, RgArena *arena, GArray *keys, GError **error) {
  if (path->type != RG_VALUE_STRING)
    return rg_value_refuse(path, "SPLITS_FILE", "the name of a file", error);
  g_autofree char *contents = g_malloc(MAX_FILE_BYTES + 1);
  gsize size = 0;
  if (!load_file(path->string->str, contents, &size, error))
    return FALSE;
  contents[size] = '\0';
  const char *line = (const char *)rg_slice_skip_bom(rg_slice(contents, size)).data;
  while (*(line += strspn(line, "\r\n")) != '\0') {
    RgSlice text = rg_slice(line, strcspn(line, "\r\n"));
    add_escaped_key(text, arena, keys);
    line += text.len;
  }
  return TRUE;
}

/* HBase's RegionSplitter: equal steps through a range of numbers, rounded down. */
static gboolean compute_keys(const RgValue *algorithm, guint64 n_regions, RgArena *arena, GArray *keys,
                             GError **error) {
  const char *name = algorithm->type == RG_VALUE_STRING ? algorithm->string->str : "";
  name = strrchr(name, '$') ? strrchr(name, '$') + 1 : name;
  gboolean is_hex = g_str_equal(name, "HexStringSplit"), is_raw = g_str_equal(name, "UniformSplit");
  if (!is_hex && !is_raw && !g_str_equal(name, "DecimalStringSplit"))
    return rg_value_refuse(algorithm, "SPLITALGO", "HexStringSplit, DecimalStringSplit or UniformSplit", error);
  guint64 highest = is_raw ? G_MAXUINT64 : is_hex ? G_MAXUINT32 : 99999999;
  guint64 step = highest / n_regions + (highest % n_regions == n_regions - 1);
  for (guint64 i = 1; i < n_regions; i++) {
    char text[sizeof(guint64) + 1];
    if (is_raw)
      rg_counter_encode((gint64)(i * step), (guint8 *)text);
    else
      g_snprintf(text, sizeof text, is_hex ? "%08x" : "%08u", (guint)(i * step));
    RgSlice key = rg_arena_copy(arena, rg_slice(text, sizeof(guint64)));
    g_array_append_val(keys, key);
  }
  return TRUE;
}

gboolean rg_split_keys_read(const RgValue *options, RgArena *arena, GArray *keys, GError **error) {
  const RgValue *list = rg_option(options, "SPLITS"), *file = rg_option(options, "SPLITS_FILE");
  const RgValue *count = rg_option(options, "NUMREGIONS"), *algorithm = rg_option(options, "SPLITALGO");
  if ((list != NULL) + (file != NULL) + (count || algorithm) + (keys->len > 0) > 1)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "Give only one of SPLITS, SPLITS_FILE and NUMREGIONS");
  if (list || file)
    return list ? read_list(list, arena, keys, error) : read_file(file, arena, keys, error);
  if (count && !algorithm)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "Split algorithm must be specified");
  if (algorithm && !count)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "Number of regions must be specified");
  gint64 n_regions = 0;
  return count == NULL || (rg_value_get_integer(count, "NUMREGIONS", 1, RG_MAX_SPLIT_KEYS + 1, &n_regions, error) &&
                           compute_keys(algorithm, (guint64)n_regions, arena, keys, error));
}
