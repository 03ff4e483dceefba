#include "clients/cli/shell/language/rg-statement.h"

#include "clients/cli/shell/language/rg-mruby-code.h"
#include "clients/cli/shell/language/rg-utf8-text.h"

enum { RIGHT_DOUBLE_ARROW = 0x21D2, FULL_WIDTH_OFFSET = 0xFEE0 };

/* What the last token was. After a name, both an operator and an argument may follow. */
typedef enum { AT_START, AT_OPERATOR, AT_DOT, AT_NAME, AT_VALUE } State;

/* Something that is open: a bracket, a block or a string. */
typedef struct {
  char opener[8];
  RgScriptPosition place;
  char closer; /* of a string */
  char nester; /* the bracket that may nest inside a %-string */
  guint n_nested;
  gboolean expands; /* #{...} and escapes */
  gboolean is_head; /* a loop whose optional `do` may still come */
  RgMrubyLiteral in_code;
} Opening;

struct RgStatement {
  GString *source;
  RgMrubyCode code;
  GQueue heredocs; /* the words that end those still open */
  guint first_line, depth;
  Opening open[RG_MAX_NESTING];
  State state;
  gboolean continues, in_comment, after_space;
  GError *fault;
  RgScriptPosition fault_place;
  const char *line, *at, *end;
  guint line_number;
};

RgStatement *rg_statement_new(void) {
  RgStatement *self = g_new0(RgStatement, 1);
  self->source = g_string_new(NULL);
  self->code = rg_mruby_code_new();
  return self;
}

void rg_statement_reset(RgStatement *self) {
  g_clear_error(&self->fault);
  g_queue_clear_full(&self->heredocs, g_free);
  rg_mruby_code_reset(&self->code);
  *self = (RgStatement){.source = g_string_truncate(self->source, 0), .code = self->code};
}

void rg_statement_free(RgStatement *self) {
  rg_statement_reset(self);
  g_string_free(self->source, TRUE);
  rg_mruby_code_clear(&self->code);
  g_free(self);
}

static RgScriptPosition here(const RgStatement *self) {
  return (RgScriptPosition){self->line_number, (guint)(self->at - self->line) + 1};
}

static RgSlice rest(const RgStatement *self) {
  return rg_slice(self->at, (gsize)(self->end - self->at));
}

/* Gives 0 past the end of the line. */
static char peek(const RgStatement *self, gsize ahead) {
  return ahead < rest(self).len ? self->at[ahead] : '\0';
}

static gboolean is_among(char byte, const char *bytes) {
  return byte != '\0' && strchr(bytes, byte) != NULL;
}

static gboolean skip(RgStatement *self, const char *text) {
  gboolean found = rg_slice_has_prefix(rest(self), rg_slice_of_text(text));
  self->at += found ? strlen(text) : 0;
  return found;
}

static RgSlice take(RgStatement *self, gsize count) {
  RgSlice taken = rg_slice(self->at, MIN(count, rest(self).len));
  self->at += taken.len;
  return taken;
}

static void copy(RgStatement *self, gsize count) {
  rg_string_append(self->code.text, take(self, count));
}

G_GNUC_PRINTF(3, 4) static void note_fault(RgStatement *self, RgScriptPosition place, const char *format, ...) {
  if (self->fault != NULL)
    return;
  va_list arguments;
  va_start(arguments, format);
  self->fault = g_error_new_valist(RG_SCRIPT_ERROR, RG_SCRIPT_SYNTAX, format, arguments);
  va_end(arguments);
  self->fault_place = place;
}

static void note_limit(RgStatement *self, const char *what, int most, const char *unit) {
  note_fault(self, here(self), "%s at most %d %s", what, most, unit);
  self->fault->code = RG_SCRIPT_UNSUPPORTED;
}

/* Past the limit, openings are only counted. */
static Opening *innermost(RgStatement *self) {
  return self->depth > 0 && self->depth <= RG_MAX_NESTING ? &self->open[self->depth - 1] : NULL;
}

static Opening *open_quote(RgStatement *self) {
  return innermost(self) && innermost(self)->closer ? innermost(self) : NULL;
}

