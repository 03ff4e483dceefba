#include "clients/cli/shell/commands/rg-name-pattern.h"

#include "store/filter/regex/rg-regex.h"

struct RgNamePattern {
  RgRegex *regex; /* nullable */
  RgRegexWork *work;
};

RgNamePattern *rg_name_pattern_new(RgSlice regex, GError **error) {
  g_autoptr(RgNamePattern) self = g_new0(RgNamePattern, 1);
  self->work = rg_regex_work_new();
  if (rg_slice_is_set(regex) && (self->regex = rg_regex_new(regex, 0, RG_REGEX_WHOLE, error)) == NULL)
    return NULL;
  return g_steal_pointer(&self);
}

void rg_name_pattern_free(RgNamePattern *self) {
  g_clear_pointer(&self->regex, rg_regex_free);
  rg_regex_work_free(self->work);
  g_free(self);
}

gboolean rg_name_pattern_match(RgNamePattern *self, const char *name, GError **error) {
  gboolean matched = FALSE;
  return self->regex == NULL ||
         (rg_regex_match(self->regex, rg_slice_of_text(name), self->work, &matched, error) && matched);
}
