/* rg-rpc-mutation.h: a Put, Delete, Increment or Append, read into the store's batch.
 * Threads: one at a time. */
#pragma once

#include "store/hbase-wire/client.pb-c.h"
#include "store/rg-batch.h"

G_BEGIN_DECLS

/* The types of a Mutation. */
enum { RG_RPC_APPEND, RG_RPC_INCREMENT, RG_RPC_PUT, RG_RPC_DELETE };

/* Adds the cells of @message to the last mutation of @batch, which borrows their bytes, and gives that mutation its
 * row if it has none yet. Takes the message's cells off the front of @block even if it fails, so that later messages
 * find theirs. */
gboolean rg_rpc_read_mutation(const Rpc__MutationProto *message, RgSlice *block, RgBatch *batch, GError **error);

/* Whether it is an Increment or an Append. */
gboolean rg_rpc_mutation_computes(const Rpc__MutationProto *message);

gboolean rg_rpc_mutation_wants_result(const Rpc__MutationProto *message);

/* Takes the cells of a message that will not be read off the front of @block. */
void rg_rpc_skip_mutation(const Rpc__MutationProto *message, RgSlice *block);

G_END_DECLS
