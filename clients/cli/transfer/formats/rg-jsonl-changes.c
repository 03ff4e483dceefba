/* Writes the lines of `rowgate changes`, as docs/changes.md describes them. */
#include "clients/cli/transfer/formats/rg-jsonl-text.h"

#include "base/rg-clock.h"

static void add_text(GString *out, const char *before, const char *text) {
  rg_jsonl_add_bytes(out, before, rg_slice_of_text(text));
}

static void add_cells(GString *out, const RgChange *change, GString *scratch) {
  const char *separator = "";
  g_string_append(out, ",\"cells\":[");
  for (const RgChangedFamily *family = change->families; family < change->families + change->n_families; family++) {
    for (guint i = 0; i < family->n_cells; i++, separator = ",") {
      RgCell cell = family->cells[i];
      cell.type = rg_changed_cell_type(&cell);
      rg_jsonl_add_cell(g_string_append(out, separator), &cell, scratch);
      if (cell.type != family->cells[i].type)
        g_string_append(out, cell.type == RG_CELL_PUT ? ",\"hidden\":true" : ",\"erases_only\":true");
      g_string_append_c(out, '}');
    }
  }
  g_string_append_c(out, ']');
}

static void add_layout(GString *out, const RgChange *change) {
  g_string_append(out, change->schema->enabled ? ",\"enabled\":true" : ",\"enabled\":false");
  rg_jsonl_add_schema(out, change->schema);
  if (change->kind != RG_CHANGE_CREATE_TABLE && change->kind != RG_CHANGE_TRUNCATE_TABLE)
    return;
  g_string_append(out, ",\"splits\":[");
  for (guint i = 0; i < change->n_splits; i++)
    rg_jsonl_add_bytes(out, i > 0 ? "," : "", change->splits[i].key);
  g_string_append_c(out, ']');
}

static void add_details(GString *out, const RgChange *change, GString *scratch) {
  add_text(out, rg_change_is_of_namespace(change->kind) ? ",\"namespace\":" : ",\"table\":", change->name);
  if (change->kind == RG_CHANGE_ROW) {
    rg_jsonl_add_bytes(out, ",\"row\":", change->row);
    add_cells(out, change, scratch);
  } else if (change->kind == RG_CHANGE_TRUNCATE_REGION) {
    rg_jsonl_add_bytes(out, ",\"start\":", change->row);
    rg_jsonl_add_bytes(out, ",\"end\":", change->end);
  }
  if (change->snapshot != NULL)
    add_text(out, ",\"snapshot\":", change->snapshot);
  if (change->schema != NULL)
    add_layout(out, change);
  if (change->space != NULL)
    rg_jsonl_add_settings(out, "configuration", change->space->configuration);
}

void rg_jsonl_add_changes(GString *out, const RgChangePage *page) {
  g_autoptr(GString) scratch = g_string_new(NULL);
  g_autofree char *time = NULL;
  for (guint i = 0; i < page->changes->len; i++) {
    const RgChange *change = rg_change_page_at(page, i);
    if (i == 0 || change->time_ms != change[-1].time_ms) {
      g_free(time);
      time = rg_clock_show(change->time_ms);
    }
    RgPositionText position = rg_position_show(change->position);
    add_text(out, "{\"position\":", position.text);
    add_text(out, ",\"time\":", time);
    add_text(out, ",\"kind\":", rg_change_kind_name(change->kind));
    add_details(out, change, scratch);
    g_string_append(out, "}\n");
  }
}
