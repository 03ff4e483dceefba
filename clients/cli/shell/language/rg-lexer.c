#include "clients/cli/shell/language/rg-lexer.h"

#include "base/rg-arena.h"
#include "clients/cli/shell/language/rg-utf8-text.h"

#define KEYWORDS                                                                                                   \
  " and begin break case class def do else elsif end ensure false for if in module next nil not or rescue return " \
  "then true unless until when while yield "

enum { RIGHT_DOUBLE_ARROW = 0x21D2, FULL_WIDTH_OFFSET = 0xFEE0 };

/* Something that is open: a bracket, a block or a string. */
typedef struct {
  const char *opener;
  RgScriptPosition place;
  char closer;      /* of a string or of %w */
  gboolean is_head; /* a loop whose optional `do` may still come */
} Opening;

struct RgLexer {
  RgArena arena;
  GArray *tokens;
  GString *source;
  guint first_line;
  Opening open[RG_MAX_NESTING];
  guint depth;
  gboolean continues; /* the last line ended in an operator or a backslash */
  gboolean in_comment;
  GString *text; /* of the string being read */
  GError *fault;
  RgScriptPosition fault_place;

  const char *line, *at, *end;
  guint line_number;
  gboolean after_space;
};

RgLexer *rg_lexer_new(void) {
  RgLexer *self = g_new0(RgLexer, 1);
  self->tokens = g_array_new(FALSE, FALSE, sizeof(RgToken));
  self->source = g_string_new(NULL);
  self->text = g_string_new(NULL);
  return self;
}

void rg_lexer_reset(RgLexer *self) {
  rg_arena_reset(&self->arena);
  g_clear_error(&self->fault);
  *self = (RgLexer){.arena = self->arena,
                    .tokens = g_array_set_size(self->tokens, 0),
                    .source = g_string_truncate(self->source, 0),
                    .text = g_string_truncate(self->text, 0)};
}

void rg_lexer_free(RgLexer *self) {
  rg_arena_clear(&self->arena);
  g_clear_error(&self->fault);
  g_array_unref(self->tokens);
  g_string_free(self->source, TRUE);
  g_string_free(self->text, TRUE);
  g_free(self);
}

static gboolean is_listed(RgSlice word, const char *list) {
  for (const char *at = list + 1; *at != '\0'; at = strchr(at, ' ') + 1) {
    if (strncmp(at, (const char *)word.data, word.len) == 0 && at[word.len] == ' ')
      return TRUE;
  }
  return FALSE;
}

gboolean rg_token_is_any(const RgToken *self, const char *marks) {
  return self->type == RG_TOKEN_MARK && is_listed(self->text, marks);
}

static RgScriptPosition here(const RgLexer *self) {
  return (RgScriptPosition){self->line_number, (guint)(self->at - self->line) + 1};
}

/* Gives 0 past the end of the line. */
static char peek(const RgLexer *self, gsize ahead) {
  return ahead < (gsize)(self->end - self->at) ? self->at[ahead] : '\0';
}

static RgSlice rest(const RgLexer *self) {
  return rg_slice(self->at, (gsize)(self->end - self->at));
}

static gboolean skip(RgLexer *self, const char *text) {
  gboolean found = rg_slice_has_prefix(rest(self), rg_slice_of_text(text));
  self->at += found ? strlen(text) : 0;
  return found;
}

G_GNUC_PRINTF(3, 4) static void note_fault(RgLexer *self, RgScriptPosition place, const char *format, ...) {
  if (self->fault != NULL)
    return;
  va_list arguments;
  va_start(arguments, format);
  self->fault = g_error_new_valist(RG_SCRIPT_ERROR, RG_SCRIPT_SYNTAX, format, arguments);
  va_end(arguments);
  self->fault_place = place;
}

static RgToken *last_token(const RgLexer *self) {
  return self->tokens->len ? &g_array_index(self->tokens, RgToken, self->tokens->len - 1) : NULL;
}

