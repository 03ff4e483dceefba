/* The structure of a Java pattern: groups, repeats, anchors and flags. */
#include "base/rg-error.h"
#include "store/filter/regex/rg-regex-private.h"
#include "store/filter/regex/rg-unicode.h"

#define CALLOUT "(?C)"
#define LINE_ENDS "\\n\\r\\x{85}\\x{2028}\\x{2029}"
#define NOT_INSIDE_CRLF "(?!(?<=\\r)\\n)"

static void skip_comments(RgPattern *self) {
  for (gboolean in_comment = FALSE; *self->next != RG_PATTERN_END; self->next++) {
    gunichar character = *self->next;
    in_comment = character == '#' || (in_comment && character != '\n' && character != '\r');
    if (!in_comment && character != ' ' && (character < '\t' || character > '\r'))
      return;
  }
}

gunichar rg_pattern_peek(RgPattern *self) {
  if (self->problem != NULL)
    return RG_PATTERN_END;
  if (self->flags & RG_REGEX_COMMENTS)
    skip_comments(self);
  return *self->next;
}

gunichar rg_pattern_take_raw(RgPattern *self) {
  return self->problem != NULL || *self->next == RG_PATTERN_END ? RG_PATTERN_END : *self->next++;
}

gunichar rg_pattern_take(RgPattern *self) {
  rg_pattern_peek(self);
  return rg_pattern_take_raw(self);
}

gboolean rg_pattern_accept(RgPattern *self, gunichar wanted) {
  if (rg_pattern_peek(self) != wanted)
    return FALSE;
  self->next++;
  return TRUE;
}

void rg_pattern_fail(RgPattern *self, const char *problem) {
  if (self->problem == NULL)
    self->problem = problem;
}

void rg_pattern_descend(RgPattern *self, void (*rewrite)(RgPattern *self)) {
  G_STATIC_ASSERT(RG_MAX_REGEX_DEPTH == 100);
  if (++self->depth > RG_MAX_REGEX_DEPTH)
    rg_pattern_fail(self, "it is nested deeper than the limit of 100");
  else
    rewrite(self);
  self->depth--;
}

static void emit(RgPattern *self, const char *text) {
  g_string_append(self->out, text);
}

/* Copies the next character if it is one of @choices. */
static gboolean copy_one_of(RgPattern *self, const char *choices) {
  gunichar character = rg_pattern_peek(self);
  if (character == 0 || character > '~' || strchr(choices, (int)character) == NULL)
    return FALSE;
  g_string_append_c(self->out, (char)rg_pattern_take(self));
  return TRUE;
}

static gboolean copy_run_of(RgPattern *self, const char *choices) {
  gsize before = self->out->len;
  while (copy_one_of(self, choices))
    continue;
  return self->out->len > before;
}

static void copy_group_name(RgPattern *self) {
  if (!copy_run_of(self, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS) || !copy_one_of(self, ">"))
    rg_pattern_fail(self, "a group's name must be letters and digits between < and >");
}

/* PCRE2's (?i) covers all of Unicode, so it is used only with UNICODE_CASE. ASCII-only folding is spelled out. */
static void set_flags(RgPattern *self, guint32 flags) {
  const guint32 both = RG_REGEX_CASE_INSENSITIVE | RG_REGEX_UNICODE_CASE;
  if (((self->flags & both) == both) != ((flags & both) == both))
    emit(self, (flags & both) == both ? "(?i)" : "(?-i)");
  self->flags = flags;
}

static guint32 read_inline_flags(RgPattern *self) {
  static const char letters[] = "dixmsuU";
  static const guint32 bits[] = {RG_REGEX_UNIX_LINES,
                                 RG_REGEX_CASE_INSENSITIVE,
                                 RG_REGEX_COMMENTS,
                                 RG_REGEX_MULTILINE,
                                 RG_REGEX_DOTALL,
                                 RG_REGEX_UNICODE_CASE,
                                 RG_REGEX_UNICODE_CHARACTER_CLASS | RG_REGEX_UNICODE_CASE};
  guint32 flags = self->flags;
  for (gboolean clearing = FALSE;; rg_pattern_take(self)) {
    gunichar character = rg_pattern_peek(self);
    const char *letter = character > 0 && character <= 'z' ? strchr(letters, (int)character) : NULL;
    if (letter != NULL)
      flags = clearing ? flags & ~bits[letter - letters] : flags | bits[letter - letters];
    else if (character == '-' && !clearing)
      clearing = TRUE;
    else
      return flags;
  }
}

