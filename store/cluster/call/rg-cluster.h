/* rg-cluster.h: a cluster's servers, where its regions are, and calls that outlast a change of either.
 *
 * An exception from the cluster becomes the RG_ERROR of its class, with the first line of its text as the message.
 * A class without a code of its own becomes RG_ERROR_DO_NOT_RETRY or RG_ERROR_IO, and its full name starts the message.
 * Table names are canonical. Threads: any. Every call may block, at most for the cluster's timeout. */
#pragma once

#include "store/hbase-wire/rg-rpc-message.h"
#include "store/rg-backend.h"

G_BEGIN_DECLS

#define RG_META_TABLE "hbase:meta"

typedef struct RgCluster RgCluster;
typedef struct RgNode RgNode; /* a master or a region server */

static inline RgCluster *rg_cluster_of(RgStore *store) {
  return (RgCluster *)store;
}

/* Returns: (transfer none): the id that the cluster gave when it was opened. */
const char *rg_cluster_id(const RgCluster *self);

/* Returns: (transfer full): the error for an exception that a reply carries, as told above. */
GError *rg_cluster_error_new(RgSlice class_name, RgSlice text);

/* ---- Waiting ---- */

/* The attempts of one call, with ever longer pauses between them. */
typedef struct {
  RgCluster *cluster;
  gint64 deadline_us; /* monotonic; a caller may move it */
  gint64 outage_us;   /* when the call found that nothing in the cluster answers; 0 if something does */
  guint n_pauses;
  guint n_failures; /* of a kind that waiting seldom mends */
  RgNode *node;     /* nullable: the one that the call is waiting for */
} RgRetry;

RgRetry rg_retry_begin(RgCluster *cluster);

/* Sleeps before the next attempt: 2 ms at first, and at most a second. Returns FALSE, without sleeping, if the
 * deadline, or the closing of the cluster, leaves no time for one. */
gboolean rg_retry_pause(RgRetry *self);

/* ---- Calls ---- */

typedef struct {
  const char *method;
  const void *request;
  const ProtobufCMessageDescriptor *reply_type;
  gboolean once;      /* fail with RG_ERROR_OUTCOME_UNKNOWN, rather than send it again, if its reply is lost */
  gboolean has_nonce; /* send it again, but fail with that error if no reply follows a lost one */
  guint timeout_ms;   /* 0: the cluster's */
  const RgRow *rows;  /* whose cells follow the request, as a block */
  guint n_rows;
} RgClusterCall;

/* Calls MasterService on the active master, and follows a change of master.
 * Returns: (transfer none): the reply, which lives in @arena. */
void *rg_cluster_call_master(RgCluster *self, const RgClusterCall *call, RgArena *arena, GError **error);

/* Calls AdminService on the region server at @server, `HOST:PORT`, and makes one attempt. Fails with RG_ERROR_BUSY if
 * the server is away or lacks the region: look the region up again. Returns: as above. */
void *rg_cluster_call_server(RgCluster *self, const char *server, const RgClusterCall *call, RgArena *arena,
                             GError **error);

/* The group, and a fresh nonce, for a request that the cluster must carry out only once. Neither is 0. */
guint64 rg_cluster_nonce_group(const RgCluster *self);
guint64 rg_cluster_new_nonce(RgCluster *self);

/* ---- hbase:meta ---- */

/* A region and its server. Share it freely. */
typedef struct {
  RgSlice name; /* in full */
  RgSlice start;
  RgSlice end;
  gint64 id;
  const char *server; /* `HOST:PORT`; NULL if it has none */
  RgNode *node;
  gboolean open; /* as far as hbase:meta knows */

  /* The cache's own, under its lock: */
  gboolean is_doubted;
  gboolean is_being_checked;
} RgLocation;

static inline RgLocation *rg_location_ref(RgLocation *self) {
  return (RgLocation *)g_atomic_rc_box_acquire(self);
}

static inline void rg_location_unref(RgLocation *self) {
  g_atomic_rc_box_release(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLocation, rg_location_unref)

/* Reads hbase:meta afresh. Returns: (transfer full): an RgLocation for each region of @table, in key order, without
 * replicas and split parents; none if there is no such table. */
GPtrArray *rg_cluster_list_locations(RgCluster *self, const char *table, GError **error);

/* With HBase's numbers. */
typedef enum { RG_STATE_ENABLED, RG_STATE_DISABLED, RG_STATE_DISABLING, RG_STATE_ENABLING } RgTableState;

/* Reads hbase:meta afresh. Fails with RG_ERROR_TABLE_NOT_FOUND. */
gboolean rg_cluster_table_state(RgCluster *self, const char *table, RgTableState *state, GError **error);

/* Drops the cached locations of @table, which saves its next call a failed attempt. Schemas are never cached. */
void rg_cluster_forget_table(RgCluster *self, const char *table);

G_END_DECLS
