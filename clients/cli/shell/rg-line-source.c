#include "clients/cli/shell/rg-line-source.h"

#include <errno.h>

#include "clients/cli/shell/language/rg-statement.h"

typedef struct {
  RgLineSource input;
  FILE *file;
} FileSource;

static RgLineEvent read_file(RgLineSource *input, G_GNUC_UNUSED const char *prompt, GString *line, GError **error) {
  FILE *file = ((FileSource *)input)->file;
  int byte = 0;
  while (byte != '\n' && line->len <= RG_MAX_STATEMENT_BYTES && (byte = getc_unlocked(file)) != EOF)
    g_string_append_c(line, (char)byte);
  if (ferror(file))
    g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(errno), g_strerror(errno));
  else if (line->len > RG_MAX_STATEMENT_BYTES)
    g_set_error(error, RG_SCRIPT_ERROR, RG_SCRIPT_LIMIT, "a line can take at most %d bytes", RG_MAX_STATEMENT_BYTES);
  else if (input->n_lines == 0 && (g_str_has_prefix(line->str, "\xFF\xFE") || g_str_has_prefix(line->str, "\xFE\xFF")))
    g_set_error(error, RG_SCRIPT_ERROR, RG_SCRIPT_SYNTAX, "the script is in UTF-16; save it as UTF-8");
  else if (line->len > 0)
    return RG_LINE_READ;
  return RG_LINE_NONE_LEFT;
}

RgLineSource *rg_line_source_new_for_file(FILE *file, const char *name, RgLineSourceKind kind) {
  FileSource *self = g_new(FileSource, 1);
  *self = (FileSource){{.kind = kind, .name = name, .read = read_file}, file};
  return &self->input;
}

void rg_line_source_free(RgLineSource *self) {
  if (self->line != NULL)
    g_string_free(self->line, TRUE);
  if (self->clear != NULL)
    self->clear(self);
  g_free(self);
}

static void drop_ending(GString *line, char byte) {
  if (line->len > 0 && line->str[line->len - 1] == byte)
    g_string_truncate(line, line->len - 1);
}

RgLineEvent rg_line_source_read(RgLineSource *self, const char *prompt, RgSlice *line, GError **error) {
  if (!self->repeats) {
    self->line = self->line ? g_string_truncate(self->line, 0) : g_string_new(NULL);
    RgLineEvent event = self->read(self, prompt, self->line, error);
    if (event != RG_LINE_READ)
      return event;
    drop_ending(self->line, '\n');
    drop_ending(self->line, '\r');
  }
  self->repeats = FALSE;
  *line = rg_slice_of_string(self->line);
  if (self->n_lines++ == 0)
    *line = rg_slice_skip_bom(*line);
  return RG_LINE_READ;
}

void rg_line_source_unread(RgLineSource *self) {
  self->repeats = TRUE;
  self->n_lines--;
}
