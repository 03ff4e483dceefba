/* Tab completion of commands, options, and the names of tables, families and the like. */

#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/rg-shell-private.h"

#define WORD_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* The context of the word being completed, found by scanning the line before it. */
typedef struct {
  const RgCommand *command; /* nullable */
  GString *table;
  guint n_commas; /* since the command */
  char quote;     /* the quote that is still open, or 0 */
  const char *word;
  const char *opening; /* what a name must start with here: nothing, or the quote that is still missing */
  GPtrArray *found;
} Context;

static void read_word(Context *self, const RgShell *shell, const char *previous, const char *word) {
  const RgCommand *command = rg_command_find(word);
  const char *table = rg_shell_table_of(shell, previous);
  if (command != NULL) {
    self->command = command;
    self->n_commas = table != NULL; /* a table reference stands for the first argument */
    g_string_assign(self->table, table ? table : "");
  }
}

static void read_line(Context *self, const RgShell *shell, const char *at) {
  g_autoptr(GString) previous = g_string_new(NULL); /* the word before a dot */
  for (self->word = at; *at != '\0'; self->word = at) {
    gsize length = strspn(at, WORD_BYTES);
    const char *closing = *at == '\'' || *at == '"' ? strchrnul(at + 1, *at) : NULL;
    if (closing ? *closing == '\0' : length > 0 && at[length] == '\0') {
      self->quote = closing ? *at : '\0';
      self->word = closing ? at + 1 : at;
      return;
    }
    g_autofree char *word = g_strndup(at, length);
    if (closing && self->n_commas == 0)
      rg_string_assign(self->table, rg_slice(at + 1, (gsize)(closing - at - 1)));
    else if (length > 0)
      read_word(self, shell, previous->str, word);
    self->n_commas += *at == ',';
    self->command = *at == ';' ? NULL : self->command;
    if (*at != '.')
      g_string_assign(previous, at[length] == '.' ? word : "");
    at = closing ? closing + 1 : at + MAX(length, 1);
  }
}

static void offer(Context *self, const char *name, const char *ending) {
  char *candidate = g_strconcat(self->opening, name, ending, NULL);
  if (g_str_has_prefix(candidate, self->word) &&
      !g_ptr_array_find_with_equal_func(self->found, candidate, g_str_equal, NULL))
    g_ptr_array_add(self->found, candidate);
  else
    g_free(candidate);
}

/* Takes @items, which may be NULL. The name is the first field of a schema, a namespace and a snapshot alike. */
static void offer_named(Context *self, GPtrArray *items, const char *ending) {
  g_autoptr(GPtrArray) owned = items;
  for (guint i = 0; owned && i < owned->len; i++)
    offer(self, *(char **)owned->pdata[i], ending);
}

static void offer_words(Context *self, gboolean with_functions, const char *ending) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  if (g_ascii_isupper(*self->word))
    rg_options_list_names(names);
  else
    rg_command_list_names(names);
  if (with_functions)
    rg_shell_list_functions(names);
  for (guint i = 0; i < names->len; i++)
    offer(self, names->pdata[i], ending);
}

static void offer_argument(Context *self, RgStore *store) {
  const char closing[] = {self->quote ? self->quote : '\'', '\0'};
  char letter = rg_command_letter(self->command, self->n_commas);
  self->opening = self->quote ? "" : "'";
  if (g_str_equal(self->command->name, "help")) {
    offer_words(self, FALSE, closing);
  } else if (letter == 't') {
    offer_named(self, rg_store_list_tables(store, NULL), closing);
  } else if (letter == 'N') {
    offer_named(self, rg_store_list_namespaces(store, NULL), closing);
  } else if (letter == 'S') {
    offer_named(self, rg_store_list_snapshots(store, NULL), closing);
  } else if (self->table->len > 0 && !(letter == 'k' && self->n_commas == 1) && letter != 'x') {
    g_autoptr(RgSchema) schema = rg_store_describe_table(store, rg_slice_of_string(self->table), NULL);
    gboolean wants_column = self->command->flags & RG_COMMAND_OF_TABLE;
    offer_named(self, schema ? g_ptr_array_ref(schema->families) : NULL, wants_column ? ":" : closing);
  }
}

GPtrArray *rg_complete(const RgShell *shell, RgStore *store, const char *line, const char **word) {
  g_autoptr(GString) table = g_string_new(NULL);
  Context self = {.table = table, .opening = "", .found = g_ptr_array_new_with_free_func(g_free)};
  read_line(&self, shell, line);
  if (self.command && (self.quote || *self.word == '\0'))
    offer_argument(&self, store);
  else if (!self.quote)
    offer_words(&self, TRUE, g_ascii_isupper(*self.word) ? " => " : " ");
  g_ptr_array_sort(self.found, rg_order_texts);
  *word = self.word;
  return self.found;
}
