#include "clients/cli/bench/rg-bench-row.h"

#define WIDE_PREFIX RG_BENCH_FAMILY ":c"

enum {
  HASH_DIGITS = 16,
  NUMBER_DIGITS = RG_BENCH_KEY_BYTES - HASH_DIGITS,
  WIDE_DIGITS = 6,
  QUALIFIER_START = sizeof RG_BENCH_FAMILY,
  LETTERS_BYTES = 1 << 20,
  TAIL_BYTES = RG_BENCH_VALUE_BYTES - 1,
  ALL_FIELDS = (1 << RG_BENCH_FIELDS) - 1,
};

static RgBenchColumnName columns[RG_BENCH_FIELDS];
static gsize column_bytes;

/* Values are cut from this random text: generating each one would cost more than the server's work. */
static char letters[LETTERS_BYTES + TAIL_BYTES];
static const char alphabet[] = "0123456789abcdefghijklmnopqrstuv";

/* SplitMix64's output function. */
guint64 rg_bench_hash(guint64 number) {
  number += 0x9E3779B97F4A7C15;
  number = (number ^ (number >> 30)) * 0xBF58476D1CE4E5B9;
  number = (number ^ (number >> 27)) * 0x94D049BB133111EB;
  return number ^ (number >> 31);
}

static void put_hex(char *text, guint digits, guint64 number) {
  for (; digits > 0; number >>= 4)
    text[--digits] = alphabet[number & 15];
}

RgBenchKey rg_bench_key(guint32 row) {
  RgBenchKey key = {0};
  put_hex(key.text, HASH_DIGITS, rg_bench_hash(row));
  put_hex(key.text + HASH_DIGITS, NUMBER_DIGITS, row);
  return key;
}

void rg_bench_init_rows(const char *prefix) {
  for (guint field = 0; field < RG_BENCH_FIELDS; field++)
    column_bytes = g_snprintf(columns[field].text, sizeof columns[field].text, RG_BENCH_FAMILY ":%s%u", prefix, field);
  for (gsize i = 0; i < sizeof letters; i++)
    letters[i] = alphabet[rg_bench_hash(i) % (sizeof alphabet - 1)];
}

RgSlice rg_bench_column(guint32 row, guint field, RgBenchColumnName *buffer) {
  if (row != RG_BENCH_WIDE_ROW)
    return rg_slice(columns[field].text, column_bytes);
  char *digits = g_stpcpy(buffer->text, WIDE_PREFIX);
  for (guint i = WIDE_DIGITS; i-- > 0; field /= 10)
    digits[i] = alphabet[field % 10];
  return rg_slice(buffer->text, strlen(WIDE_PREFIX) + WIDE_DIGITS);
}

RgSlice rg_bench_qualifier(guint32 row, guint field, RgBenchColumnName *buffer) {
  RgSlice column = rg_bench_column(row, field, buffer);
  return rg_slice(column.data + QUALIFIER_START, column.len - QUALIFIER_START);
}

static const char *tail_of(guint32 row, guint field, guint8 first_byte) {
  return letters + rg_bench_hash((guint64)row << 16 | field << 8 | first_byte) % LETTERS_BYTES;
}

/* Without it, each value would wait for its own cache miss, and take CPU from a server on this machine. GCC removes
 * the calls of a function that only prefetches, unless it is inlined. */
G_ALWAYS_INLINE static inline void prefetch_tail(guint32 row, guint field, guint8 first_byte) {
  const char *tail = tail_of(row, field, first_byte);
  __builtin_prefetch(tail);
  __builtin_prefetch(tail + TAIL_BYTES / 2);
  __builtin_prefetch(tail + TAIL_BYTES - 1);
}

void rg_bench_value(guint32 row, guint field, guint version, char value[RG_BENCH_VALUE_BYTES]) {
  value[0] = alphabet[version % (sizeof alphabet - 1)];
  prefetch_tail(row + 1, field, value[0]); /* which a load writes next */
  memcpy(value + 1, tail_of(row, field, value[0]), TAIL_BYTES);
}

static gboolean expect(RgBenchCheck *self, gboolean holds, const char *mismatch) {
  if (!holds && self->mismatch == NULL)
    self->mismatch = mismatch;
  return holds;
}

static guint32 number_in(RgSlice key) {
  guint32 number = 0;
  for (gsize i = HASH_DIGITS; i < key.len; i++)
    number = number << 4 | (g_ascii_xdigit_value((char)key.data[i]) & 15);
  return number;
}

void rg_bench_check_key(RgBenchCheck *self, RgSlice key) {
  if (self->mismatch != NULL)
    return;
  RgBenchKey previous = self->key;
  self->row = number_in(key);
  for (guint field = 0; field < RG_BENCH_FIELDS; field++)
    prefetch_tail(self->row, field, alphabet[0]);
  self->key = rg_bench_key(self->row);
  expect(self, rg_slice_equal(key, rg_slice(self->key.text, RG_BENCH_KEY_BYTES)),
         "a row that the benchmark never wrote");
  int order = strcmp(self->key.text, previous.text);
  expect(self, self->n_rows == 0 || (self->reversed ? order < 0 : order > 0), "a row out of order");
  if (self->n_rows++ == 0)
    self->first_row = self->row;
  self->n_loaded_rows += self->row < self->n_loaded;
}

gboolean rg_bench_is_value(guint32 row, guint field, RgSlice value) {
  return value.len == RG_BENCH_VALUE_BYTES &&
         memcmp(value.data + 1, tail_of(row, field, value.data[0]), TAIL_BYTES) == 0;
}

void rg_bench_check_cell(RgBenchCheck *self, RgColumn column, RgSlice value) {
  if (self->row >= RG_BENCH_WIDE_ROW)
    return; /* their own workloads check the reserved rows */
  RgBenchColumnName name;
  RgSlice qualifier = column.qualifier;
  guint field = qualifier.len ? (guint)(qualifier.data[qualifier.len - 1] - '0') : RG_BENCH_FIELDS;
  gboolean known = field < RG_BENCH_FIELDS && rg_slice_equal(qualifier, rg_bench_qualifier(self->row, field, &name)) &&
                   rg_slice_equal(column.family, rg_slice_of_text(RG_BENCH_FAMILY));
  if (!expect(self, known, "a column that the benchmark never wrote"))
    return;
  expect(self, !(self->fields_seen & 1U << field), "a column twice");
  expect(self, rg_bench_is_value(self->row, field, value), "a wrong value");
  self->fields_seen |= 1U << field;
}

void rg_bench_check_end(RgBenchCheck *self) {
  expect(self, self->fields_seen == ALL_FIELDS || self->row >= RG_BENCH_WIDE_ROW, "a row that lacks a column");
  self->fields_seen = 0;
}
