/* rg-snapshot-record.h: what a snapshot remembers beyond its table's schema. It is stored among the attributes, under
 * reserved names, and a clone or a restore leaves it out.
 *
 * A snapshot is committed long after its moment, but a follower must take it at that moment. So the feed is told of it
 * then, by the commit of a pending snapshot, and of its deletion if that comes to nothing.
 * Threads: any. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"
#include "store/rg-admin.h"

void rg_snapshot_record_mark(RgSchema *schema, const RgSnapshotOptions *options);
void rg_snapshot_record_unmark(RgSchema *schema);

/* Returns: (transfer full) */
RgSnapshotInfo *rg_snapshot_record_describe(const RgTable *snapshot, const char *name);

/* Returns: (transfer none): the options that would take it again, in @arena. */
const RgSnapshotOptions *rg_snapshot_record_options(const RgTable *snapshot, RgArena *arena);

/* Needs the catalog's lock. Removes the pending snapshots that are no longer being taken, if the disk allows.
 * Returns how many are still being taken. */
guint rg_snapshot_records_settle(RgCatalog *catalog);

/* When its TTL ends; G_MAXINT64 if it has none. */
gint64 rg_snapshot_record_expiry_ms(const RgTable *snapshot);

/* Deletes the snapshots that expired before @before_ms. Call it without the catalog's lock.
 * Returns the earliest expiry among those that are left. */
gint64 rg_snapshot_records_expire(RgCatalog *catalog, gint64 before_ms);
