#include "clients/cli/shell/commands/rg-region-table.h"

#include "clients/cli/shell/commands/rg-meta-table.h"
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/language/rg-utf8-text.h"

typedef enum { SERVER_NAME, REGION_NAME, START_KEY, END_KEY, SIZE, REQ, LOCALITY, ENCODED, N_COLUMNS } Column;

static const char *const column_names[] = {"SERVER_NAME", "REGION_NAME", "START_KEY", "END_KEY",
                                           "SIZE",        "REQ",         "LOCALITY",  "ENCODED"};

enum { MIN_CELL_WIDTH = 10, MIN_BAR_WIDTH = 10, MAX_BAR_WIDTH = 40, PERCENT_WIDTH = 7, WIDE_TERMINAL = 110 };

typedef struct {
  const RgSession *session;
  const GPtrArray *regions;
  Column columns[N_COLUMNS];
  gsize widths[N_COLUMNS];
  guint n_columns;
} Table;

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

static gboolean is_on_terminal(const Table *self) {
  return self->session->output.style == RG_OUTPUT_TERMINAL;
}

static gboolean choose_columns(Table *self, const RgValue *headings, GError **error) {
  gboolean is_wanted[N_COLUMNS] = {FALSE};
  guint n_headings = headings ? headings->items->len : 0;
  for (guint i = 0; i < n_headings; i++) {
    const RgValue *heading = rg_value_at(headings, i);
    const char *name = heading->type == RG_VALUE_STRING ? heading->string->str : "";
    Column column = 0;
    while (column < N_COLUMNS && g_ascii_strcasecmp(name, column_names[column]) != 0)
      column++;
    if (column == N_COLUMNS)
      return rg_value_refuse(heading, "A heading",
                             "SERVER_NAME, REGION_NAME, START_KEY, END_KEY, SIZE, REQ, LOCALITY or ENCODED", error);
    is_wanted[column] = TRUE;
  }
  gboolean is_wide = rg_output_width(&self->session->output) >= WIDE_TERMINAL;
  for (Column column = 0; column < N_COLUMNS; column++) {
    gboolean suits_terminal = (column >= START_KEY && column <= REQ) || (column == ENCODED && is_wide);
    if (n_headings > 0 ? is_wanted[column] : is_on_terminal(self) ? suits_terminal : column != ENCODED)
      self->columns[self->n_columns++] = column;
  }
  return TRUE;
}

/* g_format_size() would put in a no-break space, which the output escapes. */
static char *format_size(guint64 bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
  double size = (double)bytes / 1024;
  gsize unit = 0;
  for (; size >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
    size /= 1024;
  return g_strdup_printf("%.1f %s", size, units[unit]);
}

/* On HBase, locality is unknown. Through its Thrift gateway (region id 0), so are sizes and request counts. */
static char *cell_text(const Table *self, const RgRegionInfo *region, Column column) {
  const RgOutput *output = &self->session->output;
  if (!rg_store_supports(self->session->store, RG_STORE_REGION_SIZES) &&
      column >= (region->id == 0 ? SIZE : LOCALITY) && column <= LOCALITY)
    return g_strdup("");
  switch (column) {
    case SERVER_NAME:
      return rg_region_server(region, self->session);
    case REGION_NAME:
      return rg_output_show(output, rg_slice_of_bytes(region->name));
    case START_KEY:
      return rg_output_show(output, rg_slice_of_bytes(region->start));
    case END_KEY:
      return rg_output_show(output, rg_slice_of_bytes(region->end));
    case SIZE:
      return is_on_terminal(self) ? format_size(region->size_bytes)
                                  : g_strdup_printf("%" G_GUINT64_FORMAT, region->size_bytes >> 20);
    case REQ:
      return g_strdup_printf("%" G_GUINT64_FORMAT, region->rows_read + region->rows_written);
    case LOCALITY:
      return g_strdup("1.0");
    default:
      return rg_output_show(output, rg_region_name_hash(rg_slice_of_bytes(region->name)));
  }
}

/* Returns: (transfer full): a line of right-aligned cells: those of @region, or else the headings or dashes. */
static GString *format_line(const Table *self, const RgRegionInfo *region, char padding) {
  GString *line = g_string_new(NULL);
  for (guint i = 0; i < self->n_columns; i++) {
    g_autofree char *text = region ? cell_text(self, region, self->columns[i])
                                   : g_strdup(padding == '-' ? "" : column_names[self->columns[i]]);
    rg_text_append_repeated(padding, self->widths[i] - rg_text_width(rg_slice_of_text(text)),
                            g_string_append_c(line, ' '));
    g_string_append_printf(line, "%s |", text);
  }
  return line;
}

static void measure(Table *self) {
  for (guint i = 0; i < self->n_columns; i++) {
    self->widths[i] = MAX(strlen(column_names[self->columns[i]]), MIN_CELL_WIDTH);
    for (guint j = 0; j < self->regions->len; j++) {
      g_autofree char *text = cell_text(self, self->regions->pdata[j], self->columns[i]);
      self->widths[i] = MAX(self->widths[i], rg_text_width(rg_slice_of_text(text)));
    }
  }
}

/* A full bar is the whole table. Its last character shows eighths. */
static void append_share(double share, gsize width, GString *line) {
  static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  gsize eighths = MAX((gsize)(share * (double)width * 8 + 0.5), (gsize)(share > 0));
  g_string_append_printf(line, " %3.0f%% ", share * 100);
  for (; eighths >= 8; eighths -= 8)
    g_string_append(line, "█");
  g_string_append(line, parts[eighths]);
}

gboolean rg_region_table_print(RgSession *session, const GPtrArray *regions, const RgValue *headings, GError **error) {
  Table self = {.session = session, .regions = regions};
  if (!choose_columns(&self, headings, error))
    return FALSE;
  measure(&self);
  guint64 total = 0;
  for (guint i = 0; i < regions->len; i++)
    total += ((const RgRegionInfo *)regions->pdata[i])->size_bytes;

  RgOutput *output = &session->output;
  gboolean has_bars = is_on_terminal(&self) && rg_store_supports(session->store, RG_STORE_REGION_SIZES);
  g_autoptr(GString) heading = format_line(&self, NULL, ' ');
  g_autoptr(GString) dashes = format_line(&self, NULL, '-');
  gssize room = (gssize)rg_output_width(output) - (gssize)dashes->len - PERCENT_WIDTH;
  rg_output_line(output, "%s%s\n%s", heading->str, has_bars ? " SHARE" : "", dashes->str);
  rg_output_begin_items(output);
  for (guint i = 0; i < regions->len; i++) {
    const RgRegionInfo *region = regions->pdata[i];
    g_autoptr(GString) line = format_line(&self, region, ' ');
    g_autoptr(RgValue) item = rg_region_to_value(region);
    if (has_bars)
      append_share((double)region->size_bytes / (double)MAX(total, 1), (gsize)CLAMP(room, MIN_BAR_WIDTH, MAX_BAR_WIDTH),
                   line);
    rg_output_line(output, "%s", line->str);
    rg_output_item(output, item);
    if (region->fault)
      rg_output_note(output, "  This region has a fault: %s", region->fault);
  }
  rg_output_line(output, " %u rows", regions->len);
  return TRUE;
}
