/* hbase:meta has a row for each table's state, keyed by the table's name, and a row for each region, keyed
 * `table,start key,id.hash.`. Rows are ordered by those three parts in turn. Each page is read by a new scan, so a
 * retry needs no state on the server. */
#include "store/cluster/call/rg-locator.h"

#include "store/cluster/call/rg-results.h"

#define HIGHEST_ID "99999999999999"

enum { LIST_PAGE_ROWS = 1000, MAX_REGION_ROWS = 1000000, MAX_STATE_ARENA_BYTES = 64 * 1024 };

static RgSlice copy_to(guint8 **space, RgSlice bytes) {
  RgSlice copy = rg_slice(*space, bytes.len);
  if (bytes.len > 0)
    *space = mempcpy(*space, bytes.data, bytes.len);
  return copy;
}

static RgLocation *copy_location(RgLocation from) {
  RgLocation *self = g_atomic_rc_box_alloc(sizeof *self + from.name.len + from.start.len + from.end.len);
  guint8 *space = (guint8 *)(self + 1);
  *self = from;
  self->name = copy_to(&space, from.name);
  self->start = copy_to(&space, from.start);
  self->end = copy_to(&space, from.end);
  rpc__region_specifier__init(&self->wire_name);
  self->wire_name.type = RG_RPC_FULL_NAME;
  self->wire_name.value = rg_slice_to_field(self->name);
  return self;
}

static GPtrArray *new_locations(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)rg_location_unref);
}

/* Sends @call, until there is a reply. Sets @region, a field of its request, for each attempt. */
static void *call_meta(const RgLocator *self, RgRetry *retry, const RgClusterCall *call, Rpc__RegionSpecifier **region,
                       RgAttempt *attempt, RgArena *arena, GError **error) {
  for (;;) {
    g_autoptr(RgLocation) meta = rg_locator_find(self, retry, RG_META_TABLE, rg_slice("", 0), RG_LOCATE_AT, error);
    if (meta == NULL)
      return NULL;
    *region = &meta->wire_name;
    GError *failure = NULL;
    void *reply = rg_attempt_run(attempt, meta->node, RG_CLIENT_SERVICE, call, rg_retry_read_timeout_us(retry), retry,
                                 arena, &failure);
    if (reply != NULL)
      return reply;
    rg_attempt_clear(attempt);
    rg_location_cache_invalidate(self->cache, RG_META_TABLE, meta, failure);
    if (!rg_retry_after(retry, failure, error))
      return NULL;
  }
}

static RgSlice value_of(const RgRow *row, const char *qualifier) {
  for (guint i = 0; i < row->n_cells; i++) {
    if (rg_slice_equal(row->cells[i].qualifier, rg_slice_of_text(qualifier)))
      return row->cells[i].value;
  }
  return rg_slice(NULL, 0);
}

static gboolean fail_unreadable(const RgAttempt *attempt, GError **error) {
  return rg_fail(error, RG_ERROR_IO, "%s sent a row of " RG_META_TABLE " that cannot be read", attempt->node->address);
}

static Rpc__Column **one_family(RgArena *arena, const char *family) {
  Rpc__Column **columns = rg_arena_new(arena, Rpc__Column *, 1);
  columns[0] = rg_rpc_new(arena, &rpc__column__descriptor);
  columns[0]->family = rg_slice_to_field(rg_slice_of_text(family));
  return columns;
}

/* ---- Regions ---- */

typedef struct MetaScan MetaScan;
struct MetaScan {
  const RgLocator *locator;
  RgRetry *retry;
  GString *from; /* exclusive */
  GString *to;   /* exclusive too: no row has such a key */
  gboolean reversed;
  const char *family;
  gboolean (*add_row)(MetaScan *self, const RgAttempt *attempt, const RgRow *row, RgArena *arena, GError **error);
  void *found;
  guint n_rows;
  gboolean finished;
};

/* Skips the parent of a split, which stays in hbase:meta for a while, and any row without `regioninfo`. */
static gboolean add_region(MetaScan *self, const RgAttempt *attempt, const RgRow *row, RgArena *arena, GError **error) {
  RgSlice info = value_of(row, "regioninfo"), server = value_of(row, "server"), state = value_of(row, "state");
  if (info.len == 0)
    return TRUE;
  const Rpc__RegionInfo *region = rg_rpc_unpack_marked(&rpc__region_info__descriptor, info, arena);
  if (region == NULL)
    return fail_unreadable(attempt, error);
  if (region->split)
    return TRUE;
  RgNodeTable *nodes = self->locator->nodes;
  RgClusterNode *node = server.len > 0 ? rg_node_table_get(nodes, server, error) : nodes->unassigned;
  if (node == NULL)
    return FALSE;
  RgLocation location = {row->key, .start = rg_slice_of_field(region->start_key), rg_slice_of_field(region->end_key),
                         (gint64)region->region_id, .node = node};
  location.open = server.len > 0 && (state.len == 0 || rg_slice_equal(state, rg_slice_of_text("OPEN")));
  g_ptr_array_add(self->found, copy_location(location));
  return TRUE;
}

