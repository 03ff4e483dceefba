#include "clients/cli/transfer/formats/rg-input-file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/rg-convert.h"
#include "base/rg-error.h"

enum { CHUNK_BYTES = 256 * 1024, LINE_WINDOW_BYTES = 4096, MAX_CHARACTER_BYTES = 16, MAX_BOM_BYTES = 4 };

/* A buffer that is filled from @file, or else by converting the bytes of @source. So a gzipped file in UTF-16 is a
 * chain of three inputs: the decoded text, the decompressed bytes, and the file. */
struct RgInputFile {
  GString *buffer;
  gsize start;     /* of the bytes in @buffer that have not been skipped */
  guint64 skipped; /* bytes, in total */
  gboolean ended;  /* @buffer holds all that is left */
  guint64 file_size;

  FILE *file;          /* nullable */
  RgInputFile *source; /* nullable */
  GConverter *converter;
  char *encoding; /* that @converter decodes; NULL if it decompresses */
};

RgInputFile *rg_input_file_new(RgSlice bytes) {
  RgInputFile *self = g_new(RgInputFile, 1);
  *self = (RgInputFile){.buffer = g_string_new(NULL), .ended = TRUE};
  rg_string_append(self->buffer, bytes);
  return self;
}

/* Makes all bytes that have not been skipped pass through @converter, which it takes. */
static void add_converter(RgInputFile *self, GConverter *converter, const char *encoding) {
  RgInputFile *source = g_memdup2(self, sizeof *self);
  *self = (RgInputFile){.buffer = g_string_new(NULL),
                        .file_size = source->file_size,
                        .source = source,
                        .converter = converter,
                        .encoding = g_strdup(encoding)};
}

RgInputFile *rg_input_file_open(const char *path, GError **error) {
  FILE *file = g_str_equal(path, "-") ? fdopen(dup(STDIN_FILENO), "rb") : fopen(path, "rbe");
  if (file == NULL) {
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "cannot open it: %s", g_strerror(errno));
    return NULL;
  }
  g_autoptr(RgInputFile) self = g_new(RgInputFile, 1);
  *self = (RgInputFile){.buffer = g_string_new(NULL), .file = file};
  struct stat status;
  if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode))
    self->file_size = (guint64)status.st_size;
  RgSlice magic;
  if (!rg_input_file_peek(self, 2, &magic, error))
    return NULL;
  if (rg_is_gzip(magic))
    add_converter(self, rg_gzip_decompressor_new(), NULL);
  return g_steal_pointer(&self);
}

void rg_input_file_free(RgInputFile *self) {
  g_clear_pointer(&self->file, fclose);
  g_clear_pointer(&self->source, rg_input_file_free);
  g_clear_object(&self->converter);
  g_free(self->encoding);
  g_string_free(self->buffer, TRUE);
  g_free(self);
}

static gboolean read_chunk(RgInputFile *self, GError **error) {
  gsize old_len = self->buffer->len;
  g_string_set_size(self->buffer, old_len + CHUNK_BYTES);
  gsize count = fread(self->buffer->str + old_len, 1, CHUNK_BYTES, self->file);
  g_string_truncate(self->buffer, old_len + count);
  self->ended = feof(self->file);
  return !ferror(self->file) || rg_fail(error, RG_ERROR_IO, "cannot read it: %s", g_strerror(errno));
}

/* Archivers pad a file with zeros. Anything else after the end of the gzip data is a member that has lost its start. */
static gboolean check_nothing_left(RgInputFile *source, GError **error) {
  for (RgSlice rest; rg_input_file_peek(source, 1, &rest, error); rg_input_file_skip(source, rest.len)) {
    if (rest.len == 0)
      return TRUE;
    if (rest.data[0] != 0 || memcmp(rest.data, rest.data + 1, rest.len - 1) != 0)
      return rg_fail(error, RG_ERROR_DAMAGED, "the gzip data is damaged: other bytes follow its end");
  }
  return FALSE;
}

static gboolean convert_chunk(RgInputFile *self, GError **error) {
  RgSlice bytes;
  if (!rg_input_file_peek(self->source, MAX_CHARACTER_BYTES, &bytes, error))
    return FALSE;
  RgSlice rest = bytes;
  gsize old_len = self->buffer->len;
  GConverterFlags flags = self->source->ended ? G_CONVERTER_INPUT_AT_END : G_CONVERTER_NO_FLAGS;
  RgConvertResult result = rg_convert(self->converter, &rest, flags, self->buffer, old_len + CHUNK_BYTES);
  rg_input_file_skip(self->source, bytes.len - rest.len);
  self->ended = result == RG_CONVERT_FINISHED;
  if (self->ended)
    return check_nothing_left(self->source, error);

  /* If the input is truncated, deliver the converted bytes first. The next call produces no output, and fails. */
  gboolean is_cut_off = result == RG_CONVERT_TRUNCATED && self->buffer->len == old_len;
  if (!is_cut_off && result != RG_CONVERT_INVALID)
    return TRUE;
  if (self->encoding == NULL)
    return rg_fail(error, RG_ERROR_DAMAGED, "the gzip data is %s", is_cut_off ? "cut off" : "damaged");
  return rg_fail(error, RG_ERROR_DAMAGED,
                 "byte %" G_GUINT64_FORMAT " is not %s: the file is damaged, or needs another --encoding",
                 self->source->skipped + 1, self->encoding);
}

