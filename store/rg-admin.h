/* rg-admin.h: administrative requests to a store (on tables, regions and snapshots), and its status reports.
 * Requests borrow their bytes; reports own theirs. Threads: any number may read one while none writes. */
#pragma once

#include "store/rg-position.h"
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
  RG_TABLE_SET_TRACKER, /* HBase's store file tracker, of the family @family_name or else of the table */
} RgTableAction;

typedef struct {
  RgTableAction action;
  const RgSchema *schema; /* for REPLACE_SCHEMA and SET_ATTRIBUTES; its name is not read */
  const RgFamily *family; /* for ADD_FAMILY and REPLACE_FAMILY */
  RgSlice family_name;    /* for DELETE_FAMILY */
  RgSlice tracker;        /* for SET_TRACKER */
} RgTableChange;

typedef enum {
  RG_REGION_SPLIT, /* at @key, else in the middle; a region too small to have a middle stays whole */
  RG_REGION_MERGE, /* @region, @other and any @more, which must be neighbours */
  RG_REGION_FLUSH,
  RG_REGION_MAJOR_COMPACT, /* drop delete markers, expired cells and deleted families */
  RG_REGION_TRUNCATE,      /* delete all rows of @region */
} RgRegionAction;

/* Why a region starts where it does. The numbers are stored, and are those of admin.thrift. */
typedef enum {
  RG_BOUNDARY_USER = 0,  /* a user chose it; never merged automatically */
  RG_BOUNDARY_SIZE = 1,  /* an automatic split; merged when either side is small */
  RG_BOUNDARY_EARLY = 2, /* a new table's first split; merged when either side is empty */
} RgBoundary;

enum { RG_MAX_MERGED_REGIONS = 1000 };

/* A region is given by its name, or by the hash in its name. */
typedef struct {
  RgRegionAction action;
  RgSlice table;  /* may be empty if @region is given */
  RgSlice region; /* empty: every region of @table, or the one that holds @key */
  RgSlice other;
  RgSlice key;
  gboolean background; /* for MAJOR_COMPACT: return once it is queued */
  const RgSlice *more;
  guint n_more;
} RgRegionChange;

/* Sets the range of a table's regions that a merge is for. @names has the name of each region, as GBytes, in key order.
 * Fails unless the merge names neighbours among them, each once. */
gboolean rg_region_change_locate_merge(const RgRegionChange *self, const GPtrArray *names, guint *first, guint *count,
                                       GError **error);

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
  gboolean is_compacting;  /* a major compaction is queued or running */
  gint64 compacted_ms;     /* when the last one ended; 0 if none has */
} RgRegionInfo;

void rg_region_info_free(RgRegionInfo *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRegionInfo, rg_region_info_free)

/* The totals of a table's regions. */
typedef struct {
  char *name;
  gboolean enabled;
  guint regions;
  guint faulty_regions;
  guint64 size_bytes;
  guint64 rows_read; /* with RG_STORE_LOCAL_DATA these never fall, until the table is truncated or restored */
  guint64 rows_written;
  gboolean has_warning; /* with RG_STORE_LOCAL_DATA: rg_table_policy_warning() has something to say */
} RgTableStats;

/* Returns: (transfer full): the name and state of @schema, with all totals at zero. */
RgTableStats *rg_table_stats_new(const RgSchema *schema);
void rg_table_stats_free(RgTableStats *self);

/* The key range of a region. Its bytes are in the caller's arena. */
typedef struct {
  RgSlice start;
  RgSlice end;
  gint64 id;
  gboolean is_compacting; /* as in RgRegionInfo, but only with RG_STORE_LOCAL_DATA */
} RgRegionRange;

typedef enum {
  RG_SNAPSHOT_TAKE,    /* of @table */
  RG_SNAPSHOT_CLONE,   /* into the new table @table */
  RG_SNAPSHOT_RESTORE, /* over the table that it was taken from, which must be disabled or gone */
  RG_SNAPSHOT_DELETE,
} RgSnapshotAction;

