#include "server/cli/rg-server-commands.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/rg-password-input.h"
#include "server/access/rg-password.h"
#include "server/access/rg-users-file.h"

enum { NEW_FILE_MODE = 0600 };

#define NEW_FILE "# The users of `rowgate serve --auth`. Edit it by hand or with `rowgate user`, then send SIGHUP.\n"

#define SUMMARY                                                                                       \
  "Manages the users file of `rowgate serve --auth`. A running server reads it again on SIGHUP.\n\n"  \
  "  rowgate user add NAME        add a user, or change one; its rights stay unless some are given\n" \
  "  rowgate user add --range R   give rights to the clients in an address range, without a login\n"  \
  "  rowgate user remove NAME     remove a user or, with --range, a range\n"                          \
  "  rowgate user list            list the users and ranges, with their rights\n\n"                   \
  "The password is asked for on a terminal, or else is the first line of standard input.\n"           \
  "A SCOPE is '*' for everything, 'NAMESPACE:*', or a table. Write includes read, and admin includes both."

#define refuse(error, ...) rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, __VA_ARGS__)

typedef struct {
  char *path;
  char *range;
  char **scopes[RG_N_PERMISSIONS];
  char **acts_for;
  gboolean no_password;
  gboolean keep_password;
  gboolean gives_permissions;
  gboolean removes;
  RgUserEntry *entry; /* the one that the command names; NULL for `list` */
} Request;

static void request_clear(Request *self) {
  g_free(self->path);
  g_free(self->range);
  g_strfreev(self->acts_for);
  for (RgPermission permission = 0; permission < RG_N_PERMISSIONS; permission++)
    g_strfreev(self->scopes[permission]);
  g_clear_pointer(&self->entry, rg_user_entry_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

/* ---- The password ---- */

static char *hash_typed_password(GError **error) {
  GString *first = rg_password_ask("Password: "), *second = rg_password_ask("The same again: ");
  gboolean match = g_string_equal(first, second) || refuse(error, "The two passwords differ");
  char *hash = match ? rg_password_hash(rg_slice_of_string(first), error) : NULL;
  rg_password_free(first);
  rg_password_free(second);
  return hash;
}

static char *hash_piped_password(GError **error) {
  GString *line = rg_password_read_line(STDIN_FILENO, RG_MAX_PASSWORD_BYTES);
  gboolean is_given =
      (line != NULL && line->len > 0) ||
      refuse(error,
             "Standard input holds no password. For a user who has only a certificate or Kerberos, say --no-password");
  char *hash = is_given ? rg_password_hash(rg_slice_of_string(line), error) : NULL;
  g_clear_pointer(&line, rg_password_free);
  return hash;
}

/* ---- Changing the file ---- */

static gboolean fail_to_write(const char *path, GError **error) {
  return rg_fail(error, RG_ERROR_IO, "Cannot write the users file %s: %s", path, g_strerror(errno));
}

/* The server may run as another user, who must still be able to read the file. */
static gboolean copy_owner_and_mode(const char *path, int fd) {
  struct stat old;
  if (stat(path, &old) != 0)
    return errno == ENOENT;
  return fchown(fd, old.st_uid, old.st_gid) == 0 && fchmod(fd, old.st_mode & ACCESSPERMS) == 0;
}

/* A server that reloads meanwhile, or after a crash, sees the old file or the new. */
static gboolean replace_file(const char *path, int directory_fd, const GString *text, GError **error) {
  g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
  int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, NEW_FILE_MODE);
  if (fd < 0)
    return fail_to_write(path, error);
  gboolean replaced = (copy_owner_and_mode(path, fd) && dprintf(fd, "%s", text->str) == (int)text->len &&
                       fsync(fd) == 0 && rename(temporary, path) == 0 && fsync(directory_fd) == 0) ||
                      fail_to_write(path, error);
  close(fd);
  if (!replaced)
    unlink(temporary);
  return replaced;
}

/* Returns: (transfer full): the new text of @file. @old is its existing entry for the request, or NULL. */
static GString *edit(Request *self, const RgUsersFile *file, RgUserEntry *old, GError **error) {
  if (old == NULL && (self->removes || self->keep_password)) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "%s has no %s%s", self->path, self->entry->title,
                self->keep_password ? ", whose password could be kept" : "");
    return NULL;
  }
  RgUserEntry merged = *self->entry;
  if (self->keep_password)
    merged.password_hash = old->password_hash;
  if (old != NULL && !self->gives_permissions) {
    merged.permissions = old->permissions;
    merged.acts_for = old->acts_for;
  }
  return rg_users_file_rewrite(file, old, self->removes ? NULL : &merged);
}

