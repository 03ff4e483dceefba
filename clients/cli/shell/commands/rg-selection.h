/* rg-selection.h: the query of a get, scan or count command, and how its cells are formatted.
 * It borrows from the values that it reads. Threads: that of the session. */
#pragma once

#include "clients/cli/shell/commands/rg-shell-command.h"
#include "clients/cli/shell/java/rg-java.h"

G_BEGIN_DECLS

typedef struct {
  RgScan scan;
  const RgConverter *formatter; /* nullable */
  gint64 max_length;            /* negative: no limit */

  GArray *columns;       /* of RgColumn */
  GPtrArray *converters; /* one for each column, or NULL */
  RgArena arena;
} RgSelection;

/* Returns: (transfer full): a selection of the newest version of everything. */
RgSelection *rg_selection_new(void);
void rg_selection_free(RgSelection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgSelection, rg_selection_free)

/* @columns is `family`, `family:qualifier` or `family:qualifier:converter`, or an array of them. */
gboolean rg_selection_add_columns(RgSelection *self, const RgValue *columns, GError **error);

/* Reads RG_CELL_OPTIONS, RG_RANGE_OPTIONS and RG_HINT_OPTIONS from @options, which may be NULL. */
gboolean rg_selection_read_options(RgSelection *self, const RgValue *options, GError **error);

/* Unless there is a filter, asks for only as much of each row as shows that it exists. */
void rg_selection_keep_keys_only(RgSelection *self);

/* Returns: (transfer none) (nullable): the converter for the value of @cell. */
const RgConverter *rg_selection_converter(const RgSelection *self, const RgCell *cell);

/* One step of a scan, short enough to be interrupted. */
#define RG_SHELL_FETCH ((RgFetch){.max_rows = 1000, .max_bytes = 4 << 20, .max_time_us = 100000})

/* The first member of each implementation. */
typedef struct RgScanSink RgScanSink;
struct RgScanSink {
  RgSink sink;
  gboolean (*after_fetch)(RgScanSink *self, GError **error); /* nullable */
};

/* Scans the table that is the first argument of @call to its end, in steps short enough to be interrupted. */
gboolean rg_selection_scan(const RgSelection *self, const RgInvocation *call, RgScanSink *sink, GError **error);

/* The sink that prints the rows of a get or a scan. */
typedef struct {
  RgScanSink scan_sink;
  const RgInvocation *call;
  const RgSelection *selection;
  gboolean is_scan;
  guint64 n_rows;
  guint64 n_bytes;
  RgValue *kept; /* nullable: an array that takes the rows, instead of the output */
} RgRowPrinter;

/* A printer that adds each row to the array @kept, as --json shows it. */
RgRowPrinter rg_row_printer_keep(const RgInvocation *call, const RgSelection *selection, RgValue *kept);

/* What `scan` gives the prelude for a block. Its method `fetch` gives the next rows, or nil; `close` ends it early. */
extern const RgClass rg_cursor_class;
RgValue *rg_cursor_invoke(const RgInvocation *call, GError **error);

/* Prints the heading. The printer borrows its arguments, and holds nothing to free. */
RgRowPrinter rg_row_printer_begin(const RgInvocation *call, const RgSelection *selection, gboolean is_scan);

/* Prints the counter that @bytes hold as the result of @call. Fails unless they are 8. */
gboolean rg_print_counter(const RgInvocation *call, RgSlice bytes, GError **error);

G_END_DECLS
