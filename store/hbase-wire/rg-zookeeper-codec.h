/* rg-zookeeper-codec.h: the part of ZooKeeper's wire format that HBase's clients use, for both ends.
 * Frames, strings and buffers are a 32-bit length and that many bytes. Numbers are big-endian.
 *
 *   connect       := i32 0, i64 zxid, i32 timeout, i64 session, buffer password, [u8 read-only]
 *   connect reply := i32 0, i32 timeout, i64 session, buffer password, u8 read-only
 *   request       := i32 xid, i32 operation, [string path, u8 watch]
 *   reply         := i32 xid, i64 zxid, i32 status, result
 *   znode data    := [0xFF, buffer with the writer's name], "PBUF", protobuf message
 *
 * Threads: any. */
#pragma once

#include "store/hbase-wire/rg-rpc-message.h"

G_BEGIN_DECLS

/* The children of HBase's parent znode. */
#define RG_ZNODE_CLUSTER_ID "hbaseid"
#define RG_ZNODE_MASTER "master"
#define RG_ZNODE_META_SERVER "meta-region-server"

typedef enum {
  RG_ZK_CLOSE = -11,
  RG_ZK_EXISTS = 3,
  RG_ZK_GET_DATA = 4,
  RG_ZK_GET_CHILDREN = 8,
  RG_ZK_PING = 11,
  RG_ZK_GET_CHILDREN_WITH_STAT = 12,
  RG_ZK_AUTHENTICATE = 100,
  RG_ZK_SET_WATCHES = 101
} RgZkOperation;

typedef enum {
  RG_ZK_OK = 0,
  RG_ZK_SYSTEM_ERROR = -1,
  RG_ZK_MALFORMED = -5,
  RG_ZK_UNIMPLEMENTED = -6,
  RG_ZK_NO_NODE = -101,
  RG_ZK_NO_AUTH = -102,
  RG_ZK_AUTH_FAILED = -115,
  RG_ZK_SASL_REQUIRED = -124
} RgZkStatus;

enum { RG_ZK_STATUS_AT = 12, RG_ZK_REPLY_HEAD_BYTES = 16 };

void rg_zk_put_i32(GString *out, gint32 number);
void rg_zk_put_zeros(GString *out, gsize count);
void rg_zk_put_buffer(GString *out, RgSlice bytes);

/* Appends what a connect and its reply have in common: everything from the timeout on. */
void rg_zk_put_session(GString *out, gint32 timeout_ms, gint32 session_id);

/* Appends the znode data that holds @message. */
void rg_zk_put_znode(GString *out, const void *message);

/* Returns: (transfer none): the message in the znode @data, which lives in @arena; NULL if it is malformed. */
void *rg_zk_unpack_znode(const ProtobufCMessageDescriptor *type, RgSlice data, RgArena *arena);

G_END_DECLS