/* The opener is the next @length bytes. */
static void enter(RgStatement *self, gsize length, Opening opening) {
  memcpy(opening.opener, self->at, length);
  opening.place = here(self);
  opening.in_code.start = opening.in_code.piece = self->code.text->len;
  if (self->depth++ < RG_MAX_NESTING)
    *innermost(self) = opening;
  else
    note_limit(self, "brackets and blocks can nest", RG_MAX_NESTING, "deep");
}

static void leave(RgStatement *self, int length) {
  if (self->depth == 0)
    note_fault(self, here(self), "this `%.*s` closes nothing", length, self->at);
  self->depth -= self->depth > 0;
  self->state = AT_VALUE;
}

/* ---- Strings ---- */

static void read_in_string(RgStatement *self, Opening *string) {
  char byte = *self->at;
  if (is_among(*string->opener, "'\""))
    rg_mruby_code_continue_literal(&self->code, &string->in_code, string->closer, byte);
  gsize length = byte == '\\' ? 2 : 1;
  if (byte == '\\' && string->expands && peek(self, 1) == 'x' && !g_ascii_isxdigit(peek(self, 2))) {
    note_fault(self, here(self), "\\x needs one or two hexadecimal digits");
  } else if (byte == '#' && string->expands && peek(self, 1) == '{') {
    enter(self, length = 2, (Opening){0});
    self->state = AT_START;
  } else if (byte == string->closer && string->n_nested == 0) {
    leave(self, 1);
  } else if (string->nester != '\0') {
    string->n_nested += (guint)((byte == string->nester) - (byte == string->closer));
  }
  copy(self, length);
  if (string >= self->open + self->depth) /* it has been left */
    rg_mruby_code_end_literal(&self->code, string->in_code);
}

/* Whether a `/`, `%` or `<<` starts a literal here, as in `list /a/`, and is no operator. */
static gboolean may_start_literal(const RgStatement *self) {
  return self->state < AT_DOT || (self->state == AT_NAME && self->after_space && !is_among(peek(self, 1), " ="));
}

static gboolean open_string(RgStatement *self) {
  static const char brackets[] = "([{<", closers[] = ")]}>";
  char byte = *self->at, kind = peek(self, 1);
  gsize length = 1;
  if (byte == '%' && may_start_literal(self) && is_among(kind, "wWiIqQrsx") && g_ascii_ispunct(peek(self, 2)))
    length = 3;
  else if (byte == '%' && self->state < AT_DOT && g_ascii_ispunct(kind))
    length = 2;
  else if (byte == '/'
               ? !may_start_literal(self) || (self->state == AT_NAME && !memchr(self->at + 1, '/', rest(self).len - 1))
               : !is_among(byte, "'\"`"))
    return FALSE;
  const char *bracket = strchr(brackets, self->at[length - 1]);
  enter(self, length,
        (Opening){.closer = bracket ? closers[bracket - brackets] : self->at[length - 1],
                  .nester = bracket ? *bracket : '\0',
                  .expands = byte != '\'' && !(length == 3 && is_among(kind, "wiqs"))});
  copy(self, length);
  return TRUE;
}

static gboolean open_heredoc(RgStatement *self) {
  gsize start = 2 + is_among(peek(self, 2), "-~");
  gsize is_quoted = is_among(peek(self, start), "'\""), end = start += is_quoted;
  while (rg_is_ruby_name_byte(peek(self, end)))
    end++;
  if (*self->at != '<' || peek(self, 1) != '<' || !may_start_literal(self) || end == start ||
      (self->state == AT_NAME && !g_ascii_isupper(self->at[start]) && peek(self, 2) != '~'))
    return FALSE;
  g_queue_push_tail(&self->heredocs, g_strndup(self->at + start, end - start));
  copy(self, end + is_quoted);
  self->state = AT_VALUE;
  return TRUE;
}

/* ---- Other tokens ---- */

static gboolean is_listed(RgSlice word, const char *list) {
  for (const char *at = list; *at != '\0'; at = strchr(at, ' ') + 1) {
    if (strncmp(at, (const char *)word.data, word.len) == 0 && at[word.len] == ' ')
      return TRUE;
  }
  return FALSE;
}

