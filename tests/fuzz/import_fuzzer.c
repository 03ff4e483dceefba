/* Reads any bytes as `rowgate import` would. Each row that comes out must be one that a store accepts. */
#include "clients/cli/transfer/formats/rg-reader.h"
#include "store/rg-batch.h"

static void check_row(const RgRow *row) {
  g_auto(RgBatch) batch = {0};
  rg_batch_add_row(&batch, row->key);
  for (guint i = 0; i < row->n_cells; i++)
    rg_batch_add_cell(&batch, &row->cells[i]);
  g_assert_true(rg_batch_check(&batch, NULL));
}

static void read_all(RgSlice bytes, const RgReadOptions *options) {
  g_autoptr(GError) error = NULL;
  g_autoptr(RgReader) reader = rg_reader_open(rg_input_file_new(bytes), options, &error);
  g_assert_true((reader == NULL) == (error != NULL));
  for (RgReadResult result = RG_READ_ROW; reader != NULL && result != RG_READ_END && result != RG_READ_FAILED;) {
    RgRow row;
    g_clear_error(&error);
    result = rg_reader_next(reader, &row, &error);
    g_assert_true((result == RG_READ_BAD || result == RG_READ_FAILED) == (error != NULL));
    if (result == RG_READ_ROW)
      check_row(&row);
  }
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
  read_all(rg_slice(data, size), &(RgReadOptions){0});
  read_all(rg_slice(data, size), &(RgReadOptions){.key = "id"});
  read_all(rg_slice(data, size), &(RgReadOptions){.columns = "a,b,HBASE_TS_KEY,HBASE_CELL_TTL",
                                                  .key = "{a|salt:7}{a|reverse|pad:9}{b|subtract-from:max|int64}",
                                                  .spaces = RG_SPACES_TRIM,
                                                  .short_lines = TRUE});
  return 0;
}