static void emit(RgLexer *self, RgTokenType type, RgScriptPosition place, RgSlice text) {
  if (self->tokens->len >= RG_MAX_STATEMENT_TOKENS)
    note_fault(self, place, "a statement can have at most %d tokens", RG_MAX_STATEMENT_TOKENS);
  if (self->fault != NULL) { /* from here on only the last token matters */
    g_array_set_size(self->tokens, 0);
    rg_arena_reset(&self->arena);
  }
  char *copy = rg_arena_alloc(&self->arena, text.len + 1);
  memcpy(copy, text.data, text.len);
  copy[text.len] = '\0';
  RgToken token = {type, self->after_space, place, rg_slice(copy, text.len)};
  g_array_append_val(self->tokens, token);
  self->after_space = FALSE;
}

static gboolean follows_value(const RgLexer *self) {
  const RgToken *last = last_token(self);
  return last && last->type != RG_TOKEN_BREAK && last->type != RG_TOKEN_LABEL &&
         (last->type != RG_TOKEN_MARK || rg_token_is_any(last, " ) ] } end true false nil break next return yield "));
}

/* Past the limit, openings are only counted. */
static Opening *innermost(RgLexer *self) {
  return self->depth > 0 && self->depth <= RG_MAX_NESTING ? &self->open[self->depth - 1] : NULL;
}

static void enter(RgLexer *self, Opening opening) {
  if (self->depth++ < RG_MAX_NESTING)
    *innermost(self) = opening;
  else
    note_fault(self, opening.place, "brackets and blocks can nest at most %d deep", RG_MAX_NESTING);
}

static void leave(RgLexer *self) {
  self->depth -= self->depth > 0;
}

static void end_statement(RgLexer *self, RgScriptPosition place) {
  if (innermost(self))
    innermost(self)->is_head = FALSE;
  emit(self, RG_TOKEN_BREAK, place, rg_slice("", 0));
}

/* ---- Strings ---- */

static guint read_digits(RgLexer *self, int base, guint most, guint *count) {
  guint value = 0;
  for (*count = 0; *count < most && g_ascii_isxdigit(peek(self, 0)) && g_ascii_xdigit_value(*self->at) < base; ++*count)
    value = value * (guint)base + (guint)g_ascii_xdigit_value(*self->at++);
  return value;
}

static void read_unicode_escape(RgLexer *self, RgScriptPosition place) {
  guint count = 0;
  gboolean braced = skip(self, "{");
  gunichar code = read_digits(self, 16, braced ? 6 : 4, &count);
  if (!(braced ? count > 0 && skip(self, "}") : count == 4) || !g_unichar_validate(code))
    note_fault(self, place, "\\u needs the four hexadecimal digits of a character, as in \\u00e9");
  else
    g_string_append_unichar(self->text, code);
}

/* Reads what follows a backslash in double quotes. */
static void read_escape(RgLexer *self, RgScriptPosition place) {
  static const char letters[] = "ntreabfvs", meanings[] = "\n\t\r\033\a\b\f\v ";
  const char *letter = memchr(letters, *self->at, sizeof letters - 1);
  guint count = 0;
  if (skip(self, "u")) {
    read_unicode_escape(self, place);
  } else if (skip(self, "x")) {
    g_string_append_c(self->text, (char)read_digits(self, 16, 2, &count));
    if (count == 0)
      note_fault(self, place, "\\x needs one or two hexadecimal digits");
  } else if (*self->at >= '0' && *self->at <= '7') {
    g_string_append_c(self->text, (char)read_digits(self, 8, 3, &count));
  } else {
    g_string_append_c(self->text, letter ? meanings[letter - letters] : *self->at);
    self->at++;
  }
}

static void emit_text(RgLexer *self, RgTokenType type, RgScriptPosition place) {
  emit(self, type, place, rg_slice_of_string(self->text));
  g_string_truncate(self->text, 0);
}

