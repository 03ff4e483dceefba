/* rg-writer.h: encodes rows in an export format. Each format's struct has RgWriter as its first member.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "store/rg-query.h"
#include "store/rg-schema.h"

G_BEGIN_DECLS

/* The lossless formats cut a row into pieces of about this size, so that reading one takes little memory. */
enum { RG_PIECE_BYTES = 1024 * 1024 };

/* Only a file that may have delete markers gets version 2, because a reader of version 1 would take them for puts. */
enum { RG_JSONL_VERSION = 1, RG_JSONL_VERSION_WITH_MARKERS = 2 };

/* Returns: (transfer none) (nullable): the word for a marker of @type in JSON Lines. */
const char *rg_jsonl_marker_name(RgCellType type);

/* A writer appends to the string that it was made with, which the caller may empty between calls. */
typedef struct RgWriter RgWriter;
struct RgWriter {
  gboolean (*add_row)(RgWriter *self, const RgRow *row, GError **error);
  void (*finish)(RgWriter *self); /* nullable: marks the file as complete */
  void (*clear)(RgWriter *self);
  GString *out;
  guint64 escaped_values; /* binary values that the format could only show as text */
  guint64 defused_formulas;
};

/* @splits are GBytes. All of these return: (transfer full) */
RgWriter *rg_jsonl_writer_new(GString *out, const RgSchema *schema, const GPtrArray *splits, gboolean markers);
RgWriter *rg_sequence_writer_new(GString *out);

typedef struct {
  char separator;
  gboolean raw;               /* leave formulas and binary values as they are */
  gboolean exact;             /* the form of RG_EXACT_KEY_COLUMN, which needs @timestamps */
  const gboolean *is_integer; /* borrowed: for each column, whether to show its 8 bytes as a number */
  gboolean timestamps;        /* a line for each timestamp of a row; without it, each column must have one version */
} RgCsvStyle;

/* @columns are GBytes of `family:qualifier`, borrowed for the writer's life. It takes only whole rows. */
RgWriter *rg_csv_writer_new(GString *out, const GPtrArray *columns, RgCsvStyle style);

void rg_writer_free(RgWriter *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgWriter, rg_writer_free)

/* Takes the next piece off the front of @rest. Returns FALSE when no cell is left. */
gboolean rg_row_take_piece(RgRow *rest, RgRow *piece);

/* Sets @name to `family:qualifier`. Returns: its bytes. */
RgSlice rg_cell_column_name(const RgCell *cell, GString *name);

G_END_DECLS
