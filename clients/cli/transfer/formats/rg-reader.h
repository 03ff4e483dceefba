/* rg-reader.h: the rows of a file, whatever its format. Each format embeds RgReader first in a struct of its own.
 * Threads: one at a time. */
#pragma once

#include "clients/cli/transfer/formats/rg-input-file.h"
#include "store/rg-cell.h"
#include "store/rg-schema.h"

G_BEGIN_DECLS

typedef enum { RG_FORMAT_UNKNOWN, RG_FORMAT_JSONL, RG_FORMAT_CSV, RG_FORMAT_TSV, RG_FORMAT_HBASE } RgFileFormat;

static inline gboolean rg_format_is_delimited(RgFileFormat format) {
  return format == RG_FORMAT_CSV || format == RG_FORMAT_TSV;
}

/* NULL gives RG_FORMAT_UNKNOWN. */
gboolean rg_format_parse(const char *name, RgFileFormat *format, GError **error);

typedef enum { RG_SPACES_UNKNOWN, RG_SPACES_KEEP, RG_SPACES_TRIM } RgSpaces;

/* Zero means that the file decides. All is borrowed for the life of the reader. */
typedef struct {
  RgFileFormat format;
  const char *encoding;  /* or "binary" */
  const RgSchema *table; /* the table to fill, if it exists */

  /* For CSV and TSV: */
  char separator;
  gboolean no_quotes;
  RgSpaces spaces;
  guint skip_lines;
  gboolean header;
  gboolean short_lines;
  gboolean keep_empty;
  const char *columns;
  const char *key;
  const char *family;
  char **integer_columns;
} RgReadOptions;

typedef enum {
  RG_READ_ROW,
  RG_READ_END,
  RG_READ_BAD,    /* @error says what is wrong with this line; reading can go on */
  RG_READ_FAILED, /* it cannot */
} RgReadResult;

typedef struct RgReader RgReader;
struct RgReader {
  RgReadResult (*next)(RgReader *self, RgRow *row, GError **error);
  gboolean (*resync)(RgReader *self); /* nullable: finds the next row after a seek */
  void (*clear)(RgReader *self);

  RgFileFormat format;
  RgInputFile *input;
  RgSchema *schema;    /* as much of the table as the start of the file tells; its name is arbitrary */
  GPtrArray *splits;   /* of GBytes */
  GPtrArray *warnings; /* sentences about doubtful lines, for the caller to show and remove */

  guint64 position;  /* the number of the last line or record */
  RgSlice text;      /* that line as it was written, until the next is read */
  GString *prologue; /* what must stand before and after such lines to make a file of them */
  const char *epilogue;
};

/* Takes @input, recognises its format and reads its header. Returns: (transfer full) */
RgReader *rg_reader_open(RgInputFile *input, const RgReadOptions *options, GError **error);

/* @row is valid until the next call, and within the store's limits. An error names its line or record. */
RgReadResult rg_reader_next(RgReader *self, RgRow *row, GError **error);

/* Goes to about @offset in the file, to sample it; positions are wrong from then on. Returns FALSE if it cannot. */
gboolean rg_reader_seek(RgReader *self, guint64 offset);

void rg_reader_free(RgReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgReader, rg_reader_free)

/* The formats. A new reader has only its functions; it is started once the rest is filled in. */
RgReader *rg_csv_reader_new(void);
gboolean rg_csv_reader_start(RgReader *reader, const RgReadOptions *options, GError **error);
RgReader *rg_jsonl_reader_new(void);
gboolean rg_jsonl_reader_start(RgReader *reader, const RgReadOptions *options, GError **error);
RgReader *rg_sequence_reader_new(void);
gboolean rg_sequence_reader_start(RgReader *reader, const RgReadOptions *options, GError **error);

G_END_DECLS
