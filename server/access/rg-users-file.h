/* rg-users-file.h: the file of --auth, a GLib key file.
 *
 *   [user ada]
 *   password=$y$j9T$...
 *   read=*
 *   write=sales:*;events
 *
 *   [range 10.0.0.0/8]
 *   read=events
 *   act-for=ada;bob
 *
 * It is kept as lines, so that an error can name one, and a change leaves all the others as they were. No error quotes
 * a line, which might hold a password. Threads: one at a time. */
#pragma once

#include "server/access/rg-address-range.h"
#include "server/access/rg-permissions.h"

G_BEGIN_DECLS

enum { RG_MAX_USERS_FILE_BYTES = 4 * 1024 * 1024, RG_MAX_USER_NAME_BYTES = 128 };

/* One group of the file. */
typedef struct {
  char *title; /* canonical: "user ada" or "range 10.0.0.0/8" */
  gboolean is_range;
  GInetAddressMask *range; /* as in rg-address-range.h */
  char *password_hash;     /* nullable */
  RgPermissions *permissions;
  GStrv acts_for; /* nullable, never empty: names of users, or "*" */

  /* Its heading and its last key, as indexes of lines. */
  guint first_line;
  guint last_line;
} RgUserEntry;

/* Both return (transfer full): an entry without a password or permissions. */
RgUserEntry *rg_user_entry_new_user(const char *name, GError **error);
RgUserEntry *rg_user_entry_new_range(const char *range, GError **error);

void rg_user_entry_free(RgUserEntry *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgUserEntry, rg_user_entry_free)

/* Adds the names in @list, which is separated by semicolons or commas, to @acts_for. */
gboolean rg_user_entry_add_acts_for(RgUserEntry *self, const char *list, GError **error);

/* Appends each of its rights as KEY=VALUE, between @before and @after. */
void rg_user_entry_write_rights(const RgUserEntry *self, const char *before, const char *after, GString *out);

gboolean rg_user_name_check(const char *name, GError **error);

/* Returns: (transfer full): the title that the user @name has, or would have. */
char *rg_user_title(const char *name);

typedef struct {
  GStrv lines;
  GPtrArray *entries;   /* of RgUserEntry, in the file's order */
  GHashTable *by_title; /* the same */
} RgUsersFile;

/* Both return (transfer full). @path is named in errors. */
RgUsersFile *rg_users_file_read(const char *path, GError **error);
RgUsersFile *rg_users_file_parse(const char *path, RgSlice text, GError **error);

void rg_users_file_free(RgUsersFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgUsersFile, rg_users_file_free)

/* Returns: (transfer full): the file's text with the entry @old replaced by @replacement. A NULL @old appends, and a
 * NULL @replacement deletes. Comments are kept. */
GString *rg_users_file_rewrite(const RgUsersFile *self, const RgUserEntry *old, const RgUserEntry *replacement);

G_END_DECLS
