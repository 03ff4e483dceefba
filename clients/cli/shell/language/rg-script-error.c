#include "clients/cli/shell/language/rg-script-error.h"

#include "base/rg-error.h"
#include "base/rg-suggest.h"

G_DEFINE_QUARK(rg - script - error, rg_script_error)

const char *rg_script_error_class_name(const GError *error) {
  static const char *const names[] = {
      [RG_SCRIPT_SYNTAX] = "SyntaxError",
      [RG_SCRIPT_TYPE] = "TypeError",
      [RG_SCRIPT_ARGUMENT] = "ArgumentError",
      [RG_SCRIPT_LIMIT] = "RangeError",
      [RG_SCRIPT_ZERO_DIVISION] = "ZeroDivisionError",
      [RG_SCRIPT_INTERRUPT] = "Interrupt",
      [RG_SCRIPT_UNSUPPORTED] = "NotImplementedError",
  };
  if (error->domain == RG_SCRIPT_ERROR)
    return names[error->code];
  return g_error_matches(error, RG_ERROR, RG_ERROR_UNSUPPORTED) ? names[RG_SCRIPT_UNSUPPORTED] : "RuntimeError";
}

const char *rg_suggestion_for(const char *word, const GPtrArray *names) {
  if (names->len == 0)
    return NULL;
  g_autofree const char **known = g_new0(const char *, names->len + 1);
  for (guint i = 0, front = 0, back = names->len; i < names->len; i++) { /* a tie goes to a name in the same case */
    const char *name = names->pdata[i];
    known[g_ascii_isupper(*name) == g_ascii_isupper(*word) ? front++ : --back] = name;
  }
  guint edits = 0;
  const char *nearest = rg_nearest_name(rg_slice_of_text(word), known, &edits);
  return edits <= (strlen(word) + 2) / 3 && edits < strlen(word) ? nearest : NULL;
}
