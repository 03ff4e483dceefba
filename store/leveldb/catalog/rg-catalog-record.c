#include "store/leveldb/catalog/rg-catalog-record.h"

#include "base/rg-convert.h"
#include "base/rg-error.h"
#include "base/rg-search.h"
#include "base/rg-varint.h"
#include "store/leveldb/catalog/rg-catalog.h"
#include "store/leveldb/disk/rg-crc32c.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/rows/rg-edit-record.h"

#define COPY_NAME "catalog.copy"
#define SETTINGS "a(ayay)"
#define NAMESPACE "(ay" SETTINGS ")"
#define FAMILY "(uay" SETTINGS SETTINGS ")"
#define REGION "(txyay)"
#define TABLE "(aybx" SETTINGS "ua" FAMILY "a" REGION ")"

enum { REGIONS_FIELD = 6 }; /* the last of a TABLE */

static GVariant *pack_bytes(RgSlice bytes) {
  return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes.data, bytes.len, 1);
}

static GVariant *pack_text(const char *text) {
  return pack_bytes(rg_slice_of_text(text));
}

/* The bytes stay valid as long as the outermost variant. */
static RgSlice bytes_at(GVariant *tuple, gsize index) {
  g_autoptr(GVariant) child = g_variant_get_child_value(tuple, index);
  gsize len;
  const void *data = g_variant_get_fixed_array(child, &len, 1);
  return rg_slice(data ? data : "", len);
}

static GVariant *pack_settings(const RgSettings *settings) {
  GVariantBuilder list;
  g_variant_builder_init(&list, G_VARIANT_TYPE(SETTINGS));
  for (guint i = 0; i < rg_settings_count(settings); i++)
    g_variant_builder_add(&list, "(@ay@ay)", pack_bytes(rg_settings_key_at(settings, i)),
                          pack_bytes(rg_settings_value_at(settings, i)));
  return g_variant_builder_end(&list);
}

static void unpack_settings(GVariant *tuple, gsize index, RgSettings *settings) {
  g_autoptr(GVariant) list = g_variant_get_child_value(tuple, index);
  for (gsize i = 0; i < g_variant_n_children(list); i++) {
    g_autoptr(GVariant) pair = g_variant_get_child_value(list, i);
    rg_settings_set(settings, bytes_at(pair, 0), bytes_at(pair, 1));
  }
}

static GVariant *swap_if_big_endian(GVariant *floating) {
  g_autoptr(GVariant) value = g_variant_ref_sink(floating);
  GVariant *swapped = G_BYTE_ORDER == G_BIG_ENDIAN ? g_variant_byteswap(value) : g_variant_ref(value);
  g_variant_get_data(swapped); /* serialises it, so that its children borrow from it */
  return swapped;
}

static GBytes *serialise(GVariant *floating) {
  g_autoptr(GVariant) value = swap_if_big_endian(floating);
  return g_variant_get_data_as_bytes(value);
}

static GVariant *parse(RgSlice record, const char *type) {
  g_autoptr(GBytes) bytes = rg_slice_to_bytes(record);
  return swap_if_big_endian(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, FALSE));
}

static gpointer malformed(GError **error) {
  g_set_error(error, RG_ERROR, RG_ERROR_DAMAGED, "a record is malformed");
  return NULL;
}

GBytes *rg_catalog_record_of_namespace(const RgNamespace *space) {
  return serialise(g_variant_new("(@ay@" SETTINGS ")", pack_text(space->name), pack_settings(space->configuration)));
}

RgNamespace *rg_catalog_record_to_namespace(RgSlice record, GError **error) {
  g_autoptr(GVariant) value = parse(record, NAMESPACE);
  RgNamespace *space = rg_namespace_new(bytes_at(value, 0), NULL);
  if (space == NULL)
    return malformed(error);
  unpack_settings(value, 1, space->configuration);
  return space;
}

static GVariant *pack_region(const RgRegion *region) {
  return g_variant_new("(txy@ay)", region->number, region->spec.id, (guchar)region->spec.boundary,
                       pack_bytes(region->spec.start));
}

