/* rg-input-file.h: buffered reading from a file or standard input. Gzip is decompressed automatically, and text can
 * be decoded to UTF-8.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* The longest line, or group of lines that a quoted field spans. */
enum { RG_MAX_LINE_BYTES = 32 * 1024 * 1024 };

typedef struct RgInputFile RgInputFile;

/* "-" is standard input. Returns: (transfer full) */
RgInputFile *rg_input_file_open(const char *path, GError **error);

/* Returns: (transfer full): an input that reads a copy of @bytes. */
RgInputFile *rg_input_file_new(RgSlice bytes);

void rg_input_file_free(RgInputFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgInputFile, rg_input_file_free)

/* Sets @bytes to the unread input: at least @min_bytes, unless the input ends first. Valid until the next peek. */
gboolean rg_input_file_peek(RgInputFile *self, gsize min_bytes, RgSlice *bytes, GError **error);

/* Consumes @count bytes, which must have been peeked. */
void rg_input_file_skip(RgInputFile *self, gsize count);

typedef struct {
  RgSlice text; /* without its ending */
  gsize size;   /* with it; 0 at the end of the input */
} RgTextLine;

/* Peeks at the line that starts @offset peeked bytes ahead. It ends in LF, CRLF, CR, or with the input. */
gboolean rg_input_file_peek_line(RgInputFile *self, gsize offset, RgTextLine *line, GError **error);

/* Decodes the rest of the input to UTF-8, and strips its byte order mark. The encoding is that of the mark, or else
 * @encoding. If there is neither, the bytes are left unchanged. */
gboolean rg_input_file_decode(RgInputFile *self, const char *encoding, GError **error);

/* The size of the file, or 0 for a pipe; and how much of it has been read. */
guint64 rg_input_file_size(const RgInputFile *self);
guint64 rg_input_file_position(const RgInputFile *self);

/* Seeks to @offset in the file. Returns FALSE for a pipe, a compressed file, or text that is being decoded. */
gboolean rg_input_file_seek(RgInputFile *self, guint64 offset);

G_END_DECLS
