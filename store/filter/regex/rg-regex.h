/* rg-regex.h: Java's regular expressions, run by PCRE2 under a time limit.
 * Text is read as UTF-8, each invalid sequence as U+FFFD.
 * Threads: share an RgRegex freely. An RgRegexWork serves one thread at a time. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

enum { RG_MAX_REGEX_BYTES = 64 * 1024, RG_MAX_REGEX_DEPTH = 100, RG_MAX_REGEX_WORK_MS = 2000 };

/* The flags of java.util.regex.Pattern, with its numbers. */
enum {
  RG_REGEX_UNIX_LINES = 1,
  RG_REGEX_CASE_INSENSITIVE = 2,
  RG_REGEX_COMMENTS = 4,
  RG_REGEX_MULTILINE = 8,
  RG_REGEX_LITERAL = 16,
  RG_REGEX_DOTALL = 32,
  RG_REGEX_UNICODE_CASE = 64,
  RG_REGEX_UNICODE_CHARACTER_CLASS = 256,
};

typedef enum {
  RG_REGEX_SEARCH, /* anywhere in the text, as Matcher.find() */
  RG_REGEX_WHOLE,  /* all of the text, as Matcher.matches() */
} RgRegexScope;

typedef struct RgRegex RgRegex;

/* Returns: (transfer full): the expression, or NULL with RG_ERROR_ILLEGAL_ARGUMENT. */
RgRegex *rg_regex_new(RgSlice pattern, guint32 flags, RgRegexScope scope, GError **error);
void rg_regex_free(RgRegex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRegex, rg_regex_free)

gsize rg_regex_held_bytes(const RgRegex *self);

/* Scratch memory and a time budget for all the matches of one request. The budget is a token bucket of
 * RG_MAX_REGEX_WORK_MS: each match adds far more than an ordinary pattern needs, then is charged the time it takes. */
typedef struct RgRegexWork RgRegexWork;

RgRegexWork *rg_regex_work_new(void);
void rg_regex_work_free(RgRegexWork *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRegexWork, rg_regex_work_free)

/* Sets @matched, or fails with RG_ERROR_DO_NOT_RETRY once the budget is spent. */
gboolean rg_regex_match(const RgRegex *self, RgSlice text, RgRegexWork *work, gboolean *matched, GError **error);

G_END_DECLS
