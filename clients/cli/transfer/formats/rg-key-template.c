#include "clients/cli/transfer/formats/rg-key-template.h"

#include "base/rg-arena.h"
#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "store/rg-cell.h"

enum { MAX_LISTED_NAMES = 20 };

typedef gboolean (*Transform)(GString *value, gint64 argument, GError **error);

typedef struct {
  Transform transform;
  gint64 argument;
} Step;

/* A literal, followed by a transformed field if @name is set. */
typedef struct {
  RgSlice literal;
  RgSlice name;
  guint field, n_steps;
  Step *steps;
} Part;

struct RgKeyTemplate {
  RgArena arena;
  Part *parts;
  guint n_parts;
  GString *key, *value;
};

static int count_digits(gint64 number) {
  int digits = 1;
  for (; number >= 10; number /= 10)
    digits++;
  return digits;
}

static gboolean reverse(GString *value, G_GNUC_UNUSED gint64 argument, GError **error) {
  if (!rg_text_is_utf8(rg_slice_of_string(value)))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "only text can be reversed");
  g_autofree char *reversed = g_utf8_strreverse(value->str, (gssize)value->len);
  g_string_assign(value, reversed);
  return TRUE;
}

static gboolean pad(GString *value, gint64 width, GError **error) {
  if (value->len > (gsize)width || value->str[0] == '-') {
    g_autofree char *shown = rg_text_show(rg_slice_of_string(value));
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "'%s' would sort out of order: it is %s pad:%" G_GINT64_FORMAT,
                   shown, value->str[0] == '-' ? "negative, which does not suit" : "longer than", width);
  }
  g_autofree char *zeros = g_strnfill((gsize)width - value->len, '0');
  g_string_prepend(value, zeros);
  return TRUE;
}

/* The CRC-32 of gzip and of Java's CRC32, which GLib does not offer. Keys are short, so it needs no table. */
static guint32 crc32_of(RgSlice bytes) {
  guint32 crc = G_MAXUINT32;
  for (gsize i = 0; i < bytes.len; i++) {
    crc ^= bytes.data[i];
    for (int bit = 0; bit < 8; bit++)
      crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
  }
  return ~crc;
}

static gboolean salt(GString *value, gint64 buckets, G_GNUC_UNUSED GError **error) {
  gint64 bucket = crc32_of(rg_slice_of_string(value)) % buckets;
  g_string_printf(value, "%0*" G_GINT64_FORMAT, count_digits(buckets - 1), bucket);
  return TRUE;
}

static gboolean md5(GString *value, gint64 digits, G_GNUC_UNUSED GError **error) {
  g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guint8 *)value->str, value->len);
  rg_string_assign(value, rg_slice(hash, (gsize)digits));
  return TRUE;
}

static gboolean subtract_from(GString *value, gint64 constant, GError **error) {
  gint64 time;
  if (!rg_text_parse_time(rg_slice_of_string(value), &time, error))
    return FALSE;
  if (time > constant)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "%" G_GINT64_FORMAT " is more than subtract-from:%" G_GINT64_FORMAT, time, constant);
  g_string_printf(value, "%0*" G_GINT64_FORMAT, count_digits(constant), constant - time);
  return TRUE;
}

static gboolean to_int64(GString *value, G_GNUC_UNUSED gint64 argument, GError **error) {
  gint64 number;
  if (!rg_text_parse_integer(rg_slice_of_string(value), &number, error))
    return FALSE;
  rg_counter_encode(number, (guint8 *)g_string_set_size(value, sizeof number)->str);
  return TRUE;
}

static const struct {
  const char *name;
  Transform transform;
  gint64 max_argument; /* 0: it takes none */
} transforms[] = {
    {"reverse", reverse, 0}, {"pad", pad, 1000},     {"salt", salt, 1000000},
    {"md5", md5, 32},        {"int64", to_int64, 0}, {"subtract-from", subtract_from, G_MAXINT64},
};

static gboolean parse_step(const char *text, Step *step, GError **error) {
  g_auto(GStrv) words = g_strsplit(text, ":", 2);
  for (gsize i = 0; words[0] != NULL && i < G_N_ELEMENTS(transforms); i++) {
    if (!g_str_equal(words[0], transforms[i].name))
      continue;
    gint64 most = transforms[i].max_argument;
    *step = (Step){transforms[i].transform, most};
    if (most == 0)
      return words[1] == NULL || rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s takes no number", words[0]);
    if (words[1] &&
        (g_str_equal(words[1], "max") || g_ascii_string_to_signed(words[1], 10, 1, most, &step->argument, NULL)))
      return TRUE;
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "write %s:N, with N from 1 to %" G_GINT64_FORMAT, words[0], most);
  }
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' is none of reverse, pad:N, salt:N, md5:N, subtract-from:N and int64", text);
}

