#include "store/leveldb/feed/rg-base.h"

#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-moment.h"
#include "store/leveldb/catalog/rg-snapshot-record.h"
#include "store/leveldb/rows/rg-cell-list.h"
#include "store/leveldb/rows/rg-cell-stream.h"
#include "store/leveldb/rows/rg-marker-index.h"
#include "store/leveldb/rows/rg-row-cursor.h"
#include "store/leveldb/wal/rg-wal-followers.h"
#include "store/rg-name.h"

enum { SCHEMA_BYTES = 4096 }; /* what a change with a schema counts for */

/* A table or a snapshot. */
typedef struct {
  RgTable *table;
  char *snapshot; /* nullable: its name */
  GArray *views;  /* NULL for a snapshot until its turn, as it never changes */
} Item;

struct RgBase {
  RgPosition position;
  gint64 time_ms;
  GPtrArray *spaces; /* those yet to be read, as are the items */
  GQueue items;

  /* Where it is in the first item: */
  gboolean is_created;
  guint region;
  RgRowCursor *cursor; /* NULL between regions */
  guint family;
  gboolean in_family;
  guint n_head_markers; /* that have been read */
  RgMarkerIndex index;
  RgCellStream stream;
  RgArena arena;

  /* The page that is being filled: */
  RgChangePage *page;
  gssize room;
};

static void item_free(gpointer data) {
  Item *item = data;
  g_clear_pointer(&item->views, g_array_unref);
  for (guint i = 0; item->snapshot != NULL && i < item->table->regions->len; i++)
    rg_region_close(rg_table_region(item->table, i)); /* maintenance closes only the regions of tables */
  rg_table_unref(item->table);
  g_free(item->snapshot);
  g_free(item);
}

static void leave_region(RgBase *self) {
  rg_marker_index_clear(&self->index);
  self->index = (RgMarkerIndex){0};
  rg_cell_stream_clear(&self->stream);
  g_clear_pointer(&self->cursor, rg_row_cursor_free);
}

void rg_base_free(RgBase *self) {
  leave_region(self);
  g_queue_clear_full(&self->items, item_free);
  g_ptr_array_unref(self->spaces);
  rg_arena_clear(&self->arena);
  g_free(self);
}

/* ---- Opening ---- */

static gboolean add_items(RgBase *self, RgCatalog *catalog, RgEntryKind kind, const RgChangeRequest *request,
                          GError **error) {
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, kind);
  for (guint i = 0; i < names->len; i++) {
    g_autoptr(RgTable) table = rg_catalog_find(catalog, kind, rg_slice_of_text(names->pdata[i]));
    if (table == NULL || !rg_change_request_wants(request, rg_table_name(table), FALSE))
      continue;
    Item *item = g_new(Item, 1);
    *item = (Item){g_steal_pointer(&table), .snapshot = kind == RG_ENTRY_SNAPSHOT ? g_strdup(names->pdata[i]) : NULL};
    g_queue_push_tail(&self->items, item);
    if (kind == RG_ENTRY_TABLE && (item->views = rg_table_open_views(item->table, error)) == NULL)
      return FALSE;
  }
  return TRUE;
}

static gboolean holds_item(const RgBase *self, const char *space) {
  for (const GList *link = self->items.head; link != NULL; link = link->next) {
    if (rg_slice_is(rg_table_name_namespace(rg_table_name(((Item *)link->data)->table)), space))
      return TRUE;
  }
  return FALSE;
}

static void add_namespaces(RgBase *self, RgCatalog *catalog, const RgChangeRequest *request) {
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, RG_ENTRY_NAMESPACE);
  for (guint i = names->len; i-- > 0;) {
    if (rg_change_request_wants(request, names->pdata[i], TRUE) || holds_item(self, names->pdata[i]))
      g_ptr_array_add(self->spaces, rg_catalog_find_namespace(catalog, rg_slice_of_text(names->pdata[i])));
  }
}

static gboolean check_tables(RgCatalog *catalog, const char *const *names, GError **error) {
  for (; names != NULL && *names != NULL; names++) {
    g_autoptr(RgTable) table = rg_catalog_find(catalog, RG_ENTRY_TABLE, rg_slice_of_text(*names));
    if (table == NULL)
      return rg_fail(error, RG_ERROR_TABLE_NOT_FOUND, "%s: the table does not exist", *names);
  }
  return TRUE;
}

static RgBase *base_new(void) {
  RgBase *self = g_new0(RgBase, 1);
  self->spaces = g_ptr_array_new_with_free_func((GDestroyNotify)rg_namespace_free);
  return self;
}

