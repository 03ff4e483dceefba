/* Prints the rows of a get or a scan, and counters. */
#include <time.h>

#include "clients/cli/shell/commands/rg-selection.h"
#include "clients/cli/shell/language/rg-utf8-text.h"

/* Formats as Java's LocalDateTime does: zero milliseconds are omitted, and then so are zero seconds. */
static void append_timestamp(gint64 timestamp, GString *out) {
  time_t seconds = timestamp / 1000;
  int millis = (int)(timestamp % 1000);
  struct tm local;
  if (timestamp < 0 || localtime_r(&seconds, &local) == NULL) {
    g_string_append_printf(out, "%" G_GINT64_FORMAT, timestamp);
    return;
  }
  int year = local.tm_year + 1900;
  g_string_append_printf(out, "%s%04d-%02d-%02dT%02d:%02d", year > 9999 ? "+" : "", year, local.tm_mon + 1,
                         local.tm_mday, local.tm_hour, local.tm_min);
  if (local.tm_sec != 0 || millis != 0)
    g_string_append_printf(out, ":%02d", local.tm_sec);
  if (millis != 0)
    g_string_append_printf(out, ".%03d", millis);
}

static const char *marker_name(const RgCell *cell) {
  switch (cell->type) {
    case RG_CELL_DELETE_VERSION:
      return "Delete";
    case RG_CELL_DELETE_COLUMN:
      return "DeleteColumn";
    case RG_CELL_DELETE_FAMILY_VERSION:
      return "DeleteFamilyVersion";
    default:
      return "DeleteFamily";
  }
}

static gboolean append_converted(const RgRowPrinter *self, const RgConverter *converter, RgSlice bytes, GString *out,
                                 GError **error) {
  if (converter == NULL) {
    rg_output_append_bytes(rg_output_of(self->call), bytes, out);
    return TRUE;
  }
  g_autoptr(RgValue) value = rg_converter_apply(converter, bytes, error);
  if (value != NULL)
    rg_value_append_text(value, out);
  return value != NULL;
}

static gboolean append_column(const RgRowPrinter *self, const RgCell *cell, GString *out, GError **error) {
  return append_converted(self, self->selection->formatter, cell->family, out, error) &&
         append_converted(self, self->selection->formatter, cell->qualifier, g_string_append_c(out, ':'), error);
}

static gboolean append_contents(const RgRowPrinter *self, const RgCell *cell, GString *out, GError **error) {
  gsize start = out->len;
  append_timestamp(cell->timestamp, g_string_append(out, "timestamp="));
  if (rg_cell_is_marker(cell))
    g_string_append_printf(out, ", type=%s", marker_name(cell));
  else if (!append_converted(self, rg_selection_converter(self->selection, cell), cell->value,
                             g_string_append(out, ", value="), error))
    return FALSE;
  if (self->selection->max_length >= 0) {
    RgSlice contents = rg_slice(out->str + start, out->len - start);
    g_string_truncate(out, start + rg_text_offset_of(contents, (gsize)self->selection->max_length));
  }
  return TRUE;
}

static gboolean print_text(const RgRowPrinter *self, const RgRow *row, GError **error) {
  g_autoptr(GString) left = g_string_new(NULL);
  g_autoptr(GString) right = g_string_new(NULL);
  if (self->is_scan && !append_converted(self, self->selection->formatter, row->key, left, error))
    return FALSE;
  for (const RgCell *cell = row->cells; cell < row->cells + row->n_cells; cell++) {
    g_string_assign(right, self->is_scan ? "column=" : "");
    if (!append_column(self, cell, self->is_scan ? right : g_string_truncate(left, 0), error) ||
        !append_contents(self, cell, g_string_append(right, self->is_scan ? ", " : ""), error) ||
        !rg_host_check(self->call->host, error))
      return FALSE;
    rg_output_pair(rg_output_of(self->call), rg_slice_of_string(left), rg_slice_of_string(right));
  }
  return TRUE;
}

static RgValue *value_of_cell(const RgRowPrinter *self, const RgCell *cell, GError **error) {
  const RgConverter *converter = rg_selection_converter(self->selection, cell);
  RgValue *contents = rg_cell_is_marker(cell) ? rg_value_new_text(marker_name(cell))
                      : converter             ? rg_converter_apply(converter, cell->value, error)
                                              : rg_value_new_string(cell->value);
  if (contents == NULL)
    return NULL;
  g_autoptr(GString) column = g_string_new(NULL);
  rg_string_append(column, cell->family);
  rg_string_append(g_string_append_c(column, ':'), cell->qualifier);
  RgValue *value = rg_value_new_hash();
  rg_value_add_field(value, "column", rg_value_new_string(rg_slice_of_string(column)));
  rg_value_add_field(value, "timestamp", rg_value_new_integer(cell->timestamp));
  rg_value_add_field(value, rg_cell_is_marker(cell) ? "type" : "value", contents);
  return value;
}

static gboolean print_item(const RgRowPrinter *self, const RgRow *row, GError **error) {
  g_autoptr(RgValue) cells = rg_value_new_array();
  for (guint i = 0; i < row->n_cells; i++) {
    RgValue *cell = value_of_cell(self, &row->cells[i], error);
    if (cell == NULL)
      return FALSE;
    rg_value_add(cells, cell);
  }
  g_autoptr(RgValue) item = rg_value_new_hash();
  rg_value_add_field(item, "row", rg_value_new_string(row->key));
  rg_value_add_field(item, "cells", g_steal_pointer(&cells));
  if (self->kept != NULL)
    rg_value_add(self->kept, g_steal_pointer(&item));
  else
    rg_output_item(rg_output_of(self->call), item);
  return TRUE;
}

static gboolean print_row(RgSink *sink, const RgRow *row, GError **error) {
  RgRowPrinter *self = (RgRowPrinter *)sink;
  if (row->n_cells == 0)
    return TRUE;
  self->n_rows++;
  for (guint i = 0; i < row->n_cells; i++)
    self->n_bytes += rg_cell_size(&row->cells[i], row->key);
  return (self->kept || rg_output_of(self->call)->style == RG_OUTPUT_JSON ? print_item : print_text)(self, row, error);
}

RgRowPrinter rg_row_printer_begin(const RgInvocation *call, const RgSelection *selection, gboolean is_scan) {
  rg_output_heading(rg_output_of(call), is_scan ? "ROW" : "COLUMN", is_scan ? "COLUMN+CELL" : "CELL");
  rg_output_begin_items(rg_output_of(call));
  return (RgRowPrinter){{{print_row}, NULL}, call, selection, is_scan, 0, 0, NULL};
}

RgRowPrinter rg_row_printer_keep(const RgInvocation *call, const RgSelection *selection, RgValue *kept) {
  return (RgRowPrinter){{{print_row}, NULL}, call, selection, .kept = kept};
}

gboolean rg_print_counter(const RgInvocation *call, RgSlice bytes, GError **error) {
  g_autoptr(RgValue) counter = rg_converter_apply(rg_converter_find(rg_slice_of_text("toLong")), bytes, error);
  if (counter == NULL)
    return FALSE;
  rg_output_line(rg_output_of(call), "COUNTER VALUE = %" G_GINT64_FORMAT, counter->integer);
  rg_output_result(rg_output_of(call), counter);
  return TRUE;
}