/* Reads on in the open string, up to its end, a #{ or the end of the line. Returns whether the line's end is escaped.
 */
static gboolean read_string(RgLexer *self, const Opening *string) {
  while (self->at < self->end) {
    RgScriptPosition place = here(self);
    if (string->closer == '"' && skip(self, "#{")) {
      emit_text(self, RG_TOKEN_PIECE, string->place);
      emit(self, RG_TOKEN_MARK, place, rg_slice_of_text("#{"));
      enter(self, (Opening){.opener = "#{", .place = place});
      break;
    }
    char byte = *self->at++;
    if (byte == string->closer) {
      emit_text(self, *string->opener == '%' ? RG_TOKEN_WORDS : RG_TOKEN_STRING, string->place);
      leave(self);
      break;
    }
    if (byte == '\\' && string->closer == '"' && self->at == self->end)
      return TRUE;
    if (byte == '\\' && string->closer == '"')
      read_escape(self, place);
    else if (byte == '\\' && (peek(self, 0) == '\\' || peek(self, 0) == string->closer))
      g_string_append_c(self->text, *self->at++);
    else
      g_string_append_c(self->text, byte);
  }
  return FALSE;
}

static gboolean open_string(RgLexer *self) {
  static const Opening strings[] = {{.opener = "'", .closer = '\''},
                                    {.opener = "\"", .closer = '"'},
                                    {.opener = "%w[", .closer = ']'},
                                    {.opener = "%w(", .closer = ')'},
                                    {.opener = "%w{", .closer = '}'}};
  RgScriptPosition place = here(self);
  for (gsize i = 0; i < G_N_ELEMENTS(strings); i++) {
    if (skip(self, strings[i].opener)) {
      enter(self, (Opening){strings[i].opener, place, strings[i].closer, FALSE});
      return TRUE;
    }
  }
  return FALSE;
}

/* ---- Other tokens ---- */

static gboolean is_name_byte(char byte) {
  return g_ascii_isalnum(byte) || byte == '_';
}

static RgSlice read_word(RgLexer *self) {
  const char *start = self->at;
  while (is_name_byte(peek(self, 0)))
    self->at++;
  if ((peek(self, 0) == '?' || peek(self, 0) == '!') && peek(self, 1) != '=' && g_ascii_islower(*start))
    self->at++;
  return rg_slice(start, (gsize)(self->at - start));
}

static void track_keyword(RgLexer *self, RgSlice word, RgScriptPosition place) {
  static const char *const openers[] = {"if",  "unless", "while", "until", "for",   "do",
                                        "def", "case",   "begin", "class", "module"};
  if (is_listed(word, " end "))
    leave(self);
  if (is_listed(word, " if unless while until ") && follows_value(self))
    return;
  if (is_listed(word, " do ") && innermost(self) && innermost(self)->is_head) {
    innermost(self)->is_head = FALSE;
    return;
  }
  for (gsize i = 0; i < G_N_ELEMENTS(openers); i++) {
    if (rg_slice_equal(word, rg_slice_of_text(openers[i])))
      enter(self, (Opening){openers[i], place, '\0', is_listed(word, " while until for ")});
  }
}

static void read_name(RgLexer *self) {
  RgScriptPosition place = here(self);
  const RgToken *last = last_token(self);
  gboolean is_method = last && rg_token_is_any(last, " . :: ");
  gboolean may_be_label = !is_method && !(last && rg_token_is(last, "?"));
  RgSlice word = read_word(self);
  if (may_be_label && peek(self, 1) != ':' && skip(self, ":")) {
    emit(self, RG_TOKEN_LABEL, place, word);
  } else if (!is_method && is_listed(word, KEYWORDS)) {
    track_keyword(self, word, place);
    emit(self, RG_TOKEN_MARK, place, word);
  } else {
    emit(self, g_ascii_isupper(word.data[0]) ? RG_TOKEN_CONSTANT : RG_TOKEN_NAME, place, word);
  }
}

