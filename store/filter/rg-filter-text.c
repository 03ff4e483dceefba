/* A recursive-descent parser for HBase's filter language:
 *
 *   expression = all {"OR" all}
 *   all        = term {"AND" term}
 *   term       = "SKIP" term | "WHILE" term | "(" expression ")" | Name "(" arguments ")"
 */
#include "base/rg-suggest.h"
#include "store/filter/rg-filter-private.h"
#include "store/rg-strict.h"

enum { MAX_QUOTED_CONTEXT_BYTES = 24 };

typedef struct {
  RgSlice text;
  gsize at;
  guint depth;
  gsize held_bytes;       /* by the filters read so far */
  guint n_open_operators; /* that end with the last term: 3 in `A OR B AND SKIP C`, but 1 in `A AND B OR C` */
  const char *extension;  /* nullable: the first syntax that HBase's parser refuses */
  gsize extension_at;
  RgArena arena;
  GError **error;
} Parser;

/* ---- Tokens ---- */

/* Puts the position before the error that is already set. The first byte is at position 1. */
static gboolean fail_at(Parser *self, gsize at) {
  g_prefix_error(self->error, "Incorrect Filter String at position %zu: ", at + 1);
  return FALSE;
}

static RgSlice rest(const Parser *self) {
  return rg_slice(self->text.data + self->at, self->text.len - self->at);
}

static gboolean expected(Parser *self, const char *what) {
  g_autofree char *found = rg_slice_show(rg_slice(rest(self).data, MIN(rest(self).len, MAX_QUOTED_CONTEXT_BYTES)));
  if (*found == '\0')
    g_set_error(self->error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "expected %s, but the text ends", what);
  else
    g_set_error(self->error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "expected %s, but found: %s", what, found);
  return fail_at(self, self->at);
}

/* The next byte, or -1. */
static int peek(const Parser *self) {
  return self->at < self->text.len ? self->text.data[self->at] : -1;
}

static gboolean is_space(int byte) {
  return byte >= 0 && g_ascii_isspace(byte);
}

static void note_extension(Parser *self, gsize at, const char *what) {
  if (self->extension != NULL)
    return;
  self->extension = what;
  self->extension_at = at;
}

/* HBase's parser takes a tab only before or after a whole filter or a parenthesis. */
static void note_tab(Parser *self, gsize at) {
  if (at < self->text.len && self->text.data[at] == '\t')
    note_extension(self, at, "a tab in this place");
}

static void skip_separator(Parser *self) {
  if (peek(self) != ' ' && peek(self) != '\t' && peek(self) != ',')
    note_extension(self, self->at, "a line break");
  self->at++;
}

static void skip_spaces(Parser *self) {
  while (is_space(peek(self)))
    skip_separator(self);
}

static gboolean accept(Parser *self, int wanted) {
  skip_spaces(self);
  if (peek(self) != wanted)
    return FALSE;
  self->at++;
  return TRUE;
}

static RgSlice peek_word(Parser *self) {
  skip_spaces(self);
  RgSlice word = rg_slice(rest(self).data, 0);
  while (word.len < rest(self).len && g_ascii_isalnum(word.data[word.len]))
    word.len++;
  return word;
}

static gboolean accept_keyword(Parser *self, const char *keyword) {
  if (!rg_slice_equal(peek_word(self), rg_slice_of_text(keyword)))
    return FALSE;
  if (self->at > 0)
    note_tab(self, self->at - 1);
  self->at += strlen(keyword);
  note_tab(self, self->at);
  return TRUE;
}

/* ---- Arguments ---- */

static gboolean ends_argument(int byte) {
  return byte < 0 || byte == ',' || byte == ')' || is_space(byte);
}

/* Moves to the next argument, if there is one. */
static gboolean has_argument(Parser *self) {
  while (peek(self) == ',' || is_space(peek(self))) {
    note_tab(self, self->at);
    skip_separator(self);
  }
  return !ends_argument(peek(self));
}

static RgSlice peek_unquoted(Parser *self) {
  has_argument(self);
  RgSlice token = rg_slice(rest(self).data, 0);
  while (token.len < rest(self).len && !ends_argument(token.data[token.len]))
    token.len++;
  return token;
}