gboolean rg_input_file_peek(RgInputFile *self, gsize min_bytes, RgSlice *bytes, GError **error) {
  while (self->buffer->len - self->start < min_bytes && !self->ended) {
    g_string_erase(self->buffer, 0, (gssize)self->start);
    self->start = 0;
    if (!(self->source ? convert_chunk(self, error) : read_chunk(self, error)))
      return FALSE;
  }
  *bytes = rg_slice(self->buffer->str + self->start, self->buffer->len - self->start);
  return TRUE;
}

void rg_input_file_skip(RgInputFile *self, gsize count) {
  g_assert(count <= self->buffer->len - self->start);
  self->start += count;
  self->skipped += count;
}

static const guint8 *find_line_end(const guint8 *bytes, gsize len) {
  const guint8 *lf = memchr(bytes, '\n', len);
  const guint8 *cr = memchr(bytes, '\r', lf ? (gsize)(lf - bytes) : len);
  return cr ? cr : lf;
}

/* Searches one window at a time. Otherwise, with CR line endings, each line would scan the whole buffer for an LF. */
gboolean rg_input_file_peek_line(RgInputFile *self, gsize offset, RgTextLine *line, GError **error) {
  for (gsize at = offset; at <= RG_MAX_LINE_BYTES; at += LINE_WINDOW_BYTES) {
    RgSlice bytes;
    if (!rg_input_file_peek(self, at + LINE_WINDOW_BYTES + 1, &bytes, error))
      return FALSE;
    const guint8 *start = bytes.data + offset, *limit = bytes.data + bytes.len;
    const guint8 *end = find_line_end(bytes.data + at, MIN(LINE_WINDOW_BYTES, bytes.len - at));
    if (end == NULL && bytes.len > at + LINE_WINDOW_BYTES)
      continue;
    line->text = rg_slice(start, (gsize)((end ? end : limit) - start));
    line->size = line->text.len;
    if (end != NULL)
      line->size += *end == '\r' && end + 1 < limit && end[1] == '\n' ? 2 : 1;
    return TRUE;
  }
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%s more than the limit of %d MiB",
                 offset > 0 ? "a quote is not closed, or its field takes" : "it takes", RG_MAX_LINE_BYTES >> 20);
}

/* Returns the encoding that the byte order mark at the start of @text stands for, or @fallback if it has no mark.
 * NULL stands for UTF-8, which needs no decoding. */
static const char *encoding_of_bom(RgSlice text, const char *fallback) {
  static const struct {
    const char *bytes;
    gsize len;
    const char *encoding;
  } boms[] = {{"\xFF\xFE\0\0", 4, "UTF-32LE"},
              {"\0\0\xFE\xFF", 4, "UTF-32BE"},
              {"\xFF\xFE", 2, "UTF-16LE"},
              {"\xFE\xFF", 2, "UTF-16BE"}};
  for (gsize i = 0; i < G_N_ELEMENTS(boms); i++) {
    if (rg_slice_has_prefix(text, rg_slice(boms[i].bytes, boms[i].len)))
      return boms[i].encoding;
  }
  return rg_slice_skip_bom(text).len < text.len ? NULL : fallback;
}

gboolean rg_input_file_decode(RgInputFile *self, const char *encoding, GError **error) {
  RgSlice text;
  if (!rg_input_file_peek(self, MAX_BOM_BYTES, &text, error))
    return FALSE;
  encoding = encoding_of_bom(text, encoding);
  if (encoding != NULL) {
    GConverter *decoder = rg_charset_decoder_new(encoding);
    if (decoder == NULL)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--encoding '%s' is not known; `iconv -l` lists those that are",
                     encoding);
    add_converter(self, decoder, encoding);
  }
  if (!rg_input_file_peek(self, MAX_BOM_BYTES, &text, error)) /* any byte order mark is in UTF-8 by now */
    return FALSE;
  rg_input_file_skip(self, text.len - rg_slice_skip_bom(text).len);
  return TRUE;
}

guint64 rg_input_file_size(const RgInputFile *self) {
  return self->file_size;
}

guint64 rg_input_file_position(const RgInputFile *self) {
  return self->source ? rg_input_file_position(self->source) : self->skipped;
}

gboolean rg_input_file_seek(RgInputFile *self, guint64 offset) {
  if (self->file_size == 0 || self->source != NULL || fseeko(self->file, (off_t)offset, SEEK_SET) != 0)
    return FALSE;
  g_string_truncate(self->buffer, 0);
  self->start = 0;
  self->skipped = offset;
  self->ended = FALSE;
  return TRUE;
}
