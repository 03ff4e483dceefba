// rg-table-file.h: reads table files, which may be changed, cut short or unreadable while they are open.
//
// A file is memory-mapped and then closed, so it takes no descriptor. LevelDB never sees the mapping: each block is
// copied out before its checksum is verified, so the bytes that are used are the bytes that were verified.
// Threads: any.
#pragma once

#include <leveldb/env.h>

#include <string>

#include "store/leveldb/engine/rg-fault.h"

namespace rg {

// The caller deletes `result`.
leveldb::Status OpenTableFile(const std::string &path, leveldb::RandomAccessFile **result);

// Counts this thread's opens and reads of table files. A cursor can only have hit corruption if this has changed.
extern thread_local uint64_t table_reads;

// The memory that the index and the filter take, of the table that this thread opened last.
extern thread_local int64_t opened_table_bytes;

}  // namespace rg
