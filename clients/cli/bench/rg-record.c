#include "clients/cli/bench/rg-record.h"

#include <pthread.h>

#define COLUMN(digit) RG_RECORD_FAMILY ":field" #digit

enum {
  HASH_DIGITS = 16,
  NUMBER_DIGITS = RG_RECORD_KEY_BYTES - HASH_DIGITS,
  COLUMN_BYTES = sizeof COLUMN(0) - 1,
  QUALIFIER_START = sizeof RG_RECORD_FAMILY,
  POOL_BYTES = 1 << 20,
  TAIL_BYTES = RG_RECORD_VALUE_BYTES - 1,
  ALL_FIELDS = (1 << RG_RECORD_FIELDS) - 1,
};

static const char columns[RG_RECORD_FIELDS][COLUMN_BYTES + 1] = {COLUMN(0), COLUMN(1), COLUMN(2), COLUMN(3), COLUMN(4),
                                                                 COLUMN(5), COLUMN(6), COLUMN(7), COLUMN(8), COLUMN(9)};
static const char alphabet[] = "0123456789abcdefghijklmnopqrstuv";

/* SplitMix64's output function. */
guint64 rg_record_hash(guint64 number) {
  number += 0x9E3779B97F4A7C15;
  number = (number ^ (number >> 30)) * 0xBF58476D1CE4E5B9;
  number = (number ^ (number >> 27)) * 0x94D049BB133111EB;
  return number ^ (number >> 31);
}

static void put_hex(char *text, guint digits, guint64 number) {
  for (; digits > 0; number >>= 4)
    text[--digits] = alphabet[number & 15];
}

RgRecordKey rg_record_key(guint32 row) {
  RgRecordKey key = {0};
  put_hex(key.text, HASH_DIGITS, rg_record_hash(row));
  put_hex(key.text + HASH_DIGITS, NUMBER_DIGITS, row);
  return key;
}

RgSlice rg_record_column(guint field) {
  return rg_slice(columns[field], COLUMN_BYTES);
}

RgSlice rg_record_qualifier(guint field) {
  return rg_slice(columns[field] + QUALIFIER_START, COLUMN_BYTES - QUALIFIER_START);
}

/* Values are cut from one pool of random letters: making each afresh would cost more than the server's work. */
static char pool[POOL_BYTES + TAIL_BYTES];

static void fill_pool(void) {
  for (gsize i = 0; i < sizeof pool; i++)
    pool[i] = alphabet[rg_record_hash(i) % (sizeof alphabet - 1)];
}

static const char *tail_of(guint32 row, guint field, guint8 first_byte) {
  static pthread_once_t filled = PTHREAD_ONCE_INIT;
  pthread_once(&filled, fill_pool);
  return pool + rg_record_hash((guint64)row << 16 | field << 8 | first_byte) % POOL_BYTES;
}

void rg_record_value(guint32 row, guint field, guint edition, char value[RG_RECORD_VALUE_BYTES]) {
  value[0] = alphabet[edition % (sizeof alphabet - 1)];
  memcpy(value + 1, tail_of(row, field, value[0]), TAIL_BYTES);
}

static gboolean expect(RgRecordCheck *self, gboolean holds, const char *fault) {
  if (!holds && self->fault == NULL)
    self->fault = fault;
  return holds;
}

static guint32 number_in(RgSlice key) {
  guint32 number = 0;
  for (gsize i = HASH_DIGITS; i < key.len; i++)
    number = number << 4 | (g_ascii_xdigit_value((char)key.data[i]) & 15);
  return number;
}

void rg_record_check_key(RgRecordCheck *self, RgSlice key) {
  if (self->fault != NULL)
    return;
  RgRecordKey previous = self->key;
  self->row = number_in(key);
  self->key = rg_record_key(self->row);
  expect(self, rg_slice_equal(key, rg_slice(self->key.text, RG_RECORD_KEY_BYTES)),
         "a row that the benchmark never wrote");
  int order = strcmp(self->key.text, previous.text);
  expect(self, self->n_rows == 0 || (self->reversed ? order < 0 : order > 0), "a row out of order");
  if (self->n_rows++ == 0)
    self->first_row = self->row;
  self->n_loaded_rows += self->row < self->n_loaded;
}

static gboolean is_value(guint32 row, guint field, RgSlice value) {
  return value.len == RG_RECORD_VALUE_BYTES &&
         memcmp(value.data + 1, tail_of(row, field, value.data[0]), TAIL_BYTES) == 0;
}

void rg_record_check_cell(RgRecordCheck *self, RgColumn column, RgSlice value) {
  RgSlice qualifier = column.qualifier;
  guint field = qualifier.len ? (guint)(qualifier.data[qualifier.len - 1] - '0') : RG_RECORD_FIELDS;
  gboolean known = field < RG_RECORD_FIELDS && rg_slice_equal(qualifier, rg_record_qualifier(field)) &&
                   rg_slice_equal(column.family, rg_slice_of_text(RG_RECORD_FAMILY));
  if (!expect(self, known, "a column that the benchmark never wrote"))
    return;
  expect(self, !(self->fields_seen & 1U << field), "a column twice");
  expect(self, is_value(self->row, field, value), "a wrong value");
  self->fields_seen |= 1U << field;
}

void rg_record_check_end(RgRecordCheck *self) {
  expect(self, self->fields_seen == ALL_FIELDS, "a row that lacks a column");
  self->fields_seen = 0;
}
