/* rg-regex-private.h: rewrites a Java pattern for PCRE2.
 *
 * The result is compiled with UTF, UCP and DOTALL whatever Java's flags are: their effects are spelled out in it.
 * It has a callout after each repeat and group, so that all backtracking counts against the time budget. */
#pragma once

#include "store/filter/regex/rg-regex.h"

/* What reading a pattern can return besides plain characters. */
enum {
  RG_PATTERN_END = 0x200000,
  RG_PATTERN_SET,               /* an escape that stands for many characters */
  RG_PATTERN_QUOTED = 0x400000, /* a bit on the characters between \Q and \E, so that none looks like syntax */
};

typedef struct {
  const gunichar *start;
  const gunichar *next; /* the last is RG_PATTERN_END */
  guint32 flags;        /* those in force here */
  guint depth;
  guint n_groups;
  GString *out;
  const char *problem; /* the first one; from then on the reader gives only RG_PATTERN_END */
} RgPattern;

/* Returns: (transfer full): the pattern for PCRE2, or NULL with a reason in @error. */
char *rg_regex_rewrite(RgSlice pattern, guint32 flags, RgRegexScope scope, GError **error);

/* ---- Reading. Under RG_REGEX_COMMENTS all but take_raw pass over spaces and comments. ---- */

gunichar rg_pattern_peek(RgPattern *self);
gunichar rg_pattern_take(RgPattern *self);
gunichar rg_pattern_take_raw(RgPattern *self);
gboolean rg_pattern_accept(RgPattern *self, gunichar wanted);
void rg_pattern_fail(RgPattern *self, const char *problem);

/* Passes a nested group or class to @rewrite, unless that would be too deep. */
void rg_pattern_descend(RgPattern *self, void (*rewrite)(RgPattern *self));

/* ---- Each of these writes one item that matches one character. ---- */

void rg_pattern_write_literal(RgPattern *self, gunichar character);
void rg_pattern_rewrite_class(RgPattern *self);  /* after its [ */
void rg_pattern_rewrite_escape(RgPattern *self); /* after its backslash */

/* A named set, in one of two forms. */
typedef struct {
  const char *ranges;     /* pairs of ASCII characters, first and last, ascending; \200 stands for the zero byte */
  const char *properties; /* the inside of a PCRE2 class */
} RgNamedSet;

/* Looks up the name in Java's \p{name}. Returns: (transfer full): what @set borrows. */
char *rg_named_set_find(const char *name, guint32 flags, RgNamedSet *set);