/* Takes all that sticks to the digits; the parser judges it. */
static void read_number(RgLexer *self) {
  RgScriptPosition place = here(self);
  const char *start = self->at;
  gboolean is_hex = g_ascii_tolower(peek(self, 1)) == 'x';
  for (;; self->at++) {
    char byte = peek(self, 0);
    gboolean is_sign = (byte == '-' || byte == '+') && !is_hex && g_ascii_tolower(self->at[-1]) == 'e';
    if (!is_name_byte(byte) && !((byte == '.' || is_sign) && g_ascii_isdigit(peek(self, 1))))
      break;
  }
  emit(self, RG_TOKEN_NUMBER, place, rg_slice(start, (gsize)(self->at - start)));
}

static gboolean read_mark(RgLexer *self) {
  static const char *const marks[] = {
      "(",  "[",  "{",  ")",  "]",  "}", ",", "=>", "...", "..", ".", "::", "**", "==", "!=", "<=", ">=", "<<",
      "&&", "||", "+=", "-=", "*=", "=", "+", "-",  "*",   "/",  "%", "<",  ">",  "!",  "?",  ":",  "|"};
  RgScriptPosition place = here(self);
  for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
    if (*self->at != *marks[i] || !skip(self, marks[i]))
      continue;
    if (strchr("([{", *marks[i]))
      enter(self, (Opening){.opener = marks[i], .place = place});
    else if (strchr(")]}", *marks[i]))
      leave(self);
    emit(self, RG_TOKEN_MARK, place, rg_slice_of_text(marks[i]));
    return TRUE;
  }
  return FALSE;
}

static void refuse_character(RgLexer *self) {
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
  else if (code != 0)
    note_fault(self, here(self), "%s (U+%04X) can stand only inside quotes", shown->str, code);
  else
    note_fault(self, here(self), "`%s` is not part of the Ruby that this shell knows", shown->str);
  self->at += character.len;
}

/* Web pages bring no-break, ideographic and zero-width spaces; editors bring byte order marks. */
static gboolean skip_space(RgLexer *self) {
  return skip(self, " ") || skip(self, "\t") || skip(self, "\f") || skip(self, "\u00A0") || skip(self, "\u3000") ||
         skip(self, "\u200B") || skip(self, "\uFEFF");
}

/* A slash that sticks to a word more likely closes a /regular expression/, whose fault must not take the next line. */
static gboolean awaits_operand(const RgToken *last) {
  return last && (rg_token_is_any(last, " , => . :: ** == != <= >= << && || += -= *= = + - * % < > ? : and or ") ||
                  (rg_token_is(last, "/") && last->after_space));
}

static void read_token(RgLexer *self) {
  RgScriptPosition place = here(self);
  char byte = *self->at;
  if (skip_space(self) || skip(self, "\\\r")) { /* old Macs end a line with a carriage return alone */
    self->after_space = TRUE;
  } else if (byte == '#') {
    const char *line_end = memchr(self->at, '\r', rest(self).len);
    self->at = line_end ? line_end : self->end;
  } else if (byte == '\\' && self->at + 1 == self->end) {
    self->at++;
    self->continues = TRUE;
  } else if (skip(self, ";") || skip(self, "\r")) {
    if (byte == ';' || !awaits_operand(last_token(self)))
      end_statement(self, place);
  } else if (g_ascii_isdigit(byte)) {
    read_number(self);
  } else if (is_name_byte(byte)) {
    read_name(self);
  } else if (byte == ':' && g_ascii_isalpha(peek(self, 1)) && (self->after_space || !follows_value(self))) {
    self->at++;
    emit(self, RG_TOKEN_STRING, place, read_word(self));
  } else if (!open_string(self) && !read_mark(self)) {
    refuse_character(self);
  }
}

