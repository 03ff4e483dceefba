/* rg-source.h: the table that a copy, a backup or an export reads, as it was when that began.
 * Threads: any number may read one. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct {
  RgStore *store;
  RgSchema *schema;
  GPtrArray *boundaries;  /* of GBytes: the keys between all its regions */
  GPtrArray *user_splits; /* those that a user chose. Filters restart there, so a copy must have these and no others. */
  gint64 created_ms;
} RgSource;

/* Borrows @store. Returns: (transfer full) */
RgSource *rg_source_open(RgStore *store, const char *table, GError **error);

/* The same for the table as it is in a snapshot. */
RgSource *rg_source_open_snapshot(RgStore *store, const RgSnapshotInfo *snapshot, GError **error);

void rg_source_free(RgSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgSource, rg_source_free)

/* Whether reads of the past see deleted cells, so that a copy needs them and their markers. */
gboolean rg_source_keeps_deleted_cells(const RgSource *self);

/* Whether a raw scan shows which cells are deleted. Under NEW_VERSION_BEHAVIOR, HBase decides that by the order of the
 * writes, which it neither tells nor takes. @other is the store that is to take the cells. */
gboolean rg_source_can_copy_markers(const RgSource *self, RgStore *other);

typedef enum {
  RG_SOURCE_UNCHANGED,
  RG_SOURCE_ALTERED,  /* its families or their settings differ */
  RG_SOURCE_REPLACED, /* truncated, restored, or dropped and made again. HBase does not tell. */
  RG_SOURCE_DROPPED,
} RgSourceChange;

/* Finds out what has happened to the table since it was opened. */
gboolean rg_source_check(const RgSource *self, RgSourceChange *change, GError **error);

/* Returns: (transfer none): a word for a message, such as "dropped". */
const char *rg_source_change_name(RgSourceChange change);

/* Has a store with a change feed put all its changes on the disk, and sets @now to the position after them. */
gboolean rg_source_sync(RgStore *store, RgPosition *now, GError **error);

/* Makes sure that no power cut takes back what has been read since rg_source_sync() gave @before. Fails with
 * RG_ERROR_BUSY if one may already have. */
gboolean rg_source_confirm_reads(RgStore *store, RgPosition before, GError **error);

/* FALSE if the server hides tables from this client, or would if there were any that it may not read. */
gboolean rg_may_read_every_table(RgStore *store);

/* HBase lists only the schemas of the tables that the client may administer, but hbase:meta names them all.
 * Returns: (transfer full) (nullable): the name of a table there that is not among the @listed schemas. */
char *rg_find_unlisted_table(RgStore *store, const GPtrArray *listed);

G_END_DECLS
