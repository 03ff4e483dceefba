/* rg-output.h: prints a shell's results. Commands supply each result both as text and as a value, and the output
 * style decides which is printed. Threads: one at a time. */
#pragma once

#include <stdio.h>

#include "clients/cli/shell/language/rg-value.h"

G_BEGIN_DECLS

typedef enum {
  RG_OUTPUT_PIPE,     /* as HBase's shell prints */
  RG_OUTPUT_TERMINAL, /* in columns, with UTF-8 readable and no control character sent */
  RG_OUTPUT_JSON,     /* one object on a line for each command */
} RgOutputStyle;

/* Set the first three fields, and zero the rest. */
typedef struct {
  FILE *results;
  FILE *notes;
  RgOutputStyle style;

  gint64 started_us; /* when the running command began; 0: its time is not printed */
  gboolean has_result;
  gboolean has_items;
} RgOutput;

/* The terminal's width in columns. */
guint rg_output_width(const RgOutput *self);

/* Appends user data, escaped as the style requires. */
void rg_output_append_bytes(const RgOutput *self, RgSlice bytes, GString *out);

/* Returns: (transfer full): the same as a string. */
char *rg_output_show(const RgOutput *self, RgSlice bytes);

/* ---- Text, which JSON leaves out ---- */

void rg_output_line(RgOutput *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
void rg_output_heading(RgOutput *self, const char *left, const char *right);
void rg_output_pair(RgOutput *self, RgSlice left, RgSlice right);
void rg_output_count(RgOutput *self, guint64 n_rows);

/* ---- For every style ---- */

/* What the script itself prints. */
void rg_output_print(RgOutput *self, RgSlice text);

/* A diagnostic line, written to the `notes` stream. */
void rg_output_note(RgOutput *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A line that HBase prints among its results. In the JSON style it becomes a note, so that it is not lost. */
void rg_output_warn(RgOutput *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* ---- Values, which only JSON prints. A command gives one result or any number of items. ---- */

void rg_output_begin(RgOutput *self, const char *command);
void rg_output_result(RgOutput *self, const RgValue *result);
void rg_output_begin_items(RgOutput *self);
void rg_output_item(RgOutput *self, const RgValue *item);

/* @value is the result if the command gave none. Exactly one of @value and @failure is NULL. */
void rg_output_end(RgOutput *self, const RgValue *value, const char *failure);

/* A failure outside any command. */
void rg_output_fault(RgOutput *self, const char *failure, RgScriptPosition place);

/* ---- Lists of names ---- */

/* Prints @heading, the strings of the array @names, and their count. */
void rg_output_names(RgOutput *self, const char *heading, const RgValue *names);

G_END_DECLS