GBytes *rg_catalog_record_of_table(const RgTable *table) {
  const RgCompiledSchema *compiled = table->compiled;
  GVariantBuilder families, regions;
  g_variant_builder_init(&families, G_VARIANT_TYPE("a" FAMILY));
  for (guint i = 0; i < compiled->n_families; i++) {
    const RgFamily *family = compiled->schema->families->pdata[i];
    g_variant_builder_add(&families, "(u@ay@" SETTINGS "@" SETTINGS ")", compiled->families[i].id,
                          pack_text(family->name), pack_settings(family->attributes),
                          pack_settings(family->configuration));
  }
  g_variant_builder_init(&regions, G_VARIANT_TYPE("a" REGION));
  for (guint i = 0; i < table->regions->len; i++)
    g_variant_builder_add_value(&regions, pack_region(rg_table_region(table, i)));
  return serialise(g_variant_new(
      "(@aybx@" SETTINGS "ua" FAMILY "a" REGION ")", pack_text(rg_table_name(table)), compiled->schema->enabled,
      table->created_ms, pack_settings(compiled->schema->attributes), compiled->last_family_id, &families, &regions));
}

static RgCompiledSchema *unpack_schema(GVariant *value) {
  g_autoptr(RgSchema) schema = rg_schema_new(bytes_at(value, 0), NULL);
  if (schema == NULL)
    return NULL;
  g_variant_get_child(value, 1, "b", &schema->enabled);
  unpack_settings(value, 3, schema->attributes);

  g_autoptr(GVariant) families = g_variant_get_child_value(value, 5);
  g_autofree RgStoredFamily *ids = g_new0(RgStoredFamily, g_variant_n_children(families));
  RgCompiledSchema numbering = {.families = ids, .n_families = g_variant_n_children(families)};
  g_variant_get_child(value, 4, "u", &numbering.last_family_id);
  for (guint i = 0; i < numbering.n_families; i++) {
    g_autoptr(GVariant) packed = g_variant_get_child_value(families, i);
    g_variant_get_child(packed, 0, "u", &ids[i].id);
    ids[i].name = bytes_at(packed, 1);
    RgFamily *family = rg_family_new(ids[i].name, NULL);
    if (family == NULL || !rg_schema_add_family(schema, family, NULL))
      return NULL;
    unpack_settings(packed, 2, family->attributes);
    unpack_settings(packed, 3, family->configuration);
  }
  return rg_compiled_schema_new(schema, schema->enabled, &numbering);
}

static GPtrArray *unpack_regions(GVariant *value, const RgCompiledSchema *compiled, RgDataDir *data_dir) {
  g_autoptr(GVariant) list = g_variant_get_child_value(value, REGIONS_FIELD);
  g_autoptr(GPtrArray) regions = rg_regions_new();
  gsize count = g_variant_n_children(list);
  for (gsize i = 0; i < count; i++) {
    g_autoptr(GVariant) packed = g_variant_get_child_value(list, i);
    g_autoptr(GVariant) next = i + 1 < count ? g_variant_get_child_value(list, i + 1) : NULL;
    RgRegionSpec spec = {compiled->schema->name, bytes_at(packed, 3), next ? bytes_at(next, 3) : rg_slice("", 0),
                         .compress = compiled->compress};
    guint64 number;
    guchar boundary;
    g_variant_get(packed, "(txy@ay)", &number, &spec.id, &boundary, NULL);
    spec.boundary = boundary;
    if ((i == 0 && spec.start.len > 0) || (next && rg_slice_compare(spec.start, spec.end) >= 0))
      return NULL;
    g_ptr_array_add(regions, rg_region_load(data_dir, number, &spec));
    data_dir->last_region_number = MAX(data_dir->last_region_number, number);
  }
  return count > 0 ? g_steal_pointer(&regions) : NULL;
}

/* Without @data_dir, the table gets no regions. */
static RgTable *unpack_table(RgSlice record, RgDataDir *data_dir, GError **error) {
  g_autoptr(GVariant) value = parse(record, TABLE);
  g_autoptr(RgCompiledSchema) compiled = unpack_schema(value);
  if (compiled == NULL)
    return malformed(error);
  g_autoptr(GPtrArray) regions = data_dir ? unpack_regions(value, compiled, data_dir) : rg_regions_new();
  gint64 created_ms;
  g_variant_get_child(value, 2, "x", &created_ms);
  return regions ? rg_table_new(compiled, regions, created_ms) : malformed(error);
}

RgTable *rg_catalog_record_to_table(RgSlice record, RgDataDir *data_dir, GError **error) {
  return unpack_table(record, data_dir, error);
}

