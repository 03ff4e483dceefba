/* rg-admin.h: administrative requests to a store (on tables, regions and snapshots), and its status reports.
 * Requests borrow their bytes; reports own theirs. Threads: any number may read one while none writes. */
#pragma once

#include "store/rg-schema.h"

G_BEGIN_DECLS

typedef enum {
  RG_TABLE_ENABLE,
  RG_TABLE_DISABLE,
  RG_TABLE_DELETE,                /* of a disabled table */
  RG_TABLE_TRUNCATE,              /* of a disabled table, which it enables */
  RG_TABLE_TRUNCATE_KEEP_REGIONS, /* the same, keeping the boundaries */
  RG_TABLE_REPLACE_SCHEMA,        /* families that @schema lacks are dropped with their data */
  RG_TABLE_SET_ATTRIBUTES,        /* those of @schema; the others stay. Atomic only with RG_STORE_LOCAL_DATA */
  RG_TABLE_ADD_FAMILY,
  RG_TABLE_REPLACE_FAMILY,
  RG_TABLE_DELETE_FAMILY,
} RgTableAction;

typedef struct {
  RgTableAction action;
  const RgSchema *schema; /* for REPLACE_SCHEMA and SET_ATTRIBUTES; its name is not read */
  const RgFamily *family; /* for ADD_FAMILY and REPLACE_FAMILY */
  RgSlice family_name;    /* for DELETE_FAMILY */
} RgTableChange;

typedef enum {
  RG_REGION_SPLIT, /* at @key, else in the middle; a region too small to have a middle stays whole */
  RG_REGION_MERGE, /* @region with its neighbour @other */
  RG_REGION_FLUSH,
  RG_REGION_MAJOR_COMPACT, /* drop delete markers, expired cells and deleted families */
} RgRegionAction;

/* A region is given by its name, or by the hash in its name. */
typedef struct {
  RgRegionAction action;
  RgSlice table;  /* may be empty if @region is given */
  RgSlice region; /* empty: every region of @table, or the one that holds @key */
  RgSlice other;
  RgSlice key;
  gboolean background; /* for MAJOR_COMPACT: return once it is queued */
} RgRegionChange;

typedef struct {
  GBytes *name;
  GBytes *start; /* empty for the first region */
  GBytes *end;   /* exclusive; empty for the last region */
  gint64 id;     /* when it was made, in milliseconds */
  guint64 size_bytes;
  guint64 rows_read; /* since the store was opened or the region was made */
  guint64 rows_written;
  char *fault; /* nullable: why it refuses writes, or all calls */
  char *host;  /* nullable: with @port, its region server in a cluster */
  guint16 port;
  gboolean automatic;      /* it starts at a boundary that no user chose */
  gint64 table_created_ms; /* changes when the table is truncated, restored or made again; 0 if unknown */
} RgRegionInfo;

void rg_region_info_free(RgRegionInfo *self);

/* The key range of a region. Its bytes are in the caller's arena. */
typedef struct {
  RgSlice start;
  RgSlice end;
  gint64 id;
} RgRegionRange;

typedef enum {
  RG_SNAPSHOT_TAKE,    /* of @table */
  RG_SNAPSHOT_CLONE,   /* into the new table @table */
  RG_SNAPSHOT_RESTORE, /* over the table that it was taken from, which must be disabled or gone */
  RG_SNAPSHOT_DELETE,
} RgSnapshotAction;

typedef struct {
  char *name;
  char *table;
  gint64 created_ms;
} RgSnapshotInfo;

void rg_snapshot_info_free(RgSnapshotInfo *self);

/* A finished split, merge or major compaction. */
typedef struct {
  RgRegionAction action;
  char *table;
  GBytes *start; /* the range of rows that it covered */
  GBytes *end;
  guint regions_before;
  guint regions_after;
  gint64 finished_ms;
  gint64 duration_us;
  gint64 pause_us; /* how long it blocked writes */
} RgRegionEvent;

RgRegionEvent *rg_region_event_copy(const RgRegionEvent *self);
void rg_region_event_free(RgRegionEvent *self);

/* Counts run from the opening of the store. A back end leaves at zero what it cannot know. */
typedef struct {
  char *cluster_id;    /* a UUID that stays with the data */
  gboolean is_cluster; /* HBase keeps the data, so the counts below are unknown */
  guint64 memory_budget_bytes;
  guint64 memtable_bytes;
  guint64 cache_bytes;
  guint64 splits;
  guint64 merges;
  guint64 major_compactions;
  guint64 write_stalls;
  guint64 write_stall_us;
  guint faulty_regions;
  char *fault;       /* nullable: the cause of one current fault */
  GPtrArray *events; /* of RgRegionEvent: the latest few, oldest first */
} RgStoreStatus;

RgStoreStatus *rg_store_status_new(void);
void rg_store_status_free(RgStoreStatus *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgStoreStatus, rg_store_status_free)

G_END_DECLS
