#include "clients/cli/shell/commands/rg-meta-table.h"
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-region-table.h"

enum { REGION_HASH_DIGITS = 32 };

/* HBase's Thrift gateway does not report region ids. A name without its id would be wrong, so it is left empty. */
static GPtrArray *list_regions(const RgInvocation *call, GError **error) {
  GPtrArray *regions = rg_store_list_regions(rg_store_of(call), rg_argument(call, 0), error);
  for (guint i = 0; regions && i < regions->len; i++) {
    RgRegionInfo *region = regions->pdata[i];
    if (region->id != 0)
      continue;
    g_bytes_unref(region->name);
    region->name = g_bytes_new(NULL, 0);
  }
  return regions;
}

static RgValue *run_list_regions(const RgInvocation *call, GError **error) {
  if (!rg_options_check(call->n_args > 1 ? call->args[1] : NULL, "SERVER_NAME", error))
    return NULL;
  g_autoptr(GPtrArray) regions = list_regions(call, error);
  if (regions == NULL)
    return NULL;
  const RgValue *server = rg_option(call->n_args > 1 ? call->args[1] : NULL, "SERVER_NAME");
  for (guint i = server ? regions->len : 0; i-- > 0;) {
    g_autofree char *name = rg_region_server(regions->pdata[i], rg_session_of(call));
    if (server->type != RG_VALUE_STRING || !strstr(name, server->string->str))
      g_ptr_array_remove_index(regions, i);
  }
  return rg_nil_if(rg_region_table_print(rg_session_of(call), regions, call->n_args > 2 ? call->args[2] : NULL, error));
}

static RgValue *run_get_splits(const RgInvocation *call, GError **error) {
  g_autoptr(GPtrArray) regions = list_regions(call, error);
  if (regions == NULL)
    return NULL;
  RgOutput *output = rg_output_of(call);
  RgValue *keys = rg_value_new_array();
  rg_output_line(output, "Total number of splits = %u", regions->len);
  rg_output_begin_items(output);
  for (guint i = 1; i < regions->len; i++) {
    g_autoptr(RgValue) key = rg_value_new_string(rg_slice_of_bytes(((const RgRegionInfo *)regions->pdata[i])->start));
    g_autofree char *shown = rg_output_show(output, rg_value_bytes(key));
    rg_output_line(output, "%s", shown);
    rg_output_item(output, key);
    rg_value_add(keys, rg_value_new_text(shown)); /* escaped, as SPLITS takes them */
  }
  return keys;
}

static RgValue *run_locate_region(const RgInvocation *call, GError **error) {
  g_autoptr(GPtrArray) regions = list_regions(call, error);
  if (regions == NULL)
    return NULL;
  RgOutput *output = rg_output_of(call);
  rg_output_heading(output, "HOST", "REGION");
  for (guint i = regions->len; i-- > 0;) {
    const RgRegionInfo *region = regions->pdata[i];
    if (rg_slice_compare(rg_slice_of_bytes(region->start), rg_argument(call, 1)) > 0)
      continue;
    g_autofree char *description = rg_region_describe(region, output);
    g_autoptr(RgValue) result = rg_region_to_value(region);
    g_autofree char *server = rg_region_server(region, rg_session_of(call));
    rg_output_pair(output, rg_slice_of_text(server), rg_slice_of_text(description));
    rg_output_count(output, 1);
    rg_output_result(output, result);
    break;
  }
  return rg_value_new_nil();
}

/* The first argument is a table, a region's name (with escapes, as listings print it), or the hash in that name. */
static RgValue *change_regions(const RgInvocation *call, RgRegionAction action, RgSlice key, GError **error) {
  const char *name = rg_argument_text(call, 0);
  gboolean is_hash = strlen(name) == REGION_HASH_DIGITS && strspn(name, "0123456789abcdef") == REGION_HASH_DIGITS;
  g_auto(RgArena) arena = {0};
  RgRegionChange change = {.action = action, .key = key};
  if (is_hash || strchr(name, ','))
    change.region = rg_arena_unescape(&arena, rg_argument(call, 0));
  else
    change.table = rg_argument(call, 0);
  return rg_nil_if(rg_store_change_regions(rg_store_of(call), &change, error));
}

static RgValue *run_flush(const RgInvocation *call, GError **error) {
  return change_regions(call, RG_REGION_FLUSH, rg_slice(NULL, 0), error);
}