static gboolean read_page(MetaScan *self, GError **error) {
  g_auto(RgArena) arena = {0};
  Rpc__Scan scan = RPC__SCAN__INIT;
  scan.n_column = 1;
  scan.column = one_family(&arena, self->family);
  RG_RPC_SET(&scan, start_row, rg_slice_to_field(rg_slice_of_string(self->from)));
  RG_RPC_SET(&scan, include_start_row, self->from->len == 0);
  RG_RPC_SET(&scan, stop_row, rg_slice_to_field(rg_slice_of_string(self->to)));
  RG_RPC_SET(&scan, reversed, self->reversed);
  Rpc__ScanRequest request = RPC__SCAN_REQUEST__INIT;
  request.scan = &scan;
  RG_RPC_SET(&request, number_of_rows, self->reversed ? 1 : LIST_PAGE_ROWS);
  RG_RPC_SET(&request, close_scanner, TRUE);

  g_auto(RgAttempt) attempt = {0};
  RgClusterCall call = {.method = "Scan", .request = &request, .reply_type = &rpc__scan_response__descriptor};
  const Rpc__ScanResponse *reply =
      call_meta(self->locator, self->retry, &call, &request.region, &attempt, &arena, error);
  if (reply == NULL)
    return FALSE;
  guint count = rg_results_count_scanned(reply);
  self->n_rows += count;
  self->finished = count == 0 || (reply->has_more_results_in_region && !reply->more_results_in_region);
  for (guint i = 0; i < count; i++) {
    RgRow row;
    if (!rg_results_take_scanned(&attempt, reply, i, &arena, &row, NULL) || row.n_cells == 0)
      return fail_unreadable(&attempt, error);
    if (!self->add_row(self, &attempt, &row, &arena, error))
      return FALSE;
    rg_string_assign(self->from, row.key);
  }
  return self->n_rows <= MAX_REGION_ROWS ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A table can have at most %d regions", MAX_REGION_ROWS);
}

/* Returns: (transfer full): a key that lies before all regions of @table or, with @after, behind them. */
static GString *edge_of(const char *table, gboolean after) {
  return g_string_append(g_string_new(table), after ? " ,," : ",,");
}

/* The search key must obey the limit on row keys. Truncating @row is harmless: no start key is that long. */
static GString *key_to_search(const char *table, RgSlice row, RgLocateMode mode) {
  if (mode == RG_LOCATE_BELOW && row.len == 0)
    return edge_of(table, TRUE);
  gsize room = RG_MAX_ROW_KEY_BYTES - strlen(table) - strlen(",," HIGHEST_ID);
  GString *key = g_string_append_c(g_string_new(table), ',');
  rg_string_append(key, rg_slice(row.data, MIN(row.len, room)));
  return g_string_append(key, mode == RG_LOCATE_BELOW && row.len <= room ? ",0" : "," HIGHEST_ID);
}

/* Takes @from, and reads the regions of @table from there on. If @reversed, it reads only the nearest one before.
 * Returns: (transfer full): their locations. */
static GPtrArray *read_regions(const RgLocator *self, RgRetry *retry, const char *table, GString *from,
                               gboolean reversed, GError **error) {
  g_autoptr(GString) position = from, to = edge_of(table, !reversed);
  g_autoptr(GPtrArray) locations = new_locations();
  MetaScan scan = {self, retry, position, to, reversed, "info", add_region, .found = locations};
  while (!scan.finished && !(reversed && locations->len > 0)) {
    if (!read_page(&scan, error))
      return NULL;
  }
  return g_steal_pointer(&locations);
}

/* ---- States ---- */

static gboolean read_state(const RgAttempt *attempt, RgSlice value, RgTableState *state, GError **error) {
  g_auto(RgArena) arena = {0};
  const Rpc__TableState *message =
      rg_protobuf_unpack(&rpc__table_state__descriptor, value, "a state", &arena, MAX_STATE_ARENA_BYTES, NULL);
  if (message == NULL || message->state < RG_STATE_ENABLED || message->state > RG_STATE_ENABLING)
    return fail_unreadable(attempt, error);
  *state = (RgTableState)message->state;
  return TRUE;
}

static gboolean add_state(MetaScan *self, const RgAttempt *attempt, const RgRow *row, G_GNUC_UNUSED RgArena *arena,
                          GError **error) {
  RgTableState state;
  if (!read_state(attempt, value_of(row, "state"), &state, error))
    return FALSE;
  g_hash_table_insert(self->found, g_strndup((const char *)row->key.data, row->key.len), GINT_TO_POINTER(state));
  return TRUE;
}

GHashTable *rg_locator_table_states(const RgLocator *self, RgRetry *retry, GError **error) {
  g_autoptr(GString) from = g_string_new(NULL), to = g_string_new(NULL);
  g_autoptr(GHashTable) states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  MetaScan scan = {self, retry, from, to, FALSE, "table", add_state, .found = states};
  while (!scan.finished) {
    if (!read_page(&scan, error))
      return NULL;
  }
  return g_steal_pointer(&states);
}

