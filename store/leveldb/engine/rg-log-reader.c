#include "store/leveldb/engine/rg-log-reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/rg-error.h"
#include "base/rg-varint.h"
#include "store/leveldb/disk/rg-crc32c.h"
#include "store/leveldb/disk/rg-disk.h"

/* A file is blocks of fragments: a checksum (4 bytes), a length (2), a type (1), and the bytes. */
enum { BLOCK_BYTES = 32768, HEADER_BYTES = 7, TYPE_AT = 6 };
enum { WHOLE = 1, FIRST = 2, MIDDLE = 3, LAST = 4 };
enum { EDIT_COMPARATOR = 1, EDIT_LOG_NUMBER = 2 };

typedef struct {
  RgLogRecordFunc each;
  gpointer data;
  GString *record;
  gboolean in_record;
  gboolean in_zeros; /* a power cut can leave zeros at the end, but never before more records */
  gboolean damaged;
} Reader;

static gboolean is_zeros(RgSlice bytes) {
  return bytes.len == 0 || (bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.len - 1) == 0);
}

/* A fragment that runs past the end of the file is normally a torn write. But if its checksum matches at a shorter
 * length, the fragment is complete and its length field is corrupt. */
static gboolean has_wrong_length(RgSlice rest) {
  guint32 crc = 0;
  for (gsize i = TYPE_AT; i < rest.len; i++) {
    crc = rg_crc32c_extend(crc, rg_slice(rest.data + i, 1));
    if (crc == rg_crc32c_unmask(rest.data))
      return TRUE;
  }
  return FALSE;
}

static void take_fragment(Reader *self, guint8 type, RgSlice bytes) {
  if (type == WHOLE || type == FIRST) {
    g_string_truncate(self->record, 0);
    self->in_record = TRUE;
  }
  if (!self->in_record || self->each == NULL)
    return;
  rg_string_append(self->record, bytes);
  if (type == WHOLE || type == LAST) {
    self->each(rg_slice_of_string(self->record), self->data);
    self->in_record = FALSE;
  }
}

static void read_block(Reader *self, RgSlice block) {
  RgSlice rest = block;
  while (rest.len >= HEADER_BYTES) {
    if (is_zeros(rest)) {
      self->in_zeros = TRUE;
      self->in_record = FALSE;
      return;
    }
    self->damaged |= self->in_zeros;
    gsize len = rest.data[4] | rest.data[5] << 8, size = HEADER_BYTES + len;
    if (size > rest.len && block.len < BLOCK_BYTES && !self->damaged && !has_wrong_length(rest))
      return;
    if (size <= rest.len &&
        rg_crc32c_extend(0, rg_slice(rest.data + TYPE_AT, len + 1)) == rg_crc32c_unmask(rest.data)) {
      take_fragment(self, rest.data[TYPE_AT], rg_slice(rest.data + HEADER_BYTES, len));
    } else {
      self->damaged = TRUE;
      self->in_record = FALSE;
      size = 1; /* the next good fragment may start anywhere */
    }
    rest = rg_slice(rest.data + size, rest.len - size);
  }
}

/* A read that meets a bad sector returns what precedes it, and only the next one fails. */
static gssize read_fully(int fd, guint8 *bytes, gsize len) {
  gsize done = 0;
  for (gssize got = 1; got > 0 && done < len; done += got) {
    got = read(fd, bytes + done, len - done);
    if (got < 0)
      return -1;
  }
  return (gssize)done;
}

gboolean rg_log_read(const char *path, RgLogRecordFunc each, gpointer data, GError **error) {
  int fd = rg_disk_open(path, O_RDONLY, error);
  if (fd < 0)
    return FALSE;
  g_autoptr(GString) record = g_string_new(NULL);
  g_autofree guint8 *block = g_malloc(BLOCK_BYTES);
  Reader reader = {.each = each, .data = data, .record = record};
  gssize got;
  do { /* a short block is the last, even if the file has grown meanwhile */
    got = read_fully(fd, block, BLOCK_BYTES);
    if (got > 0)
      read_block(&reader, rg_slice(block, got));
  } while (got == BLOCK_BYTES);
  int cause = errno;
  close(fd);
  if (got < 0)
    return rg_fail(error, RG_ERROR_IO, "cannot read %s: %s", path, g_strerror(cause));
  return !reader.damaged || rg_fail(error, RG_ERROR_DAMAGED, "%s holds a damaged record", path);
}

/* An edit of the manifest starts with the comparator's name, if any, and then the oldest log that is still needed. */
static void read_log_number(RgSlice edit, gpointer log_number) {
  guint64 tag;
  RgSlice name;
  if (!rg_varint_take(&edit, &tag))
    return;
  if (tag == EDIT_COMPARATOR && !(rg_varint_take_bytes(&edit, &name) && rg_varint_take(&edit, &tag)))
    return;
  if (tag == EDIT_LOG_NUMBER)
    rg_varint_take(&edit, log_number);
}

char *rg_log_find_manifest(const char *dir, GError **error) {
  g_autofree char *pointer = g_build_filename(dir, "CURRENT", NULL);
  int fd = rg_disk_open(pointer, O_RDONLY, error);
  if (fd < 0)
    return NULL;
  char name[64] = {0};
  gssize got = read(fd, name, sizeof name - 1);
  close(fd);
  if (got > 0 && g_str_has_prefix(name, "MANIFEST-") && g_str_is_ascii(name))
    return g_build_filename(dir, g_strchomp(name), NULL);
  g_set_error(error, RG_ERROR, got < 0 ? RG_ERROR_IO : RG_ERROR_DAMAGED, "%s does not name a manifest", pointer);
  return NULL;
}

gboolean rg_log_check_database(const char *dir, guint64 *log_number, GError **error) {
  g_autoptr(GPtrArray) names = rg_disk_list(dir, error);
  g_autofree char *manifest = names ? rg_log_find_manifest(dir, error) : NULL;
  guint64 oldest_needed = 0;
  if (manifest == NULL || !rg_log_read(manifest, read_log_number, &oldest_needed, error))
    return FALSE;

  *log_number = oldest_needed;
  gboolean found = FALSE;
  for (guint i = 0; i < names->len; i++) {
    guint64 number = g_ascii_strtoull(names->pdata[i], NULL, 10);
    if (!g_str_has_suffix(names->pdata[i], ".log") || number < oldest_needed)
      continue;
    g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
    if (!rg_log_read(path, NULL, NULL, error))
      return FALSE;
    found |= number == oldest_needed;
  }
  return found || rg_fail(error, RG_ERROR_DAMAGED, "%s/%06" G_GUINT64_FORMAT ".log is missing", dir, oldest_needed);
}