static RgValue *run_major_compact(const RgInvocation *call, GError **error) {
  return change_regions(call, RG_REGION_MAJOR_COMPACT, rg_slice(NULL, 0), error);
}

static RgValue *run_split(const RgInvocation *call, GError **error) {
  if (call->n_args > 1 && !rg_row_key_check(rg_argument(call, 1), error))
    return NULL;
  return change_regions(call, RG_REGION_SPLIT, rg_argument(call, 1), error);
}

static RgValue *run_merge_region(const RgInvocation *call, GError **error) {
  gboolean is_list = call->args[0]->type == RG_VALUE_ARRAY;
  RgValue *const *names = is_list ? (RgValue *const *)call->args[0]->items->pdata : call->args;
  guint n_names = is_list ? call->args[0]->items->len : call->n_args;
  n_names -= n_names > 0 && names[n_names - 1]->type == RG_VALUE_BOOLEAN; /* HBase's `force` */
  g_auto(RgArena) arena = {0};
  RgSlice *regions = rg_arena_new(&arena, RgSlice, n_names + 1);
  guint n_read = 0;
  for (; n_read < n_names && names[n_read]->type == RG_VALUE_STRING; n_read++)
    regions[n_read] = rg_arena_unescape(&arena, rg_value_bytes(names[n_read]));
  if (n_read < MAX(n_names, 2))
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "A merge needs the names of two regions or more");
  RgRegionChange change = {RG_REGION_MERGE, .region = regions[0], .other = regions[1], .more = regions + 2,
                           .n_more = n_names - 2};
  return rg_nil_if(rg_store_change_regions(rg_store_of(call), &change, error));
}

static RgValue *run_truncate_region(const RgInvocation *call, GError **error) {
  g_auto(RgArena) arena = {0};
  RgRegionChange change = {RG_REGION_TRUNCATE, .region = rg_arena_unescape(&arena, rg_argument(call, 0))};
  return rg_nil_if(rg_store_change_regions(rg_store_of(call), &change, error));
}

static RgValue *run_compaction_state(const RgInvocation *call, GError **error) {
  g_autoptr(GPtrArray) regions = rg_check_is_one_server(call, error) ? list_regions(call, error) : NULL;
  if (regions == NULL)
    return NULL;
  const char *state = "NONE";
  for (guint i = 0; i < regions->len; i++)
    state = ((const RgRegionInfo *)regions->pdata[i])->is_compacting ? "MAJOR" : state;
  rg_output_line(rg_output_of(call), "%s", state);
  return rg_value_new_text(state);
}

const RgCommand rg_region_commands[] = {
    {"list_regions", "t|ha", run_list_regions, 0,
     "Lists the regions of a table. On a terminal a bar shows the share of each.\n"
     "list_regions 't'\n"
     "list_regions 't', {}, ['REGION_NAME', 'START_KEY', 'END_KEY', 'SIZE', 'REQ']"},
    {"get_splits", "t", run_get_splits, RG_COMMAND_OF_TABLE,
     "Prints the keys at which a table is split, and gives them.\ncreate 't2', 'f', SPLITS => get_splits('t')"},
    {"locate_region", "tk", run_locate_region, 0, "Prints the region that holds a key.\nlocate_region 't', 'r'"},
    {"split", "t|k", run_split, 0,
     "Splits at a key, or else splits a region, or each region of a table, in the middle.\n"
     "split 't', 'm'\n"
     "split '7e13da9ebcfddcff0d22a86891fabeb2'"},
    {"merge_region", "v*", run_merge_region, 0,
     "Merges neighbouring regions, given by name or by the hash in it.\n"
     "merge_region '7e13da9ebcfddcff0d22a86891fabeb2', 'c60924eb87550991535366cc11cd56f1'"},
    {"truncate_region", "s", run_truncate_region, 0,
     "Deletes all rows of a region.\ntruncate_region '7e13da9ebcfddcff0d22a86891fabeb2'"},
    {"flush", "t|s", run_flush, RG_COMMAND_OF_TABLE,
     "Writes what a table or a region holds in memory to its files.\nflush 't'"},
    {"compact", "t|vs", run_flush, 0, NULL},
    {"major_compact", "t|vs", run_major_compact, 0,
     "Rewrites a table or a region without its deleted and expired cells, and waits for that.\nmajor_compact 't'"},
    {"compaction_state", "t", run_compaction_state, 0,
     "Prints MAJOR while a major compaction is queued or running, else NONE.\ncompaction_state 't'"},
    {0},
};