/* ---- Lines ---- */

/* Tutorials show commands behind HBase's prompt, as in `hbase(main):001:0> list`. */
static void skip_pasted_prompt(RgLexer *self) {
  if (skip(self, "hbase> ") || !(skip(self, "hbase(main):") || skip(self, "hbase:")))
    return;
  const char *numbers = self->at;
  while (g_ascii_isdigit(peek(self, 0)) || peek(self, 0) == ':')
    self->at++;
  if (self->at == numbers || !(skip(self, ">") || skip(self, "*")))
    self->at = self->line;
}

static void keep_source(RgLexer *self, RgSlice line) {
  if (self->source->len == 0)
    self->first_line = self->line_number;
  if (self->source->len + line.len > RG_MAX_STATEMENT_BYTES) {
    note_fault(self, here(self), "a statement can take at most %d bytes", RG_MAX_STATEMENT_BYTES);
    g_string_truncate(self->text, 0);
    return;
  }
  rg_string_append(self->source, line);
  g_string_append_c(self->source, '\n');
}

static const Opening *open_quote(RgLexer *self) {
  const Opening *opening = innermost(self);
  return opening && opening->closer ? opening : NULL;
}

gboolean rg_lexer_add_line(RgLexer *self, RgSlice line, guint number) {
  self->at = self->line = line.len ? (const char *)line.data : "";
  self->end = self->line + line.len;
  self->line_number = number;
  self->continues = FALSE;
  keep_source(self, line);
  if (open_quote(self) == NULL) {
    if (self->in_comment || skip(self, "=begin")) {
      self->in_comment = !skip(self, "=end");
      return self->depth == 0 && !self->in_comment;
    }
    self->after_space = TRUE;
    skip_pasted_prompt(self);
  }
  while (self->at < self->end) {
    if (open_quote(self))
      self->continues = read_string(self, open_quote(self));
    else
      read_token(self);
  }

  if (open_quote(self) && !self->continues)
    g_string_append_c(self->text, '\n');
  else if (awaits_operand(last_token(self)))
    self->continues = TRUE;
  else if (!self->continues)
    end_statement(self, here(self));
  return self->depth == 0 && !self->continues;
}

guint rg_lexer_depth(const RgLexer *self) {
  return self->depth;
}

char rg_lexer_state(const RgLexer *self) {
  const Opening *quote = open_quote((RgLexer *)self);
  return quote ? quote->closer : self->depth > 0 || self->continues || self->in_comment ? '*' : '>';
}

const RgToken *rg_lexer_finish(RgLexer *self, RgScriptPosition *fault_place, GError **error) {
  const Opening *opening = innermost(self);
  if (opening && opening->closer && rg_text_has_curly_quote(rg_slice_of_string(self->source)))
    note_fault(self, opening->place, "this string is never closed; if a curly quote should end it, " RG_CURLY_ADVICE);
  else if (opening && opening->closer)
    note_fault(self, opening->place, "this string is never closed");
  else if (opening)
    note_fault(self, opening->place, "this `%s` %s", opening->opener,
               g_ascii_isalpha(*opening->opener) ? "has no `end`" : "is never closed");
  if (self->fault != NULL) {
    *fault_place = self->fault_place;
    g_propagate_error(error, g_error_copy(self->fault));
    return NULL;
  }
  emit(self, RG_TOKEN_END, here(self), rg_slice("", 0));
  return &g_array_index(self->tokens, RgToken, 0);
}

RgSlice rg_lexer_line(const RgLexer *self, guint number) {
  const char *at = self->source->str, *end = at + self->source->len;
  for (guint line = self->first_line; at < end; line++) {
    const char *newline = memchr(at, '\n', (gsize)(end - at));
    if (line == number)
      return rg_slice(at, (gsize)(newline - at));
    at = newline + 1;
  }
  return rg_slice(NULL, 0);
}
