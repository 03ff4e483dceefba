#include "clients/cli/transfer/formats/rg-json-line.h"

#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"

RgReadResult rg_json_line_read(RgReader *reader, size_t flags, json_t **json, GError **error) {
  RgTextLine line;
  do {
    reader->position++;
    if (!rg_input_file_peek_line(reader->input, 0, &line, error))
      return RG_READ_FAILED;
    if (line.size == 0)
      return RG_READ_END;
    rg_input_file_skip(reader->input, line.size);
  } while (rg_slice_trim(line.text).len == 0);

  line.size -= line.text.len - rg_slice_skip_bom(line.text).len; /* joined files each have one */
  line.text = rg_slice_skip_bom(line.text);
  reader->text = rg_slice(line.text.data, line.size);
  if (!rg_text_check_utf8(line.text, error))
    return RG_READ_BAD;
  json_error_t problem;
  *json = json_loadb((const char *)line.text.data, line.text.len, flags | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES,
                     &problem);
  if (*json != NULL)
    return RG_READ_ROW;
  g_autofree char *shown = rg_text_show(rg_slice_of_text(problem.text));
  g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "%s: %s, at character %d",
              line.size == line.text.len ? "the file is cut off, or its last line is not JSON"
                                         : "each line must be one whole JSON object",
              shown, problem.column);
  return RG_READ_BAD;
}

gboolean rg_json_line_is_header(const json_t *json) {
  return g_strcmp0(json_string_value(json_object_get(json, "format")), "rowgate") == 0;
}
