/* rg-sequence-file.h: the constants of Hadoop's SequenceFile, as HBase's Export job writes it.
 *
 *   file   = "SEQ\x06" key-class value-class compressed? in-blocks? [codec] int32:n (name value)*n sync entry*
 *   entry  = int32:-1 sync | int32:size int32:key-size key value
 *   key    = int32:size row
 *   value  = varint:size Result                      (export.proto; deflated if compressed)
 *
 * A file in blocks has instead, after each -1 and sync: vint:records, and four deflated buffers, each after its size
 * as a vint: the keys' sizes as vints, the keys, the values' sizes, the values. A string follows its size as a vint.
 * A vint is Hadoop's variable-length integer, a varint is protobuf's. */
#pragma once

#define RG_SEQUENCE_MAGIC "SEQ\x06"
#define RG_SEQUENCE_KEY_CLASS "org.apache.hadoop.hbase.io.ImmutableBytesWritable"
#define RG_SEQUENCE_VALUE_CLASS "org.apache.hadoop.hbase.client.Result"

enum {
  RG_SEQUENCE_SYNC_BYTES = 16,
  RG_SEQUENCE_SYNC_ESCAPE = -1,
  RG_TTL_TAG_TYPE = 8,
  RG_TTL_TAG_BYTES = 2 + 1 + 8,
};
