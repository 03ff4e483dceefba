/* rg-locator.h: finds the region of a row, and its server, by reading hbase:meta.
 * Each function retries until its deadline, and fails with an RG_ERROR. Threads: any. */
#pragma once

#include "store/cluster/call/rg-location-cache.h"
#include "store/cluster/call/rg-registry.h"
#include "store/hbase-wire/rg-meta-view.h"

G_BEGIN_DECLS

/* It borrows all three. */
typedef struct {
  RgRegistry *registry; /* locates hbase:meta itself */
  RgNodeTable *nodes;
  RgLocationCache *cache;
} RgLocator;

/* With HBase's numbers. */
typedef enum { RG_STATE_ENABLED, RG_STATE_DISABLED, RG_STATE_DISABLING, RG_STATE_ENABLING } RgTableState;

/* Uses the cache. Fails also for a table that is missing or disabled. Returns: (transfer full) */
RgLocation *rg_locator_find(const RgLocator *self, RgRetry *retry, const char *table, RgSlice row, RgLocateMode mode,
                            GError **error);

/* Reads hbase:meta afresh. Returns: (transfer full): an RgLocation for each region of @table, in key order, without
 * replicas and split parents; none if there is no such table. */
GPtrArray *rg_locator_list(const RgLocator *self, const char *table, GError **error);

/* Reads hbase:meta afresh. Fails with RG_ERROR_TABLE_NOT_FOUND. */
gboolean rg_locator_table_state(const RgLocator *self, RgRetry *retry, const char *table, RgTableState *state,
                                GError **error);

/* The same for all tables. Returns: (transfer full): from each name to GINT_TO_POINTER() of its state. */
GHashTable *rg_locator_table_states(const RgLocator *self, RgRetry *retry, GError **error);

/* Whether hbase:meta says, within a second, that the first row of @location is now served by another server. */
gboolean rg_locator_has_moved(const RgLocator *self, const RgRetry *retry, const char *table,
                              const RgLocation *location);

G_END_DECLS