static RgSlice undouble_quotes(Parser *self, RgSlice quoted) {
  guint8 *bytes = rg_arena_alloc(&self->arena, quoted.len);
  gsize len = 0;
  for (gsize i = 0; i < quoted.len; i += quoted.data[i] == '\'' ? 2 : 1)
    bytes[len++] = quoted.data[i];
  return rg_slice(bytes, len);
}

static gboolean read_string(Parser *self, RgSlice *string) {
  if (!has_argument(self) || !accept(self, '\''))
    return expected(self, "a string in single quotes");
  gsize start = self->at;
  gboolean doubled = FALSE;
  for (;; self->at++, doubled = TRUE) {
    const guint8 *quote = memchr(rest(self).data, '\'', rest(self).len);
    if (quote == NULL) {
      self->at = start - 1;
      return expected(self, "a string with a closing quote");
    }
    self->at = (gsize)(quote + 1 - self->text.data);
    if (peek(self) != '\'')
      break;
  }
  *string = rg_slice(self->text.data + start, self->at - 1 - start);
  if (doubled)
    *string = undouble_quotes(self, *string);
  if (!ends_argument(peek(self)))
    return expected(self, "a comma or ) after a string (write '' for a quote inside one)");
  self->at += is_space(peek(self)); /* here HBase's parser takes any kind */
  return TRUE;
}

static gboolean read_number(Parser *self, gint64 *number) {
  RgSlice token = peek_unquoted(self);
  g_autofree char *text = g_strndup((const char *)token.data, token.len);
  if (*text == '+' || strlen(text) != token.len || !g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, number, NULL))
    return expected(self, "a number from 0 to 9223372036854775807");
  self->at += token.len;
  return TRUE;
}

static gboolean read_flag(Parser *self, gboolean *flag) {
  RgSlice token = peek_unquoted(self);
  *flag = token.len == strlen("true");
  const char *word = *flag ? "true" : "false";
  if (token.len != strlen(word) || g_ascii_strncasecmp((const char *)token.data, word, token.len) != 0)
    return expected(self, "true or false");
  self->at += token.len;
  return TRUE;
}

static gboolean read_operator(Parser *self, RgCompareOp *op) {
  static const char *const signs[] = {"<", "<=", "=", "!=", ">=", ">"};
  RgSlice token = peek_unquoted(self);
  for (*op = 0; *op < G_N_ELEMENTS(signs); (*op)++) {
    if (rg_slice_equal(token, rg_slice_of_text(signs[*op]))) {
      self->at += token.len;
      return TRUE;
    }
  }
  return expected(self, "one of the operators < <= = != >= >");
}

