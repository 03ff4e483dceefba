/* Chooses the split keys of a new table. */
#include <sys/stat.h>

#include "clients/cli/transfer/formats/rg-reader.h"

enum {
  MIN_SPLIT_BYTES = 32 * 1024 * 1024,
  REGION_BYTES = 512 * 1024 * 1024,
  MIN_REGIONS = 8,
  MAX_REGIONS = 256,
  SAMPLES_PER_REGION = 32,
  SAMPLE_ATTEMPTS = 10, /* a seek may land inside a quoted field that spans lines */
};

/* Returns 0 for anything but a regular file. A pipe can be read only once, so it must not be sampled. */
static guint64 file_size(const char *path) {
  struct stat status;
  return !g_str_equal(path, "-") && stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (guint64)status.st_size : 0;
}

static void sample_key(RgReader *reader, GPtrArray *keys) {
  RgRow row;
  RgReadResult result = RG_READ_BAD;
  for (guint i = 0; i < SAMPLE_ATTEMPTS && result == RG_READ_BAD; i++)
    result = rg_reader_next(reader, &row, NULL);
  if (result == RG_READ_ROW)
    g_ptr_array_add(keys, rg_slice_to_bytes(row.key));
}

static void sample_file(const char *path, guint64 stride, const RgReadOptions *options, GPtrArray *keys) {
  RgInputFile *input = rg_input_file_open(path, NULL);
  g_autoptr(RgReader) reader = input ? rg_reader_open(input, options, NULL) : NULL;
  for (guint64 offset = stride / 2; reader != NULL && offset < rg_input_file_size(input); offset += stride) {
    if (rg_reader_seek(reader, offset))
      sample_key(reader, keys);
  }
}

GPtrArray *rg_sample_splits(const GPtrArray *paths, const RgReadOptions *options) {
  GPtrArray *splits = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  guint64 total = 0;
  for (guint i = 0; i < paths->len; i++)
    total += file_size(paths->pdata[i]);
  if (total < MIN_SPLIT_BYTES)
    return splits;

  guint n_regions = (guint)CLAMP(total / REGION_BYTES, MIN_REGIONS, MAX_REGIONS);
  g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (guint i = 0; i < paths->len; i++) {
    if (file_size(paths->pdata[i]) > 0)
      sample_file(paths->pdata[i], total / n_regions / SAMPLES_PER_REGION, options, keys);
  }
  g_ptr_array_sort(keys, rg_order_bytes);
  for (guint i = 1; i < n_regions && keys->len >= n_regions; i++) {
    GBytes *key = keys->pdata[i * keys->len / n_regions];
    if (!g_bytes_equal(key, splits->len > 0 ? splits->pdata[splits->len - 1] : keys->pdata[0]))
      g_ptr_array_add(splits, g_bytes_ref(key));
  }
  return splits;
}
