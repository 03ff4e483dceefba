#include "clients/cli/shell/commands/rg-region-table.h"

#include "clients/cli/shell/commands/rg-meta-table.h"

enum { N_HEADING_LINES = 2 };

RgValue *rg_region_to_value(const RgRegionInfo *region) {
  RgValue *value = rg_value_new_hash();
  rg_value_add_field(value, "name", rg_value_new_string(rg_slice_of_bytes(region->name)));
  rg_value_add_field(value, "encoded", rg_value_new_string(rg_region_name_hash(rg_slice_of_bytes(region->name))));
  rg_value_add_field(value, "start", rg_value_new_string(rg_slice_of_bytes(region->start)));
  rg_value_add_field(value, "end", rg_value_new_string(rg_slice_of_bytes(region->end)));
  rg_value_add_field(value, "bytes", rg_value_new_integer((gint64)region->size_bytes));
  rg_value_add_field(value, "rows_read", rg_value_new_integer((gint64)region->rows_read));
  rg_value_add_field(value, "rows_written", rg_value_new_integer((gint64)region->rows_written));
  rg_value_add_field(value, "fault", region->fault ? rg_value_new_text(region->fault) : rg_value_new_nil());
  return value;
}

static RgValue *gather_facts(const RgSession *session, const GPtrArray *regions, RgValue *headings) {
  RgValue *facts = rg_value_new_hash(), *rows = rg_value_new_array();
  for (guint i = 0; i < regions->len; i++) {
    const RgRegionInfo *region = regions->pdata[i];
    g_autofree char *server = rg_region_server(region, session);
    RgValue *row = rg_region_to_value(region);
    rg_value_add_field(row, "server", rg_value_new_text(server));
    rg_value_add_field(row, "id", rg_value_new_integer((gint64)region->id));
    rg_value_add(rows, row);
  }
  rg_value_add_field(facts, "regions", rows);
  rg_value_add_field(facts, "headings", headings ? rg_value_ref(headings) : rg_value_new_array());
  rg_value_add_field(facts, "has_sizes",
                     rg_value_new_boolean(rg_store_supports(session->store, RG_STORE_REGION_SIZES)));
  rg_value_add_field(facts, "is_terminal", rg_value_new_boolean(session->output.style == RG_OUTPUT_TERMINAL));
  rg_value_add_field(facts, "width", rg_value_new_integer(rg_output_width(&session->output)));
  return facts;
}

gboolean rg_region_table_print(RgSession *session, const GPtrArray *regions, RgValue *headings, GError **error) {
  g_autoptr(RgValue) facts = gather_facts(session, regions, headings);
  g_autofree char *text = rg_interpreter_lay_out(session->interpreter, "Regions", facts, error);
  if (text == NULL)
    return FALSE;
  RgOutput *output = &session->output;
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  rg_output_begin_items(output);
  for (guint i = 0; lines[i] != NULL; i++) {
    rg_output_line(output, "%s", lines[i]);
    if (i < N_HEADING_LINES || i >= N_HEADING_LINES + regions->len)
      continue;
    const RgRegionInfo *region = regions->pdata[i - N_HEADING_LINES];
    g_autoptr(RgValue) item = rg_region_to_value(region);
    rg_output_item(output, item);
    if (region->fault)
      rg_output_note(output, "  This region has a fault: %s", region->fault);
  }
  return TRUE;
}