RgTable *rg_catalog_record_to_bare_table(RgSlice record, GError **error) {
  return unpack_table(record, NULL, error);
}

const RgSplitKey *rg_catalog_record_splits(RgSlice record, RgArena *arena, guint *n_splits) {
  g_autoptr(GVariant) value = parse(record, TABLE), regions = g_variant_get_child_value(value, REGIONS_FIELD);
  *n_splits = MAX(g_variant_n_children(regions), 1) - 1;
  RgSplitKey *splits = rg_arena_new(arena, RgSplitKey, *n_splits);
  for (guint i = 0; i < *n_splits; i++) {
    g_autoptr(GVariant) region = g_variant_get_child_value(regions, i + 1);
    guchar boundary;
    g_variant_get_child(region, 2, "y", &boundary);
    splits[i] = (RgSplitKey){rg_arena_copy(arena, bytes_at(region, 3)), boundary};
  }
  return splits;
}

/* ---- In the WAL ---- */

GString *rg_catalog_entry_write(const RgChange *change, RgSlice batch) {
  GString *record = g_string_new(NULL);
  rg_wal_record_begin(record);
  g_string_append_c(record, change ? RG_RECORD_SCHEMA_CHANGE : RG_RECORD_CATALOG);
  if (change != NULL) {
    g_string_append_c(record, (char)change->kind);
    const RgSlice fields[] = {rg_slice_of_text(change->name), rg_slice_of_text(change->snapshot), change->row,
                              change->end};
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
      rg_varint_append_bytes(record, fields[i]);
  }
  rg_string_append(record, batch);
  return record;
}

RgCatalogEntry rg_catalog_entry_read(RgSlice body) {
  RgCatalogEntry self = {.batch = rg_slice(body.data + 1, body.len - 1)};
  RgSlice *rest = &self.batch;
  guint64 kind;
  if (body.data[0] == RG_RECORD_SCHEMA_CHANGE && rg_varint_take(rest, &kind) &&
      rg_varint_take_bytes(rest, &self.name) && rg_varint_take_bytes(rest, &self.snapshot) &&
      rg_varint_take_bytes(rest, &self.start) && rg_varint_take_bytes(rest, &self.end))
    self.kind = (RgChangeKind)kind;
  return self;
}

/* ---- Amendments ---- */

GString *rg_catalog_amendment_key(RgSlice table, RgSlice start) {
  GString *key = g_string_append_c(g_string_new(NULL), RG_AMENDMENT_KIND);
  rg_string_append(key, table);
  g_string_append_c(key, 0);
  rg_string_append(key, start);
  return key;
}

GBytes *rg_catalog_record_of_region(const RgRegion *region) {
  return serialise(pack_region(region));
}

/* Merges @regions with the amendments from @next to @end; both are sorted by start key. Returns: (transfer floating) */
static GVariant *amend_regions(GVariant *regions, const RgSettings *amendments, guint next, guint end,
                               gsize prefix_len) {
  GVariantBuilder amended;
  g_variant_builder_init(&amended, G_VARIANT_TYPE("a" REGION));
  for (gsize i = 0, count = g_variant_n_children(regions); i < count || next < end;) {
    g_autoptr(GVariant) stored = i < count ? g_variant_get_child_value(regions, i) : NULL;
    int order = stored ? -1 : 1;
    if (stored != NULL && next < end) {
      RgSlice key = rg_settings_key_at(amendments, next);
      order = rg_slice_compare(bytes_at(stored, 3), rg_slice(key.data + prefix_len, key.len - prefix_len));
    }
    i += order <= 0;
    if (order < 0) {
      g_variant_builder_add_value(&amended, stored);
      continue;
    }
    RgSlice amendment = rg_settings_value_at(amendments, next++);
    g_autoptr(GVariant) region = amendment.len > 0 ? parse(amendment, REGION) : NULL;
    if (region != NULL)
      g_variant_builder_add_value(&amended, region);
  }
  return g_variant_builder_end(&amended);
}

