/* rg-rpc-client.h: what a client understands, judged from its connection header as HBase judges it.
 * Threads: any. */
#pragma once

#include "store/hbase-wire/rg-rpc-message.h"

G_BEGIN_DECLS

typedef struct {
  gboolean reads_blocks;        /* it names a codec */
  gboolean reads_blocks_of_get; /* also in the reply to a Get: from release 1.3 on */
  gboolean reads_tags;
  gboolean knows_full_batch;    /* it resends what MultiActionResultTooLarge refuses: from release 1.2 on */
  gboolean calls_admin_service; /* of a region server, rather than the master */
  gboolean has_attributes;      /* on its connection or, in the copy that a call has, on that call */
} RgRpcClient;

/* Fails with RG_RPC_ERROR_BAD_CONNECTION if @header asks for a codec or a compressor that rowgate lacks. */
gboolean rg_rpc_client_init(RgRpcClient *self, const Rpc__ConnectionHeader *header, GError **error);

G_END_DECLS
