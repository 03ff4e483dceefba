/* rg-slice.h: a pointer and a length, like LevelDB's Slice. It owns nothing: the function that returns one says how
 * long it is valid. Threads: any. */
#pragma once

#include <glib.h>
#include <string.h>

G_BEGIN_DECLS

/* A NULL @data means "unset", which some calls tell apart from empty. */
typedef struct {
  const guint8 *data;
  gsize len;
} RgSlice;

static inline RgSlice rg_slice(const void *data, gsize len) {
  RgSlice slice = {(const guint8 *)data, len};
  return slice;
}

/* NULL gives the unset slice. */
static inline RgSlice rg_slice_of_text(const char *text) {
  return rg_slice(text, text ? strlen(text) : 0);
}

static inline RgSlice rg_slice_of_string(const GString *string) {
  return rg_slice(string->str, string->len);
}

/* NULL gives the unset slice; empty bytes give an empty one. */
static inline RgSlice rg_slice_of_bytes(GBytes *bytes) {
  gsize len = 0;
  const void *data = bytes ? g_bytes_get_data(bytes, &len) : NULL;
  return rg_slice(bytes && !data ? "" : data, len);
}

static inline gboolean rg_slice_is_set(RgSlice self) {
  return self.data != NULL;
}

/* Orders as unsigned bytes, a prefix first. */
static inline int rg_slice_compare(RgSlice a, RgSlice b) {
  gsize shared = MIN(a.len, b.len);
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline gboolean rg_slice_equal(RgSlice a, RgSlice b) {
  return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline gboolean rg_slice_is(RgSlice self, const char *text) {
  return rg_slice_equal(self, rg_slice_of_text(text));
}

static inline gboolean rg_slice_has_prefix(RgSlice self, RgSlice prefix) {
  return self.len >= prefix.len && rg_slice_equal(rg_slice(self.data, prefix.len), prefix);
}

/* Cuts off and returns the part of @rest before @separator. Without one that is all of it, and @rest becomes unset. */
static inline RgSlice rg_slice_cut(RgSlice *rest, char separator) {
  RgSlice all = *rest;
  const guint8 *found = all.len > 0 ? (const guint8 *)memchr(all.data, separator, all.len) : NULL;
  gsize len = found ? (gsize)(found - all.data) : all.len;
  *rest = found ? rg_slice(found + 1, all.len - len - 1) : rg_slice(NULL, 0);
  return rg_slice(all.data, len);
}

/* Returns @self without the ASCII white space at both ends. */
static inline RgSlice rg_slice_trim(RgSlice self) {
  while (self.len > 0 && g_ascii_isspace(self.data[0]))
    self = rg_slice(self.data + 1, self.len - 1);
  while (self.len > 0 && g_ascii_isspace(self.data[self.len - 1]))
    self.len--;
  return self;
}

/* The 64-bit FNV-1a hash. It is fast on short keys, but does not resist deliberate collisions. */
static inline guint64 rg_slice_fnv1a(RgSlice self) {
  guint64 hash = 0xCBF29CE484222325;
  for (gsize i = 0; i < self.len; i++)
    hash = (hash ^ self.data[i]) * 0x100000001B3;
  return hash;
}

/* Returns: (transfer full): a copy. */
static inline GBytes *rg_slice_to_bytes(RgSlice self) {
  return g_bytes_new(self.data, self.len);
}

static inline void rg_string_append(GString *string, RgSlice bytes) {
  if (bytes.len > 0)
    g_string_append_len(string, (const char *)bytes.data, (gssize)bytes.len);
}

/* @bytes must not lie inside @string. */
static inline void rg_string_assign(GString *string, RgSlice bytes) {
  g_string_truncate(string, 0);
  rg_string_append(string, bytes);
}

/* Appends @self as HBase prints bytes: printable ASCII as it is, the backslash and all else as \xNN. */
void rg_slice_append_escaped(RgSlice self, GString *out);

/* Appends @self with each \xNN replaced by its byte. Any other backslash is kept. */
void rg_slice_append_unescaped(RgSlice self, GString *out);

/* Returns @self without the UTF-8 byte order mark that Windows programs put at the start of a text. */
RgSlice rg_slice_skip_bom(RgSlice self);

/* Returns: (transfer full): @self escaped and, if long, cut short: safe to put in a message or a log. */
char *rg_slice_show(RgSlice self);

/* Sets @out to the first key after all that start with @prefix, or to empty (unbounded) if there is none. */
void rg_slice_prefix_end(RgSlice prefix, GString *out);

/* Comparators for qsort(), bsearch() and g_ptr_array_sort(), on arrays of RgSlice, `char *` and `GBytes *`. */
static inline int rg_order_slices(const void *a, const void *b) {
  return rg_slice_compare(*(const RgSlice *)a, *(const RgSlice *)b);
}

static inline int rg_order_texts(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static inline int rg_order_bytes(const void *a, const void *b) {
  return g_bytes_compare(*(GBytes *const *)a, *(GBytes *const *)b);
}

G_END_DECLS