static gboolean edit_locked(Request *self, const char *path, int directory_fd, GError **error) {
  struct stat info;
  int cause = lstat(path, &info) == 0 ? 0 : errno;
  if (cause == 0 && !S_ISREG(info.st_mode)) /* rename() would replace a device, a pipe or a dangling link */
    return refuse(error, "The users file %s is not a regular file, or a link to one", path);
  gboolean is_new = cause == ENOENT;
  g_autoptr(RgUsersFile) file =
      is_new ? rg_users_file_parse(path, rg_slice_of_text(NEW_FILE), error) : rg_users_file_read(path, error);
  if (file == NULL)
    return FALSE;
  RgUserEntry *old = g_hash_table_lookup(file->by_title, self->entry->title);
  g_autoptr(GString) text = edit(self, file, old, error);
  g_autoptr(RgUsersFile) reparsed = text ? rg_users_file_parse(path, rg_slice_of_string(text), error) : NULL;
  if (reparsed == NULL || !replace_file(path, directory_fd, text, error))
    return FALSE;
  printf("%s the %s. A running server reads %s again on SIGHUP.\n",
         self->removes ? "Removed"
         : old         ? "Changed"
                       : "Added",
         self->entry->title, self->path);
  return TRUE;
}

/* Concurrent commands are serialised by locking the directory, since the file itself is replaced. A symbolic link is
 * followed, not replaced. */
static gboolean edit_file(Request *self, GError **error) {
  g_autofree char *target = realpath(self->path, NULL);
  const char *path = target ? target : self->path;
  g_autofree char *directory = g_path_get_dirname(path);
  int directory_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory_fd < 0)
    return fail_to_write(path, error);
  flock(directory_fd, LOCK_EX);
  gboolean edited = edit_locked(self, path, directory_fd, error);
  close(directory_fd);
  return edited;
}

/* ---- The commands ---- */

static gboolean run_add_or_remove(Request *self, GError **error) {
  if (!self->removes && !self->entry->is_range && !self->no_password && !self->keep_password) {
    self->entry->password_hash = isatty(STDIN_FILENO) ? hash_typed_password(error) : hash_piped_password(error);
    if (self->entry->password_hash == NULL)
      return FALSE;
  }
  return edit_file(self, error);
}

static gboolean run_list(Request *self, GError **error) {
  g_autoptr(RgUsersFile) file = rg_users_file_read(self->path, error);
  for (guint i = 0; file != NULL && i < file->entries->len; i++) {
    const RgUserEntry *entry = file->entries->pdata[i];
    printf("%s\t%s", entry->title, entry->is_range ? "no login" : entry->password_hash ? "password" : "certificate");
    g_autoptr(GString) rights = g_string_new(NULL);
    rg_user_entry_write_rights(entry, "\t", "", rights);
    puts(rights->str);
  }
  return file != NULL;
}

/* ---- The command line ---- */

