#include "store/leveldb/rg-local-store-private.h"

gboolean rg_local_get_switch(RgStore *store, RgSwitch which, gboolean *is_on, GError **error G_GNUC_UNUSED) {
  *is_on = !rg_local(store)->switches.is_off[which];
  return TRUE;
}

gboolean rg_local_set_switch(RgStore *store, RgSwitch which, gboolean on, gboolean *was_on, GError **error) {
  if (!rg_switches_set(&rg_local(store)->switches, which, on, was_on, error))
    return FALSE;
  if (on && !*was_on)
    rg_maintenance_visit_all(rg_local(store)->maintenance);
  return TRUE;
}
