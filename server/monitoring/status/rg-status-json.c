#include "server/monitoring/status/rg-status-private.h"

json_t *rg_json_of_bytes(RgSlice bytes) {
  g_autoptr(GString) escaped = g_string_sized_new(bytes.len);
  rg_slice_append_escaped(bytes, escaped);
  return json_stringn_nocheck(escaped->str, escaped->len);
}

json_t *rg_json_of_text(const char *text) {
  g_autofree char *valid = text != NULL ? g_utf8_make_valid(text, -1) : NULL;
  return valid != NULL ? json_string(valid) : json_null();
}

typedef struct {
  RgCall *call;
  GError *failure;
} Writer;

static int append(const char *bytes, size_t size, void *data) {
  Writer *writer = data;
  if (writer->failure != NULL || !rg_call_reserve(writer->call, size, &writer->failure))
    return -1;
  rg_buffer_append(writer->call->out, bytes, size);
  return 0;
}

gboolean rg_status_write_json(const RgStatusRequest *request, json_t *json, GError **error) {
  Writer writer = {request->call, NULL};
  json_dump_callback(json, append, &writer, JSON_COMPACT);
  json_decref(json);
  if (writer.failure == NULL)
    return TRUE;
  g_propagate_error(error, writer.failure);
  return FALSE;
}
