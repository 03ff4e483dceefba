/* rg-switches.h: the switches of a store. A switch that outlasts a restart is off while the data directory has an
 * empty file named after it. Threads: any. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/rg-admin.h"

typedef struct {
  const char *dir;
  RgLock lock; /* orders changes; reading needs none */
  _Atomic gboolean is_off[RG_N_SWITCHES];
} RgSwitches;

/* Sets up a zeroed @self. Borrows @dir. */
void rg_switches_load(RgSwitches *self, const char *dir);

gboolean rg_switches_set(RgSwitches *self, RgSwitch which, gboolean on, gboolean *was_on, GError **error);

/* These fail unless both the switch and the table's attributes allow it. */
gboolean rg_switches_check_split(const RgSwitches *self, const RgSchema *schema, GError **error);
gboolean rg_switches_check_merge(const RgSwitches *self, const RgSchema *schema, GError **error);

/* Whether regions of the table may be compacted without a request. */
gboolean rg_switches_may_compact(const RgSwitches *self, const RgSchema *schema);