static void track_keyword(RgStatement *self, RgSlice word) {
  gboolean is_modifier = self->state >= AT_NAME;
  if (is_listed(word, "end "))
    leave(self, 3);
  else if (is_listed(word, "do ") && innermost(self) && innermost(self)->is_head)
    innermost(self)->is_head = FALSE;
  else if (is_listed(word, "for do def case begin class module ") ||
           (!is_modifier && is_listed(word, "if unless while until ")))
    enter(self, word.len, (Opening){.is_head = is_listed(word, "while until for ")});
  self->state = is_listed(word, "def ")                                            ? AT_DOT
                : is_listed(word, "and or not if unless while until ")             ? AT_OPERATOR
                : is_listed(word, "begin case do else elsif ensure in then when ") ? AT_START
                : is_listed(word, "end true false nil self __FILE__ ")             ? AT_VALUE
                                                                                   : AT_NAME;
}

static gboolean read_defined(RgStatement *self) {
  gboolean has_bracket = skip(self, "defined?(");
  if (!has_bracket && !skip(self, "defined? "))
    return FALSE;
  gsize length = 0;
  while (rg_is_ruby_name_byte(peek(self, length)) || is_among(peek(self, length), ":$@"))
    length++;
  RgSlice name = take(self, length);
  rg_mruby_code_add_defined(&self->code, name, !has_bracket || skip(self, ")"));
  self->state = AT_VALUE;
  return TRUE;
}

static void read_name(RgStatement *self) {
  if (read_defined(self))
    return;
  gsize length = 1;
  while (rg_is_ruby_name_byte(peek(self, length)))
    length++;
  length += is_among(peek(self, length), "?!") && peek(self, length + 1) != '=';
  if (self->state == AT_DOT || (peek(self, length) == ':' && peek(self, length + 1) != ':')) { /* a method or a key */
    self->state = AT_NAME;
    copy(self, length);
  } else {
    track_keyword(self, rg_slice(self->at, length));
    rg_mruby_code_add_word(&self->code, take(self, length));
  }
}

static void read_number(RgStatement *self) {
  gsize length = 0;
  gboolean is_float = FALSE;
  for (char byte;
       rg_is_ruby_name_byte(byte = peek(self, length)) || (byte == '.' && g_ascii_isdigit(peek(self, length + 1)));
       length++)
    is_float |= is_among(byte, ".eE") && !is_among(peek(self, 1), "xX");
  if (is_float)
    copy(self, length);
  else
    rg_mruby_code_add_integer(&self->code, take(self, length));
  self->state = AT_VALUE;
}

/* Whether this is the `=` of `def name(x) = value`, which has no `end`. */
static gboolean ends_definition(RgStatement *self) {
  const Opening *opening = innermost(self);
  if (!opening || !g_str_equal(opening->opener, "def") || opening->place.line != self->line_number ||
      !self->after_space || *self->at != '=' || peek(self, 1) != ' ')
    return FALSE;
  g_autofree char *head = g_strstrip(g_strdup(self->code.text->str + opening->in_code.start + strlen("def")));
  return !strchr(head, '\n') && (g_str_has_suffix(head, ")") || !strpbrk(head, " ("));
}

static gboolean read_comparison(RgStatement *self) {
  char byte = *self->at;
  gsize length = 1 + (peek(self, 1) == '=');
  if (self->state < AT_NAME || !is_among(byte, length == 2 ? "<>=" : "<>") || is_among(peek(self, length), "<>="))
    return FALSE;
  rg_mruby_code_add_comparison(&self->code, take(self, length));
  self->state = AT_OPERATOR;
  return TRUE;
}

