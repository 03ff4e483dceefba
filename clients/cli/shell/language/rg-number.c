#include "clients/cli/shell/language/rg-number.h"

#include <errno.h>

/* Returns: (transfer full) (nullable): @text without the underscores that stand between digits. */
static char *drop_underscores(const char *text, gboolean negative) {
  g_autoptr(GString) digits = g_string_new(negative ? "-" : "");
  for (; *text != '\0'; text++) {
    if (*text != '_')
      g_string_append_c(digits, *text);
    else if (!g_ascii_isxdigit(text[1]))
      return NULL;
  }
  return g_string_free(g_steal_pointer(&digits), FALSE);
}

const char *rg_number_read_literal(RgSyntaxNode *node, gboolean negative) {
  const char *not_a_number = "is not a number; text needs quotes";
  g_autofree char *digits = drop_underscores(rg_syntax_node_name(node), negative);
  if (digits == NULL)
    return not_a_number;
  char *end = NULL;
  if (strpbrk(digits, ".eE") && !strpbrk(digits, "xX")) {
    node->type = RG_SYNTAX_FLOAT;
    node->real = g_ascii_strtod(digits, &end);
    return *end == '\0' ? NULL : not_a_number;
  }
  errno = 0;
  node->integer = g_ascii_strtoll(digits, &end, 0);
  if (*end != '\0')
    return g_ascii_isdigit(*end) ? "starts with 0, which makes it octal; text needs quotes" : not_a_number;
  return errno == ERANGE ? "does not fit 64 bits; text needs quotes" : NULL;
}
