#include "thrift/rg-descriptor.h"

typedef enum { FLAG, SHORT, NUMBER, ENUM } Kind;

enum { MAX_CHOICES = 8 };

typedef struct {
  const char *attribute;
  gsize value_offset;
  gsize isset_offset;
  Kind kind;
  const char *default_value;
  const char *choices[MAX_CHOICES]; /* by their numbers in the IDL */
} TypedField;

#define OFFSETS(Type, field) offsetof(Type, field), offsetof(Type, __isset_##field)
#define FAMILY(field) OFFSETS(Hb2TColumnFamilyDescriptor, field)

static const TypedField family_fields[] = {
    {"BLOCKSIZE", FAMILY(blockSize), NUMBER, "65536", {0}},
    {"BLOOMFILTER", FAMILY(bloomnFilterType), ENUM, "ROW", {"NONE", "ROW", "ROWCOL", "ROWPREFIX_FIXED_LENGTH"}},
    {"COMPRESSION", FAMILY(compressionType), ENUM, "NONE", {"LZO", "GZ", "NONE", "SNAPPY", "LZ4", "BZIP2", "ZSTD"}},
    {"DFS_REPLICATION", FAMILY(dfsReplication), SHORT, "0", {0}},
    {"DATA_BLOCK_ENCODING",
     FAMILY(dataBlockEncoding),
     ENUM,
     "NONE",
     {"NONE", [2] = "PREFIX", "DIFF", "FAST_DIFF", [7] = "ROW_INDEX_V1"}},
    {"KEEP_DELETED_CELLS", FAMILY(keepDeletedCells), ENUM, "FALSE", {"FALSE", "TRUE", "TTL"}},
    {"VERSIONS", FAMILY(maxVersions), NUMBER, "1", {0}},
    {"MIN_VERSIONS", FAMILY(minVersions), NUMBER, "0", {0}},
    {"REPLICATION_SCOPE", FAMILY(scope), NUMBER, "0", {0}},
    {"TTL", FAMILY(timeToLive), NUMBER, "2147483647", {0}},
    {"BLOCKCACHE", FAMILY(blockCacheEnabled), FLAG, "true", {0}},
    {"CACHE_BLOOMS_ON_WRITE", FAMILY(cacheBloomsOnWrite), FLAG, "false", {0}},
    {"CACHE_DATA_ON_WRITE", FAMILY(cacheDataOnWrite), FLAG, "false", {0}},
    {"CACHE_INDEX_ON_WRITE", FAMILY(cacheIndexesOnWrite), FLAG, "false", {0}},
    {"COMPRESS_TAGS", FAMILY(compressTags), FLAG, "true", {0}},
    {"EVICT_BLOCKS_ON_CLOSE", FAMILY(evictBlocksOnClose), FLAG, "false", {0}},
    {"IN_MEMORY", FAMILY(inMemory), FLAG, "false", {0}},
};

static const TypedField durability = {"DURABILITY",
                                      OFFSETS(Hb2TTableDescriptor, durability),
                                      ENUM,
                                      "USE_DEFAULT",
                                      {"USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL"}};

static GByteArray *binary_of(const char *text) {
  return rg_slice_to_array(rg_slice_of_text(text));
}

/* Returns: (transfer full) (nullable) */
static char *format_value(const TypedField *field, gint32 value) {
  if (field->kind == FLAG)
    return g_strdup(value ? "true" : "false");
  if (field->kind == ENUM)
    return value >= 0 && value < MAX_CHOICES ? g_strdup(field->choices[value]) : NULL;
  return g_strdup_printf("%d", value);
}

static gboolean parse_value(const TypedField *field, const char *text, gint64 *value) {
  if (field->kind == FLAG) {
    *value = g_ascii_strcasecmp(text, "true") == 0;
    return TRUE;
  }
  if (field->kind != ENUM) {
    gint64 max = field->kind == SHORT ? G_MAXINT16 : G_MAXINT32;
    return g_ascii_string_to_signed(text, 10, -max - 1, max, value, NULL);
  }
  for (*value = 0; *value < MAX_CHOICES; ++*value) {
    if (field->choices[*value] && g_ascii_strcasecmp(text, field->choices[*value]) == 0)
      return TRUE;
  }
  return FALSE;
}

static void field_to_attribute(const TypedField *field, gpointer object, GHashTable *attributes) {
  if (!G_STRUCT_MEMBER(gboolean, object, field->isset_offset))
    return;
  gint32 value = field->kind == SHORT ? G_STRUCT_MEMBER(gint16, object, field->value_offset)
                                      : G_STRUCT_MEMBER(gint32, object, field->value_offset);
  g_autofree char *text = format_value(field, value);
  if (text != NULL)
    g_hash_table_replace(attributes, binary_of(field->attribute), binary_of(text));
}

static void field_from_attribute(const TypedField *field, gpointer object, GHashTable *attributes) {
  g_autoptr(GByteArray) key = binary_of(field->attribute);
  RgSlice given = rg_slice_of_array(g_hash_table_lookup(attributes, key));
  g_autofree char *text = given.len ? g_strndup((const char *)given.data, given.len) : g_strdup(field->default_value);
  gint64 value = 0;
  G_STRUCT_MEMBER(gboolean, object, field->isset_offset) = parse_value(field, text, &value);
  if (field->kind == SHORT)
    G_STRUCT_MEMBER(gint16, object, field->value_offset) = (gint16)value;
  else
    G_STRUCT_MEMBER(gint32, object, field->value_offset) = (gint32)value;
}

void rg_family_descriptor_to_attributes(Hb2TColumnFamilyDescriptor *self) {
  for (gsize i = 0; i < G_N_ELEMENTS(family_fields); i++)
    field_to_attribute(&family_fields[i], self, self->attributes);
}

void rg_table_descriptor_to_attributes(Hb2TTableDescriptor *self) {
  field_to_attribute(&durability, self, self->attributes);
  for (guint i = 0; i < self->columns->len; i++)
    rg_family_descriptor_to_attributes(self->columns->pdata[i]);
}

void rg_family_descriptor_from_attributes(Hb2TColumnFamilyDescriptor *self) {
  for (gsize i = 0; i < G_N_ELEMENTS(family_fields); i++)
    field_from_attribute(&family_fields[i], self, self->attributes);
  self->__isset_attributes = TRUE;
  self->__isset_configuration = g_hash_table_size(self->configuration) > 0;
}

void rg_table_descriptor_from_attributes(Hb2TTableDescriptor *self) {
  field_from_attribute(&durability, self, self->attributes);
  self->__isset_attributes = self->__isset_columns = TRUE;
  for (guint i = 0; i < self->columns->len; i++)
    rg_family_descriptor_from_attributes(self->columns->pdata[i]);
}