static void read_mark(RgStatement *self) {
  char byte = *self->at, next = peek(self, 1);
  gsize length = 1;
  if (ends_definition(self))
    leave(self, 1);
  if (is_among(byte, "([{")) {
    enter(self, 1, (Opening){0});
    self->state = AT_START;
  } else if (is_among(byte, ")]}")) {
    leave(self, 1);
  } else if (byte == '$' || byte == '@' ||
             (byte == ':' && rg_is_ruby_name_byte(next) && (self->after_space || self->state < AT_NAME)) ||
             (byte == ':' && is_among(next, "+-*/%") && self->state < AT_NAME) ||
             (byte == '?' && self->state < AT_DOT && g_ascii_isgraph(next))) { /* a variable, symbol or character */
    for (length = 2; rg_is_ruby_name_byte(peek(self, length));)
      length++;
    length += byte == ':' && is_among(peek(self, length), "?!");
    self->state = AT_VALUE;
  } else if (byte == ';' || (byte == '|' && next != '|' && self->state >= AT_NAME && !self->after_space)) {
    self->state = AT_START; /* a block's parameters end */
  } else {
    length += next == byte && is_among(byte, ".:<|*");
    gboolean is_dot = byte == '.' ? length == 1 : byte == ':' && length == 2;
    self->state = is_dot ? AT_DOT : self->state == AT_DOT ? AT_NAME : AT_OPERATOR;
  }
  copy(self, length);
}

static void refuse_character(RgStatement *self) {
  RgSlice character = rg_text_character_at(rest(self), 0);
  g_autoptr(GString) shown = g_string_new(NULL);
  rg_text_append_readable(character, shown);
  gunichar code = character.len > 1 ? g_utf8_get_char(self->at) : 0;
  if (rg_text_has_curly_quote(character))
    note_fault(self, here(self), "%s is a curly quote; " RG_CURLY_ADVICE, shown->str);
  else if (code == RIGHT_DOUBLE_ARROW)
    note_fault(self, here(self), "%s is a typeset arrow; retype it as =>", shown->str);
  else if (code >= '!' + FULL_WIDTH_OFFSET && code <= '~' + FULL_WIDTH_OFFSET)
    note_fault(self, here(self), "%s is a full-width character; retype it as %c", shown->str,
               (char)(code - FULL_WIDTH_OFFSET));
  else if (!g_unichar_isalpha(code))
    note_fault(self, here(self), "%s (U+%04X) can stand only inside quotes", shown->str, code ? code : *character.data);
  copy(self, character.len);
  self->state = AT_NAME;
}

static void end_line(RgStatement *self) {
  if (self->state != AT_OPERATOR && self->state != AT_DOT) {
    self->state = AT_START;
    if (innermost(self))
      innermost(self)->is_head = FALSE;
  }
  rg_mruby_code_end_line(&self->code);
}

/* Web pages bring no-break, ideographic and zero-width spaces; editors bring byte order marks. Old Macs end a line with
 * a carriage return alone. */
static gboolean read_blank(RgStatement *self) {
  if (skip(self, " ") || skip(self, "\t") || skip(self, "\f") || skip(self, "\u00A0") || skip(self, "\u3000") ||
      skip(self, "\u200B") || skip(self, "\uFEFF") || skip(self, "\\\r")) {
    g_string_append_c(self->code.text, ' ');
  } else if (*self->at == '#') {
    const char *line_end = memchr(self->at, '\r', rest(self).len);
    self->at = line_end ? line_end : self->end;
  } else if (rest(self).len == 1 && skip(self, "\\")) {
    self->continues = TRUE;
  } else if (self->heredocs.length == 0 && (skip(self, "\r") || skip(self, ";"))) {
    self->state = self->at[-1] == ';' ? AT_START : self->state;
    end_line(self);
  } else {
    return FALSE;
  }
  return self->after_space = TRUE;
}

static void read_token(RgStatement *self) {
  if (self->code.tokens->len < RG_MAX_STATEMENT_TOKENS)
    rg_mruby_code_begin_token(&self->code, here(self));
  else
    note_limit(self, "a statement can have", RG_MAX_STATEMENT_TOKENS, "tokens");
  if (g_ascii_isdigit(*self->at))
    read_number(self);
  else if (rg_is_ruby_name_byte(*self->at))
    read_name(self);
  else if (!g_ascii_ispunct(*self->at))
    refuse_character(self);
  else if (!open_string(self) && !open_heredoc(self) && !read_comparison(self))
    read_mark(self);
  self->after_space = FALSE;
}