static GBytes *amend(RgSlice table, RgSlice record, const RgSettings *amendments, guint *n_applied) {
  g_autoptr(GString) first_key = rg_catalog_amendment_key(table, rg_slice("", 0));
  RgSlice prefix = rg_slice_of_string(first_key);
  guint count = rg_settings_count(amendments);
  guint first = RG_LOWER_BOUND(i, count, rg_slice_compare(rg_settings_key_at(amendments, i), prefix) < 0), end = first;
  while (end < count && rg_slice_has_prefix(rg_settings_key_at(amendments, end), prefix))
    end++;
  if (n_applied != NULL)
    *n_applied = end - first;
  if (first == end)
    return rg_slice_to_bytes(record);

  g_autoptr(GVariant) value = parse(record, TABLE);
  GVariantBuilder amended;
  g_variant_builder_init(&amended, G_VARIANT_TYPE(TABLE));
  for (gsize i = 0; i <= REGIONS_FIELD; i++) {
    g_autoptr(GVariant) field = g_variant_get_child_value(value, i);
    g_variant_builder_add_value(&amended,
                                i < REGIONS_FIELD ? field : amend_regions(field, amendments, first, end, prefix.len));
  }
  return serialise(g_variant_builder_end(&amended));
}

GBytes *rg_catalog_record_read(RgSettings *amendments, RgSlice key, RgSlice value, guint *n_applied) {
  int kind = key.len > 0 ? key.data[0] : 0;
  if (kind == RG_ENTRY_TABLE)
    return amend(rg_slice(key.data + 1, key.len - 1), value, amendments, n_applied);
  if (kind != RG_AMENDMENT_KIND)
    return rg_slice_to_bytes(value);
  rg_settings_set(amendments, key, value);
  return NULL;
}

/* ---- The backup copy ---- */

/* Takes @converter. Returns: (transfer full): as much as could be converted; the copy's checksum tells if it is all. */
static GString *convert(GConverter *converter, RgSlice input) {
  GString *out = g_string_new(NULL);
  rg_convert(converter, &input, G_CONVERTER_INPUT_AT_END, out, G_MAXSSIZE);
  g_object_unref(converter);
  return out;
}

gsize rg_catalog_copy_write(const RgDataDir *data_dir, RgDb *catalog, GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(catalog, NULL);
  gboolean read = rg_db_cursor_seek(cursor, rg_slice("", 0), error);
  for (; read && rg_slice_is_set(cursor->key); read = rg_db_cursor_step(cursor, error)) {
    rg_varint_append_bytes(out, cursor->key);
    rg_varint_append_bytes(out, cursor->value);
  }
  guint32 checksum = GUINT32_TO_LE(rg_crc32c_extend(0, rg_slice_of_string(out)));
  rg_string_append(out, rg_slice(&checksum, sizeof checksum));
  g_autoptr(GString) file = convert(rg_gzip_compressor_new(), rg_slice_of_string(out));

  g_autofree char *path = g_build_filename(data_dir->path, COPY_NAME, NULL);
  g_autofree char *unfinished = g_strconcat(path, ".new", NULL);
  gboolean written = read && rg_disk_write_file(unfinished, rg_slice_of_string(file), error) &&
                     rg_disk_rename(unfinished, path, error);
  return written ? out->len : 0;
}

RgSettings *rg_catalog_copy_read(const RgDataDir *data_dir) {
  RgSettings *records = rg_settings_new();
  g_autofree char *path = g_build_filename(data_dir->path, COPY_NAME, NULL);
  g_autofree char *bytes = NULL;
  gsize len;
  guint32 checksum;
  if (!g_file_get_contents(path, &bytes, &len, NULL))
    return records;
  RgSlice file = rg_slice(bytes, len), key, record;
  g_autoptr(GString) unzipped = rg_is_gzip(file) ? convert(rg_gzip_decompressor_new(), file) : NULL;
  RgSlice rest = unzipped ? rg_slice_of_string(unzipped) : file;
  if (rest.len < sizeof checksum)
    return records;
  rest.len -= sizeof checksum;
  memcpy(&checksum, rest.data + rest.len, sizeof checksum);
  if (GUINT32_FROM_LE(checksum) != rg_crc32c_extend(0, rest))
    return records;
  g_autoptr(RgSettings) amendments = rg_settings_new();
  while (rg_varint_take_bytes(&rest, &key) && rg_varint_take_bytes(&rest, &record)) {
    g_autoptr(GBytes) amended = rg_catalog_record_read(amendments, key, record, NULL);
    if (amended != NULL)
      rg_settings_set(records, key, rg_slice_of_bytes(amended));
  }
  return records;
}