gboolean rg_locator_table_state(const RgLocator *self, RgRetry *retry, const char *table, RgTableState *state,
                                GError **error) {
  g_auto(RgArena) arena = {0};
  Rpc__Get get = RPC__GET__INIT;
  get.row = rg_slice_to_field(rg_slice_of_text(table));
  get.n_column = 1;
  get.column = one_family(&arena, "table");
  Rpc__GetRequest request = RPC__GET_REQUEST__INIT;
  request.get = &get;

  g_auto(RgAttempt) attempt = {0};
  RgClusterCall call = {.method = "Get", .request = &request, .reply_type = &rpc__get_response__descriptor};
  const Rpc__GetResponse *reply = call_meta(self, retry, &call, &request.region, &attempt, &arena, error);
  if (reply == NULL)
    return FALSE;
  *state = RG_STATE_ENABLED;
  if (g_str_equal(table, RG_META_TABLE))
    return TRUE;
  RgRow row;
  if (!rg_results_take(&attempt, reply->result, &arena, &row, NULL))
    return fail_unreadable(&attempt, error);
  RgSlice value = value_of(&row, "state");
  if (!rg_slice_is_set(value))
    return rg_fail(error, RG_ERROR_TABLE_NOT_FOUND, "%s: there is no such table", table);
  return read_state(&attempt, value, state, error);
}

/* ---- Locating ---- */

/* A region that is not open may still be serving, or be about to: its server is asked, unless the table is disabled. */
static RgLocation *load_location(const RgLocator *self, RgRetry *retry, const char *table, RgSlice row,
                                 RgLocateMode mode, GError **error) {
  if (g_str_equal(table, RG_META_TABLE)) {
    RgClusterNode *node = rg_registry_meta_server(self->registry, retry, error);
    return node ? copy_location((RgLocation){rg_slice_of_text(RG_META_REGION), .id = 1, .node = node, .open = TRUE})
                : NULL;
  }
  g_autoptr(GPtrArray) found = read_regions(self, retry, table, key_to_search(table, row, mode), TRUE, error);
  if (found == NULL)
    return NULL;
  RgLocation *location = found->len > 0 && rg_location_holds(found->pdata[0], row, mode) ? found->pdata[0] : NULL;
  RgTableState state = RG_STATE_ENABLED;
  if ((location == NULL || !location->open) && !rg_locator_table_state(self, retry, table, &state, error))
    return NULL;
  if (state == RG_STATE_DISABLED || state == RG_STATE_DISABLING) {
    g_set_error(error, RG_ERROR, RG_ERROR_TABLE_NOT_ENABLED, "%s is disabled.", table);
    return NULL;
  }
  if (location != NULL)
    return rg_location_ref(location);
  retry->node = self->nodes->unassigned;
  g_autofree char *shown = rg_slice_show(row);
  if (rg_cluster_node_admit(retry->node, error))
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_MOVED, "Table %s has no region for the row '%s'", table, shown);
  return NULL;
}

RgLocation *rg_locator_find(const RgLocator *self, RgRetry *retry, const char *table, RgSlice row, RgLocateMode mode,
                            GError **error) {
  for (;;) {
    gboolean must_reload = FALSE;
    g_autoptr(RgLocation) cached = rg_location_cache_lookup(self->cache, table, row, mode, &must_reload);
    if (cached != NULL && !must_reload)
      return g_steal_pointer(&cached);
    GError *failure = NULL;
    RgLocation *location = load_location(self, retry, table, row, mode, &failure);
    if (location != NULL)
      rg_location_cache_insert(self->cache, table, location);
    else if (rg_error_is_table_unavailable(failure))
      rg_location_cache_forget(self->cache, table);
    if (cached != NULL)
      rg_location_cache_end_reload(self->cache, cached);
    if (location != NULL || !rg_retry_after(retry, failure, error))
      return location;
  }
}

gboolean rg_locator_has_moved(const RgLocator *self, const RgRetry *retry, const char *table,
                              const RgLocation *location) {
  RgRetry brief = *retry;
  rg_retry_shorten_deadline(&brief, G_USEC_PER_SEC);
  g_autoptr(RgLocation) now = load_location(self, &brief, table, location->start, RG_LOCATE_AT, NULL);
  return now != NULL && now->open && now->node != location->node;
}

GPtrArray *rg_locator_list(const RgLocator *self, const char *table, GError **error) {
  RgRetry retry = rg_retry_begin(self->nodes->unassigned->context);
  if (!g_str_equal(table, RG_META_TABLE)) {
    GString *from = g_string_append_c(edge_of(table, FALSE), '0');
    GPtrArray *locations = read_regions(self, &retry, table, from, FALSE, error);
    if (locations != NULL)
      rg_location_cache_refresh(self->cache, table, locations);
    return locations;
  }
  rg_location_cache_forget(self->cache, table);
  RgLocation *meta = rg_locator_find(self, &retry, table, rg_slice("", 0), RG_LOCATE_AT, error);
  if (meta == NULL)
    return NULL;
  GPtrArray *locations = new_locations();
  g_ptr_array_add(locations, meta);
  return locations;
}
