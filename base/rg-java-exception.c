#include "base/rg-java-exception.h"

#define CLASS_SUFFIX "Exception"

enum { MAX_CLASS_BYTES = 200, MAX_TEXT_BYTES = 2000 };

/* Returns: (transfer full): valid UTF-8 on one line. */
static char *printable(RgSlice bytes, gsize max_bytes) {
  char *text = g_utf8_make_valid(bytes.len > 0 ? (const char *)bytes.data : "", (gssize)MIN(bytes.len, max_bytes));
  for (char *at = text; *at != '\0'; at++) {
    if (g_ascii_iscntrl(*at))
      *at = ' ';
  }
  return g_strstrip(text);
}

/* The text is a stack trace: the class, a colon, the message, and then a line for each frame. */
static char *message_of(RgSlice class_name, RgSlice text) {
  const guint8 *frames = text.len > 0 ? memmem(text.data, text.len, "\n\tat ", strlen("\n\tat ")) : NULL;
  text.len = frames ? (gsize)(frames - text.data) : text.len;
  gsize skipped = rg_slice_has_prefix(text, class_name) ? MIN(class_name.len + 1, text.len) : 0;
  return printable(skipped > 0 ? rg_slice(text.data + skipped, text.len - skipped) : text, MAX_TEXT_BYTES);
}

GError *rg_java_exception_error_new(GQuark domain, int code, RgSlice class_name, RgSlice text) {
  g_autofree char *name = printable(class_name, MAX_CLASS_BYTES);
  g_autofree char *message = message_of(class_name, text);
  GError *error = g_error_new_literal(domain, code, message);
  if (domain != RG_ERROR || !g_str_equal(name, rg_error_class_name(error)))
    g_prefix_error(&error, "%s: ", name);
  return error;
}

GError *rg_java_exception_to_error(RgSlice class_name, RgSlice text) {
  g_autofree char *name = printable(class_name, MAX_CLASS_BYTES);
  RgErrorCode code = rg_error_code_of_class(name);
  return rg_java_exception_error_new(RG_ERROR, code == RG_ERROR_IO ? RG_ERROR_DO_NOT_RETRY : (int)code, class_name,
                                     text);
}

char *rg_java_exception_line(RgSlice text) {
  const guint8 *end = text.len > 0 ? memchr(text.data, '\n', text.len) : NULL;
  return printable(end ? rg_slice(text.data, (gsize)(end - text.data)) : text, MAX_TEXT_BYTES);
}

RgErrorCode rg_java_exception_find_class(const char **sentence, RgErrorCode fallback) {
  const char *line = *sentence;
  for (const char *suffix = strstr(line, CLASS_SUFFIX); suffix != NULL; suffix = strstr(suffix + 1, CLASS_SUFFIX)) {
    const char *start = suffix, *end = suffix + strlen(CLASS_SUFFIX);
    while (start > line && g_ascii_isalnum(start[-1]))
      start--;
    g_autofree char *name = g_strndup(start, (gsize)(end - start));
    RgErrorCode code = rg_error_code_of_class(name);
    if (code == RG_ERROR_IO && !g_str_equal(name, "IOException"))
      continue;
    if (g_str_has_prefix(end, ": ") && end[2] != '\0')
      *sentence = end + 2;
    if (code != RG_ERROR_IO)
      return code;
  }
  return fallback;
}
