/* rg-json-line.h: reads a line of JSON, for the two readers of JSON Lines.
 * Threads: that of the reader. */
#pragma once

#include <jansson.h>

#include "clients/cli/transfer/formats/rg-reader.h"

G_BEGIN_DECLS

/* Parses the next line that is not blank, with jansson's @flags, and sets the reader's position and text.
 * @json: (transfer full): set if the result is RG_READ_ROW. */
RgReadResult rg_json_line_read(RgReader *reader, size_t flags, json_t **json, GError **error);

/* Whether @json is the first line of an export. */
gboolean rg_json_line_is_header(const json_t *json);

G_END_DECLS