static void rewrite_alternatives(RgPattern *self);

static void rewrite_group_body(RgPattern *self, guint32 flags) {
  guint32 outer_flags = self->flags;
  set_flags(self, flags);
  rg_pattern_descend(self, rewrite_alternatives);
  if (!copy_one_of(self, ")"))
    rg_pattern_fail(self, "a ( is not closed");
  self->flags = outer_flags;
}

/* Call after the (. Returns FALSE for inline flags such as (?i), which apply to the rest of the enclosing group. */
static gboolean rewrite_group(RgPattern *self) {
  gsize start = self->out->len;
  guint32 flags = self->flags;
  emit(self, "(");
  if (!copy_one_of(self, "?")) {
    self->n_groups++;
  } else if (copy_one_of(self, "<")) {
    if (!copy_one_of(self, "=!")) {
      copy_group_name(self);
      self->n_groups++;
    }
  } else if (!copy_one_of(self, "=!>")) {
    flags = read_inline_flags(self);
    if (rg_pattern_accept(self, ')')) {
      g_string_truncate(self->out, start);
      set_flags(self, flags);
      return FALSE;
    }
    if (!copy_one_of(self, ":"))
      rg_pattern_fail(self, "(? is followed by an unknown flag or kind of group");
  }
  rewrite_group_body(self, flags);
  return TRUE;
}

static const char *any_character(guint32 flags) {
  if (flags & RG_REGEX_DOTALL)
    return ".";
  return flags & RG_REGEX_UNIX_LINES ? "[^\\n]" : "[^" LINE_ENDS "]";
}

static const char *line_start(guint32 flags) {
  if (!(flags & RG_REGEX_MULTILINE))
    return "(?:\\A)";
  if (flags & RG_REGEX_UNIX_LINES)
    return "(?:(?<![^\\n])(?!\\z))";
  return "(?:(?<![^" LINE_ENDS "])" NOT_INSIDE_CRLF "(?!\\z))";
}

static const char *line_end(guint32 flags) {
  if (flags & RG_REGEX_UNIX_LINES)
    return flags & RG_REGEX_MULTILINE ? "(?![^\\n])" : "(?=\\n?\\z)";
  if (flags & RG_REGEX_MULTILINE)
    return "(?:(?![^" LINE_ENDS "])" NOT_INSIDE_CRLF ")";
  return "(?:(?=(?:\\r\\n|[" LINE_ENDS "])?\\z)" NOT_INSIDE_CRLF ")";
}

/* As in Java, further digits belong to the number only while there is such a group. */
static guint read_group_number(RgPattern *self) {
  guint number = rg_pattern_take_raw(self) - '0';
  while (*self->next >= '0' && *self->next <= '9' && number * 10 + (*self->next - '0') <= self->n_groups)
    number = number * 10 + (*self->next++ - '0');
  return number;
}

static void rewrite_back_reference(RgPattern *self) {
  emit(self, self->flags & RG_REGEX_CASE_INSENSITIVE ? "(?i:" : "(?:");
  if (!rg_pattern_accept(self, 'k')) {
    g_string_append_printf(self->out, "\\g{%u}", read_group_number(self));
  } else {
    emit(self, "\\k");
    if (!copy_one_of(self, "<"))
      rg_pattern_fail(self, "\\k needs a name between < and >");
    copy_group_name(self);
  }
  emit(self, CALLOUT ")");
}

