#include "clients/cli/transfer/formats/rg-input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/rg-error.h"

enum { CHUNK_BYTES = 256 * 1024, LINE_WINDOW_BYTES = 4096, MAX_UTF8_GROWTH = 4 };

struct RgInput {
  gzFile file; /* zlib passes through what is not gzip */
  guint64 size;
  gboolean ended;
  GString *ready;
  gsize start; /* of the bytes in @ready that have not been skipped */

  /* While decoding: */
  char *encoding;
  GIConv converter;
  GString *undecoded;
  guint64 decoded_bytes;
};

RgInput *rg_input_new(RgSlice bytes) {
  RgInput *self = g_new0(RgInput, 1);
  self->ready = g_string_new(NULL);
  self->undecoded = g_string_new(NULL);
  rg_string_append(self->ready, bytes);
  return self;
}

RgInput *rg_input_open(const char *path, GError **error) {
  int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "cannot open it: %s", g_strerror(errno));
    return NULL;
  }
  RgInput *self = rg_input_new(rg_slice(NULL, 0));
  struct stat status;
  if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
    self->size = (guint64)status.st_size;
  self->file = gzdopen(fd, "rb");
  return self;
}

void rg_input_free(RgInput *self) {
  if (self->file != NULL)
    gzclose(self->file);
  if (self->encoding != NULL)
    g_iconv_close(self->converter);
  g_free(self->encoding);
  g_string_free(self->ready, TRUE);
  g_string_free(self->undecoded, TRUE);
  g_free(self);
}

static gboolean read_chunk(RgInput *self, GString *out, gboolean *at_end, GError **error) {
  *at_end = TRUE;
  if (self->file == NULL)
    return TRUE;
  gsize had = out->len;
  g_string_set_size(out, had + CHUNK_BYTES);
  int count = gzread(self->file, out->str + had, CHUNK_BYTES);
  g_string_truncate(out, had + (gsize)MAX(count, 0));
  *at_end = count <= 0;
  int status = Z_OK;
  if (*at_end)
    gzerror(self->file, &status);
  if (status == Z_ERRNO)
    return rg_fail(error, RG_ERROR_IO, "cannot read it: %s", g_strerror(errno));
  if (status != Z_OK)
    return rg_fail(error, RG_ERROR_DAMAGED, "the gzip data is %s", status == Z_BUF_ERROR ? "cut off" : "damaged");
  return TRUE;
}

/* Leaves a character that the chunk's end divides for the next time. */
static gboolean decode_chunk(RgInput *self, gboolean at_end, GError **error) {
  gsize had = self->ready->len, left = self->undecoded->len, room = left * MAX_UTF8_GROWTH;
  g_string_set_size(self->ready, had + room);
  char *from = self->undecoded->str, *to = self->ready->str + had;
  gboolean illegal = g_iconv(self->converter, &from, &left, &to, &room) == (gsize)-1 && errno == EILSEQ;
  g_string_truncate(self->ready, (gsize)(to - self->ready->str));
  self->decoded_bytes += self->undecoded->len - left;
  g_string_erase(self->undecoded, 0, (gssize)(self->undecoded->len - left));
  if (illegal || (at_end && left > 0 && self->ready->len == had))
    return rg_fail(error, RG_ERROR_DAMAGED,
                   "byte %" G_GUINT64_FORMAT " is not %s: the file is damaged, or needs another --encoding",
                   self->decoded_bytes + 1, self->encoding);
  self->ended = at_end && left == 0;
  return TRUE;
}

static gboolean fill(RgInput *self, GError **error) {
  g_string_erase(self->ready, 0, (gssize)self->start);
  self->start = 0;
  if (self->encoding == NULL)
    return read_chunk(self, self->ready, &self->ended, error);
  gboolean at_end;
  return read_chunk(self, self->undecoded, &at_end, error) && decode_chunk(self, at_end, error);
}

gboolean rg_input_peek(RgInput *self, gsize least, RgSlice *bytes, GError **error) {
  while (self->ready->len - self->start < least && !self->ended) {
    if (!fill(self, error))
      return FALSE;
  }
  *bytes = rg_slice(self->ready->str + self->start, self->ready->len - self->start);
  return TRUE;
}

void rg_input_skip(RgInput *self, gsize count) {
  g_assert(count <= self->ready->len - self->start);
  self->start += count;
}

static const guint8 *find_line_end(const guint8 *bytes, gsize len) {
  const guint8 *feed = memchr(bytes, '\n', len);
  const guint8 *carriage = memchr(bytes, '\r', feed ? (gsize)(feed - bytes) : len);
  return carriage ? carriage : feed;
}

/* It looks a window at a time, or a file without LF would be searched to the end of the buffer for each line. */
gboolean rg_input_peek_line(RgInput *self, gsize offset, RgLine *line, GError **error) {
  for (gsize at = offset; at <= RG_MAX_LINE_BYTES; at += LINE_WINDOW_BYTES) {
    RgSlice bytes;
    if (!rg_input_peek(self, at + LINE_WINDOW_BYTES + 1, &bytes, error))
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

gboolean rg_input_decode(RgInput *self, const char *encoding, GError **error) {
  static const struct {
    const char *mark;
    gsize len;
    const char *encoding;
  } marks[] = {{"\xEF\xBB\xBF", 3, NULL},
               {"\xFF\xFE\0\0", 4, "UTF-32LE"},
               {"\0\0\xFE\xFF", 4, "UTF-32BE"},
               {"\xFF\xFE", 2, "UTF-16LE"},
               {"\xFE\xFF", 2, "UTF-16BE"}};
  RgSlice head;
  if (!rg_input_peek(self, 4, &head, error))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
    if (rg_slice_has_prefix(head, rg_slice(marks[i].mark, marks[i].len))) {
      encoding = marks[i].encoding;
      self->decoded_bytes = marks[i].len;
      rg_input_skip(self, marks[i].len);
      break;
    }
  }
  if (encoding == NULL)
    return TRUE;
  self->converter = g_iconv_open("UTF-8", encoding);
  if ((gintptr)self->converter == -1)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--encoding '%s' is not known; `iconv -l` lists those that are",
                   encoding);
  self->encoding = g_strdup(encoding);
  rg_string_assign(self->undecoded, rg_slice(self->ready->str + self->start, self->ready->len - self->start));
  g_string_truncate(self->ready, 0);
  self->start = 0;
  self->ended = FALSE;
  return TRUE;
}

guint64 rg_input_size(const RgInput *self) {
  return self->size;
}

guint64 rg_input_position(const RgInput *self) {
  return self->size > 0 ? (guint64)MAX(gzoffset(self->file), 0) : 0;
}

gboolean rg_input_seek(RgInput *self, guint64 offset) {
  if (self->size == 0 || self->encoding != NULL || !gzdirect(self->file) ||
      gzseek(self->file, (z_off_t)offset, SEEK_SET) < 0)
    return FALSE;
  g_string_truncate(self->ready, 0);
  self->start = 0;
  self->ended = FALSE;
  return TRUE;
}
