/* rg-jsonl-text.h: the parts of JSON lines that exports and the change feed share. For speed, they append text without
 * building a tree. Threads: any. */
#pragma once

#include "store/rg-feed.h"

G_BEGIN_DECLS

/* These append @before as it is, and then the value. Bytes become a string, or else an object with their base64. */
void rg_jsonl_add_bytes(GString *out, const char *before, RgSlice bytes);
void rg_jsonl_add_number(GString *out, const char *before, gint64 number);

/* These append members of an object, each after a comma. */
void rg_jsonl_add_settings(GString *out, const char *name, const RgSettings *settings);
void rg_jsonl_add_schema(GString *out, const RgSchema *schema);

/* Appends an object, but for its closing brace. */
void rg_jsonl_add_cell(GString *out, const RgCell *cell, GString *scratch);

/* Appends a line for each change of @page. */
void rg_jsonl_add_changes(GString *out, const RgChangePage *page);

G_END_DECLS
