/* Feeds a script to the shell's statement reader. It does not run the code: Ruby can write files and start programs. */
#include "clients/cli/shell/language/rg-statement.h"

static void finish(RgStatement *statement) {
  g_autoptr(GError) error = NULL;
  RgScriptPosition place = {0};
  const GString *code = rg_statement_finish(statement, &place, &error);
  g_assert((code == NULL) != (error == NULL));
  if (code != NULL)
    place = rg_statement_locate(statement, 2, 0, "put");
  if (code == NULL || code->len > 0) { /* every position lies in the script */
    RgSlice line = rg_statement_line(statement, place.line);
    g_assert(rg_slice_is_set(line) && place.column >= 1 && place.column <= line.len + 1);
  }
  rg_statement_reset(statement);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  if (size == 0)
    return 0;
  g_autoptr(RgStatement) statement = rg_statement_new();
  const guint8 *at = data, *end = data + size;
  for (guint number = 1; at < end; number++) {
    const guint8 *newline = memchr(at, '\n', (gsize)(end - at));
    if (rg_statement_add_line(statement, rg_slice(at, (gsize)((newline ? newline : end) - at)), number))
      finish(statement);
    at = newline ? newline + 1 : end;
  }
  finish(statement);
  return 0;
}
