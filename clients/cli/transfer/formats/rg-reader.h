/* rg-reader.h: reads rows from a file in any supported format. Each format's struct has RgReader as its first
 * member.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "clients/cli/transfer/formats/rg-input-file.h"
#include "store/rg-cell.h"
#include "store/rg-schema.h"

G_BEGIN_DECLS

typedef enum {
  RG_FORMAT_UNKNOWN,
  RG_FORMAT_JSONL,
  RG_FORMAT_CSV,
  RG_FORMAT_TSV,
  RG_FORMAT_HBASE,
  RG_FORMAT_JSON_RECORDS, /* JSON Lines that are not an export */
} RgFileFormat;

static inline gboolean rg_format_is_delimited(RgFileFormat format) {
  return format == RG_FORMAT_CSV || format == RG_FORMAT_TSV;
}

/* Whether its lines are records with named fields, which options turn into a key and cells. */
static inline gboolean rg_format_has_records(RgFileFormat format) {
  return rg_format_is_delimited(format) || format == RG_FORMAT_JSON_RECORDS;
}

/* NULL gives RG_FORMAT_UNKNOWN. */
gboolean rg_format_parse(const char *name, RgFileFormat *format, GError **error);

typedef enum { RG_SPACES_UNKNOWN, RG_SPACES_KEEP, RG_SPACES_TRIM } RgSpaces;

/* A field left zero is detected from the file, or takes its default. The reader borrows all pointers for its
 * lifetime. */
typedef struct {
  RgFileFormat format;
  const char *encoding;  /* or "binary" */
  const RgSchema *table; /* the table to fill, if it exists */

  /* For CSV and TSV: */
  char separator;
  gboolean no_quotes;
  gboolean quotes; /* they enclose fields even where that joins lines that look like rows */
  RgSpaces spaces;
  guint skip_lines;
  gboolean header;
  gboolean short_lines;
  gboolean keep_empty;

  /* For those, and for JSON records: */
  const char *columns;
  const char *key;
  const char *family;
  char **integer_columns;
} RgReadOptions;

typedef enum {
  RG_READ_ROW,
  RG_READ_END,
  RG_READ_BAD,    /* @error says what is wrong with this line; reading can go on */
  RG_READ_FAILED, /* @error is set, and reading cannot continue */
} RgReadResult;

typedef struct RgReader RgReader;

/* What each format implements. rg_reader_open() allocates @size zeroed bytes, sets the common fields, and calls @start
 * to read the header. @clear is called even if @start failed. */
typedef struct {
  gsize size;
  gboolean (*start)(RgReader *self, const RgReadOptions *options, GError **error);
  RgReadResult (*next)(RgReader *self, RgRow *row, GError **error);
  gboolean (*resync)(RgReader *self); /* nullable: finds the next row after a seek */
  void (*clear)(RgReader *self);
} RgReaderMethods;

extern const RgReaderMethods rg_csv_reader, rg_jsonl_reader, rg_json_records_reader, rg_sequence_reader;

struct RgReader {
  const RgReaderMethods *methods;
  RgFileFormat format;
  RgInputFile *input;
  RgSchema *schema;     /* what the file's header says about the table; the name is a placeholder */
  GPtrArray *splits;    /* of GBytes */
  gboolean is_exact;    /* the CSV of `export --exact`: each line of a row holds other versions of its cells */
  gboolean has_markers; /* the header says that the file may have delete markers */
  GPtrArray *warnings;  /* messages about suspicious lines, for the caller to print and remove */

  guint64 position;  /* the number of the last line or record */
  RgSlice text;      /* that line's original text, valid until the next read */
  GString *prologue; /* with @epilogue, what turns a list of rejected lines into a valid file */
  const char *epilogue;
};

/* Takes ownership of @input, detects its format and reads its header. Returns: (transfer full) */
RgReader *rg_reader_open(RgInputFile *input, const RgReadOptions *options, GError **error);

/* @row is valid until the next call, and within the store's limits. An error names its line or record. */
RgReadResult rg_reader_next(RgReader *self, RgRow *row, GError **error);

/* Seeks to the first row after @offset, for sampling. Line numbers are wrong afterwards. Returns FALSE if it cannot. */
gboolean rg_reader_seek(RgReader *self, guint64 offset);

void rg_reader_free(RgReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgReader, rg_reader_free)

/* Samples row keys from the files @paths. Returns: (transfer full): split keys, as GBytes, that divide their rows into
 * regions of similar size. The array is empty if the files are small or not seekable. */
GPtrArray *rg_sample_splits(const GPtrArray *paths, const RgReadOptions *options);

G_END_DECLS
