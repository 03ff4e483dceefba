#include "store/rg-admin.h"

#include "base/rg-error.h"
#include "store/rg-name.h"

/* Matches a name, or the hash in it. Searches from @index on, where the neighbours of the last match are. */
static gboolean find_region(const GPtrArray *names, RgSlice wanted, guint *index) {
  for (guint n_tried = 0; n_tried < names->len; n_tried++, *index = (*index + 1) % names->len) {
    RgSlice name = rg_slice_of_bytes(names->pdata[*index]);
    if (rg_slice_equal(wanted, name) || rg_slice_equal(wanted, rg_region_name_hash(name)))
      return TRUE;
  }
  return FALSE;
}

gboolean rg_region_change_locate_merge(const RgRegionChange *self, const GPtrArray *names, guint *first, guint *count,
                                       GError **error) {
  g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
  guint index = 0, last = 0;
  *first = G_MAXUINT;
  *count = 2 + self->n_more;
  for (guint i = 0; i < *count; i++) {
    RgSlice name = i >= 2 ? self->more[i - 2] : i == 0 ? self->region : self->other;
    if (!find_region(names, name, &index)) {
      g_autofree char *shown = rg_slice_show(name);
      return rg_fail(error, RG_ERROR_UNKNOWN_REGION,
                     "There is no region '%s' in the same table; it may have been split or merged", shown);
    }
    if (!g_hash_table_add(chosen, GUINT_TO_POINTER(index)))
      return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A region cannot be merged with itself");
    *first = MIN(*first, index);
    last = MAX(last, index);
  }
  return last - *first + 1 == *count ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Only regions that are next to each other can be merged");
}

void rg_region_info_free(RgRegionInfo *self) {
  g_bytes_unref(self->name);
  g_bytes_unref(self->start);
  g_bytes_unref(self->end);
  g_free(self->fault);
  g_free(self->host);
  g_free(self);
}

RgTableStats *rg_table_stats_new(const RgSchema *schema) {
  RgTableStats *self = g_new(RgTableStats, 1);
  *self = (RgTableStats){.name = g_strdup(schema->name), .enabled = schema->enabled};
  return self;
}

void rg_table_stats_free(RgTableStats *self) {
  g_free(self->name);
  g_free(self);
}

void rg_snapshot_info_free(RgSnapshotInfo *self) {
  g_free(self->name);
  g_free(self->table);
  g_free(self->owner);
  g_free(self);
}

RgRegionEvent *rg_region_event_copy(const RgRegionEvent *self) {
  RgRegionEvent *copy = g_memdup2(self, sizeof *self);
  copy->table = g_strdup(self->table);
  copy->start = g_bytes_ref(self->start);
  copy->end = g_bytes_ref(self->end);
  return copy;
}

void rg_region_event_free(RgRegionEvent *self) {
  g_free(self->table);
  g_bytes_unref(self->start);
  g_bytes_unref(self->end);
  g_free(self);
}

RgFollowerInfo *rg_follower_info_copy(const RgFollowerInfo *self) {
  RgFollowerInfo *copy = g_memdup2(self, sizeof *self);
  copy->name = g_strdup(self->name);
  return copy;
}

void rg_follower_info_free(RgFollowerInfo *self) {
  g_free(self->name);
  g_free(self);
}

RgStoreStatus *rg_store_status_new(void) {
  RgStoreStatus *self = g_new0(RgStoreStatus, 1);
  self->events = g_ptr_array_new_with_free_func((GDestroyNotify)rg_region_event_free);
  self->followers = g_ptr_array_new_with_free_func((GDestroyNotify)rg_follower_info_free);
  return self;
}

void rg_store_status_free(RgStoreStatus *self) {
  g_free(self->cluster_id);
  g_free(self->fault);
  g_ptr_array_unref(self->events);
  g_ptr_array_unref(self->followers);
  g_clear_pointer(&self->standby, rg_follower_info_free);
  g_free(self);
}