static gboolean freeze(RgBase *self, RgCatalog *catalog, const RgChangeRequest *request, GError **error) {
  g_autoptr(RgMoment) moment G_GNUC_UNUSED = rg_moment_begin(catalog);
  if (rg_snapshot_records_settle(catalog) > 0)
    return rg_fail(error, RG_ERROR_BUSY, "A snapshot is being taken");
  if (!check_tables(catalog, request->tables, error) || !add_items(self, catalog, RG_ENTRY_SNAPSHOT, request, error) ||
      !add_items(self, catalog, RG_ENTRY_TABLE, request, error))
    return FALSE;
  add_namespaces(self, catalog, request);
  self->position = rg_wal_now(rg_catalog_data_dir(catalog)->wal, &self->time_ms);
  return TRUE;
}

RgBase *rg_base_open(RgCatalog *catalog, const RgChangeRequest *request, GError **error) {
  g_autoptr(RgBase) keep_open = base_new(), self = base_new();
  gboolean opened =
      add_items(keep_open, catalog, RG_ENTRY_TABLE, request, error) && freeze(self, catalog, request, error);
  return opened ? g_steal_pointer(&self) : NULL;
}

RgPosition rg_base_position(const RgBase *self) {
  return self->position;
}

gboolean rg_base_has_ended(const RgBase *self) {
  return self->spaces->len == 0 && self->items.length == 0;
}

/* ---- Rows ---- */

static RgChange *add_change(RgBase *self, RgChangeKind kind, const char *name) {
  RgChange *change = rg_change_page_add(self->page);
  change->kind = kind;
  change->time_ms = self->time_ms;
  change->name = rg_arena_text(&self->page->arena, rg_slice_of_text(name));
  self->room -= kind == RG_CHANGE_ROW ? (gssize)sizeof *change : SCHEMA_BYTES;
  return change;
}

static void add_cell(RgBase *self, RgCellList *cells, RgSlice family, RgCell cell) {
  RgArena *arena = &self->page->arena;
  cell.family = family;
  cell.qualifier = rg_cell_is_family_marker(&cell) ? rg_slice("", 0) : rg_arena_copy(arena, cell.qualifier);
  cell.value = rg_arena_copy(arena, cell.value);
  rg_cell_list_append(cells, arena, &cell);
  self->room -= (gssize)(sizeof cell + cell.qualifier.len + cell.value.len);
}

static gboolean enter_family(RgBase *self, const RgStoredFamily *family, GError **error) {
  const RgRowCursor *cursor = self->cursor;
  rg_marker_index_clear(&self->index);
  rg_arena_reset(&self->arena);
  self->index = (RgMarkerIndex){*self->stream.view, family, .row = cursor->row};
  self->n_head_markers = 0;
  if (!rg_cell_stream_open(&self->stream, family, cursor->row, cursor->heads[self->family], rg_slice("", 0),
                           &self->arena, error))
    return FALSE;
  self->index.bounds = self->stream.head.indexed;
  return rg_marker_index_seek(&self->index, rg_slice("", 0), G_MAXINT64, error);
}

/* Takes at least one cell, if the family has any left. Markers come first, so that no hidden version ever counts. */
static gboolean read_family(RgBase *self, RgChangedFamily *changed, GError **error) {
  const RgStoredFamily *family = self->cursor->plan->families[self->family].family;
  if (!self->in_family && !enter_family(self, family, error))
    return FALSE;
  const RgHead *head = &self->stream.head;
  RgSlice name = rg_arena_copy(&self->page->arena, family->name);
  RgCellList cells = {0};
  gboolean read = TRUE;
  for (; self->n_head_markers < head->n_markers; self->n_head_markers++)
    add_cell(self, &cells, name, head->markers[self->n_head_markers]);
  while (read && (self->index.marker != NULL || !self->stream.at_end) && (self->room > 0 || cells.len == 0)) {
    add_cell(self, &cells, name, self->index.marker ? *self->index.marker : self->stream.page.cell);
    read = self->index.marker ? rg_marker_index_next(&self->index, error) : rg_cell_stream_next(&self->stream, error);
  }
  self->in_family = self->index.marker != NULL || !self->stream.at_end;
  *changed = (RgChangedFamily){name, cells.cells, cells.len, head->stamp, head->deleted_at_stamp, FALSE};
  return read;
}

