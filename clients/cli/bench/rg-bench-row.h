/* rg-bench-row.h: the benchmark's data. Every byte follows from a row's number, so that any reply can be checked.
 *
 * A key is the hash of the row's number, then the number, in hexadecimal. A value's first byte is its version, which
 * updates vary; the rest depends on the row, the field and the version. The highest row numbers are reserved for the
 * wide row and the counters.
 * Threads: any, unless noted. A check serves one thread at a time. */
#pragma once

#include "store/rg-query.h"

G_BEGIN_DECLS

#define RG_BENCH_FAMILY "f"
#define RG_BENCH_COUNTER "n" /* the only qualifier of a counter's row */
#define RG_BENCH_WIDE_ROW (G_MAXUINT32 - 16)
#define RG_BENCH_FIRST_COUNTER_ROW (RG_BENCH_WIDE_ROW + 1)

enum { RG_BENCH_KEY_BYTES = 24, RG_BENCH_FIELDS = 10, RG_BENCH_VALUE_BYTES = 100 };
enum { RG_BENCH_WIDE_FIELDS = 100000, RG_BENCH_COUNTERS = 8, RG_BENCH_MAX_PREFIX_BYTES = 32 };

typedef struct {
  char text[RG_BENCH_KEY_BYTES + 1];
} RgBenchKey;

/* Spreads the bits of @number evenly. */
guint64 rg_bench_hash(guint64 number);

RgBenchKey rg_bench_key(guint32 row);

/* Names the ten fields @prefix and a digit. Call it first, before any other thread uses this file. */
void rg_bench_init_rows(const char *prefix);

typedef struct {
  char text[sizeof RG_BENCH_FAMILY + RG_BENCH_MAX_PREFIX_BYTES + 2];
} RgBenchColumnName;

/* Returns: (transfer none): `f:field3`, and `field3`. The wide row's names, such as `f:c000042`, are put in @buffer. */
RgSlice rg_bench_column(guint32 row, guint field, RgBenchColumnName *buffer);
RgSlice rg_bench_qualifier(guint32 row, guint field, RgBenchColumnName *buffer);

void rg_bench_value(guint32 row, guint field, guint version, char value[RG_BENCH_VALUE_BYTES]);
gboolean rg_bench_is_value(guint32 row, guint field, RgSlice value);

/* Verifies the rows of one get or scan. Start from a zeroed one, with its first two members set. */
typedef struct {
  gboolean reversed;
  guint32 n_loaded; /* rows with higher numbers were inserted later */

  guint64 n_rows;
  guint64 n_loaded_rows;
  guint32 first_row;
  const char *mismatch; /* nullable, static: the first thing wrong, to follow "the server sent " */

  RgBenchKey key;
  guint32 row;
  guint fields_seen;
  RgSlice last_value; /* for the decoder's own use */
} RgBenchCheck;

/* For each row: its key, each of its cells, then its end. */
void rg_bench_check_key(RgBenchCheck *self, RgSlice key);
void rg_bench_check_cell(RgBenchCheck *self, RgColumn column, RgSlice value);
void rg_bench_check_end(RgBenchCheck *self);

G_END_DECLS
