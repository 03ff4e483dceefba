/* scratch-store.h: a real store for a fuzzer, with the table `t` and its families f and g.
 * Call renew_store() before each input, then use `store`. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/leveldb/rg-local-store.h"
#include "store/rg-backend.h"

enum { INPUTS_PER_TABLE = 2000 };

static char *folder;
static RgStore *store;
static const RgStoreMethods *real;
static RgStoreMethods guarded;

/* Changes to the catalog are decoded and checked, but not made: each would cost a sync, and the table must stay. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static gboolean create_table(RgStore *self, const RgSchema *schema, const RgSlice *keys, guint count, GError **error) {
  return TRUE;
}

static gboolean change_table(RgStore *self, const char *table, const RgTableChange *change, GError **error) {
  return rg_fail(error, RG_ERROR_TABLE_NOT_DISABLED, "%s is enabled", table);
}

static gboolean change_namespace(RgStore *self, const RgNamespace *space, GError **error) {
  return TRUE;
}

static gboolean change_regions(RgStore *self, const RgRegionChange *change, GError **error) {
  return rg_fail(error, RG_ERROR_UNKNOWN_REGION, "no such region");
}

static gboolean change_snapshot(RgStore *self, RgSnapshotAction action, const char *name, const char *table,
                                const RgSnapshotOptions *options, GError **error) {
  return TRUE;
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place) {
  return remove(path);
}

static void close_store(void) {
  store->methods = real;
  rg_store_free(store);
  nftw(folder, remove_file, 16, FTW_DEPTH | FTW_PHYS);
  g_free(folder);
}

static void open_store(void) {
  folder = g_dir_make_tmp("rowgate-fuzz-XXXXXX", NULL);
  RgLocalOptions options = {.memory_bytes = RG_MIN_MEMORY_BYTES, .page_bytes = 256, .manual = TRUE};
  store = rg_local_store_open(folder, &options, NULL);
  g_autoptr(RgSchema) schema = rg_schema_new(rg_slice_of_text("t"), NULL);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("f"), NULL), NULL);
  rg_schema_add_family(schema, rg_family_new(rg_slice_of_text("g"), NULL), NULL);
  rg_settings_set_number(rg_schema_find_family(schema, rg_slice_of_text("f"))->attributes, "VERSIONS", 3);
  RgSlice split = rg_slice_of_text("m");
  g_assert_true(rg_store_create_table(store, schema, &split, 1, NULL));

  real = store->methods;
  guarded = *real;
  guarded.create_table = create_table;
  guarded.change_table = change_table;
  guarded.create_namespace = guarded.replace_namespace = change_namespace;
  guarded.change_regions = change_regions;
  guarded.change_snapshot = change_snapshot;
  store->methods = &guarded;
}

/* A new store now and then keeps scans short. */
static void renew_store(void) {
  static guint n_inputs;
  if (n_inputs++ % INPUTS_PER_TABLE != 0)
    return;
  if (store != NULL)
    close_store();
  open_store();
  if (n_inputs == 1)
    atexit(close_store);
}