/* Whether HBase flushes first. The local store's snapshots hold every write, whatever their type. The numbers are
 * stored. */
typedef enum { RG_SNAPSHOT_FLUSH = 0, RG_SNAPSHOT_SKIP_FLUSH = 1, RG_SNAPSHOT_OF_DISABLED = 2 } RgSnapshotType;

/* Zero is the default of each. */
typedef struct {
  /* For TAKE. */
  gint64 ttl_s; /* if positive, it cannot be used after so long, and is then deleted */
  gint64 created_ms;
  RgSnapshotType type;
  RgSlice owner;
  gint64 max_file_bytes; /* replaces the table's MAX_FILESIZE */

  /* For the others: the snapshot counts as missing unless it is of this table. A caller that has looked it up can so
   * be sure that it has not been replaced since. */
  const char *source;

  /* For CLONE and RESTORE. */
  RgSlice tracker;       /* the table's store file tracker */
  gboolean restores_acl; /* only a cluster keeps permissions in a snapshot */
} RgSnapshotOptions;

typedef struct {
  char *name;
  char *table;
  gint64 created_ms;
  gint64 ttl_s;
  RgSnapshotType type;
  char *owner; /* nullable */
  gint64 max_file_bytes;
} RgSnapshotInfo;

void rg_snapshot_info_free(RgSnapshotInfo *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgSnapshotInfo, rg_snapshot_info_free)

/* HBase's switches. All are on at first. The numbers are those of admin.thrift. */
typedef enum {
  RG_SWITCH_SPLIT, /* automatic and requested ones, as for MERGE */
  RG_SWITCH_MERGE,
  RG_SWITCH_COMPACTION,       /* automatic major compactions */
  RG_SWITCH_SNAPSHOT_CLEANUP, /* the deletion of expired snapshots */

  /* The local store only remembers these, as it has no such work to do. */
  RG_SWITCH_BALANCER,
  RG_SWITCH_NORMALIZER,
  RG_SWITCH_CATALOG_JANITOR,
  RG_SWITCH_CLEANER_CHORE,
  RG_SWITCH_RPC_THROTTLE,
  RG_SWITCH_PEER_MODIFICATION,
  RG_N_SWITCHES
} RgSwitch;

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

/* How far a follower is behind its source. */
typedef struct {
  char *name; /* in a standby's own status: the address of its source */
  RgPosition position;
  guint64 lag_bytes;
  gint64 lag_ms;
  gboolean is_expired; /* it can never catch up, as the changes that it needs are gone */
} RgFollowerInfo;

RgFollowerInfo *rg_follower_info_copy(const RgFollowerInfo *self);
void rg_follower_info_free(RgFollowerInfo *self);

/* Counts run from the opening of the store. A back end leaves at zero what it cannot know. */
typedef struct {
  char *cluster_id;    /* a UUID that stays with the data */
  gboolean is_cluster; /* HBase keeps the data, so the counts below are unknown */
  guint64 memory_budget_bytes;
  guint64 memtable_bytes;
  guint64 cache_bytes;
  guint64 disk_free_bytes;
  guint64 wal_backlog_bytes; /* of log that a restart would replay */
  guint pending_compactions; /* LevelDB's that wait for a thread, and major ones that are queued or running */
  guint64 splits;
  guint64 merges;
  guint64 major_compactions;
  guint64 write_stalls;
  guint64 write_stall_us;
  guint faulty_regions;
  char *fault;             /* nullable: the cause of one current fault */
  GPtrArray *events;       /* of RgRegionEvent: the latest few, oldest first */
  GPtrArray *followers;    /* of RgFollowerInfo */
  RgFollowerInfo *standby; /* NULL unless the store is one */
} RgStoreStatus;

RgStoreStatus *rg_store_status_new(void);
void rg_store_status_free(RgStoreStatus *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgStoreStatus, rg_store_status_free)

G_END_DECLS
