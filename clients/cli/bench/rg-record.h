/* rg-record.h: the benchmark's rows. All their bytes follow from their numbers, so that any reply can be checked.
 *
 * A key is the hash of the row's number, then the number, in hexadecimal. A value's first byte is its edition, which
 * updates vary; the rest depends on the row, the field and the edition.
 * Threads: any; a check serves one at a time. */
#pragma once

#include "store/rg-query.h"

G_BEGIN_DECLS

#define RG_RECORD_FAMILY "f"

enum { RG_RECORD_KEY_BYTES = 24, RG_RECORD_FIELDS = 10, RG_RECORD_VALUE_BYTES = 100 };

typedef struct {
  char text[RG_RECORD_KEY_BYTES + 1];
} RgRecordKey;

/* Spreads the bits of @number evenly. */
guint64 rg_record_hash(guint64 number);

RgRecordKey rg_record_key(guint32 row);

/* Returns: (transfer none): `f:field3`, and `field3`. */
RgSlice rg_record_column(guint field);
RgSlice rg_record_qualifier(guint field);

void rg_record_value(guint32 row, guint field, guint edition, char value[RG_RECORD_VALUE_BYTES]);

/* Follows the rows of one get or scan. Start from a zeroed one, with its first two members set. */
typedef struct {
  gboolean reversed;
  guint32 n_loaded; /* rows with higher numbers were inserted later */

  guint64 n_rows;
  guint64 n_loaded_rows;
  guint32 first_row;
  const char *fault; /* nullable, static: the first thing wrong, to follow "the server sent " */

  RgRecordKey key;
  guint32 row;
  guint fields_seen;
} RgRecordCheck;

/* For each row: its key, each of its cells, then its end. */
void rg_record_check_key(RgRecordCheck *self, RgSlice key);
void rg_record_check_cell(RgRecordCheck *self, RgColumn column, RgSlice value);
void rg_record_check_end(RgRecordCheck *self);

G_END_DECLS