/* ---- Lines ---- */

/* Tutorials show commands behind HBase's prompt, as in `hbase(main):001:0> list`. */
static void skip_pasted_prompt(RgStatement *self) {
  if (skip(self, "hbase> ") || !(skip(self, "hbase(main):") || skip(self, "hbase:")))
    return;
  const char *numbers = self->at;
  while (g_ascii_isdigit(peek(self, 0)) || peek(self, 0) == ':')
    self->at++;
  if (self->at == numbers || !(skip(self, ">") || skip(self, "*")))
    self->at = self->line;
}

static void read_line(RgStatement *self) {
  if (self->heredocs.length > 0) {
    g_autofree char *word = g_strstrip(g_strndup(self->at, rest(self).len));
    if (g_str_equal(word, g_queue_peek_head(&self->heredocs)))
      g_free(g_queue_pop_head(&self->heredocs));
    copy(self, rest(self).len);
  } else if (!open_quote(self) && (self->in_comment || skip(self, "=begin"))) {
    self->in_comment = !skip(self, "=end");
    self->at = self->end;
  } else if (!open_quote(self)) {
    skip_pasted_prompt(self);
  }
  while (self->at < self->end) {
    if (open_quote(self))
      read_in_string(self, open_quote(self));
    else if (!read_blank(self))
      read_token(self);
  }
}

gboolean rg_statement_add_line(RgStatement *self, RgSlice line, guint number) {
  self->at = self->line = line.len ? (const char *)line.data : "";
  self->end = self->line + line.len;
  self->line_number = number;
  self->continues = FALSE;
  self->after_space = TRUE;
  self->first_line = self->source->len ? self->first_line : number;
  if (self->source->len + line.len > RG_MAX_STATEMENT_BYTES) {
    note_limit(self, "a statement can take", RG_MAX_STATEMENT_BYTES, "bytes");
    return TRUE;
  }
  g_string_append_c(g_string_append_len(self->source, self->line, (gssize)line.len), '\n');
  read_line(self);
  if (self->continues) {
    g_string_append_c(self->code.text, '\\');
    rg_mruby_code_end_line(&self->code);
  } else {
    end_line(self);
  }
  return rg_statement_state(self) == '>' && self->depth == 0;
}

guint rg_statement_depth(const RgStatement *self) {
  return self->depth;
}

char rg_statement_state(RgStatement *self) {
  if (open_quote(self))
    return open_quote(self)->closer;
  return self->depth || self->continues || self->in_comment || self->heredocs.length || self->state != AT_START ? '*'
                                                                                                                : '>';
}

const GString *rg_statement_finish(RgStatement *self, RgScriptPosition *fault_place, GError **error) {
  const Opening *opening = innermost(self);
  if (opening && opening->closer && rg_text_has_curly_quote(rg_slice_of_string(self->source)))
    note_fault(self, opening->place, "this string is never closed; if a curly quote should end it, " RG_CURLY_ADVICE);
  else if (opening && opening->closer)
    note_fault(self, opening->place, "this string is never closed");
  else if (opening)
    note_fault(self, opening->place, "this `%s` %s", opening->opener,
               g_ascii_isalpha(*opening->opener) ? "has no `end`" : "is never closed");
  if (self->fault == NULL)
    return self->code.text;
  *fault_place = self->fault_place;
  g_propagate_error(error, g_error_copy(self->fault));
  return NULL;
}

RgScriptPosition rg_statement_locate(const RgStatement *self, guint code_line, guint code_column, const char *word) {
  RgScriptPosition place = rg_mruby_code_locate(&self->code, code_line, code_column, word);
  return place.line > 0 ? place : (RgScriptPosition){self->first_line, 1};
}

RgSlice rg_statement_line(const RgStatement *self, guint number) {
  const char *at = self->source->str, *end = at + self->source->len;
  for (guint line = self->first_line; at < end; line++) {
    const char *newline = memchr(at, '\n', (gsize)(end - at));
    if (line == number)
      return rg_slice(at, (gsize)(newline - at));
    at = newline + 1;
  }
  return rg_slice(NULL, 0);
}
