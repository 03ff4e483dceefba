/* rg-backend.h: the method tables that a back end implements. It embeds RgStore or RgScanner as the first member of
 * its own struct. Each method keeps the contract of the function of the same name in rg-store.h, which has already
 * checked the arguments. The exception is the table name of get and write, which the back end parses only if the
 * lookup fails, to save time. Tables, namespaces and snapshots may be listed in any order: the caller sorts them.
 * Threads: as in rg-store.h. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct {
  gboolean (*fetch)(RgScanner *self, RgFetch *fetch, RgSink *sink, GError **error);
  gsize (*held_bytes)(const RgScanner *self);
  void (*free)(RgScanner *self);
} RgScannerMethods;

struct RgScanner {
  const RgScannerMethods *methods;
};

typedef struct {
  gboolean (*get)(RgStore *self, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error);
  gboolean (*write)(RgStore *self, RgSlice table, RgBatch *batch, GError **error);
  RgScanner *(*scan)(RgStore *self, RgSlice table, const RgScan *scan, GError **error);

  /* Table names are canonical from here on. */
  GPtrArray *(*list_tables)(RgStore *self, GError **error);
  RgSchema *(*describe_table)(RgStore *self, const char *table, GError **error);
  /* The split keys are sorted. */
  gboolean (*create_table)(RgStore *self, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                           GError **error);
  gboolean (*change_table)(RgStore *self, const char *table, const RgTableChange *change, GError **error);

  GPtrArray *(*list_namespaces)(RgStore *self, GError **error);
  gboolean (*create_namespace)(RgStore *self, const RgNamespace *space, GError **error);
  gboolean (*replace_namespace)(RgStore *self, const RgNamespace *space, GError **error);
  gboolean (*delete_namespace)(RgStore *self, const char *name, GError **error);

  GPtrArray *(*list_regions)(RgStore *self, const char *table, GError **error);
  /* Nullable. Its table name is as the caller spelled it. */
  gboolean (*find_region)(RgStore *self, RgSlice table, RgSlice row, RgArena *arena, RgRegionRange *range,
                          GError **error);
  gboolean (*change_regions)(RgStore *self, const RgRegionChange *change, GError **error);
  GPtrArray *(*list_snapshots)(RgStore *self, GError **error);
  gboolean (*change_snapshot)(RgStore *self, RgSnapshotAction action, const char *snapshot, const char *table,
                              const RgSnapshotOptions *options, GError **error);
  RgStoreStatus *(*get_status)(RgStore *self, GError **error);
  guint (*capabilities)(RgStore *self); /* RgStoreCapability flags */
  void (*free)(RgStore *self);
  gboolean (*get_switch)(RgStore *self, RgSwitch which, gboolean *is_on, GError **error);
  gboolean (*set_switch)(RgStore *self, RgSwitch which, gboolean on, gboolean *was_on, GError **error);

  /* Nullable: then no scan has a snapshot either. */
  RgSchema *(*get_snapshot_layout)(RgStore *self, const char *snapshot, const char *table, GPtrArray **regions,
                                   GError **error);

  /* Nullable: then the regions of each table are listed and added up. */
  GPtrArray *(*list_table_stats)(RgStore *self, GError **error);

  /* Nullable: then the full forms serve. */
  GPtrArray *(*list_tables_in_brief)(RgStore *self, GError **error);
  RgSchema *(*describe_table_in_brief)(RgStore *self, const char *table, GError **error);
  GPtrArray *(*list_namespaces_in_brief)(RgStore *self, GError **error);

  /* Nullable. */
  RgChangePage *(*read_changes)(RgStore *self, const RgChangeRequest *request, GError **error);
  gboolean (*remove_follower)(RgStore *self, const char *name, const char *owner, GError **error);
} RgStoreMethods;

struct RgStore {
  const RgStoreMethods *methods;
};

G_END_DECLS
