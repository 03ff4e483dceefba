/* rg-salvage.h: reads what is readable of a damaged database, file by file, without its manifest. Threads: any. */
#pragma once

#include "store/leveldb/engine/rg-db.h"

G_BEGIN_DECLS

typedef struct RgSalvageSink RgSalvageSink;
struct RgSalvageSink {
  /* Reports that the entries between two keys are lost; an unset key means no bound on that side. Older values of the
   * lost keys may be delivered in their place. */
  void (*report_gap)(RgSalvageSink *self, RgSlice after, RgSlice before);
  /* Gets the newest readable value of each key, in key order. */
  gboolean (*take_entry)(RgSalvageSink *self, RgSlice key, RgSlice value, GError **error);
};

/* Does not modify @dir, which may be missing. Needs as much disk space again in @scratch_dir, which it removes. */
gboolean rg_salvage(RgEngine *engine, const char *dir, const char *scratch_dir, RgSalvageSink *sink, GError **error);

G_END_DECLS