static gboolean parse_comparator(RgSlice text, RgComparator *comparator) {
  static const struct {
    const char *prefix;
    RgComparatorKind kind;
    guint32 regex_flags;
  } types[] = {
      {"binary:", RG_COMPARATOR_BINARY, 0},
      {"binaryprefix:", RG_COMPARATOR_BINARY_PREFIX, 0},
      {"substring:", RG_COMPARATOR_SUBSTRING, 0},
      {"regexstring:", RG_COMPARATOR_REGEX, RG_REGEX_DOTALL},
      {"regexstringnocase:", RG_COMPARATOR_REGEX, RG_REGEX_DOTALL | RG_REGEX_CASE_INSENSITIVE},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
    RgSlice prefix = rg_slice_of_text(types[i].prefix);
    if (rg_slice_has_prefix(text, prefix)) {
      RgSlice operand = rg_slice(text.data + prefix.len, text.len - prefix.len);
      *comparator = (RgComparator){.kind = types[i].kind, .operand = operand, .regex_flags = types[i].regex_flags};
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean read_comparison(Parser *self, RgFilterSpec *spec) {
  has_argument(self);
  gsize operator_at = self->at;
  if (!read_operator(self, &spec->op))
    return FALSE;
  has_argument(self);
  gsize comparator_at = self->at;
  RgSlice text = {0};
  if (!read_string(self, &text))
    return FALSE;
  if (!parse_comparator(text, &spec->comparator)) {
    self->at = comparator_at;
    return expected(self,
                    "a string that starts with binary:, binaryprefix:, substring:, regexstring: or "
                    "regexstringnocase:");
  }
  if (spec->comparator.kind < RG_COMPARATOR_SUBSTRING || spec->op == RG_COMPARE_EQUAL ||
      spec->op == RG_COMPARE_NOT_EQUAL)
    return TRUE;
  self->at = operator_at;
  return expected(self, "= or != before a substring or a regular expression");
}

static gboolean read_column(Parser *self, RgFilterSpec *spec) {
  return read_string(self, &spec->column.family) && read_string(self, &spec->column.qualifier);
}

static gboolean read_range_end(Parser *self, RgSlice *end, gboolean *inclusive) {
  if (!read_string(self, end))
    return FALSE;
  if (end->len == 0)
    *end = (RgSlice){0};
  return read_flag(self, inclusive);
}

/* Reads strings or numbers up to the closing parenthesis. */
static gboolean read_list(Parser *self, RgFilterSpec *spec) {
  gboolean numbers = rg_filter_kind_arguments(spec->kind) == RG_ARGS_TIMESTAMPS;
  g_autoptr(GString) items = g_string_new(NULL);
  for (; has_argument(self); spec->n_items++) {
    gint64 number;
    RgSlice string;
    if (!(numbers ? read_number(self, &number) : read_string(self, &string)))
      return FALSE;
    rg_string_append(items, numbers ? rg_slice(&number, sizeof number) : rg_slice(&string, sizeof string));
    if (!rg_filter_check_held_bytes(self->held_bytes + items->len, self->error))
      return FALSE;
  }
  const void *list = rg_arena_copy(&self->arena, rg_slice_of_string(items)).data;
  spec->timestamps = list;
  spec->qualifiers = list;
  return TRUE;
}

static gboolean read_arguments(Parser *self, RgFilterSpec *spec) {
  switch (rg_filter_kind_arguments(spec->kind)) {
    case RG_ARGS_ROW_KEY:
    case RG_ARGS_QUALIFIER:
      return read_string(self, &spec->bytes);
    case RG_ARGS_ROW_LIMIT:
    case RG_ARGS_COLUMN_LIMIT:
      return read_number(self, &spec->limit);
    case RG_ARGS_COLUMN_PAGE:
      return read_number(self, &spec->limit) && read_number(self, &spec->offset);
    case RG_ARGS_QUALIFIERS:
    case RG_ARGS_TIMESTAMPS:
      return read_list(self, spec);
    case RG_ARGS_COLUMN_RANGE:
      return read_range_end(self, &spec->range.start, &spec->range.start_inclusive) &&
             read_range_end(self, &spec->range.stop, &spec->range.stop_inclusive);
    case RG_ARGS_LENGTH_AS_VALUE:
      return !has_argument(self) || read_flag(self, &spec->length_as_value);
    case RG_ARGS_NONE:
      return TRUE;
    case RG_ARGS_COLUMN_COMPARISON:
      return read_column(self, spec) && read_comparison(self, spec);
    case RG_ARGS_ROW_CONDITION:
      spec->latest_version_only = TRUE;
      return read_column(self, spec) && read_comparison(self, spec) &&
             (!has_argument(self) ||
              (read_flag(self, &spec->filter_if_missing) && read_flag(self, &spec->latest_version_only)));
    case RG_ARGS_REFERENCE_COLUMN:
      return read_column(self, spec) && (!has_argument(self) || read_flag(self, &spec->drop_column)) &&
             (!has_argument(self) || read_comparison(self, spec));
    case RG_ARGS_COMPARISON:
      return read_comparison(self, spec);
    case RG_ARGS_MEMBERS:
    case RG_ARGS_ONE_MEMBER:
    case RG_ARGS_ROW_RANGES:
    case RG_ARGS_FUZZY_KEYS:
    case RG_ARGS_CHANCE:
      break;
  }
  return expected(self, "a filter whose arguments can be written as text");
}

/* ---- Expressions ---- */

static gboolean read_name(Parser *self, RgFilterKind *kind) {
  RgSlice word = peek_word(self);
  if (word.len == 0)
    return expected(self, "the name of a filter, SKIP, WHILE or (");
  gboolean is_class = rg_filter_kind_parse(word, kind, NULL);
  if (is_class && rg_filter_descriptors[*kind]->syntax == RG_IN_TEXT) {
    self->at += word.len;
    note_tab(self, self->at);
    return TRUE;
  }
  g_autofree char *shown = rg_slice_show(word);
  if (is_class)
    g_set_error(self->error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT,
                "Filter Name %s not supported in text; it exists only as a filter object", shown);
  else
    g_set_error(self->error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT,
                "Filter Name %s not supported; the nearest known name is %s", shown,
                rg_nearest_name(word, rg_filter_text_names(), NULL));
  return fail_at(self, self->at);
}

static gboolean read_call(Parser *self, RgFilterSpec *spec) {
  if (!read_name(self, &spec->kind) || !(accept(self, '(') || expected(self, "( after the name of a filter")) ||
      !read_arguments(self, spec))
    return FALSE;
  has_argument(self);
  return accept(self, ')') || expected(self, ") after the filter's last argument");
}

/* Not inlined: a spec is large, and the callers recurse. */
G_GNUC_NO_INLINE static RgFilter *parse_call(Parser *self) {
  gsize start = self->at;
  RgFilterSpec spec = {0};
  if (!read_call(self, &spec))
    return NULL;
  g_autoptr(RgFilter) filter = rg_filter_new(&spec, self->error);
  rg_arena_reset(&self->arena);
  if (filter == NULL) {
    fail_at(self, start);
    return NULL;
  }
  self->held_bytes += filter->held_bytes;
  return rg_filter_check_held_bytes(self->held_bytes, self->error) ? g_steal_pointer(&filter) : NULL;
}

static RgFilter *combine(Parser *self, RgFilterKind kind, RgFilter *const *members, guint n_members) {
  self->held_bytes += sizeof(RgFilter);
  self->n_open_operators++;
  return rg_filter_combine(kind, members, n_members, self->error);
}

static RgFilter *parse_list(Parser *self, RgFilterKind kind);

static RgFilter *parse_group(Parser *self) {
  g_autoptr(RgFilter) filter = parse_list(self, RG_FILTER_OR);
  if (self->n_open_operators > 1)
    note_extension(self, self->at, "a ) that ends several operators, as in (A OR B AND C) or (A AND SKIP B)");
  return filter && (accept(self, ')') || expected(self, "AND, OR or )")) ? g_steal_pointer(&filter) : NULL;
}

static RgFilter *parse_term(Parser *self) {
  if (!rg_filter_check_depth(++self->depth, self->error))
    return NULL;
  gboolean skips = accept_keyword(self, "SKIP");
  RgFilter *filter;
  if (skips || accept_keyword(self, "WHILE")) {
    g_autoptr(RgFilter) member = parse_term(self);
    filter = member ? combine(self, skips ? RG_FILTER_SKIP : RG_FILTER_WHILE, &member, 1) : NULL;
  } else {
    filter = accept(self, '(') ? parse_group(self) : parse_call(self);
    self->n_open_operators = 0;
  }
  self->depth--;
  return filter;
}

static RgFilter *parse_list(Parser *self, RgFilterKind kind) {
  g_autoptr(GPtrArray) members = rg_filter_members_new();
  do {
    RgFilter *member = kind == RG_FILTER_OR ? parse_list(self, RG_FILTER_AND) : parse_term(self);
    if (member == NULL)
      return NULL;
    g_ptr_array_add(members, member);
  } while (accept_keyword(self, kind == RG_FILTER_OR ? "OR" : "AND"));
  if (members->len == 1)
    return rg_filter_ref(members->pdata[0]);
  return combine(self, kind, (RgFilter *const *)members->pdata, members->len);
}

RgFilter *rg_filter_parse_text(RgSlice text, GError **error) {
  if (!rg_filter_check_input(text, error))
    return NULL;
  Parser self = {.text = text.len ? text : rg_slice_of_text(""), .error = error};
  g_autoptr(RgFilter) filter = parse_list(&self, RG_FILTER_OR);
  rg_arena_clear(&self.arena);
  if (filter == NULL || !(peek(&self) < 0 || expected(&self, "AND, OR or the end of the text")))
    return NULL;
  if (self.extension != NULL && !rg_strict_allows(self.extension, RG_ERROR_ILLEGAL_ARGUMENT, error)) {
    fail_at(&self, self.extension_at);
    return NULL;
  }
  return g_steal_pointer(&filter);
}
