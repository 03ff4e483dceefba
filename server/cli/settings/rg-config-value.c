/* Reads a value as it was meant. Neither a key file nor Docker's --env-file has quotes, trailing comments or `~`, yet
 * people write them, and a data directory under such a name would be a new, empty store. */
#include "server/cli/settings/rg-config-private.h"

#define QUOTED "^(?|\"([^\"]*)\"|'([^']*)')\\s*"
#define QUOTE "['`\"]|‘|“"
#define UNEXPANDED "^~|\\$[{\\w]"

typedef struct {
  const char *quoted;    /* its group is the value */
  const char *commented; /* the same */
  const char *ambiguous; /* in what is left of a value that has no quotes */
} Syntax;

/* A semicolon separates the items of a list. In a path, `a #1` or `a;b` could be the name. */
static const Syntax of_list = {QUOTED "(#.*)?$", "^(.*?)\\s+#", QUOTE};
static const Syntax of_word = {QUOTED "([#;].*)?$", "^(.*?)\\s+[#;]", "^(" QUOTE ")"};
static const Syntax of_path = {QUOTED "([#;].*)?$", "^(.*?)\\s+[#;](\\s|$)", "^(" QUOTE ")|\"|[#;][^/]*$|\\s(#|;|//)"};

/* Returns: (transfer full) (nullable): the first group of the match. */
static char *extract(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static gboolean contains(const char *pattern, const char *text) {
  return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static char *resolve(const char *path, const char *directory) {
  gboolean is_relative = directory != NULL && *path != '\0' && !g_path_is_absolute(path);
  return is_relative ? g_build_filename(directory, path, NULL) : g_strdup(path);
}

char *rg_config_expand_home(const char *path) {
  gboolean is_in_home = g_str_equal(path, "~") || g_str_has_prefix(path, "~/");
  return is_in_home ? g_strconcat(g_get_home_dir(), path + 1, NULL) : g_strdup(path);
}

char *rg_config_read_value(const RgSetting *setting, const char *origin, const char *text, const char *directory,
                           GError **error) {
  gboolean is_path = rg_setting_is_path(setting);
  g_autofree char *literal = resolve(text, directory);
  if (is_path && g_file_test(literal, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&literal);

  const Syntax *syntax = is_path ? &of_path : setting->traits & RG_SETTING_LIST ? &of_list : &of_word;
  g_autofree char *quoted = extract(syntax->quoted, text), *uncommented = extract(syntax->commented, text);
  const char *bare = quoted ? quoted : uncommented ? uncommented : text;
  g_autofree char *value = is_path ? rg_config_expand_home(bare) : g_strdup(bare);
  const char *fault = NULL;
  if (quoted == NULL && contains(syntax->ambiguous, bare))
    fault =
        "has a quote or a comment that could be part of the value. Put the whole value, and only that, in straight "
        "quotes";
  else if (is_path && contains(UNEXPANDED, value))
    fault = "has a variable or a ~user, which is not expanded. Write the path in full, or from ~/";
  if (fault == NULL)
    return resolve(value, is_path ? directory : NULL);
  g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s %s", origin, fault);
  return NULL;
}
