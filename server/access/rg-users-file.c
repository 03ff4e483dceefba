#include "server/access/rg-users-file.h"

#include <errno.h>
#include <stdio.h>

#include "base/rg-error.h"
#include "base/rg-key-line.h"
#include "server/access/rg-password.h"

#define USER "user "
#define RANGE "range "
#define PASSWORD "password"
#define ACT_FOR "act-for"

#define refuse(error, ...) rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, __VA_ARGS__)

/* ---- Entries ---- */

static RgUserEntry *entry_new(char *title) {
  RgUserEntry *self = g_new0(RgUserEntry, 1);
  self->title = title;
  self->permissions = rg_permissions_new();
  return self;
}

char *rg_user_title(const char *name) {
  return g_strconcat(USER, name, NULL);
}

/* HTTP's Basic ends a name at a colon, and a key file at a bracket. */
gboolean rg_user_name_check(const char *name, GError **error) {
  gsize len = strlen(name);
  gboolean legal = len > 0 && len <= RG_MAX_USER_NAME_BYTES && g_utf8_validate(name, -1, NULL) && name[0] != ' ' &&
                   name[len - 1] != ' ';
  for (const char *c = name; *c != '\0'; c++)
    legal &= !g_ascii_iscntrl(*c) && strchr(":[]", *c) == NULL;
  return legal || refuse(error,
                         "A user's name is UTF-8 text of 1 to %d bytes, with no colon, bracket or control character, "
                         "and no space at either end",
                         RG_MAX_USER_NAME_BYTES);
}

RgUserEntry *rg_user_entry_new_user(const char *name, GError **error) {
  return rg_user_name_check(name, error) ? entry_new(rg_user_title(name)) : NULL;
}

RgUserEntry *rg_user_entry_new_range(const char *range, GError **error) {
  GInetAddressMask *parsed;
  if (!rg_address_range_parse(range, &parsed, error))
    return NULL;
  g_autofree char *shown = parsed ? g_inet_address_mask_to_string(parsed) : g_strdup(RG_SOCKET_RANGE);
  RgUserEntry *self = entry_new(g_strconcat(RANGE, shown, NULL));
  self->is_range = TRUE;
  self->range = parsed;
  return self;
}

gboolean rg_user_entry_add_acts_for(RgUserEntry *self, const char *list, GError **error) {
  g_auto(GStrv) names = g_strsplit_set(list, ";,", -1);
  g_autoptr(GStrvBuilder) all = g_strv_builder_new();
  if (self->acts_for != NULL)
    g_strv_builder_addv(all, (const char **)self->acts_for);
  for (char **name = names; *name != NULL; name++) {
    if (*g_strstrip(*name) == '\0')
      continue;
    if (!rg_user_name_check(*name, error))
      return FALSE;
    g_strv_builder_add(all, *name);
  }
  g_strfreev(self->acts_for);
  self->acts_for = g_strv_builder_end(all);
  if (self->acts_for[0] == NULL)
    g_clear_pointer(&self->acts_for, g_strfreev);
  return TRUE;
}

void rg_user_entry_free(RgUserEntry *self) {
  g_strfreev(self->acts_for);
  g_free(self->title);
  g_clear_object(&self->range);
  g_free(self->password_hash);
  g_clear_pointer(&self->permissions, g_array_unref);
  g_free(self);
}

/* ---- Reading ---- */

typedef struct {
  RgUsersFile *file;
  guint line;
  RgUserEntry *entry; /* the latest */
  guint keys_seen;    /* in that entry: a bit for each */
} Reader;

/* The keys that follow those of the permissions. */
enum { KEY_PASSWORD = RG_N_PERMISSIONS, KEY_ACT_FOR, N_KEYS };

static gboolean read_heading(Reader *self, const char *heading, GError **error) {
  g_autoptr(RgUserEntry) entry = NULL;
  if (g_str_has_prefix(heading, USER))
    entry = rg_user_entry_new_user(heading + strlen(USER), error);
  else if (g_str_has_prefix(heading, RANGE))
    entry = rg_user_entry_new_range(heading + strlen(RANGE), error);
  else
    return refuse(error, "A group is either [" USER "NAME] or [" RANGE "ADDRESS/BITS]");
  if (entry == NULL)
    return FALSE;
  const RgUserEntry *earlier = g_hash_table_lookup(self->file->by_title, entry->title);
  if (earlier != NULL)
    return refuse(error, "[%s] already stands at line %u", entry->title, earlier->first_line + 1);
  entry->first_line = entry->last_line = self->line;
  g_hash_table_insert(self->file->by_title, entry->title, entry);
  g_ptr_array_add(self->file->entries, self->entry = g_steal_pointer(&entry));
  self->keys_seen = 0;
  return TRUE;
}

static gboolean read_password(RgUserEntry *entry, const char *value, GError **error) {
  if (entry->is_range)
    return refuse(error, "A range cannot have a password");
  if (!rg_password_is_hash(value))
    return refuse(error, "The password must be a hash from `rowgate user add`, which starts with $y$j9T$");
  entry->password_hash = g_strdup(value);
  return TRUE;
}

static const char *key_name(guint key) {
  return key == KEY_PASSWORD ? PASSWORD : key == KEY_ACT_FOR ? ACT_FOR : rg_permission_name(key);
}

