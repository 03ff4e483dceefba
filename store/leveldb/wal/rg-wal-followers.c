/* Keeps the followers' positions, in memory and in a file beside the segments. */
#include "store/leveldb/wal/rg-wal-followers.h"

#include "base/rg-clock.h"
#include "base/rg-error.h"
#include "base/rg-search.h"
#include "base/rg-varint.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/wal/rg-wal-private.h"

enum { READER_PERIOD_US = 30 * G_USEC_PER_SEC };

typedef struct {
  char *name;
  char *owner; /* empty if it has none */
  RgPosition position;
  RgPosition saved; /* unset until it is in the file */
  gboolean is_expiry_logged;
} Follower;

static void clear_follower(gpointer follower) {
  g_free(((Follower *)follower)->name);
  g_free(((Follower *)follower)->owner);
}

static Follower *follower_at(const RgWal *self, guint index) {
  return &g_array_index(self->followers.named, Follower, index);
}

void rg_wal_followers_init(RgWalFollowers *self) {
  self->named = g_array_new(FALSE, FALSE, sizeof(Follower));
  g_array_set_clear_func(self->named, clear_follower);
  self->max_bytes = RG_DEFAULT_FEED_BYTES;
}

void rg_wal_limit_feed(RgWal *self, guint64 max_bytes) {
  self->followers.max_bytes = max_bytes > 0 ? max_bytes : RG_DEFAULT_FEED_BYTES;
}

/* ---- What is kept. These need the lock. ---- */

void rg_wal_hold_for_reader(RgWal *self, guint64 offset) {
  guint64 *held = &self->followers.read_from[0];
  *held = *held >= self->oldest ? MIN(*held, offset) : offset;
}

static guint64 lower_hold(const RgWal *self, guint64 held, guint64 offset) {
  return offset >= self->oldest ? MIN(held, offset) : held;
}

guint64 rg_wal_held_from(const RgWal *self) {
  const guint64 *read_from = self->followers.read_from;
  guint64 held = lower_hold(self, lower_hold(self, G_MAXUINT64, read_from[0]), read_from[1]);
  for (guint i = 0; i < self->followers.named->len; i++)
    held = lower_hold(self, lower_hold(self, held, follower_at(self, i)->position.offset),
                      follower_at(self, i)->saved.offset);
  return held;
}

/* ---- The file ---- */

static char *file_path(const RgWal *self) {
  return g_build_filename(self->dir, "followers", NULL);
}

static gboolean parse_file(RgWal *self, RgSlice rest) {
  guint32 checksum;
  if (rest.len < sizeof checksum)
    return FALSE;
  rest.len -= sizeof checksum;
  memcpy(&checksum, rest.data + rest.len, sizeof checksum);
  if (GUINT32_FROM_LE(checksum) != rg_crc32c_extend(0, rest))
    return FALSE;
  for (RgSlice name, owner, text; rg_varint_take_bytes(&rest, &name) && rg_varint_take_bytes(&rest, &owner) &&
                                  rg_varint_take_bytes(&rest, &text);) {
    Follower follower = {.name = g_strndup((const char *)name.data, name.len),
                         .owner = g_strndup((const char *)owner.data, owner.len)};
    rg_position_parse(text, &follower.position, NULL);
    follower.saved = follower.position;
    g_array_append_val(self->followers.named, follower);
  }
  return TRUE;
}

void rg_wal_load_followers(RgWal *self) {
  g_autofree char *path = file_path(self), *bytes = NULL;
  g_autoptr(GError) cause = NULL;
  gsize len;
  if (g_file_get_contents(path, &bytes, &len, &cause) ? !parse_file(self, rg_slice(bytes, len))
                                                      : cause->code != G_FILE_ERROR_NOENT)
    g_set_error(&self->followers.damage, RG_ERROR, RG_ERROR_DAMAGED,
                "The followers' positions in %s cannot be read. Delete that file and restart the server", path);
}

/* Needs the lock for saving, which keeps the list of names as it is. Leaves out the nullable @removed. */
static gboolean save(RgWal *self, const Follower *removed, GError **error) {
  RgPosition positions[RG_MAX_FOLLOWERS];
  guint count = self->followers.named->len;
  g_autoptr(GString) out = g_string_new(NULL);
  rg_lock(&self->lock);
  for (guint i = 0; i < count; i++) {
    const Follower *follower = follower_at(self, i);
    RgPositionText shown = rg_position_show(positions[i] = follower->position);
    if (follower == removed)
      continue;
    rg_varint_append_bytes(out, rg_slice_of_text(follower->name));
    rg_varint_append_bytes(out, rg_slice_of_text(follower->owner));
    rg_varint_append_bytes(out, rg_slice_of_text(shown.text));
  }
  rg_unlock(&self->lock);
  guint32 checksum = GUINT32_TO_LE(rg_crc32c_extend(0, rg_slice_of_string(out)));
  rg_string_append(out, rg_slice(&checksum, sizeof checksum));

  g_autofree char *path = file_path(self), *unfinished = g_strconcat(path, ".new", NULL);
  if (!rg_disk_write_file(unfinished, rg_slice_of_string(out), error) || !rg_disk_rename(unfinished, path, error) ||
      !rg_disk_sync_dir(self->dir, error))
    return FALSE;
  RG_HOLD(&self->lock);
  for (guint i = 0; i < count; i++)
    follower_at(self, i)->saved = positions[i];
  return TRUE;
}

/* ---- Names ---- */

