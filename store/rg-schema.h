/* rg-schema.h: descriptors of namespaces, tables and families. Each owns all its parts.
 * Settings carry HBase's names (VERSIONS, TTL, READONLY...); unknown ones are kept.
 * Threads: any number may read one while none writes. */
#pragma once

#include "store/rg-settings.h"

G_BEGIN_DECLS

#define RG_TTL_FOREVER G_MAXINT32

enum { RG_MAX_FAMILIES = 1000, RG_MAX_SCHEMA_BYTES = 4 * 1024 * 1024 };

typedef struct {
  char *name;
  RgSettings *configuration;
} RgNamespace;

/* Returns: (transfer full): the namespace, or NULL for an illegal name. */
RgNamespace *rg_namespace_new(RgSlice name, GError **error);
RgNamespace *rg_namespace_copy(const RgNamespace *self);
void rg_namespace_free(RgNamespace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgNamespace, rg_namespace_free)

typedef struct {
  char *name; /* free of zero bytes, but not always UTF-8 */
  RgSettings *attributes;
  RgSettings *configuration;
} RgFamily;

/* Returns: (transfer full): a family with HBase's eleven default attributes, or NULL for an illegal name. */
RgFamily *rg_family_new(RgSlice name, GError **error);
RgFamily *rg_family_copy(const RgFamily *self);
void rg_family_free(RgFamily *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgFamily, rg_family_free)

/* Fails as HBase's client does, with RG_ERROR_ILLEGAL_ARGUMENT: a setting that cannot be read, or VERSIONS < 1.
 * The names of codecs, encodings and bloom filters may be in any case. */
gboolean rg_family_check(const RgFamily *self, GError **error);

typedef struct {
  char *name; /* canonical, see rg-name.h */
  RgSettings *attributes;
  GPtrArray *families; /* of RgFamily, sorted by name */
  gboolean enabled;    /* set by the store; ignored when given to it */
} RgSchema;

/* Returns: (transfer full): a schema without families, or NULL for an illegal name. */
RgSchema *rg_schema_new(RgSlice table, GError **error);
RgSchema *rg_schema_copy(const RgSchema *self);
void rg_schema_free(RgSchema *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgSchema, rg_schema_free)

/* Returns: (transfer none) (nullable) */
RgFamily *rg_schema_find_family(const RgSchema *self, RgSlice name);

/* Takes @family, also when it fails with RG_ERROR_ILLEGAL_ARGUMENT because the name is in use. */
gboolean rg_schema_add_family(RgSchema *self, RgFamily *family, GError **error);

gboolean rg_schema_remove_family(RgSchema *self, RgSlice name);

/* rg_family_check() on each family, then the checks of HBase's master, which fail with RG_ERROR_DO_NOT_RETRY. */
gboolean rg_schema_check(const RgSchema *self, GError **error);

/* The store file tracker says how HBase finds a family's files. rowgate's own store only remembers it. */
#define RG_TRACKER_KEY "hbase.store.file-tracker.impl"

/* Fails unless a table could be switched to @tracker. */
gboolean rg_tracker_check(RgSlice tracker, GError **error);

/* Sets it among a table's attributes or a family's configuration, and ends any migration between trackers. */
void rg_tracker_set(RgSettings *settings, RgSlice tracker);

/* Drops table attributes with empty values, fills in family defaults, and spells known values as HBase does. */
void rg_schema_normalize(RgSchema *self);

G_END_DECLS
