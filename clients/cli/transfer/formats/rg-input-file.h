/* rg-input-file.h: the bytes of a file or of standard input, unzipped and, if asked, turned into UTF-8.
 * Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* Of a line, or of several that a quoted field joins. */
enum { RG_MAX_LINE_BYTES = 32 * 1024 * 1024 };

typedef struct RgInputFile RgInputFile;

/* "-" is standard input. Returns: (transfer full) */
RgInputFile *rg_input_file_open(const char *path, GError **error);

/* Returns: (transfer full): an input that reads a copy of @bytes. */
RgInputFile *rg_input_file_new(RgSlice bytes);

void rg_input_file_free(RgInputFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgInputFile, rg_input_file_free)

/* Sets @bytes to what comes next: @min_bytes bytes or more, unless the input ends first. Valid until the next peek. */
gboolean rg_input_file_peek(RgInputFile *self, gsize min_bytes, RgSlice *bytes, GError **error);

/* Passes over bytes that were peeked. */
void rg_input_file_skip(RgInputFile *self, gsize count);

typedef struct {
  RgSlice text; /* without its ending */
  gsize size;   /* with it; 0 at the end of the input */
} RgTextLine;

/* Peeks at the line that starts @offset peeked bytes ahead. It ends in LF, CRLF, CR, or with the input. */
gboolean rg_input_file_peek_line(RgInputFile *self, gsize offset, RgTextLine *line, GError **error);

/* From here on, reads text in the encoding that a byte order mark names, else in @encoding, else as it is. */
gboolean rg_input_file_decode(RgInputFile *self, const char *encoding, GError **error);

/* The size of the file, or 0 for a pipe; and how much of it has been read. */
guint64 rg_input_file_size(const RgInputFile *self);
guint64 rg_input_file_position(const RgInputFile *self);

/* Jumps to a byte of the file. Returns FALSE if it is a pipe, zipped, or being decoded. */
gboolean rg_input_file_seek(RgInputFile *self, guint64 offset);

G_END_DECLS
