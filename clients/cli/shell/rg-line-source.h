/* rg-line-source.h: where a shell's lines come from: a file, a pipe or a terminal.
 * Threads: one at a time. */
#pragma once

#include <stdio.h>

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef enum {
  RG_LINE_READ,
  RG_LINE_NONE_LEFT, /* may come with an error */
  RG_LINE_CANCELLED, /* the user pressed Ctrl-C to discard the statement being typed */
} RgLineEvent;

typedef enum {
  RG_SOURCE_SCRIPT, /* only the commands print */
  RG_SOURCE_PIPED,  /* prompts, lines and values are printed too, as if typed */
  RG_SOURCE_TYPED,  /* a terminal, whose line editor prints the prompt */
} RgLineSourceKind;

/* The first member of each implementation, which sets the first four fields and zeroes the rest. */
typedef struct RgLineSource RgLineSource;
struct RgLineSource {
  RgLineSourceKind kind;
  const char *name; /* nullable */
  RgLineEvent (*read)(RgLineSource *self, const char *prompt, GString *line, GError **error);
  void (*clear)(RgLineSource *self); /* nullable */

  guint n_lines;
  GString *line;
  gboolean repeats;
};

/* Borrows @file and @name. Returns: (transfer full) */
RgLineSource *rg_line_source_new_for_file(FILE *file, const char *name, RgLineSourceKind kind);

void rg_line_source_free(RgLineSource *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLineSource, rg_line_source_free)

/* Sets @line, valid until the next call, to the next line without its ending or a byte order mark. */
RgLineEvent rg_line_source_read(RgLineSource *self, const char *prompt, RgSlice *line, GError **error);

/* Makes the next read give the last line again. */
void rg_line_source_unread(RgLineSource *self);

G_END_DECLS
