/* The parts of a Java pattern that match one character: literals, escapes and classes. */
#include "store/filter/regex/rg-regex-private.h"

enum { FIRST_SURROGATE = 0xD800, FIRST_LOW_SURROGATE = 0xDC00, LAST_SURROGATE = 0xDFFF, LAST_CHARACTER = 0x10FFFF };

/* PCRE2 cannot nest classes, so a union has two parts. */
typedef struct {
  GString *plain;  /* the inside of a class */
  GString *nested; /* other items, each after a | */
} Union;

static Union union_new(void) {
  return (Union){g_string_new(NULL), g_string_new(NULL)};
}

static void union_clear(Union *set) {
  g_string_free(set->plain, TRUE);
  g_string_free(set->nested, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Union, union_clear)

static gboolean union_is_empty(const Union *set) {
  return set->plain->len == 0 && set->nested->len == 0;
}

static void union_write(const Union *set, GString *out) {
  if (set->nested->len > 0)
    g_string_append(out, "(?>");
  if (set->plain->len > 0)
    g_string_append_printf(out, "[%s]", set->plain->str);
  else
    g_string_append(out, "\\P{Any}");
  if (set->nested->len > 0)
    g_string_append_printf(out, "%s)", set->nested->str);
}

static gboolean is_surrogate(gunichar character) {
  return character >= FIRST_SURROGATE && character <= LAST_SURROGATE;
}

/* Decoded text holds no surrogates, and PCRE2 refuses them. */
static void add_exact_range(Union *set, gunichar first, gunichar last) {
  first = is_surrogate(first) ? LAST_SURROGATE + 1 : first;
  last = is_surrogate(last) ? FIRST_SURROGATE - 1 : last;
  if (first == last)
    g_string_append_printf(set->plain, "\\x{%x}", first);
  else if (first < last)
    g_string_append_printf(set->plain, "\\x{%x}-\\x{%x}", first, last);
}

static gboolean ignores_ascii_case(const RgPattern *self) {
  return (self->flags & (RG_REGEX_CASE_INSENSITIVE | RG_REGEX_UNICODE_CASE)) == RG_REGEX_CASE_INSENSITIVE;
}

static void add_range(const RgPattern *self, Union *set, gunichar first, gunichar last) {
  add_exact_range(set, first, last);
  if (!ignores_ascii_case(self))
    return;
  if (first <= 'Z' && last >= 'A')
    add_exact_range(set, MAX(first, 'A') + 32, MIN(last, 'Z') + 32);
  if (first <= 'z' && last >= 'a')
    add_exact_range(set, MAX(first, 'a') - 32, MIN(last, 'z') - 32);
}

static void add_ascii_ranges(Union *set, const char *ranges, gboolean negated) {
  gunichar gap_start = 0;
  for (; *ranges != '\0'; ranges += 2) {
    gunichar first = ranges[0] & 0x7F;
    gunichar last = ranges[1] & 0x7F;
    if (!negated)
      add_exact_range(set, first, last);
    else if (first > 0)
      add_exact_range(set, gap_start, first - 1);
    gap_start = last + 1;
  }
  if (negated)
    add_exact_range(set, gap_start, LAST_CHARACTER);
}

/* Matched case-sensitively: the complement contains the Kelvin sign and the long s, which fold to k and s. */
static void add_caseless_complement(Union *set, const char *ranges) {
  g_auto(Union) complement = union_new();
  add_ascii_ranges(&complement, ranges, TRUE);
  g_string_append_printf(set->nested, "|(?-i:[%s])", complement.plain->str);
}

static gunichar add_named_set(const RgPattern *self, Union *set, const char *name, gboolean negated) {
  RgNamedSet named;
  g_autofree char *storage G_GNUC_UNUSED = rg_named_set_find(name, self->flags, &named);
  if (named.ranges != NULL && negated && (self->flags & RG_REGEX_UNICODE_CASE))
    add_caseless_complement(set, named.ranges);
  else if (named.ranges != NULL)
    add_ascii_ranges(set, named.ranges, negated);
  else if (!negated)
    g_string_append(set->plain, named.properties);
  else if (g_str_has_prefix(named.properties, "\\p") && strchr(named.properties + 1, '\\') == NULL)
    g_string_append_printf(set->plain, "\\P%s", named.properties + 2);
  else
    g_string_append_printf(set->nested, "|[^%s]", named.properties);
  return RG_PATTERN_SET;
}

static gunichar read_property(RgPattern *self, Union *set, gboolean negated) {
  char name[64];
  gsize len = 0;
  gboolean braced = rg_pattern_accept(self, '{');
  do {
    gunichar character = rg_pattern_take(self);
    if (character == ' ' || character == '_' || character == '-')
      continue;
    if (character > 'z' || !(g_ascii_isalnum(character) || character == '=') || len + 1 == sizeof name) {
      rg_pattern_fail(self, "\\p needs the name of a property, such as \\p{Lu}");
      return RG_PATTERN_SET;
    }
    name[len++] = (char)character;
  } while (braced && !rg_pattern_accept(self, '}'));
  name[len] = '\0';
  return add_named_set(self, set, name, negated);
}

/* Reads @least to @most digits, stopping before the number would pass @max. */
static gunichar read_digits(RgPattern *self, int base, guint least, guint most, gunichar max) {
  gunichar number = 0;
  guint n_digits = 0;
  for (; n_digits < most; n_digits++) {
    gunichar character = rg_pattern_peek(self);
    int digit = character < 0x80 ? g_ascii_xdigit_value((char)character) : -1;
    if (digit < 0 || digit >= base || number * base + digit > max)
      break;
    number = number * base + digit;
    rg_pattern_take(self);
  }
  if (n_digits < least)
    rg_pattern_fail(self, "an escape has too few digits");
  return number;
}

static gunichar read_hexadecimal(RgPattern *self) {
  if (!rg_pattern_accept(self, '{'))
    return read_digits(self, 16, 2, 2, LAST_CHARACTER);
  gunichar character = read_digits(self, 16, 1, G_MAXUINT, LAST_CHARACTER);
  if (!rg_pattern_accept(self, '}'))
    rg_pattern_fail(self, "\\x{ needs a code point and a closing }");
  return character;
}

/* Two \u escapes in a row may be the halves of one character. */
static gunichar read_utf16(RgPattern *self) {
  gunichar high = read_digits(self, 16, 4, 4, LAST_CHARACTER);
  const gunichar *after_high = self->next;
  if (!is_surrogate(high) || high >= FIRST_LOW_SURROGATE || after_high[0] != '\\' || after_high[1] != 'u')
    return high;
  self->next += 2;
  gunichar low = read_digits(self, 16, 4, 4, LAST_CHARACTER);
  if (low >= FIRST_LOW_SURROGATE && low <= LAST_SURROGATE)
    return 0x10000 + ((high - FIRST_SURROGATE) << 10) + (low - FIRST_LOW_SURROGATE);
  self->next = after_high;
  return high;
}

static gunichar read_control(RgPattern *self) {
  gunichar letter = rg_pattern_take(self);
  if (letter <= LAST_CHARACTER)
    return letter ^ 64;
  rg_pattern_fail(self, "\\c needs a letter");
  return 0;
}

/* Returns the escaped character, or RG_PATTERN_SET once it has added a whole set to @set. */
static gunichar read_escape(RgPattern *self, Union *set) {
  static const char letters[] = "tnrfae";
  static const char controls[] = "\t\n\r\f\a\033";
  gunichar escaped = rg_pattern_take_raw(self) & ~RG_PATTERN_QUOTED;
  if (escaped == RG_PATTERN_END) {
    rg_pattern_fail(self, "it ends in a backslash");
    return 0;
  }
  if (escaped > 'z' || !g_ascii_isalnum(escaped))
    return escaped;
  const char *letter = strchr(letters, (int)escaped);
  if (letter != NULL)
    return (gunichar)controls[letter - letters];
  gboolean negated = g_ascii_isupper(escaped);
  switch (g_ascii_tolower((char)escaped)) {
    case 'd':
      return add_named_set(self, set, "Digit", negated);
    case 's':
      return add_named_set(self, set, "Space", negated);
    case 'w':
      return add_named_set(self, set, "Word", negated);
    case 'p':
      return read_property(self, set, negated);
    case 'h':
    case 'v':
      g_string_append_printf(set->plain, "\\%c", (char)escaped);
      return RG_PATTERN_SET;
    default:
      break;
  }
  switch (escaped) {
    case '0':
      return read_digits(self, 8, 1, 3, 0377);
    case 'x':
      return read_hexadecimal(self);
    case 'u':
      return read_utf16(self);
    case 'c':
      return read_control(self);
    default:
      rg_pattern_fail(self, "an escape is unknown, or not allowed here");
      return 0;
  }
}

void rg_pattern_write_literal(RgPattern *self, gunichar character) {
  character &= ~RG_PATTERN_QUOTED;
  if (is_surrogate(character))
    g_string_append(self->out, "\\P{Any}");
  else if (character > 'z' || !g_ascii_isalpha(character))
    g_string_append_printf(self->out, "\\x{%x}", character);
  else if (ignores_ascii_case(self))
    g_string_append_printf(self->out, "[%c%c]", (char)character, (char)(character ^ 32));
  else
    g_string_append_c(self->out, (char)character);
}

void rg_pattern_rewrite_escape(RgPattern *self) {
  g_auto(Union) set = union_new();
  gunichar character = read_escape(self, &set);
  if (character == RG_PATTERN_SET)
    union_write(&set, self->out);
  else
    rg_pattern_write_literal(self, character);
}

static gunichar read_class_character(RgPattern *self, Union *set) {
  gunichar character = rg_pattern_take(self);
  if (character != RG_PATTERN_END)
    return character == '\\' ? read_escape(self, set) : character & ~RG_PATTERN_QUOTED;
  rg_pattern_fail(self, "a [ is not closed");
  return 0;
}

static void read_class_member(RgPattern *self, Union *set) {
  gunichar first = read_class_character(self, set);
  if (first == RG_PATTERN_SET)
    return;
  gunichar last = first;
  if (rg_pattern_peek(self) == '-' && self->next[1] != ']' && self->next[1] != '[') {
    rg_pattern_take(self);
    last = read_class_character(self, set);
  }
  if (last < first || last == RG_PATTERN_SET)
    rg_pattern_fail(self, "a range of characters is illegal");
  else
    add_range(self, set, first, last);
}

static void read_nested_class(RgPattern *self, Union *set) {
  GString *out = self->out;
  self->out = g_string_append_c(set->nested, '|');
  rg_pattern_descend(self, rg_pattern_rewrite_class);
  self->out = out;
}

static gboolean accept_intersection(RgPattern *self) {
  if (rg_pattern_peek(self) != '&' || self->next[1] != '&')
    return FALSE;
  self->next += 2;
  return TRUE;
}

/* Turns @set into a look-ahead at the end of @conditions, and empties it. */
static void require(Union *set, GString *conditions) {
  if (union_is_empty(set))
    return;
  g_string_append(conditions, "(?=");
  union_write(set, conditions);
  g_string_append_c(conditions, ')');
  g_string_truncate(set->plain, 0);
  g_string_truncate(set->nested, 0);
}

void rg_pattern_rewrite_class(RgPattern *self) {
  gboolean negated = rg_pattern_accept(self, '^');
  g_auto(Union) set = union_new();
  g_autoptr(GString) conditions = g_string_new(NULL);
  do { /* a ] that comes first is a member */
    if (rg_pattern_accept(self, '['))
      read_nested_class(self, &set);
    else if (accept_intersection(self))
      require(&set, conditions);
    else
      read_class_member(self, &set);
  } while (self->problem == NULL && !rg_pattern_accept(self, ']'));

  if (conditions->len == 0 && set.nested->len == 0 && set.plain->len > 0) {
    g_string_append_printf(self->out, "[%s%s]", negated ? "^" : "", set.plain->str);
    return;
  }
  require(&set, conditions);
  g_string_append_printf(self->out, "(?:(?%c%s).)", negated ? '!' : ':', conditions->len ? conditions->str : "(?!)");
}
