/* Reads lines from the terminal with libedit. */

#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>

#include "clients/cli/shell/language/rg-utf8-text.h"
#include "clients/cli/shell/rg-shell-private.h"

#define HISTORY_FILE ".rowgate_history"

enum { HISTORY_LINES = 1000, MAX_LISTED = 200 };

typedef struct {
  RgLineSource input;
  const RgShell *shell;
  RgStore *store;
  FILE *screen;
  EditLine *editor;
  History *history;
  char *history_path;
  const char *prompt;
} Terminal;

static Terminal *terminal_of(EditLine *editor) {
  void *self = NULL;
  el_get(editor, EL_CLIENTDATA, &self);
  return self;
}

static const char *give_prompt(EditLine *editor) {
  return terminal_of(editor)->prompt;
}

/* ---- Completion ---- */

static void list_candidates(const Terminal *self, const GPtrArray *candidates) {
  g_autoptr(GString) text = g_string_new(NULL);
  gsize width = rg_output_width(&(RgOutput){.results = self->screen}), widest = 0;
  guint n_listed = MIN(candidates->len, MAX_LISTED);
  for (guint i = 0; i < n_listed; i++)
    widest = MAX(widest, rg_text_width(rg_slice_of_text(candidates->pdata[i])) + 2);
  for (guint i = 0; i < n_listed; i++) {
    const char *name = (const char *)candidates->pdata[i] + strspn(candidates->pdata[i], "'");
    RgSlice bare = rg_slice(name, strcspn(name, "'\" "));
    rg_text_append_readable(bare, g_string_append(text, i % MAX(width / widest, 1) == 0 ? "\n" : ""));
    g_string_append_printf(text, "%*s", (int)(widest - rg_text_width(bare)), "");
  }
  if (n_listed < candidates->len)
    g_string_append_printf(text, "\n... and %u more", candidates->len - n_listed);
  fprintf(self->screen, "%s\n", text->str);
}

/* @candidates are sorted, so their common prefix is that of the first and the last. */
static char *common_prefix(const GPtrArray *candidates) {
  const char *first = candidates->pdata[0], *last = candidates->pdata[candidates->len - 1], *end = NULL;
  gsize length = 0;
  while (first[length] != '\0' && first[length] == last[length])
    length++;
  g_utf8_validate_len(first, length, &end);
  return g_strndup(first, (gsize)(end - first));
}

/* A tab with more input behind it was pasted, not typed. */
static gboolean is_pasting(void) {
  int waiting = 0;
  return ioctl(fileno(stdin), FIONREAD, &waiting) == 0 && waiting > 0;
}

static unsigned char complete(EditLine *editor, G_GNUC_UNUSED wint_t key) {
  const Terminal *self = terminal_of(editor);
  const LineInfo *typed = el_line(editor);
  g_autofree char *line = g_strndup(typed->buffer, (gsize)(typed->cursor - typed->buffer));
  const char *word = NULL;
  if (is_pasting())
    return el_insertstr(editor, "\t") == 0 ? CC_REFRESH : CC_ERROR;
  g_autoptr(GPtrArray) candidates = rg_complete(self->shell, self->store, line, &word);
  if (candidates->len == 0)
    return CC_REFRESH_BEEP;
  g_autofree char *common = common_prefix(candidates);
  if (strlen(common) > strlen(word))
    return el_insertstr(editor, common + strlen(word)) == 0 ? CC_REFRESH : CC_ERROR;
  list_candidates(self, candidates);
  return CC_REDISPLAY;
}

/* ---- Reading ---- */

static History *load_history(const Terminal *self) {
  History *lines = history_init();
  HistEvent event;
  history(lines, &event, H_SETSIZE, HISTORY_LINES);
  history(lines, &event, H_SETUNIQUE, 1);
  history(lines, &event, H_LOAD, self->history_path);
  return lines;
}

/* Reloads the history file before adding to it, since other shells may have written to it. */
static void add_to_history(Terminal *self, const char *line) {
  g_autofree char *entry = g_strchomp(g_strdup(line));
  if (*entry == '\0' || *self->prompt == '\0')
    return;
  HistEvent event;
  history(self->history, &event, H_ENTER, entry);
  History *shared = load_history(self);
  history(shared, &event, H_ENTER, entry);
  history(shared, &event, H_SAVE, self->history_path);
  history_end(shared);
}

static void start_editor(Terminal *self) {
  /* In the C locale, which containers start with, libedit would drop every character beyond ASCII. */
  if (g_str_equal(nl_langinfo(CODESET), "ANSI_X3.4-1968"))
    setlocale(LC_CTYPE, "C.UTF-8");
  EditLine *editor = self->editor = el_init("rowgate", stdin, self->screen, stderr);
  self->history = load_history(self);
  el_set(editor, EL_CLIENTDATA, self);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, give_prompt);
  el_set(editor, EL_HIST, history, self->history);
  /* While a command runs, the terminal would echo the rest of a paste into its output, and cut long lines. */
  el_set(editor, EL_SETTY, "-x", "-echo", "-icanon", NULL);
  el_wset(editor, EL_ADDFN, L"rowgate-complete", L"Complete a name", complete); /* el_set() would leak copies */
  static const char *const bindings[][2] = {{"^I", "rowgate-complete"},    {"^R", "em-inc-search-prev"},
                                            {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
                                            {"\\e[1~", "ed-move-to-beg"},  {"\\e[4~", "ed-move-to-end"},
                                            {"\\e[1;5C", "em-next-word"},  {"\\e[1;5D", "ed-prev-word"}};
  for (gsize i = 0; i < G_N_ELEMENTS(bindings); i++)
    el_set(editor, EL_BIND, bindings[i][0], bindings[i][1], NULL);
  el_source(editor, NULL);
}

static RgLineEvent read_typed(RgLineSource *input, const char *prompt, GString *line, G_GNUC_UNUSED GError **error) {
  Terminal *self = (Terminal *)input;
  int length = 0;
  self->prompt = prompt;
  if (self->editor == NULL)
    start_editor(self);
  el_resize(self->editor);
  const char *typed = el_gets(self->editor, &length);
  if (typed == NULL) {
    gboolean was_interrupted = length < 0 && errno == EINTR;
    fputs(was_interrupted ? "^C\n" : "\n", self->screen);
    return was_interrupted ? RG_LINE_CANCELLED : RG_LINE_NONE_LEFT;
  }
  g_string_append(line, typed);
  add_to_history(self, typed);
  return RG_LINE_READ;
}

static void clear_terminal(RgLineSource *input) {
  Terminal *self = (Terminal *)input;
  g_clear_pointer(&self->editor, el_end);
  g_clear_pointer(&self->history, history_end);
  g_free(self->history_path);
}

RgLineSource *rg_terminal_new(const RgShell *shell, RgStore *store, FILE *screen) {
  Terminal *self = g_new(Terminal, 1);
  *self = (Terminal){.input = {.kind = RG_SOURCE_TYPED, .read = read_typed, .clear = clear_terminal},
                     .shell = shell,
                     .store = store,
                     .screen = screen,
                     .history_path = g_build_filename(g_get_home_dir(), HISTORY_FILE, NULL)};
  return &self->input;
}