/* Reads the row under the cursor, as far as the page has room. */
static gboolean read_row(RgBase *self, const RgTable *table, GError **error) {
  const RgRowCursor *cursor = self->cursor;
  guint n_families = cursor->plan->n_families, n_present = 0;
  for (guint i = self->family; i < n_families; i++)
    n_present += rg_slice_is_set(cursor->heads[i]);
  RgChangedFamily *families = rg_arena_new(&self->page->arena, RgChangedFamily, n_present);
  RgChange *change = add_change(self, RG_CHANGE_ROW, rg_table_name(table));
  change->row = rg_arena_copy(&self->page->arena, cursor->row);
  change->families = families;
  self->room -= (gssize)cursor->row.len;
  for (; self->family < n_families; self->family++) {
    if (rg_slice_is_set(cursor->heads[self->family]) && !read_family(self, &families[change->n_families++], error))
      return FALSE;
    if (self->in_family)
      return TRUE;
  }
  self->family = 0;
  return rg_row_cursor_next(self->cursor, error);
}

static gboolean read_region(RgBase *self, const Item *item, GError **error) {
  RgReadView *view = &g_array_index(item->views, RgReadView, self->region);
  if (self->cursor == NULL) {
    self->stream = (RgCellStream){.view = view};
    self->cursor = rg_row_cursor_new(view, &item->table->compiled->all_families, FALSE);
    if (!rg_row_cursor_seek(self->cursor, rg_slice("", 0), TRUE, error))
      return FALSE;
  }
  while (rg_slice_is_set(self->cursor->row)) {
    if (self->room <= 0)
      return TRUE;
    if (!read_row(self, item->table, error))
      return FALSE;
  }
  leave_region(self);
  rg_read_view_close(view);
  self->region++;
  return TRUE;
}

/* ---- Tables ---- */

static void create_table(RgBase *self, const Item *item) {
  const RgTable *table = item->table;
  RgSchema *schema = rg_schema_copy(table->compiled->schema);
  if (item->snapshot != NULL) {
    rg_snapshot_record_unmark(schema);
    schema->enabled = TRUE; /* or the snapshot would change its type */
  }
  RgSplitKey *splits = rg_arena_new(&self->page->arena, RgSplitKey, table->regions->len - 1);
  for (guint i = 1; i < table->regions->len; i++) {
    const RgRegionSpec *spec = &rg_table_region(table, i)->spec;
    splits[i - 1] = (RgSplitKey){rg_arena_copy(&self->page->arena, spec->start), spec->boundary};
  }
  RgChange *change = add_change(self, RG_CHANGE_CREATE_TABLE, schema->name);
  change->schema = rg_change_page_keep_schema(self->page, schema);
  change->splits = splits;
  change->n_splits = table->regions->len - 1;
}

static void end_item(RgBase *self) {
  Item *item = g_queue_pop_head(&self->items);
  if (item->snapshot != NULL) {
    RgChange *take = add_change(self, RG_CHANGE_TAKE_SNAPSHOT, rg_table_name(item->table));
    take->snapshot = rg_arena_text(&self->page->arena, rg_slice_of_text(item->snapshot));
    take->options = rg_snapshot_record_options(item->table, &self->page->arena);
    add_change(self, RG_CHANGE_DROP_TABLE, rg_table_name(item->table));
  }
  item_free(item);
  self->is_created = FALSE;
  self->region = 0;
}

static gboolean read_item(RgBase *self, Item *item, GError **error) {
  if (item->views == NULL && (item->views = rg_table_open_views(item->table, error)) == NULL)
    return FALSE;
  if (!self->is_created)
    create_table(self, item);
  self->is_created = TRUE;
  if (!read_region(self, item, error))
    return rg_region_prefix_error(rg_table_region(item->table, self->region), error);
  if (self->region == item->views->len)
    end_item(self);
  return TRUE;
}

gboolean rg_base_read(RgBase *self, RgChangePage *page, gsize max_bytes, GError **error) {
  self->page = page;
  self->room = (gssize)max_bytes;
  page->position = self->position;
  page->time_ms = self->time_ms;
  while (self->room > 0 && self->spaces->len > 0) {
    RgNamespace *space = g_ptr_array_steal_index(self->spaces, self->spaces->len - 1);
    add_change(self, RG_CHANGE_CREATE_NAMESPACE, space->name)->space = rg_change_page_keep_namespace(page, space);
  }
  while (self->room > 0 && self->items.length > 0) {
    if (!read_item(self, self->items.head->data, error))
      return FALSE;
  }
  return TRUE;
}