/* Needs either lock. Sets @index to the name's place, and @found to its follower or NULL. */
static gboolean find(RgWal *self, const char *name, const char *owner, guint *index, Follower **found, GError **error) {
  guint count = self->followers.named->len;
  *index = RG_LOWER_BOUND(i, count, strcmp(follower_at(self, i)->name, name) < 0);
  *found = *index < count && g_str_equal(follower_at(self, *index)->name, name) ? follower_at(self, *index) : NULL;
  if (self->followers.damage != NULL)
    return rg_fail_with(error, g_error_copy(self->followers.damage));
  return *found == NULL || owner == NULL || g_str_equal((*found)->owner, owner) ||
         rg_fail(error, RG_ERROR_ACCESS_DENIED, "Insufficient permissions: the follower '%s' is another user's", name);
}

gboolean rg_wal_find_follower(RgWal *self, const char *name, const char *owner, RgPosition *position, GError **error) {
  RG_HOLD(&self->lock);
  Follower *follower;
  gboolean allowed = find(self, name, owner, &(guint){0}, &follower, error);
  *position = follower ? follower->position : (RgPosition){0};
  return allowed;
}

static gboolean move_follower(RgWal *self, const char *name, const char *owner, RgPosition position) {
  RG_HOLD(&self->lock);
  Follower *follower;
  if (!find(self, name, owner, &(guint){0}, &follower, NULL) || follower == NULL ||
      !rg_position_is_set(follower->saved))
    return FALSE;
  follower->position = position;
  follower->is_expiry_logged = FALSE;
  return TRUE;
}

static void remove_at(RgWal *self, guint index) {
  RG_HOLD(&self->lock);
  g_array_remove_index(self->followers.named, index);
}

gboolean rg_wal_set_follower(RgWal *self, const char *name, const char *owner, RgPosition position, GError **error) {
  if (move_follower(self, name, owner, position))
    return TRUE;
  RG_HOLD(&self->followers.saving);
  guint index;
  Follower *known;
  if (!find(self, name, owner, &index, &known, error))
    return FALSE;
  if (known != NULL)
    return move_follower(self, name, owner, position);
  if (self->followers.named->len >= RG_MAX_FOLLOWERS)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY,
                   "A server has at most %d followers: remove one with `rowgate changes --forget NAME`",
                   RG_MAX_FOLLOWERS);
  Follower added = {g_strdup(name), g_strdup(owner ? owner : ""), .position = position};
  rg_lock(&self->lock);
  g_array_insert_val(self->followers.named, index, added);
  rg_unlock(&self->lock);
  if (save(self, NULL, error))
    return TRUE;
  remove_at(self, index);
  return FALSE;
}

gboolean rg_wal_remove_follower(RgWal *self, const char *name, const char *owner, GError **error) {
  RG_HOLD(&self->followers.saving);
  guint index;
  Follower *follower;
  if (!find(self, name, owner, &index, &follower, error))
    return FALSE;
  if (follower == NULL)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "There is no follower '%s'", name);
  if (!save(self, follower, error))
    return FALSE;
  remove_at(self, index);
  return TRUE;
}

/* ---- Reporting ---- */

static gboolean take_time(const RgWalRecord *record, gpointer time_ms, G_GNUC_UNUSED GError **error) {
  *(gint64 *)time_ms = record->time_ms;
  return TRUE;
}

void rg_wal_list_followers(RgWal *self, GPtrArray *infos) {
  rg_lock(&self->lock);
  for (guint i = 0; i < self->followers.named->len; i++) {
    RgPosition position = follower_at(self, i)->position;
    RgFollowerInfo info = {g_strdup(follower_at(self, i)->name), position,
                           .lag_bytes = self->changed_until - MIN(position.offset, self->changed_until),
                           .is_expired = position.offset < self->oldest};
    g_ptr_array_add(infos, g_memdup2(&info, sizeof info));
  }
  rg_unlock(&self->lock);
  for (guint i = 0; i < infos->len; i++) {
    RgFollowerInfo *info = infos->pdata[i];
    RgPosition position = info->position;
    gint64 now_ms = rg_clock_now_ms(), next_ms = now_ms;
    if (info->lag_bytes > 0 && !info->is_expired)
      rg_wal_read(self, &position, 1, take_time, &next_ms, &(guint64){0}, NULL);
    info->lag_ms = MAX(now_ms - next_ms, 0);
  }
}

gboolean rg_wal_maintain_followers(RgWal *self) {
  RgWalFollowers *followers = &self->followers;
  RG_HOLD(&followers->saving);
  g_autoptr(GPtrArray) expired = g_ptr_array_new();
  rg_lock(&self->lock);
  gboolean has_moved = FALSE, is_held = rg_wal_held_from(self) != G_MAXUINT64;
  if (g_get_monotonic_time() >= followers->period_end_us) {
    followers->read_from[1] = followers->read_from[0];
    followers->read_from[0] = 0;
    followers->period_end_us = g_get_monotonic_time() + READER_PERIOD_US;
  }
  for (guint i = 0; i < followers->named->len; i++) {
    Follower *follower = follower_at(self, i);
    has_moved |= !rg_position_equal(follower->position, follower->saved);
    if (follower->position.offset < self->oldest && !follower->is_expiry_logged)
      g_ptr_array_add(expired, follower->name);
    follower->is_expiry_logged = follower->position.offset < self->oldest;
  }
  rg_unlock(&self->lock);
  for (guint i = 0; i < expired->len; i++)
    g_warning("The follower %s has fallen too far behind: the log that it needs is gone", (char *)expired->pdata[i]);
  if (has_moved)
    save(self, NULL, NULL);
  return is_held;
}
