/* rg-registry.h: HBase's connection registry: finds the cluster's id, its active master and the server of
 * hbase:meta, by asking the seeds (the addresses that the user gave), which are HBase servers or ZooKeeper.
 *
 * A query tries each seed once. If none answers, it fails with RG_RETRYABLE_UNREACHABLE and records an outage, after
 * which calls retry for only a few seconds more. Threads: any. */
#pragma once

#include "store/cluster/call/rg-attempt.h"

G_BEGIN_DECLS

typedef struct {
  char *text; /* as the user gave it */
  char **addresses;
  char *zookeeper_path; /* NULL if the addresses are HBase's own */
} RgSeeds;

/* Fails with RG_ERROR_ILLEGAL_ARGUMENT, and then leaves nothing to clear. */
gboolean rg_seeds_parse(RgSeeds *self, const char *text, GError **error);
void rg_seeds_clear(RgSeeds *self);

typedef struct {
  RgSeeds seeds;
  RgNodeTable *nodes;     /* borrowed */
  atomic_uint first_seed; /* the index of the one that answered last */
} RgRegistry;

/* Returns: (transfer full) */
char *rg_registry_cluster_id(RgRegistry *self, RgRetry *retry, GError **error);

/* Each returns (transfer none) a node. */
RgClusterNode *rg_registry_master(RgRegistry *self, RgRetry *retry, GError **error);
RgClusterNode *rg_registry_meta_server(RgRegistry *self, RgRetry *retry, GError **error);

/* ---- rg-znode.c ---- */

/* Fails with RG_RETRYABLE_MOVED if there is no such node, as while HBase starts.
 * Returns: (transfer none): the message of @type that it holds, which lives in @arena. */
void *rg_znode_read(RgClusterNode *server, const char *path, const ProtobufCMessageDescriptor *type,
                    const RgRetry *retry, RgArena *arena, GError **error);

G_END_DECLS
