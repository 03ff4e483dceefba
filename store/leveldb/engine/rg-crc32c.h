/* rg-crc32c.h: the checksum of LevelDB's blocks and log records. Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* The checksum of the bytes that gave @crc (0 for none), followed by @more. */
guint32 rg_crc32c_extend(guint32 crc, RgSlice more);

G_END_DECLS