static gboolean parse_flags(Request *self, int *argc, char ***argv, GError **error) {
  const GOptionEntry flags[] = {
      {"auth", 0, 0, G_OPTION_ARG_FILENAME, &self->path, "The users file (default: $ROWGATE_AUTH)", "FILE"},
      {"read", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->scopes[RG_PERMISSION_READ], "May read there; repeatable",
       "SCOPE"},
      {"write", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->scopes[RG_PERMISSION_WRITE], "May also write rows", "SCOPE"},
      {"admin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->scopes[RG_PERMISSION_ADMIN], "May also change tables",
       "SCOPE"},
      {"act-for", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->acts_for,
       "May act for this user, or '*', with doAs; repeatable", "NAME"},
      {"range", 0, 0, G_OPTION_ARG_FILENAME, &self->range, "Instead of a user: 10.0.0.0/8, ::1, or socket", "RANGE"},
      {"no-password", 0, 0, G_OPTION_ARG_NONE, &self->no_password, "The user has only a client certificate or Kerberos",
       NULL},
      {"keep-password", 0, 0, G_OPTION_ARG_NONE, &self->keep_password, "Change only the user's rights", NULL},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new("add|remove|list [NAME]");
  g_option_context_set_summary(context, SUMMARY);
  g_option_context_add_main_entries(context, flags, NULL);
  if (!g_option_context_parse(context, argc, argv, error)) {
    (*error)->message[strcspn((*error)->message, "=")] = '\0'; /* do not echo a mistaken --password=... */
    return FALSE;
  }
  for (RgPermission permission = 0; permission < RG_N_PERMISSIONS; permission++)
    self->gives_permissions |= self->scopes[permission] != NULL;
  self->gives_permissions |= self->acts_for != NULL;
  if (self->path == NULL)
    self->path = g_strdup(g_getenv("ROWGATE_AUTH"));
  return TRUE;
}

static gboolean read_entry(Request *self, char **names, int n_names, GError **error) {
  if (n_names + (self->range != NULL) != 1)
    return refuse(error, "Give either one NAME or --range. A password is never an argument, and a '*' needs quotes");
  if (self->no_password + self->keep_password + (self->range != NULL) > 1)
    return refuse(error, "Only one of --range, --no-password and --keep-password can be given");
  self->entry = self->range ? rg_user_entry_new_range(self->range, error) : rg_user_entry_new_user(names[0], error);
  for (RgPermission permission = 0; permission < RG_N_PERMISSIONS && self->entry != NULL; permission++) {
    for (char **scope = self->scopes[permission]; scope != NULL && *scope != NULL; scope++) {
      if (!rg_permissions_add(self->entry->permissions, permission, *scope, error))
        return FALSE;
    }
  }
  for (char **name = self->acts_for; self->entry != NULL && name != NULL && *name != NULL; name++) {
    if (!rg_user_entry_add_acts_for(self->entry, *name, error))
      return FALSE;
  }
  return self->entry != NULL;
}

static gboolean parse(Request *self, int argc, char **argv, GError **error) {
  if (!parse_flags(self, &argc, &argv, error))
    return FALSE;
  const char *word = argc > 1 ? argv[1] : "";
  gboolean adds = g_str_equal(word, "add"), lists = g_str_equal(word, "list");
  self->removes = g_str_equal(word, "remove");
  if (!adds && !lists && !self->removes)
    return refuse(error, "Say add, remove or list");
  if (self->path == NULL || *self->path == '\0')
    return refuse(error, "Name the users file with --auth FILE");
  if (!adds && (self->gives_permissions || self->no_password || self->keep_password))
    return refuse(error, "Rights and passwords are given only with add");
  if (lists)
    return (argc == 2 && self->range == NULL) || refuse(error, "list takes no name or range");
  return read_entry(self, argv + 2, argc - 2, error);
}

int rg_user_main(int argc, char **argv) {
  g_auto(Request) request = {0};
  g_autoptr(GError) error = NULL;
  if (!parse(&request, argc, argv, &error)) {
    fprintf(stderr, "rowgate user: %s\n`rowgate user --help` lists the options.\n", error->message);
    return EXIT_USAGE;
  }
  if (request.entry != NULL ? run_add_or_remove(&request, &error) : run_list(&request, &error))
    return EXIT_SUCCESS;
  fprintf(stderr, "rowgate user: %s\n", error->message);
  return EXIT_FAILURE;
}
