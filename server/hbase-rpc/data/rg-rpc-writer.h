/* rg-rpc-writer.h: applies one call's writes to one region as one batch of the store, skipping those whose nonce has
 * been seen. Add all writes, commit, and then read each outcome. Threads: the one that runs the call. */
#pragma once

#include "server/hbase-rpc/data/rg-rpc-region.h"

G_BEGIN_DECLS

/* One atomic change to one row. */
typedef struct {
  /* Set by the commit: */
  gboolean applied;
  GError *error;

  /* Private: */
  RgNonce nonce;
  gboolean computes;
  gboolean wants_result;
  gboolean queued;
  gboolean is_unsafe_to_repeat;
  RgRow *result;
  RgFilter *filter;
} RgRpcWrite;

typedef struct {
  RgRpcCall *call;
  const RgRpcRegion *region;
  guint64 nonce_group;
  RgBatch batch;
  RgRpcWrite *writes; /* in the order in which they were added */
  guint n_writes;
} RgRpcWriter;

/* Charges the call for decoding @n_cells of its cell block at once. Call it before the first write, so that a shortage
 * of memory refuses the call as a whole. */
gboolean rg_rpc_charge_cells(RgRpcCall *call, guint64 n_cells, GError **error);

RgRpcWriter rg_rpc_writer(RgRpcCall *call, const RgRpcRegion *region, guint64 nonce_group, gsize max_writes);

/* Adds one write, made of @n_parts mutations of one row. @condition may be NULL. A refusal is that write's outcome. */
void rg_rpc_writer_add(RgRpcWriter *self, Rpc__MutationProto *const *parts, gsize n_parts,
                       const Rpc__Condition *condition);

void rg_rpc_writer_commit(RgRpcWriter *self);

/* Takes a write's error, or adds its result to the reply as rg_rpc_call_add_result() does. Only an increment or an
 * append that was applied has one; otherwise @result (transfer none) is set to NULL. */
gboolean rg_rpc_writer_add_result(RgRpcWriter *self, RgRpcWrite *write, gboolean in_block, Rpc__Result **result,
                                  GError **error);

/* The writer must have committed whatever was added. */
void rg_rpc_writer_clear(RgRpcWriter *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgRpcWriter, rg_rpc_writer_clear)

G_END_DECLS