static gboolean read_key(Reader *self, const char *key, const char *value, GError **error) {
  guint number = 0;
  while (number < N_KEYS && !g_str_equal(key, key_name(number)))
    number++;
  if (number == N_KEYS)
    return refuse(error, "The key '%s' is none of " PASSWORD ", read, write, admin and " ACT_FOR, key);
  if (self->entry == NULL)
    return refuse(error, "The key '%s' comes before any [" USER "NAME] or [" RANGE "ADDRESS/BITS]", key);
  if (self->keys_seen & 1U << number)
    return refuse(error, "[%s] has the key '%s' twice", self->entry->title, key);
  if (strpbrk(value, "\"'#") != NULL)
    return refuse(error,
                  "The value of '%s' has a quote or a #. Values have no quotes, and a comment takes a whole line", key);
  self->keys_seen |= 1U << number;
  self->entry->last_line = self->line;
  return number == KEY_PASSWORD  ? read_password(self->entry, value, error)
         : number == KEY_ACT_FOR ? rg_user_entry_add_acts_for(self->entry, value, error)
                                 : rg_permissions_add(self->entry->permissions, number, value, error);
}

static gboolean is_comment(const char *line) {
  return line[strspn(line, " \t")] == '#';
}

static gboolean read_line(Reader *self, const char *text, GError **error) {
  g_auto(RgKeyLine) line = {0};
  if (!is_comment(text) && !(g_utf8_validate(text, -1, NULL) && rg_key_line_parse(&line, text)))
    return refuse(error, "This is not a [group], a key=value or a # comment in UTF-8");
  if (line.heading != NULL)
    return read_heading(self, line.heading, error);
  return line.key == NULL || read_key(self, line.key, line.value, error);
}

RgUsersFile *rg_users_file_parse(const char *path, RgSlice text, GError **error) {
  if (text.len > RG_MAX_USERS_FILE_BYTES || memchr(text.data, 0, text.len) != NULL) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "%s: A users file is text of at most %d MiB", path,
                RG_MAX_USERS_FILE_BYTES >> 20);
    return NULL;
  }
  g_autofree char *whole = g_strndup((const char *)text.data, text.len - (text.len && text.data[text.len - 1] == '\n'));
  g_autoptr(RgUsersFile) self = g_new(RgUsersFile, 1);
  self->lines = rg_key_lines_split(whole);
  self->entries = g_ptr_array_new_with_free_func((GDestroyNotify)rg_user_entry_free);
  self->by_title = g_hash_table_new(g_str_hash, g_str_equal);
  for (Reader reader = {.file = self}; self->lines[reader.line] != NULL; reader.line++) {
    if (!read_line(&reader, self->lines[reader.line], error)) {
      g_prefix_error(error, "%s:%u: ", path, reader.line + 1);
      return NULL;
    }
  }
  return g_steal_pointer(&self);
}

RgUsersFile *rg_users_file_read(const char *path, GError **error) {
  g_autofree char *text = g_malloc(RG_MAX_USERS_FILE_BYTES + 1);
  FILE *in = fopen(path, "re");
  gsize len = in ? fread(text, 1, RG_MAX_USERS_FILE_BYTES + 1, in) : 0;
  int cause = in == NULL || ferror(in) ? errno : 0;
  if (in != NULL)
    fclose(in);
  if (cause == 0)
    return rg_users_file_parse(path, rg_slice(text, len), error);
  g_set_error(error, RG_ERROR, RG_ERROR_IO, "Cannot read the users file %s: %s%s", path, g_strerror(cause),
              cause == ENOENT ? ". `rowgate user add` makes one" : "");
  return NULL;
}

void rg_users_file_free(RgUsersFile *self) {
  g_hash_table_unref(self->by_title);
  g_ptr_array_unref(self->entries);
  g_strfreev(self->lines);
  g_free(self);
}

/* ---- Writing ---- */

void rg_user_entry_write_rights(const RgUserEntry *self, const char *before, const char *after, GString *out) {
  for (RgPermission permission = 0; permission < RG_N_PERMISSIONS; permission++) {
    g_autofree char *list = rg_permissions_list(self->permissions, permission);
    if (list != NULL)
      g_string_append_printf(out, "%s%s=%s%s", before, rg_permission_name(permission), list, after);
  }
  g_autofree char *names = self->acts_for ? g_strjoinv(";", self->acts_for) : NULL;
  if (names != NULL)
    g_string_append_printf(out, "%s" ACT_FOR "=%s%s", before, names, after);
}

static void write_entry(const RgUserEntry *entry, GString *out) {
  g_string_append_printf(out, "[%s]\n", entry->title);
  if (entry->password_hash != NULL)
    g_string_append_printf(out, PASSWORD "=%s\n", entry->password_hash);
  rg_user_entry_write_rights(entry, "", "\n", out);
}

static gboolean ends_paragraph(const GString *text) {
  return text->len == 0 || (text->len > 1 && memcmp(text->str + text->len - 2, "\n\n", 2) == 0);
}

GString *rg_users_file_rewrite(const RgUsersFile *self, const RgUserEntry *old, const RgUserEntry *replacement) {
  GString *out = g_string_new(NULL);
  for (guint i = 0; self->lines[i] != NULL; i++) {
    const char *line = self->lines[i];
    gboolean is_old = old != NULL && i >= old->first_line && i <= old->last_line;
    gboolean is_spare_gap = old != NULL && i == old->last_line + 1 && *line == '\0' && ends_paragraph(out);
    if (is_old && i == old->first_line && replacement != NULL)
      write_entry(replacement, out);
    if (is_old ? is_comment(line) : !is_spare_gap)
      g_string_append_c(g_string_append(out, line), '\n');
  }
  if (old == NULL)
    write_entry(replacement, ends_paragraph(out) ? out : g_string_append_c(out, '\n'));
  return out;
}