static void rewrite_escape(RgPattern *self) {
  gunichar escaped = *self->next;
  if (escaped == 'k' || (escaped >= '1' && escaped <= '9')) {
    rewrite_back_reference(self);
  } else if (escaped == 'Z') {
    rg_pattern_take_raw(self);
    emit(self, line_end(self->flags & ~RG_REGEX_MULTILINE));
  } else if (escaped == 'R') { /* unlike PCRE2's, it may give back the LF of a CR LF */
    rg_pattern_take_raw(self);
    emit(self, "(?:(?:\\r\\n|\\v)" CALLOUT ")");
  } else if (escaped >= 'A' && escaped <= 'z' && strchr("AbBGXz", (int)escaped) != NULL) {
    g_string_append_printf(self->out, "(?:\\%c)", (char)rg_pattern_take_raw(self));
  } else {
    rg_pattern_rewrite_escape(self);
  }
}

/* Copies a repeat, if one comes next. */
static gboolean copy_repeat(RgPattern *self) {
  if (copy_one_of(self, "{")) {
    gboolean has_minimum = copy_run_of(self, G_CSET_DIGITS);
    if (copy_one_of(self, ","))
      copy_run_of(self, G_CSET_DIGITS);
    if (!has_minimum || !copy_one_of(self, "}"))
      rg_pattern_fail(self, "a { must start a repeat such as {2} or {2,5}; write \\{ for the character");
  } else if (!copy_one_of(self, "?*+")) {
    return FALSE;
  }
  copy_one_of(self, "?+");
  return TRUE;
}

static void rewrite_item(RgPattern *self) {
  gunichar character = rg_pattern_take(self);
  switch (character) {
    case '(':
      if (!rewrite_group(self))
        return;
      break;
    case '[':
      rg_pattern_rewrite_class(self);
      break;
    case '\\':
      rewrite_escape(self);
      break;
    case '.':
      emit(self, any_character(self->flags));
      break;
    case '^':
      emit(self, line_start(self->flags));
      break;
    case '$':
      emit(self, line_end(self->flags));
      break;
    case '{': /* Java repeats the empty string */
      self->next--;
      emit(self, "(?:)");
      break;
    case '?':
    case '*':
    case '+':
      rg_pattern_fail(self, "a ?, * or + has nothing to repeat");
      return;
    default:
      rg_pattern_write_literal(self, character);
  }
  if (copy_repeat(self) || character == '(')
    emit(self, CALLOUT);
}

static void rewrite_alternatives(RgPattern *self) {
  while (rg_pattern_peek(self) != RG_PATTERN_END && rg_pattern_peek(self) != ')') {
    if (!copy_one_of(self, "|"))
      rewrite_item(self);
  }
}

/* Returns: (transfer full): the characters of @text without \Q and \E, and then RG_PATTERN_END. */
static gunichar *decode(RgSlice text, gboolean literal) {
  gunichar *characters = g_new(gunichar, text.len + 1);
  gunichar *next = characters;
  gboolean quoted = literal;
  while (text.len > 0) {
    gunichar character = rg_utf8_take(&text);
    gboolean is_escape = character == '\\' && !literal && text.len > 0;
    if (is_escape && *text.data == (quoted ? 'E' : 'Q')) {
      rg_utf8_take(&text);
      quoted = !quoted;
      continue;
    }
    *next++ = character | (quoted ? RG_PATTERN_QUOTED : 0);
    if (is_escape && !quoted)
      *next++ = rg_utf8_take(&text);
  }
  *next = RG_PATTERN_END;
  return characters;
}

char *rg_regex_rewrite(RgSlice pattern, guint32 flags, RgRegexScope scope, GError **error) {
  g_autofree gunichar *characters = decode(pattern, (flags & RG_REGEX_LITERAL) != 0);
  g_autoptr(GString) out = g_string_new(CALLOUT);
  RgPattern self = {.start = characters, .next = characters, .out = out};
  emit(&self, scope == RG_REGEX_WHOLE ? "\\A(?:" : "(?:");
  set_flags(&self, flags & RG_REGEX_UNICODE_CHARACTER_CLASS ? flags | RG_REGEX_UNICODE_CASE : flags);
  rewrite_alternatives(&self);
  if (rg_pattern_accept(&self, ')'))
    rg_pattern_fail(&self, "a ) has no (");
  emit(&self, scope == RG_REGEX_WHOLE ? ")\\z" : ")");
  if (self.problem == NULL)
    return g_string_free(g_steal_pointer(&out), FALSE);
  g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "%s (near character %td)", self.problem,
              self.next - self.start);
  return NULL;
}
