/* rg-master.h: the calls that one administrative operation makes to the master, and polling for the procedures that
 * they start. Threads: one at a time. */
#pragma once

#include "store/cluster/call/rg-cluster.h"
#include "store/hbase-wire/rg-rpc-schema.h"

G_BEGIN_DECLS

/* `g_auto(RgMaster) master = rg_master_of(store);` Requests and replies live in its arena. */
typedef struct {
  RgCluster *cluster;
  RgArena arena;
} RgMaster;

static inline RgMaster rg_master_of(RgStore *store) {
  return (RgMaster){.cluster = rg_cluster_of(store)};
}

static inline void rg_master_clear(RgMaster *self) {
  rg_arena_clear(&self->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgMaster, rg_master_clear)

/* For an idempotent call. @request may be NULL. Returns: (transfer none): the reply. */
void *rg_master_call(RgMaster *self, const char *method, const void *request,
                     const ProtobufCMessageDescriptor *reply_type, GError **error);

/* For a call that starts a change. Fills in the fields `nonce_group` and `nonce`, which @request must have.
 * Returns: as above. */
void *rg_master_start(RgMaster *self, const char *method, void *request, const ProtobufCMessageDescriptor *reply_type,
                      GError **error);

/* Starts a change, and waits for its procedure. */
gboolean rg_master_run(RgMaster *self, const char *method, void *request, GError **error);

gboolean rg_master_await_procedure(RgMaster *self, const char *what, guint64 id, GError **error);

/* Sets @done, or fails because the work has failed or cannot be asked about. Its replies go into @arena. */
typedef gboolean RgProbe(RgCluster *cluster, void *data, RgArena *arena, gboolean *done, GError **error);

/* Repeats @probe until the work is done. Fails with RG_ERROR_OUTCOME_UNKNOWN if that takes over ten minutes, or the
 * cluster stops answering. @what names the work in that error. */
gboolean rg_master_await(RgMaster *self, const char *what, RgProbe *probe, void *data, GError **error);

/* Waits until hbase:meta shows regions that cover every key once, as it may not while the table is changing.
 * Returns: (transfer full): an RgLocation for each, in key order. */
GPtrArray *rg_master_locate(RgMaster *self, const char *table, RgTableState *state, GError **error);

/* The master's errors often hold only the name of @table. This replaces such a message with a sentence. Returns
 * FALSE. */
gboolean rg_master_explain(const char *table, GError **error);

G_END_DECLS
