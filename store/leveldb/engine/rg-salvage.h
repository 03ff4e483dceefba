/* rg-salvage.h: reads what is readable of a damaged database, file by file, without its manifest.
 * Threads: any. */
#pragma once

#include "store/leveldb/engine/rg-db.h"

G_BEGIN_DECLS

typedef struct RgSalvageSink RgSalvageSink;
struct RgSalvageSink {
  /* Entries between two keys are lost. An unset key is an open end. Older values of those keys may come instead. */
  void (*report_gap)(RgSalvageSink *self, RgSlice after, RgSlice before);
  /* Gets the newest readable value of each key, in key order. */
  gboolean (*take_entry)(RgSalvageSink *self, RgSlice key, RgSlice value, GError **error);
};

/* Changes nothing in @dir, which may be missing. Needs as much space again in @scratch_dir, and removes that directory.
 */
gboolean rg_salvage(RgEngine *engine, const char *dir, const char *scratch_dir, RgSalvageSink *sink, GError **error);

G_END_DECLS
