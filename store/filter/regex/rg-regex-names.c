/* The sets of characters that Java's \p{...} can name. */
#include "store/filter/regex/rg-regex-private.h"

#define WORD "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}"
#define GRAPHIC "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Co}"

typedef struct {
  const char *name;
  const char *ascii;
  const char *unicode;
} Entry;

static const Entry sets[] = {
    {"ASCII", "\200\177", "\\x00-\\x7f"},
    {"Alnum", "09AZaz", "\\p{Alphabetic}\\p{Nd}"},
    {"Alpha", "AZaz", "\\p{Alphabetic}"},
    {"Blank", "\t\t  ", "\\t\\p{Zs}"},
    {"Cntrl", "\200\037\177\177", "\\p{Cc}"},
    {"Digit", "09", "\\p{Nd}"},
    {"Graph", "!~", GRAPHIC},
    {"Lower", "az", "\\p{Lowercase}"},
    {"Print", " ~", GRAPHIC "\\p{Zs}"},
    {"Punct", "!/:@[`{~", "\\p{P}"},
    {"Space", "\t\r  ", "\\p{White_Space}"},
    {"Upper", "AZ", "\\p{Uppercase}"},
    {"Word", "09AZ__az", WORD},
    {"XDigit", "09AFaf", "\\p{Nd}\\p{Hex_Digit}"},
    {"Letter", NULL, "\\p{L}"},
    {"Punctuation", NULL, "\\p{P}"},
    {"Control", NULL, "\\p{Cc}"},
    {"Titlecase", NULL, "\\p{Lt}"},
    {"Assigned", NULL, "\\P{Cn}"},
    {"LC", NULL, "\\p{L&}"},
    {"LD", NULL, "\\p{L}\\p{Nd}"},
    {"L1", NULL, "\\x00-\\xff"},
    {"all", NULL, "\\p{Any}"},
    {"javaAlphabetic", NULL, "\\p{Alphabetic}"},
    {"javaDigit", NULL, "\\p{Nd}"},
    {"javaIdeographic", NULL, "\\p{Ideographic}"},
    {"javaISOControl", NULL, "\\p{Cc}"},
    {"javaLetter", NULL, "\\p{L}"},
    {"javaLetterOrDigit", NULL, "\\p{L}\\p{Nd}"},
    {"javaLowerCase", NULL, "\\p{Lowercase}"},
    {"javaSpaceChar", NULL, "\\p{Z}"},
    {"javaTitleCase", NULL, "\\p{Lt}"},
    {"javaUpperCase", NULL, "\\p{Uppercase}"},
    {"javaWhitespace", NULL,
     "\\t-\\r\\x1c- \\x{1680}\\x{2000}-\\x{2006}\\x{2008}-\\x{200a}\\x{2028}\\x{2029}\\x{205f}\\x{3000}"},
    /* PCRE2 knows no blocks. These are the ones that patterns commonly name. */
    {"InBasicLatin", NULL, "\\x00-\\x7f"},
    {"InLatin1Supplement", NULL, "\\x80-\\xff"},
    {"InLatinExtendedA", NULL, "\\x{100}-\\x{17f}"},
    {"InLatinExtendedB", NULL, "\\x{180}-\\x{24f}"},
    {"InCombiningDiacriticalMarks", NULL, "\\x{300}-\\x{36f}"},
    {"InGreek", NULL, "\\x{370}-\\x{3ff}"},
    {"InCyrillic", NULL, "\\x{400}-\\x{4ff}"},
    {"InHebrew", NULL, "\\x{590}-\\x{5ff}"},
    {"InArabic", NULL, "\\x{600}-\\x{6ff}"},
    {"InDevanagari", NULL, "\\x{900}-\\x{97f}"},
    {"InThai", NULL, "\\x{e00}-\\x{e7f}"},
    {"InGeneralPunctuation", NULL, "\\x{2000}-\\x{206f}"},
    {"InCJKSymbolsAndPunctuation", NULL, "\\x{3000}-\\x{303f}"},
    {"InHiragana", NULL, "\\x{3040}-\\x{309f}"},
    {"InKatakana", NULL, "\\x{30a0}-\\x{30ff}"},
    {"InCJKUnifiedIdeographs", NULL, "\\x{4e00}-\\x{9fff}"},
    {"InHangulSyllables", NULL, "\\x{ac00}-\\x{d7af}"},
    {"InHalfwidthAndFullwidthForms", NULL, "\\x{ff00}-\\x{ffef}"},
    {"InEmoticons", NULL, "\\x{1f600}-\\x{1f64f}"},
};

static const Entry *find_entry(const char *name) {
  for (gsize i = 0; i < G_N_ELEMENTS(sets); i++) {
    if (g_ascii_strcasecmp(name, sets[i].name) == 0)
      return &sets[i];
  }
  return NULL;
}

/* Where case is ignored, a set of one case holds the others too. */
static const char *without_case(const char *name) {
  static const char *const posix[] = {"Lower", "Upper", NULL};
  static const char *const unicode[] = {"Ll", "Lu", "Lt", "Lowercase", "Uppercase", "javaLowerCase", "javaUpperCase",
                                        NULL};
  if (g_strv_contains(posix, name))
    return "Alpha";
  return g_strv_contains(unicode, name) ? "LC" : name;
}

static gboolean is_script(const char *name) {
  static const char *const properties[] = {"Alphabetic", "Ideographic", "Lowercase",   "Uppercase",
                                           "WhiteSpace", "HexDigit",    "JoinControl", "NoncharacterCodePoint"};
  for (gsize i = 0; i < G_N_ELEMENTS(properties); i++) {
    if (g_ascii_strcasecmp(name, properties[i]) == 0)
      return FALSE;
  }
  return strlen(name) > 2 && !g_str_has_prefix(name, "Emoji");
}

char *rg_named_set_find(const char *name, guint32 flags, RgNamedSet *set) {
  const char *equals = strchr(name, '=');
  gboolean is_block = equals != NULL && g_ascii_tolower(name[0]) == 'b';
  g_autofree char *block = is_block ? g_strconcat("In", equals + 1, NULL) : NULL;
  gboolean unicode = equals != NULL || g_str_has_prefix(name, "Is");
  if (unicode)
    name = is_block ? block : equals ? equals + 1 : name + strlen("Is");
  if (flags & RG_REGEX_CASE_INSENSITIVE)
    name = without_case(name);

  const Entry *entry = find_entry(name);
  if (entry == NULL) {
    char *property = g_strdup_printf("\\p{%s%s}", unicode && is_script(name) ? "sc=" : "", name);
    *set = (RgNamedSet){.properties = property};
    return property;
  }
  if (entry->ascii == NULL || unicode || (flags & RG_REGEX_UNICODE_CHARACTER_CLASS))
    *set = (RgNamedSet){.properties = entry->unicode};
  else
    *set = (RgNamedSet){.ranges = entry->ascii};
  return NULL;
}
