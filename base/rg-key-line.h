/* rg-key-line.h: parses a GLib key file one line at a time. Given the whole file, GKeyFile would keep no line numbers
 * for error messages, and would silently merge repeated groups and keys.
 * Threads: any. */
#pragma once

#include <glib.h>

/* All fields are NULL for a comment or an empty line. */
typedef struct {
  char *heading; /* of a group, without its brackets */
  char *key;
  char *value;     /* as it is written, without the spaces around it */
  char *unescaped; /* NULL if the value is not UTF-8, or has a stray backslash */
} RgKeyLine;

/* Returns: (transfer full): the lines of @text, without its byte order mark. A lone CR ends a line too. */
char **rg_key_lines_split(const char *text);

/* Fills in a zeroed @self. Returns FALSE if @line is not a heading, a key, a comment or empty. */
gboolean rg_key_line_parse(RgKeyLine *self, const char *line);

void rg_key_line_clear(RgKeyLine *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgKeyLine, rg_key_line_clear)