gboolean rg_find_column(char **names, const char *name, guint *index, GError **error) {
  guint n_inexact = 0;
  for (guint i = 0; names[i] != NULL; i++) {
    const char *colon = strchr(names[i], ':');
    if (g_str_equal(names[i], name)) {
      *index = i;
      return TRUE;
    }
    if (g_ascii_strcasecmp(names[i], name) == 0 || (colon && g_str_equal(colon + 1, name))) {
      *index = i;
      n_inexact++;
    }
  }
  if (n_inexact == 1)
    return TRUE;
  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; names[i] != NULL && i <= MAX_LISTED_NAMES; i++) {
    g_autofree char *shown = rg_text_show(rg_slice_of_text(names[i]));
    g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", i < MAX_LISTED_NAMES ? shown : "...");
  }
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s column is called '%s'; the file has: %s",
                 n_inexact > 0 ? "more than one" : "no", name, list->str);
}

static gboolean parse_field(Part *part, RgSlice text, char **names, RgArena *arena, GError **error) {
  g_autofree char *copy = g_strndup((const char *)text.data, text.len);
  g_auto(GStrv) words = g_strsplit(copy, "|", -1);
  if (words[0] == NULL)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "{} names no column");
  part->name = rg_arena_copy(arena, rg_slice_of_text(g_strstrip(words[0])));
  part->steps = rg_arena_new(arena, Step, g_strv_length(words));
  gboolean ok = rg_find_column(names, words[0], &part->field, error);
  for (char **word = words + 1; ok && *word != NULL; word++)
    ok = parse_step(g_strstrip(*word), &part->steps[part->n_steps++], error);
  return ok;
}

RgKeyTemplate *rg_key_template_parse(const char *text, char **names, GError **error) {
  g_autoptr(RgKeyTemplate) self = g_new(RgKeyTemplate, 1);
  *self = (RgKeyTemplate){.key = g_string_new(NULL), .value = g_string_new(NULL)};
  self->parts = rg_arena_new(&self->arena, Part, strlen(text)); /* each takes at least one character */
  while (*text != '\0') {
    const char *open = strchrnul(text, '{'), *close = strchr(open, '}');
    Part *part = &self->parts[self->n_parts++];
    *part = (Part){.literal = rg_arena_unescape(&self->arena, rg_slice(text, (gsize)(open - text)))};
    if (*open == '\0')
      break;
    if (close == NULL) {
      g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "a { is never closed");
      return NULL;
    }
    if (!parse_field(part, rg_slice(open + 1, (gsize)(close - open - 1)), names, &self->arena, error))
      return NULL;
    text = close + 1;
  }
  return g_steal_pointer(&self);
}

static gboolean append_field(RgKeyTemplate *self, const Part *part, RgSlice field, GError **error) {
  if (field.len == 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it is empty");
  rg_string_assign(self->value, field);
  for (const Step *step = part->steps; step < part->steps + part->n_steps; step++) {
    if (!step->transform(self->value, step->argument, error))
      return FALSE;
  }
  rg_string_append(self->key, rg_slice_of_string(self->value));
  return TRUE;
}

gboolean rg_key_template_apply(RgKeyTemplate *self, const RgSlice *fields, guint n_fields, RgSlice *key,
                               GError **error) {
  g_string_truncate(self->key, 0);
  for (const Part *part = self->parts; part < self->parts + self->n_parts; part++) {
    rg_string_append(self->key, part->literal);
    RgSlice field = part->field < n_fields ? fields[part->field] : rg_slice(NULL, 0);
    if (rg_slice_is_set(part->name) && !append_field(self, part, field, error)) {
      g_prefix_error(error, "column '%.*s' of the row key: ", (int)part->name.len, part->name.data);
      return FALSE;
    }
  }
  *key = rg_slice_of_string(self->key);
  return TRUE;
}

void rg_key_template_free(RgKeyTemplate *self) {
  rg_arena_clear(&self->arena);
  g_string_free(self->key, TRUE);
  g_string_free(self->value, TRUE);
  g_free(self);
}
