#include "clients/c/rg-remote-error.h"

#include "base/rg-java-exception.h"
#include "store/rg-name.h"

#define INTERNAL_ERROR "Internal error processing "
#define UNKNOWN_OUTCOME "outcome is unknown" /* HBase has no exception class for it */

/* HBase's client raises some errors with no more than the table's name. */
static RgErrorCode code_of_bare_message(const char *line, const char *table) {
  g_autofree char *in_batch = g_strdup_printf(": %s: ", table);
  const char *cause = g_str_has_prefix(line, "Failed ") ? strchr(line, ':') : NULL;
  if (cause != NULL && g_str_has_prefix(cause, in_batch))
    return RG_ERROR_TABLE_NOT_FOUND;
  if (g_str_has_prefix(line, "tableName=") && strstr(line, "state=ENABLED") != NULL)
    return RG_ERROR_TABLE_NOT_DISABLED;
  if (!g_str_has_prefix(line, table))
    return RG_ERROR_IO;
  const char *rest = line + strlen(table);
  if (*rest == '\0')
    return RG_ERROR_TABLE_NOT_FOUND;
  return g_str_has_prefix(rest, " is disabled.") ? RG_ERROR_TABLE_NOT_ENABLED : RG_ERROR_IO;
}

/* What follows the table's name in a message. */
static const char *const table_sentences[RG_ERROR_IO + 1] = {
    [RG_ERROR_TABLE_NOT_FOUND] = ": there is no such table",
    [RG_ERROR_TABLE_EXISTS] = ": the table exists already",
    [RG_ERROR_TABLE_NOT_ENABLED] = " is disabled.",
    [RG_ERROR_TABLE_NOT_DISABLED] = " is enabled, and this needs a disabled table",
};

GError *rg_remote_error_new(RgSlice message, RgSlice table, RgErrorCode fallback) {
  g_autofree char *line = rg_java_exception_line(message);
  g_autofree char *name = table.len > 0 ? rg_table_name_parse(table, NULL) : NULL;
  const char *sentence = line;
  RgErrorCode code = name ? code_of_bare_message(line, name) : RG_ERROR_IO;
  if (code == RG_ERROR_IO)
    code = rg_java_exception_find_class(&sentence, fallback);
  if (code == RG_ERROR_DO_NOT_RETRY && strstr(sentence, UNKNOWN_OUTCOME) != NULL)
    code = RG_ERROR_OUTCOME_UNKNOWN;
  if (name != NULL && table_sentences[code] != NULL)
    return g_error_new(RG_ERROR, code, "%s%s", name, table_sentences[code]);
  char *whole_schema = code == RG_ERROR_NO_SUCH_FAMILY ? strstr(line, " in region ") : NULL;
  if (name != NULL && whole_schema != NULL && whole_schema > sentence)
    return g_error_new(RG_ERROR, code, "%.*s in table %s", (int)(whole_schema - sentence), sentence, name);
  if (g_str_has_prefix(sentence, INTERNAL_ERROR) && strchr(sentence, ':') == NULL)
    return g_error_new(RG_ERROR, code, "The gateway refused the arguments of %s, and only its log says why",
                       sentence + strlen(INTERNAL_ERROR));
  return g_error_new_literal(RG_ERROR, code, *sentence ? sentence : "The server gave no reason");
}
