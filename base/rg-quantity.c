#include "base/rg-quantity.h"

#include <string.h>

typedef struct {
  const char *spellings[3];
  double factor;
} Unit;

#define LARGEST_QUANTITY 0x1p50 /* exact as a double, and safe to multiply by a thousand */

static gboolean is_spelling(const Unit *unit, const char *text) {
  for (gsize i = 0; i < G_N_ELEMENTS(unit->spellings); i++) {
    if (unit->spellings[i] != NULL && g_ascii_strcasecmp(text, unit->spellings[i]) == 0)
      return TRUE;
  }
  return FALSE;
}

static gboolean parse(const char *text, const Unit *units, gsize n_units, guint64 *quantity) {
  gsize n_digits = strspn(text, "0123456789.");
  g_autofree char *digits = g_strndup(text, n_digits);
  char *end;
  double number = g_ascii_strtod(digits, &end);
  if (end == digits || *end != '\0')
    return FALSE;
  const char *suffix = text + n_digits + strspn(text + n_digits, " ");
  for (gsize i = 0; i < n_units; i++) {
    if (is_spelling(&units[i], suffix) && number * units[i].factor <= LARGEST_QUANTITY) {
      *quantity = (guint64)(number * units[i].factor);
      return TRUE;
    }
  }
  return FALSE;
}

gboolean rg_quantity_parse_bytes(const char *text, guint64 *bytes) {
  static const Unit units[] = {
      {{"", "B"}, 1},
      {{"K", "KB", "KiB"}, 0x1p10},
      {{"M", "MB", "MiB"}, 0x1p20},
      {{"G", "GB", "GiB"}, 0x1p30},
      {{"T", "TB", "TiB"}, 0x1p40},
  };
  return parse(text, units, G_N_ELEMENTS(units), bytes);
}

gboolean rg_quantity_parse_ms(const char *text, guint64 *ms) {
  static const Unit units[] = {
      {{"ms"}, 1}, {{"", "s"}, 1e3}, {{"m", "min"}, 60e3}, {{"h"}, 3600e3}, {{"d"}, 86400e3},
  };
  return parse(text, units, G_N_ELEMENTS(units), ms);
}
